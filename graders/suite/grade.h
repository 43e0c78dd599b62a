/* Grades one submission: builds it, runs the tests in order and writes the report. */
#pragma once

#include "graders/suite/suite.h"

json_t *suite_grade(const Assignment *assignment, const Job *job, Container *container, Files *submission,
                    GError **error);
