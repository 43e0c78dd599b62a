/* gradectl extend, adjust, override, release and regrade: the staff's changes to grades. */
#include "graderd/ctl/ctl.h"
#include "graders/report/gradebook.h"

#include <math.h>
#include <string.h>

#define WAIT_SECONDS 2

static char *due, *close_at, *reason, *comment, *student;
static int days, attempts;
static gboolean take_back, only_latest, dry_run;

void print_grade_changes(const json_t *changes)
{
	const json_t *each;
	gsize i;

	json_array_foreach (changes, i, each) {
		g_autofree char *before = describe_grade(json_object_get(each, "before"));
		g_autofree char *after = describe_grade(json_object_get(each, "after"));

		print_format("%s, %s: %s -> %s", json_get_text(each, "username"),
		             json_get_text(each, "assignment_id"),
		             json_is_true(json_object_get(each, "was_pending")) ? "pending" : before,
		             json_is_true(json_object_get(each, "is_pending")) ? "pending" : after);
	}
}

void print_remarks(const json_t *reply)
{
	g_autofree char *remarks = g_strchomp(change_remarks(reply));

	if (*remarks)
		print_line(remarks);
}

static void print_summary(const json_t *summary)
{
	const char *zone = json_get_text(summary, "time_zone");
	g_autofree char *grade = describe_grade(json_object_get(summary, "grade"));
	g_autofree char *due_at = time_in_zone(json_get_text(summary, "due_at"), zone);
	g_autofree char *closes = time_in_zone(json_get_text(summary, "close_at"), zone);
	g_autoptr(GString) line = g_string_new(json_get_text(summary, "username"));

	g_string_append_printf(line, ": %s", grade);
	if (json_is_number(json_object_get(summary, "adjustment")))
		g_string_append_printf(line, ", with an adjustment of %+.10g",
		                       json_get_number(summary, "adjustment"));
	if (due_at)
		g_string_append_printf(line, "; due %s", due_at);
	if (g_strcmp0(closes, due_at) != 0)
		g_string_append_printf(line, ", late work until %s", closes);
	if (json_is_number(json_object_get(summary, "attempts_left")))
		g_string_append_printf(line, "; attempts left: %.0f",
		                       json_get_number(summary, "attempts_left"));
	print_grade_changes(json_object_get(summary, "changes"));
	print_line(line->str);
	print_remarks(summary);
}

/* Takes `ask`. */
static gboolean change_student(char **operands, const char *what, json_t *ask, GError **error)
{
	json_object_update_new(ask, json_pack("{s:s*, s:b}", "reason", reason, "remove", take_back));
	json_object_set_new(ask, "username", json_string(operands[1]));

	json_auto_t *summary = staff_call(operands[0], what, ask, error);

	if (summary)
		print_summary(summary);
	return summary != NULL;
}

static gboolean extend(char **operands, GError **error)
{
	json_t *ask = json_pack("{s:s*, s:s*}", "due", due, "close", close_at);

	if (days)
		json_object_set_new(ask, "days", json_integer(days));
	if (attempts)
		json_object_set_new(ask, "attempts", json_integer(attempts));
	return change_student(operands, "extension", ask, error);
}

static gboolean override(char **operands, GError **error)
{
	double grade = operands[2] ? grade_parse(operands[2]) : NAN;

	if (operands[2] && strpbrk(operands[2], "+-"))
		return fail(
			error, FAULT_SERVICE,
			"an override sets the grade, and adds nothing to it; give the whole grade, with no sign, or use adjust");
	if ((take_back && operands[2]) || (!take_back && !isfinite(grade)))
		return fail(error, FAULT_SERVICE, "give either a grade, such as 85%% or 17/20, or --remove");
	return change_student(operands, "override", json_pack("{s:o*}", "grade", json_real(grade)), error);
}

static gboolean adjust(char **operands, GError **error)
{
	const char *text = operands[2] ? operands[2] : "";
	gboolean is_negative = g_str_has_prefix(text, MINUS) || *text == '-';

	/* A number with no sign could be meant as the grade. */
	if (take_back ? operands[2] != NULL
	              : !g_regex_match_simple("^(\\+|-|" MINUS ")" UNSIGNED_NUMBER "%?\\z", text, G_REGEX_RAW,
	                                      0))
		return fail(error, FAULT_SERVICE,
		            "give either percentage points with a sign, such as +10 or -2.5, or --remove");

	double points = take_back ? NAN : g_ascii_strtod(g_utf8_next_char(text), NULL);

	return change_student(operands, "adjustment",
	                      json_pack("{s:o*, s:s*}", "points", json_real(is_negative ? -points : points),
	                                "comment", comment),
	                      error);
}

static gboolean release(char **operands, GError **error)
{
	json_auto_t *state =
		staff_call(operands[0], "release", json_pack("{s:b}", "released", !take_back), error);
	g_autofree char *until =
		time_in_zone(json_get_text(state, "open_until"), json_get_text(state, "time_zone"));

	if (!state)
		return FALSE;
	if (take_back)
		print_format("%s is not released.", operands[0]);
	else if (until)
		print_format("%s is released to each student once their time has ended, the last at %s.",
		             operands[0], until);
	else
		print_format("%s is released.", operands[0]);
	return TRUE;
}

