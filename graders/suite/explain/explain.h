/*
 * Names the cause of a failure in a beginner's words, above the raw error. Nothing here changes a score or
 * runs for work that passes. causes.c has the table.
 */
#pragma once

#include "graders/suite/process.h"

/* Puts a cause first in the message of a test that failed. `process` is NULL if none ran. */
void explain_test(Run *run, const Test *test, const Process *process, Result *result);
/* The build's log, after the cause if it failed. */
GString *explain_build(Run *run, const Program *program);
/* Puts a cause first in an error that is the submission's fault. */
void explain_refusal(Files *submission, GError *error);

/* warnings.c: adds a line to `log` for each kind of test that would fail right work. */
void explain_pitfalls(const Assignment *assignment, GString *log);
