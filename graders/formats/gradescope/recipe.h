/* The image of an autograder that has a setup.sh, made as Gradescope makes it. */
#pragma once

#include "config/lib/files.h"

/* The whole folder stays in the image, as setup.sh leaves it. */
void gradescope_plan_setup(Files *files, Files *context);
