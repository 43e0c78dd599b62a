/* Reads one test: picks its kind, checks its keys and resolves their values. */
#pragma once

#include "graders/suite/suite.h"

/* The tables of the keys that a test of any kind may have. The first is of those that all kinds share. */
GPtrArray *test_key_tables(void);
/* Unless staff set the limit on output, makes it fit the expected texts, as far as they are known. */
void test_fit_output(Test *test);
/* For a key that the test does not take, `all_tables` are searched for what may have been meant. */
gboolean suite_add_test(Suite *suite, const Yaml *yaml, const TestSet *set, const GPtrArray *all_tables,
                        GError **error);
