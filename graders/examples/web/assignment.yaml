require: index.html
solution: solution
tests:
  - name: has a styled heading
    page: index.html
    steps: [{select: h1, text: Counter, css: {color: navy}}]
  - name: counts clicks
    page: index.html
    steps:
      - {select: output, text: 0}
      - {click: button}
      - {click: button}
      - {select: output, text: 2}
