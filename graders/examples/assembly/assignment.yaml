# long sum(long *numbers, long count), for x86-64. It runs in an emulator, which the code cannot lie to.
require: sum.s
build:
  kind: command
  command: x86_64-linux-gnu-as -o sum.o sum.s && x86_64-linux-gnu-ld -e sum -Ttext=0x1000 -N -o sum sum.o
  run: emulate sum
compare: regex
solution: solution
samples: {wrong: 1}
tests:
  - {name: adds, args: [5, -2, 40], stdout: "^result: 43$"}
  - {name: keeps callee-saved registers, args: [1, 2], stdout: "^changed: none$", needs: adds}
  - {name: takes under 50 instructions for ten, args: 1 2 3 4 5 6 7 8 9 10, stdout: '^instructions: [1-4]?\d$', needs: adds}
