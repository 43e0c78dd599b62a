#include "graders/report/report.h"

#include <math.h>
#include <string.h>

#define MAX_FLAGS 20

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

	json_set_text(report, "error", faults[fault].message, -1);
	json_set_text(report, fault == FAULT_SUBMISSION ? "error" : "log", error->message, -1);
	return report;
}

void report_add_flag(json_t *report, const char *kind, const char *text)
{
	json_auto_t *flag = json_pack("{s:s}", "kind", kind);
	json_t *other;
	gsize i;

	json_set_text(flag, "text", text, -1);
	if (!json_object_get(report, "flags"))
		json_object_set_new(report, "flags", json_array());

	json_t *flags = json_object_get(report, "flags");

	json_array_foreach (flags, i, other)
		if (json_equal(other, flag))
			return;
	if (json_array_size(flags) < MAX_FLAGS)
		json_array_append(flags, flag);
}

gboolean report_is_our_fault(const json_t *report)
{
	return json_says(report, "fault", "grader") || json_says(report, "fault", "service");
}

gboolean report_has_full_marks(const json_t *report)
{
	const json_t *test;
	gsize i;

	json_array_foreach (json_object_get(report, "tests"), i, test)
		if (!json_says(test, "verdict", verdict_names[VERDICT_PASSED]))
			return FALSE;
	return json_says(report, "status", "completed") &&
	       json_get_number(report, "score") >= json_get_number(report, "max_score");
}
