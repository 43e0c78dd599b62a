/* gradectl grade and gradectl check: the same grading as graderd's, with no server. */
#include "graderd/ctl/ctl.h"

#include <stdio.h>

static gboolean as_json;
static char *csv_path;
static int jobs;
static char *runtime;

typedef struct {
	gboolean several, any_fault;
	json_t *rows;
} Output;

static void print_graded(const char *path, json_t *report, gpointer data)
{
	Output *output = data;

	output->any_fault |=
		report_says(report, "fault", "grader") || report_says(report, "fault", "service");
	if (csv_path)
		csv_add_report(output->rows, path, report);
	if (csv_path && !as_json)
		return;
	if (as_json) {
		report_set_text(report, "submission", path, -1);
	} else if (output->several) {
		g_autofree char *title = g_strdup_printf("\n== %s", path);

		print_line(title);
	}
	print_report(report, as_json);
}

/* Errors in an assignment name its files, and this says whose they are. */
static gboolean blame_folder(const char *folder, GError **error)
{
	if (fault_of(*error) == FAULT_GRADER)
		g_prefix_error(error, "%s: ", folder);
	return FALSE;
}

static gboolean grade(char **operands, GError **error)
{
	char **paths = operands + 1;
	guint count = g_strv_length(paths);
	json_auto_t *rows = json_array();
	Output output = {.several = count > 1, .rows = rows};

	for (char **path = operands; *path; path++)
		if (access(*path, R_OK) < 0)
			return fail_errno(error, "cannot read %s", *path);

	g_autoptr(GPtrArray) sandboxes = intake_open_sandboxes(
		MIN(count, jobs > 0 ? (guint)jobs : g_get_num_processors()), runtime, error);
	g_autoptr(GBytes) bundle = sandboxes ? assignment_bundle(operands[0], error) : NULL;
	g_autoptr(Assignment) assignment =
		bundle ? assignment_open(sandboxes->pdata[0], bundle, NULL, NULL, error) : NULL;

	if (!assignment)
		return blame_folder(operands[0], error);
	assignment->progress = count == 1 ? progress_show_tests : NULL;
	return pool_grade(assignment, sandboxes, paths, print_graded, &output, error) &&
	       (!csv_path || csv_write(csv_path, rows, error)) && !output.any_fault;
}

static gboolean check(char **operands, GError **error)
{
	g_autoptr(GPtrArray) sandboxes = intake_open_sandboxes(1, runtime, error);
	g_autoptr(GBytes) bundle = sandboxes ? assignment_bundle(operands[0], error) : NULL;
	g_autoptr(Assignment) assignment =
		bundle && sandbox_drop_root(GRADING_USER, error)
			? assignment_open(sandboxes->pdata[0], bundle, NULL, NULL, error)
			: NULL;
	g_autoptr(GString) log = g_string_new(NULL);

	if (!assignment)
		return blame_folder(operands[0], error);
	assignment->progress = progress_show_tests;

	gboolean sound = assignment_check(assignment, log, error);

	if (assignment->samples->len == 0)
		g_string_append(log,
		                "note    there is no solution here to show that the tests can be passed");
	print_line(log->str);
	return sound || blame_folder(operands[0], error);
}

#define RUNTIME_OPTION                                                                                       \
	{                                                                                                    \
		"runtime", 0, 0, G_OPTION_ARG_STRING, &runtime, "Use crun or runc", "NAME"                   \
	}

static const GOptionEntry grade_options[] = {
	{"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print one report a line, as JSON"},
	{"csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_path,
         "Write a row for each submission to FILE, or - for the output", "FILE"},
	{"jobs", 'j', 0, G_OPTION_ARG_INT, &jobs, "Grade N at a time, instead of one for each core", "N"},
	RUNTIME_OPTION,
	{0},
};
static const GOptionEntry check_options[] = {RUNTIME_OPTION, {0}};

const Command command_grade = {
	"grade", "FOLDER SUBMISSION...", "Grade folders, archives or files here", 2, G_MAXUINT, grade_options,
	grade};
const Command command_check = {"check",       "FOLDER", "Hold an assignment to its sample solutions", 1, 1,
                               check_options, check};
