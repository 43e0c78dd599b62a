#pragma once

#include "graders/assignment.h"

/* README.md as valid text, the starter files, and what lies in handout/. Too much of it is the staff's fault.
 */
Files *handout_of(const Assignment *assignment, GError **error);
