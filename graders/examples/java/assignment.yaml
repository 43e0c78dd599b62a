build: java
solution: solution
tests:
  - {name: prints initials, stdin: "grace brewster hopper\n", stdout: "GBH\n"}
  - name: 'initials of "{0}"'
    call: 'initials("{0}")'
    returns: '"{1}"'
    each: [[one two, OT], [x, X], ["", ""]]
