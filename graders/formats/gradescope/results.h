/* Gradescope's results.json, in both directions. */
#pragma once

#include "graders/report/report.h"

#define MAX_RESULTS (8 * MIB)

/* Takes the JSON that graders really write: with comments, raw newlines, stray backslashes or NaN. */
json_t *results_parse(GBytes *content, GError **error);
/* `max_score` is the registry's, or 0. */
json_t *report_from_results(json_t *results, double max_score, GError **error);
/* The same for late work, from whose score the grader may have taken a penalty. */
json_t *report_from_late_results(json_t *results, double max_score, GError **error);
/* NULL for a fault that is not the submission's. */
json_t *results_from_report(const json_t *report);

/* Text in one of Gradescope's formats as plain text, which no page or terminal obeys. */
char *results_plain_text(const char *text, const char *format);
