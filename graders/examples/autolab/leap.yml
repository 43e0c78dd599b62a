# As Autolab exports it. Dates and other policy go in the registry.
general:
  name: leap
  handin_filename: leap.c
problems:
  - {name: Ordinary years, max_score: 6}
  - {name: Centuries, max_score: 4}
autograder:
  autograde_timeout: 30
