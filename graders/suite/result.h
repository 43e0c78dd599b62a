/* What one test found: its verdict, its message and the details that the student sees. */
#pragma once

#include "graders/suite/suite.h"

/* Two texts that did not match. They are borrowed from the test and from its process. */
typedef struct {
	const char *label; /* NULL if the test failed in another way */
	Span expected, actual;
	const char *expected_at, *actual_at; /* where they part, or NULL if that is in no one place */
} Mismatch;

struct Result {
	Verdict verdict;
	double credit; /* the share of the points, for a test that did not pass */
	char *message;
	json_t *details;
	gboolean measured;
	gboolean was_quick; /* see quick.h */
	guint64 cpu_us, peak_memory;
	Mismatch mismatch;
	const char *flag_kind; /* NULL unless the test found something for the report's flags */
	char *flag;
};

void result_clear(Result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, result_clear)
/* Records the verdict, and its message for the student. */
void result_fail(Result *result, Verdict verdict, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* For the staff alone, as `report_add_flag`. `kind` is borrowed. */
void result_flag(Result *result, const char *kind, const char *text);
/* Shows the start of a text under a label, unless it is empty. */
void result_show(Result *result, const char *label, const char *text, gsize size);
void result_show_ending(Result *result, const char *label, const GString *text);
void result_show_diff(Result *result, const char *label, const char *diff);
/* Fails the test for the way in which its step ended. */
void result_fail_by_end(Result *result, const char *subject, const Outcome *outcome, const Limits *limits);
