/*
 * A second try for C and C++ that a newer GCC refuses and the student's own accepted: a `bool` of their own,
 * a call with no declaration, `cin` into a pointer.
 */
#pragma once

#include "graders/suite/program.h"

/* For a step of the program's build that has failed. If it does better by the older standards, that try's
 * outcome takes the place of `outcome`. */
gboolean older_try(Program *program, const Step *failed, Outcome *outcome, GError **error);
