#include "graders/report/report.h"

#include <math.h>
#include <string.h>

const char *const verdict_names[] = {"passed",       "wrong_output", "runtime_error",
                                     "time_limit",   "memory_limit", "output_limit",
                                     "build_failed", "skipped",      NULL};
const char *const visibility_names[] = {"visible", "after_due_date", "after_published", "hidden", NULL};

Points points_from_double(double value)
{
	return llround(value * (double)POINT);
}

json_t *points_json(Points points)
{
	return points % POINT == 0 ? json_integer(points / POINT) : json_real((double)points / (double)POINT);
}

json_t *report_new(const char *boundary, Points score, Points max_score)
{
	return json_pack("{s:s, s:o, s:o, s:s, s:[]}", "status", "completed", "score", points_json(score),
	                 "max_score", points_json(max_score), "boundary", boundary, "tests");
}

json_t *report_from_error(const GError *error)
{
	static const struct {
		const char *name, *message;
	} faults[] = {
		[FAULT_SUBMISSION] = {"submission"},
		[FAULT_GRADER] =
			{"grader",
	                 "The assignment's grader failed, so this submission has no score and does not "
	                 "count as an attempt. Please tell the course staff."},
		[FAULT_SERVICE] = {"service",
	                           "The grading service failed, so this submission has no score and does not "
	                           "count as an attempt. Please submit it again."},
	};
	Fault fault = fault_of(error);
	json_t *report = json_pack("{s:s, s:s, s:n, s:n, s:[]}", "status", "failed", "fault",
	                           faults[fault].name, "score", "max_score", "tests");

	report_set_text(report, "error", faults[fault].message, -1);
	report_set_text(report, fault == FAULT_SUBMISSION ? "error" : "log", error->message, -1);
	return report;
}

void report_set_text(json_t *object, const char *key, const char *text, gssize size)
{
	g_autofree char *printable = text ? text_printable(text, size) : NULL;

	if (printable && *printable)
		json_object_set_new(object, key, json_string_nocheck(printable));
}

const char *report_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

gboolean report_says(const json_t *object, const char *key, const char *text)
{
	return g_strcmp0(report_text(object, key), text) == 0;
}

double report_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

gboolean report_is_our_fault(const json_t *report)
{
	return report_says(report, "fault", "grader") || report_says(report, "fault", "service");
}

gboolean report_has_full_marks(const json_t *report)
{
	const json_t *test;
	gsize i;

	json_array_foreach (json_object_get(report, "tests"), i, test)
		if (!report_says(test, "verdict", verdict_names[VERDICT_PASSED]))
			return FALSE;
	return report_says(report, "status", "completed") &&
	       report_number(report, "score") >= report_number(report, "max_score");
}

json_t *report_parse(GBytes *text, size_t flags)
{
	gsize size;
	const char *data = bytes_text(text, &size);

	return json_loadb(data, size, flags, NULL);
}

char *report_dump(const json_t *value)
{
	return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}
