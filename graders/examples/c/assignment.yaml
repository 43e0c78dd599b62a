build: {kind: c, flags: [-Wall]}
limits: {time: 1s, memory: 64MiB}
solution: solution
samples: {wrong: 4}
tests:
  - {name: adds, args: ["2", "3"], stdout: "5\n", points: 2}
  - {name: carries, args: ["9", "9"], stdout: "18\n", needs: [adds]}
  - name: large numbers
    args: ["2000000000", "2000000000"]
    stdout: "4000000000\n"
    hint: How large can an int be?
  - cases: tests/*.in
