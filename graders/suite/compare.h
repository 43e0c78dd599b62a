/* Ways to tell whether a text is the expected one. All run in the worker, except a staff checker. */
#pragma once

#include "graders/suite/match.h"

struct Comparison {
	const char *name;
	/* Leaves `result` alone if the texts match. */
	gboolean (*judge)(const Match *match, Result *result, GError **error);
	/* May be NULL. Called while the suite loads; the content may not be known yet. */
	gboolean (*prepare)(Suite *suite, const CompareSpec *spec, const Expected *expected, const Yaml *yaml,
	                    GError **error);
	gboolean handles_case; /* it needs the texts as they were written, even to ignore case */
	/* Takes the place of `judge` where binary data is expected. May be NULL. */
	void (*judge_bytes)(const Match *match, Result *result);
};

extern const FieldType field_compare;
extern const CompareSpec compare_default;

gboolean compare_prepare(Suite *suite, const CompareSpec *spec, const Expected *expected, const Yaml *yaml,
                         GError **error);
/*
 * For an expected text that has no content yet. The reference solution's run records `actual` as that text.
 * In any other run there is nothing to judge by, which is the grader's fault.
 */
gboolean compare_record(const Run *run, const Test *test, Expected *expected, Span actual, GError **error);
/* Judges `actual`, or gives it to `compare_record` if the expected text has no content. */
gboolean compare_texts(Run *run, const Test *test, Expected *expected, Span actual, Result *result,
                       GError **error);
/* Whether the test's comparison would take these texts for the same. Runs no checker. */
gboolean compare_would_pass(const Test *test, Span expected, Span actual);
/* Every character keeps its place, so that a difference can be shown in the text as it was written. */
GString *in_lower_case(Span span);
