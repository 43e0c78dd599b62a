/*
 * JUnit tests as they were compiled with the solution, when they were published. They serve any submission
 * that shows the compiler the same signatures and constants, which saves it a start of javac.
 */
#pragma once

#include "graders/suite/frameworks/unit.h"

/* `second` is the build of the tests on the `solution`. */
gboolean compiled_tests_remember(Suite *suite, const Unit *unit, const Program *solution,
                                 const Program *second, GError **error);
/* Sets `classes` to files that stand in for the build of the tests, with their twins, or to NULL. */
gboolean compiled_tests_recall(const Suite *suite, const Unit *unit, const Program *program, Files **classes,
                               GError **error);
