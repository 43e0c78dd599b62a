/*
 * Puts a node's idle cores to one submission's slow tests. An aide is a forked copy of the worker, with an
 * agent of its own in the same container. Aides take tests from the end, while the worker goes on from the
 * start. A result that the worker would not be sure to get itself is thrown away.
 */
#pragma once

#include "graders/suite/process.h"

typedef struct Aides Aides;
/* Runs a test and explains its result. */
typedef gboolean (*TestRunner)(Run *run, const Test *test, Result *result, GError **error);

/* `due` has the tests in the order of their runs. */
Aides *aides_new(const GPtrArray *due, TestRunner runner);
void aides_free(Aides *aides);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aides, aides_free)

/* Takes an aide's result for the test at that place, or else runs it. The result lasts as long as `aides`. */
gboolean aides_run(Aides *aides, guint place, Run *run, Result *result, GError **error);
