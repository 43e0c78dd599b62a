/* Tells a student how two texts differ. */
#pragma once

#include "graders/suite/match.h"

/* Fails the test, saying where the texts part. The pointers lie in the match's spans. */
void result_fail_at(Result *result, const Match *match, const char *expected_at, const char *actual_at,
                    gboolean trimmed);
/* These fail nothing. They show the student's text, or both, for comparisons that have no one place of
 * difference. */
void result_show_yours(Result *result, const Match *match);
void result_show_both(Result *result, const Match *match, const char *expected_label);
