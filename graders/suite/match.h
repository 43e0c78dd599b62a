/* An expected text and the student's, as a comparison gets them. */
#pragma once

#include "graders/suite/result.h"

typedef struct {
	Run *run;
	const Test *test;
	const char *label;
	Span expected, actual; /* in lower case, if case is ignored */
	Span expected_as_written, actual_as_written;
} Match;
