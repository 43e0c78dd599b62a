/* gradectl explain: all that led to a grade. */
#include "graderd/ctl/ctl.h"

static void add_fields(GString *line, json_t *fields, const json_t *was)
{
	const char *key;
	json_t *value;

	json_object_foreach (fields, key, value) {
		if (json_is_object(value))
			continue;

		g_autofree char *now = json_describe(value);
		g_autofree char *before =
			json_object_get(was, key) ? json_describe(json_object_get(was, key)) : NULL;

		g_string_append_printf(line, " %s=%s", key, now);
		if (before)
			g_string_append_printf(line, " (was %s)", before);
	}
}

static void print_event(const json_t *event, const char *zone)
{
	json_t *detail = json_object_get(event, "detail");
	json_t *was = json_object_get(detail, "was");
	g_autofree char *at = time_in_zone(json_get_text(event, "at"), zone);
	g_autoptr(GString) line = g_string_new(NULL);
	gboolean is_removal = g_str_has_suffix(json_get_text(event, "action"), "_removed");
	gboolean has_new_values = json_object_size(detail) > 1;

	add_fields(line, is_removal ? was : detail, has_new_values ? was : NULL);
	print_format("  %s  %s  %s:%s", at, json_get_text(event, "actor"), json_get_text(event, "action"),
	             g_strdelimit(line->str, "\n\t", ' '));
}

static void print_run(const json_t *run)
{
	g_autofree char *score = json_is_number(json_object_get(run, "score"))
	                                 ? g_strdup_printf("%.10g/%.10g", json_get_number(run, "score"),
	                                                   json_get_number(run, "max_score"))
	                                 : g_strdup("no score");

	print_format("  run %.0f: %s, %s%s%s\n    version %.0f, whose files have SHA-256 %s",
	             json_get_number(run, "run"),
	             json_get_text(run, "status") ? json_get_text(run, "status") : "not ended", score,
	             json_is_true(json_object_get(run, "dry_run")) ? ", a dry run" : "",
	             json_is_true(json_object_get(run, "stands")) ? ", which stands" : "",
	             json_get_number(run, "version"), json_get_text(run, "bundle_sha256"));
	if (json_get_text(run, "image") && json_get_text(run, "node"))
		print_format("    on %s, in image %s", json_get_text(run, "node"),
		             json_get_text(run, "image"));
	print_indented(json_get_text(run, "cause"));
}

static void print_conclusion(const json_t *job, const json_t *grade)
{
	g_autofree char *remarks = report_remarks(json_object_get(job, "report"));
	g_autofree char *own = describe_grade(json_object_get(json_object_get(job, "result"), "score"));
	g_autofree char *final = describe_grade(json_object_get(grade, "grade"));
	g_autofree char *flags = report_describe_flags(json_object_get(job, "report"));

	print_format("\nThis job earns: %s\n%s", own, remarks);
	if (flags)
		print_format("It is flagged:\n%s", flags);
	if (json_get_text(grade, "adjustment_comment"))
		print_format("The student has an adjustment of %+.10g: %s",
		             json_get_number(grade, "adjustment"),
		             json_get_text(grade, "adjustment_comment"));
	if (json_get_text(grade, "override_reason"))
		print_format("The gradebook has %s, by an override: %s", final,
		             json_get_text(grade, "override_reason"));
	else if (json_is_true(json_object_get(grade, "is_pending")))
		print_format(
			"The grade is pending, from job %s: withheld tests that it depends on have not ended, or have failed.",
			json_get_text(grade, "job_id"));
	else if (json_says(grade, "job_id", json_get_text(job, "id")))
		print_format("The gradebook has %s, from this job.", final);
	else if (json_get_text(grade, "job_id"))
		print_format("The gradebook has %s, from job %s.", final, json_get_text(grade, "job_id"));
	else
		print_line("The gradebook has no grade.");
}

static gboolean explain(char **operands, GError **error)
{
	const char *key = http_key("GRADESPOOL_STAFF_KEY", NULL, error);
	g_autofree char *id = g_uri_escape_string(operands[0], NULL, FALSE);
	json_auto_t *history =
		key ? http_call(&(HttpCall){.method = "GET", .key = key}, error, "/status/%s/history", id)
		    : NULL;
	const json_t *job = json_object_get(history, "job");
	const char *sender = json_get_text(job, "username");
	const json_t *each;
	const char *zone = json_get_text(history, "time_zone");
	g_autofree char *received = time_in_zone(json_get_text(job, "created_at"), zone);
	g_autofree char *due = time_in_zone(json_get_text(history, "due_at"), zone);
	gsize i;

	if (!history)
		return FALSE;
	print_format("%s sent %s to %s\n  received %s, due %s\n  %.0f bytes with SHA-256 %s\n\nRuns",
	             sender ? sender : "A student who was erased", json_get_text(job, "filename"),
	             json_get_text(job, "assignment_id"), received, due ? due : "at no time",
	             json_get_number(job, "size"), json_get_text(history, "upload_sha256"));
	json_array_foreach (json_object_get(history, "runs"), i, each)
		print_run(each);
	print_line("\nThe audit log");
	json_array_foreach (json_object_get(history, "events"), i, each)
		print_event(each, zone);
	print_conclusion(job, json_object_get(history, "grade"));
	return TRUE;
}

const Command command_explain = {
	.name = "explain",
	.operands = "JOB",
	.summary = "Print the whole history of a grade",
	.least = 1,
	.most = 1,
	.run = explain,
};
