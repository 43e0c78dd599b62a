/* gradectl gradescope: what an exported zip runs, in /autograder/source. */
#include "graderd/ctl/ctl.h"
#include "graders/formats/gradescope/results.h"

#include <fcntl.h>
#include <stdio.h>

#define SUBMISSION "/autograder/submission"
#define RESULTS "/autograder/results/results.json"

static const guchar plain_agent[] = {
#embed "plain-agent"
};

static gboolean only_prepare;

/*
 * Once, when Gradescope builds its image: compiles what all submissions share, and checks the samples there.
 */
static gboolean prepare(const Assignment *assignment, GError **error)
{
	g_autoptr(GString) log = g_string_new(NULL);
	g_autoptr(GBytes) prepared = assignment_check(assignment, &(Job){}, log, error)
	                                     ? assignment_pack_prepared(assignment, error)
	                                     : NULL;

	print_line(log->str);
	if (!prepared)
		return FALSE;
	return g_file_set_contents(EXPORTED_PREPARED, g_bytes_get_data(prepared, NULL),
	                           (gssize)g_bytes_get_size(prepared), error);
}

/*
 * For a fault of the grader's there are no results, which Gradescope shows as its failure and not as a zero.
 */
static gboolean grade(const Assignment *assignment, GError **error)
{
	g_autoptr(GError) unreadable = NULL;
	g_autofree char *name = NULL;
	g_autoptr(GBytes) upload = upload_read(SUBMISSION, &name, &unreadable);
	g_auto(Fd) file = open(RESULTS, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (file < 0)
		return fail_errno(error, "cannot write " RESULTS);
	if (!sandbox_drop_root(GRADING_USER, error))
		return FALSE;

	json_auto_t *report = upload ? assignment_grade(assignment, &(Job){}, &(Upload){name, upload})
	                             : report_from_error(unreadable);
	json_auto_t *results = results_from_report(report);

	if (!results)
		return fail(error, FAULT_GRADER, "%s", json_get_text(report, "log"));
	if (json_dumpfd(results, file, JSON_REAL_PRECISION(15)) < 0)
		return fail_errno(error, "cannot write " RESULTS);
	return TRUE;
}

static Assignment *open_exported(Sandbox *sandbox, GError **error)
{
	static const Host without_images;
	g_autoptr(GBytes) bundle = assignment_bundle(EXPORTED_BUNDLE, error);

	if (!bundle)
		return NULL;

	g_autoptr(GBytes) prepared = assignment_bundle(EXPORTED_PREPARED, error);

	if (!prepared)
		return NULL;

	AssignmentSource source = {
		.bundle = bundle, .options = "{\"image\": \"host\"}", .prepared = prepared};

	return assignment_open(sandbox, &without_images, &source, error);
}

static gboolean run(char **operands, GError **error)
{
	/* It kills every process of two users and removes their files, which is safe only on a throwaway
	 * machine. */
	if (!g_file_test("/autograder/source/" EXPORTED_BUNDLE, G_FILE_TEST_EXISTS))
		return fail(error, FAULT_SERVICE,
		            "this only runs inside an autograder that `gradectl export` wrote");

	g_autoptr(GBytes) agent = EMBEDDED(plain_agent);
	g_autoptr(GPtrArray) sandboxes =
		intake_open_sandboxes(1, (SandboxOptions){.plain_agent = agent}, error);

	if (!sandboxes)
		return FALSE;

	g_autoptr(Assignment) assignment = open_exported(sandboxes->pdata[0], error);

	if (!assignment)
		return FALSE;
	return only_prepare ? prepare(assignment, error) : grade(assignment, error);
}

static const GOptionEntry options[] = {
	{"prepare", 0, 0, G_OPTION_ARG_NONE, &only_prepare, "Only prepare and check"}, {0}};

const Command command_gradescope = {
	.name = "gradescope",
	.operands = "",
	.summary = "What an exported autograder runs",
	.least = 0,
	.most = 0,
	.options = options,
	.run = run,
};
