/* What checker.c offers beside its comparison. */
#pragma once

#include "graders/suite/suite.h"

/* Feeds each of the suite's checkers output that a student may write, and warns in `log` of any that fails.
 */
void checkers_try(const Suite *suite, GString *log);
