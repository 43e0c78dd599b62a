/*
 * Puts a memory check in force, whatever the submission's build does, and confirms that it was. Two small
 * libraries do the work in the container: shims/memcheck_compilers.c and shims/memcheck_guard.c.
 */
#pragma once

#include "graders/suite/process.h"

/* Builds both libraries. Returns their layer, or 0 for an error. */
Layer guard_build(Container *container, const Memcheck *memcheck, GError **error);
/* For a step of the build, which has that layer as its aside. */
extern const char *const guard_build_variables[];

/* Has the student's program run under the test's tool. */
void guard_attach(Process *process);
/* For a process that exited with no report from the tool: fails the test unless the tool saw it through. */
void guard_confirm(const Process *process, Result *result);
