#include "graders/assignment.h"

#include <string.h>

extern const Format format_suite, format_bytegrader;

static const Format *const formats[] = {&format_suite, &format_bytegrader};

/* The first format that fits wins, so a suite may have a grader.py among its files. */
static const File *find_format(Files *files, const Format **format, GError **error)
{
	for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
		const File *found = NULL;

		*format = formats[i];
		for (gsize m = 0; m < G_N_ELEMENTS(formats[i]->markers) && formats[i]->markers[m]; m++) {
			g_autoptr(GPtrArray) matches = files_shallowest(files, formats[i]->markers[m]);

			EACH (File, match, matches) {
				if (path_depth(match->path) > 0)
					break;
				if (found) {
					fail(error, FAULT_GRADER, "the folder holds both %s and %s; keep one",
					     found->path, match->path);
					return NULL;
				}
				found = match;
			}
		}
		if (found)
			return found;
	}

	g_autofree char *held = files_describe(files);

	fail(error, FAULT_GRADER,
	     "the folder has no assignment.yaml, assignment.json or grader.py; it holds %s", held);
	return NULL;
}

GBytes *assignment_bundle(const char *folder, GError **error)
{
	g_autoptr(Files) files = files_read_folder(folder, TRUE, ASSIGNMENT_MAX_SIZE, FAULT_GRADER, error);
	const Format *format;

	return files && find_format(files, &format, error) ? files_pack(files, error) : NULL;
}

static gboolean read_options(Assignment *assignment, const char *json, GError **error)
{
	g_autoptr(GBytes) source = bytes_from_text(json ? json : "");
	g_autoptr(GStrvBuilder) variables = g_strv_builder_new();

	assignment->options_node = node_parse("registry.json", source, error);
	if (!assignment->options_node ||
	    !run_options_read(assignment->options_node, &assignment->options, error))
		return FALSE;

	const Node *environment = assignment->options.environment;

	for (guint i = 0; environment && i < environment->keys->len; i++) {
		const Node *value = environment->items->pdata[i];
		g_autofree char *variable = g_strconcat(node_key_at(environment, i), "=", value->text, NULL);

		g_strv_builder_add(variables, variable);
	}
	assignment->variables = g_strv_builder_end(variables);
	return TRUE;
}

static Files *unpack_stored(Sandbox *sandbox, GBytes *archive, GError **error)
{
	g_autoptr(GError) cause = NULL;
	Files *files = archive ? intake_unpack(sandbox, archive, ASSIGNMENT_MAX_SIZE, &cause) : files_new();

	if (!files)
		fail(error, fault_of(cause) == FAULT_SUBMISSION ? FAULT_GRADER : FAULT_SERVICE, "%s",
		     cause->message);
	return files;
}

Assignment *assignment_open(Sandbox *sandbox, GBytes *bundle, const char *options, GBytes *prepared,
                            GError **error)
{
	g_autoptr(Assignment) assignment = g_new0(Assignment, 1);
	g_autoptr(Files) files = unpack_stored(sandbox, bundle, error);

	assignment->sandbox = sandbox;
	assignment->samples = g_ptr_array_new_with_free_func(sample_free);
	assignment->empty = files_new();
	if (!files || !(assignment->prepared = unpack_stored(sandbox, prepared, error)) ||
	    !read_options(assignment, options, error))
		return NULL;
	assignment->files = intake_unix_text(files);

	const File *marker = find_format(assignment->files, &assignment->format, error);
	g_autoptr(Container) container = container_new(sandbox, (const char *const *)assignment->variables);

	return marker && assignment->format->load(assignment, marker, container, error)
	               ? g_steal_pointer(&assignment)
	               : NULL;
}

void assignment_free(Assignment *assignment)
{
	if (assignment->state)
		assignment->format->free_state(assignment->state);
	g_clear_pointer(&assignment->files, g_tree_unref);
	g_clear_pointer(&assignment->prepared, g_tree_unref);
	g_clear_pointer(&assignment->options_node, node_unref);
	g_ptr_array_unref(assignment->samples);
	g_tree_unref(assignment->empty);
	g_strfreev(assignment->variables);
	g_free(assignment);
}

GBytes *assignment_pack_prepared(const Assignment *assignment, GError **error)
{
	return files_pack(assignment->prepared, error);
}

json_t *assignment_grade_files(const Assignment *assignment, Files *submission)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Container) container =
		container_new(assignment->sandbox, (const char *const *)assignment->variables);
	json_t *report = assignment->format->grade(assignment, container, submission, &error);

	if (!report)
		report = report_from_error(error);
	json_object_set_new(report, "image", json_string(sandbox_image(assignment->sandbox)));
	return report;
}

json_t *assignment_grade(const Assignment *assignment, const Upload *upload)
{
	g_autoptr(GError) error = NULL;

	/* The container starts while the upload is read. */
	sandbox_warm(assignment->sandbox);

	g_autoptr(Files) submission = intake_submission(assignment->sandbox, upload, &error);

	return submission ? assignment_grade_files(assignment, submission) : report_from_error(error);
}

void assignment_apply_resources(const Assignment *assignment, Limits *limits)
{
	const RunOptions *options = &assignment->options;

	if (options->resources.memory_mb)
		limits->memory = options->resources.memory_mb * MIB;
	if (options->resources.pids_limit)
		limits->processes = options->resources.pids_limit;
}
