/*
 * The report that every grader format ends in. It is a JSON object; docs/api.md lists its keys.
 * Everything that shows a report to a person starts from that object, after SQL has filtered it.
 */
#pragma once

#include "config/lib/json.h"
#include "config/lib/text.h"

/* Scores are fixed-point, in millionths of a point. */
typedef gint64 Points;
#define POINT ((Points)1000000)
#define MAX_POINTS 1e6

typedef enum {
	VERDICT_PASSED,
	VERDICT_WRONG_OUTPUT,
	VERDICT_RUNTIME_ERROR,
	VERDICT_TIME_LIMIT,
	VERDICT_MEMORY_LIMIT,
	VERDICT_OUTPUT_LIMIT,
	VERDICT_BUILD_FAILED,
	VERDICT_SKIPPED,
} Verdict;
extern const char *const verdict_names[];

/* From the soonest that a student sees a test to never. */
typedef enum { VISIBLE, VISIBLE_AFTER_DUE_DATE, VISIBLE_AFTER_PUBLISHED, HIDDEN, VISIBILITIES } Visibility;
extern const char *const visibility_names[];

Points points_from_double(double value);
json_t *points_json(Points points);

/* A completed report with no tests yet. `boundary` says what kept the student's code from the judge. */
json_t *report_new(const char *boundary, Points score, Points max_score);
/* A failed report with no score. Unless the submission is at fault, the cause goes in the staff's `log`. */
json_t *report_from_error(const GError *error);

/*
 * Notes something that a person should look at, once. Only staff see it, and it changes no score. `kind` is a
 * word that docs/security.md lists.
 */
void report_add_flag(json_t *report, const char *kind, const char *text);

/* Whether it failed through no fault of the submission's. */
gboolean report_is_our_fault(const json_t *report);
/* Whether no better report is possible. */
gboolean report_has_full_marks(const json_t *report);

/* For a terminal or a <pre>. With `colour`, it has ANSI escapes of ours; it never has anyone else's. */
char *report_render(const json_t *report, gboolean colour);

/* Whether a test that did not pass has earned some of its points. */
gboolean report_is_partial(const json_t *test);
/* A test's verdict in words: "time limit", or "partial credit". */
char *report_describe_verdict(const json_t *test);
/* A percentage to print with four digits, which must not round it up to 100. */
double report_short_percentage(double percentage);
/* Why its score is not the whole story, in a line for each reason. Empty if it is. */
char *report_remarks(const json_t *report);
/* Which files were graded, and a line for each that was set aside; or NULL if the report does not say. */
char *report_describe_files(const json_t *report);
/* A line for each flag, or NULL. */
char *report_describe_flags(const json_t *report);
/* What it shows under one test's heading. */
char *report_render_test(const json_t *test);
