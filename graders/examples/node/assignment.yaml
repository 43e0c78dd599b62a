build: node
solution: solution
tests:
  - {name: counts, call: 'countWords("a b a")', returns: {a: 2, b: 1}}
  - {name: prints each word, args: [b a b], stdout: "a 1\nb 2\n", compare: any_order}
