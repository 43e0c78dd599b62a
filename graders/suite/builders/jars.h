/* The libraries that Maven and Gradle files ask for, from the image's own repositories. */
#pragma once

#include "graders/suite/program.h"

/* Sets the project's `jars` and `missing_jars`, once. */
gboolean jars_find(Program *program, GError **error);
/* For a build that has failed: says so first in its log, if a missing library may be the cause. */
void jars_explain(Program *program);
