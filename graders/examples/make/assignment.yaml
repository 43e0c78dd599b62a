build: make
require: Makefile
solution: solution
tests:
  - name: copies
    args: [from.txt, to.txt]
    files: {from.txt: "two\nlines\n"}
    writes: {to.txt: "two\nlines\n"}
  - {name: fails without its input, args: [absent.txt, to.txt], exit: 1}
  - {name: cleans up, command: "make clean && test ! -e $PROGRAM"}
