assignments:
  add:
    path: c
    description: Add two integers, in C
    enabled: true
  greet:
    path: grader-py
    description: A greeting built by the student's Makefile, graded by a grader.py
    enabled: true
    timeout_minutes: 1
    resources: {memory_mb: 256, pids_limit: 50}
