/* The suite format: loads assignment.yaml, and gives `format_suite` its functions. */
#pragma once

#include "graders/suite/suite.h"

/* The keys at the top of the file. */
extern const Field suite_fields[];
