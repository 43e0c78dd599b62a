/* Texts of the student's that run into a number which is printed after them. */
#pragma once

#include "graders/suite/suite.h"

/* A vector for `search_text`, which the run owns. `run` may be NULL, and then so is the result. */
const char *const *labels_of(Run *run);
