# Students hand in one file for each question. For PostgreSQL, add `engine: postgresql` beside `database`.
solution: solution
samples: {wrong: 0}
tests:
  - database: [schema.sql, data.sql]
    tests:
      - {sql: borrowers.sql}
      - {sql: busiest.sql, ordered: loans}
      - {sql: return.sql, then: SELECT * FROM loans}
  # Other data, so that a query which only lists the expected rows fails.
  - {name: other data, sql: borrowers.sql, database: [schema.sql, data.sql, more.sql], visibility: hidden}
