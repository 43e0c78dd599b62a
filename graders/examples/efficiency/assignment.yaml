# has_twins(values, count) tells whether any value comes twice.
solution: solution
samples: {wrong: 2}
tests:
  - {name: finds twins, setup: "int values[] = {3, 1, 3};", call: "has_twins(values, 3)", returns: 1}
  - needs: finds twins
    setup: "static int values[{n}]; for (int i = 0; i < {n}; i++) values[i] = -i;"
    call: "has_twins(values, {n})"
    returns: 0
    tests:
      - {name: "quick on {n} values", limits: {time: 5x}, each: {n: [50000]}}
      - {name: "{n} values", growth: n log n, size: "{n}", each: {n: [1000, 50000]}}
