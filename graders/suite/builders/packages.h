/* The Debian packages that a part's language and the solution need beside its builder's, so that an export
 * installs them. */
#pragma once

#include "graders/suite/suite.h"

void packages_use(Suite *suite, const Part *part);
