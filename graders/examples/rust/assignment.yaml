build: rust
solution: solution
samples: {wrong: 1}
tests:
  - {name: finds the largest, stdin: "3 9 4\n", stdout: "9\n"}
  - {name: negative numbers, stdin: "-7 -2\n", stdout: "-2\n"}
