#include "graders/assignment.h"

#include "graders/attempt.h"
#include "graders/formats/format.h"
#include "graders/image.h"

#include <string.h>

#define FOUND_IN_IMAGE "in-image"

static const Limits probe_limits = {.cpu_ms = 30000,
                                    .wall_ms = 60000,
                                    .memory = 256 * MIB,
                                    .processes = 16,
                                    .output = ASSIGNMENT_MAX_SIZE,
                                    .disk = MIB};

static void sample_free(gpointer data)
{
	Sample *sample = data;

	g_free(sample->name);
	g_free(sample->expectation);
	g_tree_unref(sample->files);
	g_free(sample);
}

gboolean assignment_add_sample(Assignment *assignment, const char *name, Files *files,
                               const char *expectation)
{
	g_ptr_array_add(assignment->samples,
	                g_memdup2(&(Sample){g_strdup(name), files, g_strdup(expectation)}, sizeof(Sample)));
	return g_strv_contains(verdict_names, expectation) ||
	       g_regex_match_simple("^\\d+(\\.\\d+)?%?$", expectation, 0, 0);
}

static gboolean read_options(Assignment *assignment, const char *json, GError **error)
{
	g_autoptr(GBytes) source = bytes_from_text(json ? json : "");

	assignment->options_yaml = yaml_parse("registry.json", source, error);
	if (!assignment->options_yaml ||
	    !run_options_read(assignment->options_yaml, &assignment->options, error))
		return FALSE;

	const Yaml *environment = assignment->options.environment;

	for (guint i = 0; environment && i < environment->keys->len; i++)
		g_ptr_array_add(assignment->variables,
		                g_strconcat(yaml_key_at(environment, i), "=",
		                            ((const Yaml *)environment->items->pdata[i])->text, NULL));
	return TRUE;
}

/* Intake blames the submission for a bad archive. Here the archive is the staff's. */
static gboolean blame_staff(const GError *cause, GError **error)
{
	return fail(error, fault_of(cause) == FAULT_SUBMISSION ? FAULT_GRADER : FAULT_SERVICE, "%s",
	            cause->message);
}

static Files *unpack_stored(Sandbox *sandbox, GBytes *archive, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(Files) files =
		archive ? intake_unpack(sandbox, archive, ASSIGNMENT_MAX_SIZE, &cause) : files_new();

	if (!files || !intake_check_tree(files, &cause)) {
		blame_staff(cause, error);
		return NULL;
	}
	return g_steal_pointer(&files);
}

/* A zip need not list its folders. */
static void add_implied_folders(Files *files)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all) {
		g_autofree char *path = g_strdup(file->path);

		for (char *slash = strrchr(path, '/'); slash; slash = strrchr(path, '/')) {
			*slash = '\0';
			if (files_get(files, path))
				break;
			files_add(files, path, MODE_FOLDER, NULL);
		}
	}
}

static gboolean read_files(Assignment *assignment, GBytes *bundle, GError **error)
{
	g_autoptr(Files) files = unpack_stored(assignment->sandbox, bundle, error);
	g_autoptr(GError) cause = NULL;
	const Format *format = NULL;
	const File *marker = NULL;

	if (!files || !format_find_by_marker(files, &format, &marker, error))
		return FALSE;

	const char *image = assignment->options.image;
	gboolean image_may_hold_grader = image && !g_str_equal(image, "host");

	/* With no marker at the top, a zip may hold the assignment's folder rather than its contents. */
	if (!marker && g_tree_nnodes(files) && !image_may_hold_grader)
		assignment->files = intake_tidy(assignment->sandbox, g_tree_ref(files), &cause);
	else
		assignment->files = intake_unix_text(files);
	if (!assignment->files)
		return blame_staff(cause, error);
	add_implied_folders(assignment->files);
	return TRUE;
}

/* Also proves that the image starts and has a shell. */
static gboolean look_in_image(Assignment *assignment, Container *container, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(4, NULL, TRUE);
	g_auto(Outcome) outcome = {};

	for (const Format *const *format = formats; *format; format++)
		for (const char *const *path = (*format)->image_paths; *path; path++)
			g_ptr_array_add(paths, (char *)*path);

	Step step = {.arguments = (const char *[]){"sh", "-c", ":", NULL},
	             .flags = STEP_ROOT,
	             .limits = probe_limits,
	             .collect = (const char *const *)paths->pdata};

	if (!container_run(container, &step, &outcome, error))
		return FALSE;
	if (!outcome_succeeded(&outcome)) {
		g_autofree char *end = outcome_describe(&outcome, &step.limits);

		return fail(error, FAULT_GRADER, "the image's sh %s; is the image for this node's processor?",
		            end);
	}
	files_add_below(assignment->prepared, FOUND_IN_IMAGE, outcome.files);
	return TRUE;
}

static gboolean fail_no_format(const Assignment *assignment, GError **error)
{
	g_autofree char *markers = format_list_markers();
	g_autofree char *held = files_describe(assignment->files);

	return fail(error, FAULT_GRADER, "the folder has no %s%s; it holds %s", markers,
	            *assignment->spec.image ? ", nor has the image a grader" : "", held);
}

