# Students hand in tests for median(). The solution holds both that function and tests that earn full marks.
solution: solution
samples: {wrong: 1.43}
tests:
  - own_tests: test_median.py
    tests:
      - {points: 0}
      - {name: catches fault 1, catches: faulty/unsorted.py, hint: Try values that are out of order.}
      - {name: catches fault 2, catches: faulty/upper.py}
      - {coverage: 100%, points: 2}
