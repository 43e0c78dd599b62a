# Copy standard input to standard output with read and write alone. Any other system call ends in SIGSYS.
build: {kind: c, flags: -static}
solution: solution
samples: {wrong: 1}
tests:
  - {name: copies, stdin: "a\nb\n", stdout: "a\nb\n"}
  - name: makes no other system call
    command: exec only-calls read,write $PROGRAM
    stdin: "a\n"
    stdout: "a\n"
    hint: The functions of stdio.h make system calls of their own.
