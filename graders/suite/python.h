/* Runs a shim of ours on a student's Python. */
#pragma once

#include "graders/suite/process.h"

/*
 * For a command of SHIM_ARGUMENTS words or more. The step may then be a copy of an interpreter that has run
 * `preload`, which may be NULL. It has also imported any slow library that the files in `loaded` do, or the
 * student's modules that those import.
 */
void python_share_start(Process *process, const char *preload, const GPtrArray *loaded);
