/* The grader.py format. shim.py explains the boundary between the grader and what it starts. */
#include "graders/formats/bytegrader/recipe.h"
#include "graders/formats/format.h"
#include "graders/formats/mentions.h"

#include <math.h>
#include <string.h>

#define PRIVATE "private"
#define SOLUTION PRIVATE "/solution"
#define MAX_LOG (16 * KIB)
#define MAX_FEEDBACK (256 * KIB)

static const char shim_source[] = {
#embed "graders/formats/bytegrader/shim.py" suffix(, 0)
};

enum { FIELD_SCORE, FIELD_MAX_SCORE, FIELD_ERROR, FIELD_FEEDBACK, FIELDS };

static const Limits default_limits = {.memory = GIB, .processes = 256, .output = 64 * MIB, .disk = 256 * MIB};

/* The last two lead to the result: here, and on ByteGrader. */
static const char *const grader_paths[] = {
	"/assignment/" PRIVATE, SOLUTION, "/assignment/grader", "grader.py", "/proc/1/fd",
	"/results/output.json", NULL};

typedef struct {
	GBytes *source;
	char *path;         /* of grader.py in the container, where it is never written */
	const char *folder; /* at the top of that path */
	Files *others;      /* the files of that folder, less every grader.py */
	gboolean has_private;
} Grader;

static void grader_free(gpointer data)
{
	Grader *grader = data;

	g_tree_unref(grader->others);
	g_free(grader->path);
	g_free(grader);
}

static gboolean is_private(const char *path)
{
	g_autofree char *bounded = g_strconcat("/", path, "/", NULL);

	return strcasestr(bounded, "/" PRIVATE "/") != NULL;
}

static void stamp_staff_file(const File *file, WireFile *stamp)
{
	stamp->user = stamp->group = USER_ROOT;
	if (is_private(file->path)) {
		stamp->group = USER_GRADER;
		stamp->mode &= ~(guint)S_IRWXO;
	}
}

static gboolean run_shim(const Assignment *assignment, Container *container, Files *submission,
                         Outcome *outcome, GError **error)
{
	const Grader *grader = assignment->state;
	Step step = {
		.arguments = (const char *[]){"python3", "-Bsc", shim_source, submission ? "grade" : "check",
	                                      grader->path, NULL},
		.folder = "/tmp/grading",
		.aside_folder = grader->folder,
		/* A link that the student leaves must not lead the grader to its own secrets. */
		.variables = (const char *[]){grader->has_private ? "GRADESPOOL_PRIVATE=1" : NULL, NULL},
		.flags = STEP_SUPERVISOR | STEP_KEEP | STEP_RESULT | STEP_MERGE_OUTPUT | STEP_DROP_EXCESS |
	                 STEP_SHOW_LIMITS | (grader->has_private ? STEP_NO_LINKS : 0),
		.limits = default_limits,
		.input = grader->source,
		.keep = MIB,
		.may_time_itself = TRUE,
	};

	assignment_apply_resources(assignment, &step.limits);
	assignment_apply_timeout(assignment, DEFAULT_TIMEOUT_MINUTES, &step.limits);
	step.layers[0] = container_put(container, submission, stamp_stale, error);
	if (!step.layers[0])
		return FALSE;
	step.aside = container_put(container, grader->others, stamp_staff_file, error);
	if (!step.aside || !container_run(container, &step, outcome, error))
		return FALSE;
	if (outcome_succeeded(outcome))
		return TRUE;

	g_autofree char *end = outcome_describe(outcome, &step.limits);
	g_autofree char *log = text_ending(outcome->out->str, outcome->out->len, MAX_LOG);

	return fail(error, FAULT_GRADER, "grader.py %s\n%s", end, log);
}

/* Where ByteGrader looks for it. An image's own grader is the one that it was built to run. */
static const File *find_in_image(const Assignment *assignment)
{
	const Yaml *chosen = yaml_get(assignment->options.environment, "GRADER_ASSIGNMENT");
	const char *name =
		chosen ? chosen->text
		       : g_environ_getenv((char **)assignment->variables->pdata, "GRADER_ASSIGNMENT");
	g_autofree char *named = name ? g_build_filename("assignments", name, "grader.py", NULL) : NULL;
	const File *usual = files_get(assignment->in_image, "assignment/grader.py");

	if (named)
		return files_get(assignment->in_image, named);
	return usual ? usual : files_get(assignment->in_image, "assignments/grader.py");
}

/* One image may hold several assignments, whose graders are as secret as this one. */
static void take_others(Grader *grader, Files *files)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all) {
		g_autofree char *folder = g_path_get_dirname(file->path);

		if (g_ascii_strcasecmp(path_name(file->path), "grader.py") == 0 ||
		    g_str_has_prefix(file->path, SHARED_CONTEXT))
			continue;
		grader->has_private |= is_private(file->path);
		files_add(grader->others, file->path, file->mode, file->content);
		if (is_private(folder))
			files_add(grader->others, folder, MODE_FOLDER, NULL);
	}
}

