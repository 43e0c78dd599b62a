/* Runs a shim of ours on a student's Python. */
#pragma once

#include "graders/suite/process.h"

/*
 * For a command of SHIM_ARGUMENTS words or more. The step may then be a copy of an interpreter that has run
 * `preload`, which may be NULL. It has also imported any slow library that `loaded` is certain to, by itself
 * or through a module of the student's. That is the file which the shim loads, or NULL.
 */
void python_share_start(Process *process, const char *preload, const File *loaded);
