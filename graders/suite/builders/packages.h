/* The Debian packages that a solution needs beside its builder's, so that an export installs them. */
#pragma once

#include "graders/suite/suite.h"

void packages_use_solutions(Suite *suite);
