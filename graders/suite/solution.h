/* Runs the reference solution while a suite loads, for what the tests take from it. */
#pragma once

#include "graders/suite/suite.h"

/* The built reference solution. `wanted_by` is blamed if there is none. */
Run *suite_solution(Suite *suite, Part *part, const Yaml *wanted_by, GError **error);
/* Runs each test whose expected texts are not known yet, which records them. */
gboolean suite_record_expected(Suite *suite, GError **error);
