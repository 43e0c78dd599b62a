/*
 * A quick way runs a test with less around it than the plain way has, and is never more lenient. So it can
 * only grant a pass. A test that does not pass runs again plainly, and that run counts.
 */
#pragma once

#include "graders/suite/process.h"

/* Runs and judges a test. It takes a quick way only if the run's `may_be_quick` allows that, and then sets
 * the result's `was_quick`. */
typedef gboolean (*TestAttempt)(Run *run, const Test *test, gconstpointer data, Result *result,
                                GError **error);

/* A relative limit compares times, so a test that has one needs the plain way. */
gboolean quick_suits(const Test *test);
gboolean quick_or_plain(Run *run, const Test *test, TestAttempt attempt, gconstpointer data, Result *result,
                        GError **error);
