build: cmake
solution: solution
compare: {tolerance: 0.001}
tests:
  - name: "radius {0}"
    stdin: "{0}\n"
    stdout: {from: solution}
    each: [1, 2.5, 100]
