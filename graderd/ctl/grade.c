/* gradectl grade and gradectl check: the same grading as graderd's, with no server. */
#include "graderd/ctl/ctl.h"

#include <stdio.h>

static gboolean as_json;
static char *csv_path;
static int jobs;

typedef struct {
	gboolean several, any_fault;
	json_t *rows;
} Output;

/* Keeps only what the table needs, since a class's whole reports can be large. */
static void add_row(json_t *rows, const char *submission, const json_t *report)
{
	g_autofree char *name = text_printable(submission, -1);
	json_t *heading = json_array_get(rows, 0), *test;
	json_t *row = json_pack("[s, O, O, O, O?]", name, json_object_get(report, "status"),
	                        json_object_get(report, "score"), json_object_get(report, "max_score"),
	                        json_object_get(report, "error"));
	gboolean names_tests = json_array_size(heading) == json_array_size(row);
	gsize i;

	json_array_foreach (json_object_get(report, "tests"), i, test) {
		json_array_append(row, json_object_get(test, "score"));
		if (names_tests)
			json_array_append_new(heading, json_pack("O?", json_object_get(test, "name")));
	}
	json_array_append_new(rows, row);
}

static void print_graded(const char *path, json_t *report, gpointer data)
{
	Output *output = data;

	output->any_fault |= report_is_our_fault(report);
	if (csv_path)
		add_row(output->rows, path, report);
	if (csv_path && !as_json)
		return;
	if (as_json) {
		json_set_text(report, "submission", path, -1);
	} else if (output->several) {
		print_format("\n== %s", path);
	}
	print_report(report, as_json);
}

static gboolean grade(char **operands, GError **error)
{
	char **paths = operands + 1;
	guint count = g_strv_length(paths);
	json_auto_t *rows = json_pack("[[sssss]]", "submission", "status", "score", "max_score", "error");
	Output output = {.several = count > 1, .rows = rows};

	for (char **path = operands; *path; path++)
		if (access(*path, R_OK) < 0)
			return fail_errno(error, "cannot read %s", *path);

	g_auto(Local) local = {};

	if (!local_open(&local, operands[0], count, jobs > 0 ? (guint)jobs : g_get_num_processors(), error))
		return FALSE;

	Job job = {.progress = count == 1 ? progress_show_tests : NULL};

	if (!pool_grade(local.assignment, &job, local.sandboxes, paths, print_graded, &output, error))
		return FALSE;
	if (csv_path && !table_save(csv_path, rows, error))
		return FALSE;
	return !output.any_fault;
}

static gboolean check(char **operands, GError **error)
{
	g_autoptr(GString) log = g_string_new(NULL);
	g_auto(Local) local = {};

	if (!local_open(&local, operands[0], 1, g_get_num_processors(), error) ||
	    !sandbox_drop_root(GRADING_USER, error))
		return FALSE;

	Job job = {.progress = progress_show_tests};
	gboolean sound = assignment_check(local.assignment, &job, log, error);

	if (local.assignment->samples->len == 0)
		g_string_append(log,
		                "note    there is no solution here to show that the tests can be passed");
	print_line(log->str);
	return sound || local_blame(operands[0], error);
}

static const GOptionEntry grade_options[] = {
	{"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print one report a line, as JSON"},
	{"csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_path,
         "Write a row for each submission to FILE, or - for the output", "FILE"},
	{"jobs", 'j', 0, G_OPTION_ARG_INT, &jobs, "Grade N at a time, instead of one for each core", "N"},
	{},
};

const Command command_grade = {
	.name = "grade",
	.operands = "FOLDER SUBMISSION...",
	.summary = "Grade folders, archives or files here",
	.least = 2,
	.most = G_MAXUINT,
	.options = grade_options,
	.run = grade,
	.is_local = TRUE,
};
const Command command_check = {
	.name = "check",
	.operands = "FOLDER",
	.summary = "Hold an assignment to its sample solutions",
	.least = 1,
	.most = 1,
	.options = NULL,
	.run = check,
	.is_local = TRUE,
};
