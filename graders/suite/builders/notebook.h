/* Before any test imports a notebook, the build tries its cells. Tests then leave out what hangs. */
#pragma once

#include "graders/suite/process.h"

gboolean notebooks_try(Program *program, GError **error);
/* For a test that imports the student's code: passes on what the trial found, and adds what the cells need to
 * its limits. */
void notebooks_prepare(Process *process);
/* For a test that failed: shows the cells that did, and words each line of a notebook as a place in a cell.
 */
void notebooks_explain(const Run *run, const Test *test, Result *result);
