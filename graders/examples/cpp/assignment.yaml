build: {kind: cpp, flags: [-Wall]}
require: stats.cpp
solution: solution
tests:
  - {name: median, call: "median({3, 1, 2})", returns: 2}
  - {name: even count, call: "median({4, 1, 3, 2})", returns: 2.5, needs: median}
  - {name: no numbers, call: "median({})", raises: invalid_argument}
  - {name: stays in bounds, call: "median({7})", returns: 7, memcheck: sanitizers, needs: median}
