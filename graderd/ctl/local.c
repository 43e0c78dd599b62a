/* Opening an assignment with no server: its options come from the command line, and its images stay here. */
#include "graderd/ctl/ctl.h"

#include <stdio.h>

static char *runtime, *image;
static double max_score;
static gboolean rebuild, networked, speedups = TRUE;

const GOptionEntry local_options[] = {
	{"image", 0, 0, G_OPTION_ARG_STRING, &image, "Use this image, as the registry's key would", "NAME"},
	{"max-score", 0, 0, G_OPTION_ARG_DOUBLE, &max_score, "The maximum of a Gradescope autograder",
         "POINTS"},
	{"rebuild", 0, 0, G_OPTION_ARG_NONE, &rebuild,
         "Make the image again, though its inputs are unchanged"},
	{"network", 0, 0, G_OPTION_ARG_NONE, &networked, "Give the runs a network"},
	{"no-speedups", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &speedups,
         "Share no work between builds or tests"},
	{"runtime", 0, 0, G_OPTION_ARG_STRING, &runtime, "Use crun or runc", "NAME"},
	{},
};

static const char *state_folder(void)
{
	return g_getenv("GRADESPOOL_STATE") ? g_getenv("GRADESPOOL_STATE") : DEFAULT_STATE_FOLDER;
}

static gboolean find_image(const Host *host, const char *inputs, json_t **found, GError **error)
{
	g_autofree char *path = g_build_filename(state_folder(), "recipes", inputs, NULL);
	json_auto_t *made = rebuild ? NULL : json_load_file(path, 0, NULL);

	if (json_get_text(made, "digest") && sandbox_has_image(host->data, json_get_text(made, "digest")))
		*found = g_steal_pointer(&made);
	else if (isatty(STDERR_FILENO))
		say("making the image, which is kept for the next time");
	return TRUE;
}

static gboolean keep_image(const Host *host, const char *inputs, const json_t *made, int archive,
                           GError **error)
{
	g_autofree char *folder = g_build_filename(state_folder(), "recipes", NULL);
	g_autofree char *path = g_build_filename(folder, inputs, NULL);

	sandbox_prune_images(host->data);
	if (g_mkdir_with_parents(folder, 0700) < 0 || json_dump_file(made, path, 0) < 0)
		return fail_errno(error, "cannot write %s", path);
	return TRUE;
}

static gboolean fetch_image(const Host *host, const char *digest, int archive, GError **error)
{
	return fail(error, FAULT_SERVICE, "the image %s is gone from %s", digest, state_folder());
}

gboolean local_blame(const char *folder, GError **error)
{
	if (fault_of(*error) == FAULT_GRADER)
		g_prefix_error(error, "%s: ", folder);
	return FALSE;
}

gboolean local_open(Local *local, const char *folder, guint submissions, guint cores, GError **error)
{
	json_auto_t *options = run_options_to_json(&(RunOptions){.image = image, .max_score = max_score});
	g_autofree char *text = json_to_text(options);
	g_autoptr(GString) log = g_string_new(NULL);
	SandboxOptions sandbox_options = {
		.runtime = runtime, .state = state_folder(), .speedups = speedups, .cores = cores};
	static Host host = {.find_image = find_image, .keep_image = keep_image, .fetch_image = fetch_image};

	local->sandboxes = intake_open_sandboxes(MIN(submissions, cores), sandbox_options, error);
	if (!local->sandboxes)
		return local_blame(folder, error);

	g_autoptr(GBytes) bundle = assignment_bundle(folder, error);

	if (!bundle)
		return local_blame(folder, error);

	Sandbox *sandbox = local->sandboxes->pdata[0];
	AssignmentSource source = {.bundle = bundle, .options = text, .networked = networked, .log = log};

	host.data = sandbox;
	local->assignment = assignment_open(sandbox, &host, &source, error);
	if (local->assignment)
		return TRUE;
	fputs(log->str, stderr);
	return local_blame(folder, error);
}

void local_clear(Local *local)
{
	g_clear_pointer(&local->assignment, assignment_free);
	g_clear_pointer(&local->sandboxes, g_ptr_array_unref);
}