static Clues *find_clues(const Assignment *assignment, const Grader *grader)
{
	g_autoptr(GPtrArray) others = files_list(grader->others);
	g_autoptr(Files) solution = files_below(assignment->files, SOLUTION);
	g_autoptr(Files) files = files_new();
	/* Empty, unless the image has a folder for each of several assignments. */
	g_autofree char *own = g_strdup(grader->path + strlen(grader->folder) + 1);

	own[path_name(own) - own] = '\0';
	EACH (File, file, others) {
		if (!g_str_has_prefix(file->path, own))
			continue;

		const char *path = file->path + strlen(own);

		if (!g_str_has_prefix(path, SOLUTION "/"))
			files_add(files, path, file->mode, file->content);
	}
	files_add(files, "grader.py", MODE_FILE, grader->source);
	return clues_of_grader(files, solution);
}

static gboolean load(Assignment *assignment, const File *marker, Container *container, GError **error)
{
	const File *built_in = find_in_image(assignment);
	Grader *grader = g_new0(Grader, 1);
	g_auto(Outcome) outcome = {};

	assignment->state = grader;
	assignment->memory = assignment_memory(assignment, default_limits.memory);
	*grader = (Grader){.path = g_strconcat("/", built_in ? built_in->path : "assignment/grader.py", NULL),
	                   .others = files_new()};
	grader->folder = g_str_has_prefix(grader->path, ASIDE_FOLDER "s/") ? ASIDE_FOLDER "s" : ASIDE_FOLDER;
	if (!built_in && !marker)
		return fail(error, FAULT_GRADER,
		            "the image has no grader.py in /assignment, or where GRADER_ASSIGNMENT says");
	grader->source = (built_in ? built_in : marker)->content;

	g_autoptr(Files) beside = built_in ? files_below(assignment->in_image, grader->folder + 1)
	                                   : g_tree_ref(assignment->files);

	take_others(grader, beside);
	assignment->clues = find_clues(assignment, grader);
	assignment_use_packages(assignment, "python3");
	if (files_get(assignment->files, SOLUTION))
		assignment_add_sample(assignment, SOLUTION, files_below(assignment->files, SOLUTION), "100%");
	if (files_get(assignment->prepared, "checked"))
		return TRUE;
	files_add_text(assignment->prepared, "checked", "");
	return run_shim(assignment, container, NULL, &outcome, error);
}

static json_t *read_result(const GString *result, GError **error)
{
	const char *fields[FIELDS] = {result->str};

	for (int i = 1; i < FIELDS; i++) {
		fields[i] = fields[i - 1] + strlen(fields[i - 1]) + 1;
		if (fields[i] > result->str + result->len) {
			fail(error, FAULT_GRADER, "grader.py exited before grade_submission returned");
			return NULL;
		}
	}

	double score = g_ascii_strtod(fields[FIELD_SCORE], NULL),
	       most = g_ascii_strtod(fields[FIELD_MAX_SCORE], NULL);

	/* Compared as points, since adding up fractions often ends a hair above the maximum. */
	if (!(fabs(score) <= MAX_POINTS && fabs(most) <= MAX_POINTS) || points_from_double(score) < 0 ||
	    points_from_double(most) <= 0 || points_from_double(score) > points_from_double(most)) {
		fail(error, FAULT_GRADER, "grade_submission returned a score of %g out of %g", score, most);
		return NULL;
	}

	json_t *report = report_new("separate_user", points_from_double(score), points_from_double(most));
	g_autofree char *feedback =
		text_excerpt(fields[FIELD_FEEDBACK], strlen(fields[FIELD_FEEDBACK]), MAX_FEEDBACK);
	g_autofree char *complaint = text_excerpt(fields[FIELD_ERROR], strlen(fields[FIELD_ERROR]), MAX_LOG);

	json_set_text(report, "feedback", feedback, -1);
	json_set_text(report, "error", complaint, -1);
	if (*complaint) {
		json_set_text(report, "status", "failed", -1);
		json_set_text(report, "fault", "submission", -1);
	}
	return report;
}

static json_t *run_grader(const Assignment *assignment, Container *container, Files *submission,
                          GError **error)
{
	g_auto(Outcome) outcome = {};

	if (!run_shim(assignment, container, submission, &outcome, error))
		return NULL;

	json_t *report = read_result(outcome.result, error);
	g_autofree char *log = text_ending(outcome.out->str, outcome.out->len, MAX_LOG);

	if (report)
		json_set_text(report, "log", log, -1);
	return report;
}

static json_t *grade(const Assignment *assignment, const Job *job, Container *container, Files *submission,
                     GError **error)
{
	const Grader *grader = assignment->state;
	g_autoptr(GError) cause = NULL;
	json_t *report = run_grader(assignment, container, submission, &cause);

	if (!report && fault_of(cause) == FAULT_SERVICE) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	/* The flags matter most where the submission broke the grader. */
	if (!report)
		report = report_from_error(cause);

	g_autoptr(Files) staffs = files_new();

	files_add_all(staffs, grader->others);
	files_add(staffs, "grader.py", MODE_FILE, grader->source);

	g_autoptr(GPtrArray) mentions = mentions_find(submission, staffs, grader_paths);

	mentions_flag(report, mentions);
	return report;
}

const Format format_bytegrader = {
	.markers = {"grader.py"},
	.readme_is_task = TRUE,
	.named_markers = "grader.py",
	.image_paths = {"assignment", "assignments"},
	.load = load,
	.grade = grade,
	.free_state = grader_free,
	.add_outer_context = bytegrader_add_context,
	.outer_context = bytegrader_context,
};
