/* The order in which tests run. */
#pragma once

#include "graders/suite/suite.h"

/* Resolves `needs` and fills the suite's `order`. */
gboolean suite_order(Suite *suite, GError **error);
