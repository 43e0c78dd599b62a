/*
 * Limits on time that are relative: to the solution's on the same test (`time: 3x`), or to the program's own
 * on a smaller input (`growth`). Both sides are timed in turns in one container, so neither the node's speed
 * nor its load favours one.
 */
#pragma once

#include "graders/suite/suite.h"

/* The `limits` of a suite or a test. Its value is kept for `pace_read_limits`. */
extern const FieldType field_paced_limits;
/* Into a Pace. */
extern const FieldType field_growth;

/* `yaml` may be NULL. `factor` gets the 3 of `time: 3x`, or 0 for another time. */
gboolean pace_read_limits(const Yaml *yaml, Limits *limits, double *factor, GError **error);
/* Before the test's limits are settled. */
gboolean pace_load(Suite *suite, Test *test, GError **error);
/* Once all tests are loaded. */
gboolean pace_check_series(const Suite *suite, GError **error);
/* Runs a test of any kind, as often as its pace takes. */
gboolean pace_run(Run *run, const Test *test, Result *result, GError **error);
