/*
 * More tries for C and C++ that a newer GCC refuses or traps, and the student's own let pass: a `bool` of
 * their own, a call with no declaration, `cin` into a pointer, a forgotten `return`.
 */
#pragma once

#include "graders/suite/program.h"

/* After a step of the program's build. If a try does better, its outcome takes the place of `outcome`. */
gboolean older_try(Program *program, const Step *step, Outcome *outcome, GError **error);