static void print_outcome(const char *assignment, const json_t *regrade)
{
	const json_t *changes = json_object_get(regrade, "changes"), *each;
	gsize i;

	print_grade_changes(changes);
	json_array_foreach (json_object_get(regrade, "failures"), i, each) {
		print_format("%s, job %s: failed through a fault of the %s, so any earlier grade stands",
		             json_get_text(each, "username"), json_get_text(each, "job_id"),
		             json_get_text(each, "fault"));
		print_indented(json_get_text(each, "cause"));
	}
	print_format("%s: submissions run on version %.0f: %.0f. Grades that %s: %zu.", assignment,
	             json_get_number(regrade, "version"), json_get_number(regrade, "total"),
	             dry_run ? "would change" : "changed", json_array_size(changes));
	if (json_get_number(regrade, "expired") > 0)
		print_format("Left as they were, since their uploads have expired: %.0f.",
		             json_get_number(regrade, "expired"));
}

static gboolean has_fault_of_ours(const json_t *failures)
{
	const json_t *each;
	gsize i;

	json_array_foreach (failures, i, each)
		if (report_is_our_fault(each))
			return TRUE;
	return FALSE;
}

static gboolean regrade(char **operands, GError **error)
{
	json_t *ask =
		json_pack("{s:s*, s:b, s:b}", "username", student, "latest", only_latest, "dry_run", dry_run);
	json_auto_t *state = staff_call(operands[0], "regrades", ask, error);

	if (!state)
		return FALSE;

	g_autofree char *path =
		g_strdup_printf("regrades/%s?wait=%d", json_get_text(state, "id"), WAIT_SECONDS);

	while (!json_object_get(state, "changes")) {
		progress_show((guint)json_get_number(state, "done"), (guint)json_get_number(state, "total"),
		              "submissions");
		json_decref(state);
		state = staff_call(operands[0], path, NULL, error);
		if (!state)
			return FALSE;
	}
	print_outcome(operands[0], state);
	return !has_fault_of_ours(json_object_get(state, "failures"));
}

static const GOptionEntry extend_options[] = {
	{"days", 0, 0, G_OPTION_ARG_INT, &days, "Move the assignment's due and close times by N days", "N"},
	{"due", 0, 0, G_OPTION_ARG_STRING, &due, "Make it due at TIME, in the course's zone", "TIME"},
	{"close", 0, 0, G_OPTION_ARG_STRING, &close_at, "Take late work until TIME", "TIME"},
	{"attempts", 0, 0, G_OPTION_ARG_INT, &attempts, "Allow N attempts more than the assignment does",
         "N"},
	{"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "Record why", "TEXT"},
	{"remove", 0, 0, G_OPTION_ARG_NONE, &take_back, "Take the student's extension away"},
	{},
};
static const GOptionEntry override_options[] = {
	{"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "Record why; required", "TEXT"},
	{"remove", 0, 0, G_OPTION_ARG_NONE, &take_back, "Go back to the grade that was earned"},
	{},
};
static const GOptionEntry adjust_options[] = {
	{"comment", 0, 0, G_OPTION_ARG_STRING, &comment, "Tell the student why; required", "TEXT"},
	{"remove", 0, 0, G_OPTION_ARG_NONE, &take_back, "Take the student's adjustment away"},
	{},
};
static const GOptionEntry release_options[] = {
	{"undo", 0, 0, G_OPTION_ARG_NONE, &take_back, "Withhold them again"},
	{},
};
static const GOptionEntry regrade_options[] = {
	{"user", 'u', 0, G_OPTION_ARG_STRING, &student, "Only the submissions of NAME", "NAME"},
	{"latest", 0, 0, G_OPTION_ARG_NONE, &only_latest, "Only the submissions that count, or could"},
	{"dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Show whose grade would change, and change none"},
	{},
};

const Command command_extend = {
	.name = "extend",
	.operands = "ASSIGNMENT STUDENT",
	.summary = "Give a student more time or attempts",
	.least = 2,
	.most = 2,
	.options = extend_options,
	.run = extend,
};

const Command command_adjust = {
	.name = "adjust",
	.operands = "ASSIGNMENT STUDENT [+N|-N]",
	.summary = "Add percentage points to a grade, or take them off",
	.least = 2,
	.most = 3,
	.options = adjust_options,
	.run = adjust,
	.takes_negative = TRUE,
};

const Command command_override = {
	.name = "override",
	.operands = "ASSIGNMENT STUDENT [GRADE]",
	.summary = "Set a student's grade, as a percentage",
	.least = 2,
	.most = 3,
	.options = override_options,
	.run = override,
};

const Command command_release = {
	.name = "release",
	.operands = "ASSIGNMENT",
	.summary = "Show students their after_published tests",
	.least = 1,
	.most = 1,
	.options = release_options,
	.run = release,
};

const Command command_regrade = {
	.name = "regrade",
	.operands = "ASSIGNMENT",
	.summary = "Grade submissions again with the live version",
	.least = 1,
	.most = 1,
	.options = regrade_options,
	.run = regrade,
};
