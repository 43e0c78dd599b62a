# The program finds a number from 1 to 1000. It prints a guess, and reads "higher", "lower" or "correct".
solution: solution
samples: {wrong: wrong_output}
tests:
  # The judge reads `stdin` from a file. The student's program never sees it.
  - {name: "game {game}", judge: judge.py, stdin: "{secret}\n", each: [{game: 1, secret: 500}, {game: 2, secret: 1}]}
  - {name: secret game, judge: judge.py, stdin: "777\n", visibility: hidden}
