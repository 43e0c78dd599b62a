require: rain.ipynb
provide: rain.csv
solution: solution
samples: {wrong: 2}
tests:
  - {call: total, returns: 13}
  - {name: wet days, call: "wet_days(rain, 0.5)", returns: {from: solution}}
  - {call: by_city, returns: {Bergen: 6.25, Cairo: 0.25}}
  - {name: no loops, needs: wet days, source: {forbid: {loops: any}}}