static gboolean load(Assignment *assignment, GString *log, GError **error)
{
	const File *marker = NULL;

	if (!format_find_by_marker(assignment->files, &assignment->format, &marker, error))
		return FALSE;
	if (!image_choose(assignment, marker, log, error))
		return FALSE;

	g_autoptr(Container) container = container_new(assignment->sandbox, &assignment->spec,
	                                               (const char *const *)assignment->variables->pdata);

	if (*assignment->spec.image && !files_get(assignment->prepared, FOUND_IN_IMAGE) &&
	    !look_in_image(assignment, container, error))
		return FALSE;
	assignment->in_image = files_below(assignment->prepared, FOUND_IN_IMAGE);

	g_autoptr(Files) staffs = files_new();

	files_add_all(staffs, assignment->in_image);
	files_add_all(staffs, assignment->files);
	assignment->spellings = spellings_of_staff(staffs);
	if (!assignment->format)
		assignment->format = format_find_in_image(assignment->in_image);
	if (!assignment->format)
		return fail_no_format(assignment, error);
	return assignment->format->load(assignment, marker, container, error);
}

Assignment *assignment_open(Sandbox *sandbox, const Host *host, const AssignmentSource *source,
                            GError **error)
{
	static guint64 opened;
	g_autoptr(Assignment) assignment = g_new0(Assignment, 1);

	*assignment = (Assignment){.sandbox = sandbox,
	                           .host = host,
	                           .spec = {.networked = source->networked, .tenant = ++opened},
	                           .variables = g_ptr_array_new_null_terminated(8, g_free, TRUE),
	                           .samples = g_ptr_array_new_with_free_func(sample_free),
	                           .packages = g_string_new(NULL),
	                           .empty = files_new(),
	                           .empty_score = ANY_SCORE};
	if (!read_options(assignment, source->options, error) ||
	    !read_files(assignment, source->bundle, error))
		return NULL;
	assignment->prepared = unpack_stored(sandbox, source->prepared, error);
	if (!assignment->prepared || !load(assignment, source->log, error))
		return NULL;
	return g_steal_pointer(&assignment);
}

void assignment_free(Assignment *assignment)
{
	if (assignment->state)
		assignment->format->free_state(assignment->state);
	g_clear_pointer(&assignment->files, g_tree_unref);
	g_clear_pointer(&assignment->prepared, g_tree_unref);
	g_clear_pointer(&assignment->in_image, g_tree_unref);
	g_clear_pointer(&assignment->spellings, g_hash_table_unref);
	g_clear_pointer(&assignment->clues, clues_free);
	g_clear_pointer(&assignment->options_yaml, yaml_unref);
	g_ptr_array_unref(assignment->samples);
	g_ptr_array_unref(assignment->variables);
	g_string_free(assignment->packages, TRUE);
	g_tree_unref(assignment->empty);
	g_free(assignment);
}

GBytes *assignment_pack_prepared(const Assignment *assignment, GError **error)
{
	return files_pack(assignment->prepared, error);
}

typedef struct {
	const Assignment *assignment;
	const Job *job;
	Files *submission;
} Grading;

static json_t *grade_in(Container *container, const void *data, GError **error)
{
	const Grading *grading = data;
	const Assignment *assignment = grading->assignment;

	return assignment->format->grade(assignment, grading->job, container, grading->submission, error);
}

static json_t *grade_fairly(const Assignment *assignment, const Job *job, Files *submission, GError **error)
{
	Grading grading = {.assignment = assignment, .job = job, .submission = submission};
	Attempt attempt = {.sandbox = assignment->sandbox,
	                   .spec = &assignment->spec,
	                   .variables = (const char *const *)assignment->variables->pdata,
	                   .run = grade_in,
	                   .data = &grading,
	                   .cannot_improve = report_has_full_marks};

	if (!image_bring(assignment, error))
		return NULL;
	return attempt_fairly(&attempt, error);
}

json_t *assignment_grade_files(const Assignment *assignment, const Job *job, Files *submission)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Files) respelt = intake_respell(submission, assignment->spellings);
	json_t *report = grade_fairly(assignment, job, respelt, &error);
	const char *digest = assignment->spec.image;

	if (!report)
		report = report_from_error(error);
	json_object_set_new(report, "image",
	                    *digest ? json_sprintf("sha256:%s", digest)
	                            : json_string(sandbox_host_image(assignment->sandbox)));
	return report;
}

json_t *assignment_grade(const Assignment *assignment, const Job *job, const Upload *upload)
{
	g_autoptr(GError) error = NULL;

	/* The container starts while the upload is read. */
	sandbox_warm(assignment->sandbox, &assignment->spec);

	g_autoptr(Files) submission =
		intake_submission(assignment->sandbox, upload, assignment->clues, &error);

	return submission ? assignment_grade_files(assignment, job, submission) : report_from_error(error);
}

guint64 assignment_memory(const Assignment *assignment, guint64 otherwise)
{
	return assignment->options.resources.memory_mb ? assignment->options.resources.memory_mb * MIB
	                                               : otherwise;
}

void assignment_apply_resources(const Assignment *assignment, Limits *limits)
{
	const RunOptions *options = &assignment->options;

	limits->memory = assignment_memory(assignment, limits->memory);
	if (options->resources.pids_limit)
		limits->processes = options->resources.pids_limit;
}

void assignment_apply_timeout(const Assignment *assignment, guint64 usual_minutes, Limits *limits)
{
	guint64 minutes = assignment->options.timeout_minutes;

	limits->cpu_ms = limits->wall_ms = (minutes ? minutes : usual_minutes) * 60 * 1000;
}

void assignment_use_packages(Assignment *assignment, const char *packages)
{
	if (packages && !strstr(assignment->packages->str, packages))
		g_string_append_printf(assignment->packages, " %s", packages);
}
