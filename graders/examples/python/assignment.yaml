build: python
solution: solution
tests:
  - {name: converts, call: "to_km(10)", returns: 16.09, points: 2}
  - name: asks and answers
    dialogue:
      - {expect: "Miles:", send: 5}
      - {expect: "8.0 km"}
  - {name: has a comment, source: {require: {comments: any}}, needs: converts}
