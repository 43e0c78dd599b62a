/* The grader.py format. shim.py explains the boundary between the grader and what it starts. */
#include "graders/assignment.h"

#include <math.h>
#include <string.h>

#define PRIVATE "private"
#define SOLUTION PRIVATE "/solution"
#define MAX_LOG (16 * KIB)
#define MAX_FEEDBACK (256 * KIB)

EMBED(shim_source, "graders/bytegrader/shim.py")

enum { FIELD_SCORE, FIELD_MAX_SCORE, FIELD_ERROR, FIELD_FEEDBACK, FIELDS };

static const Limits default_limits = {.memory = GIB, .processes = 256, .output = 64 * MIB, .disk = 256 * MIB};

typedef struct {
	GBytes *source;
	Files *others; /* the assignment's files but grader.py */
	gboolean has_private;
} Grader;

static void grader_free(gpointer data)
{
	Grader *grader = data;

	g_tree_unref(grader->others);
	g_free(grader);
}

static gboolean is_private(const char *path)
{
	return g_ascii_strncasecmp(path, PRIVATE, strlen(PRIVATE)) == 0 && strchr("/", path[strlen(PRIVATE)]);
}

static void stamp_staff_file(const File *file, WireFile *stamp)
{
	stamp->user = stamp->group = USER_ROOT;
	if (is_private(file->path)) {
		stamp->group = USER_GRADER;
		stamp->mode &= ~(guint)S_IRWXO;
	}
}

/* So that make builds again what the student's machine built. */
static void stamp_student_file(const File *file, WireFile *stamp)
{
	if (file_is_compiled(file))
		stamp->modified_at -= 3600;
}

static gboolean run_shim(const Assignment *assignment, Container *container, Files *submission,
                         Outcome *outcome, GError **error)
{
	const Grader *grader = assignment->state;
	guint64 minutes = assignment->options.timeout_minutes;
	g_autoptr(GBytes) shim = shim_source();
	Step step = {
		.arguments = (const char *[]){"python3", "-Bsc", g_bytes_get_data(shim, NULL),
	                                      submission ? "grade" : "check", NULL},
		.folder = "/tmp/grading",
		/* A link that the student leaves must not lead the grader to its own secrets. */
		.flags = STEP_SUPERVISOR | STEP_KEEP | STEP_RESULT | STEP_MERGE_OUTPUT |
	                 (grader->has_private ? STEP_NO_LINKS : 0),
		.limits = default_limits,
		.input = grader->source,
		.keep = MIB,
	};

	assignment_apply_resources(assignment, &step.limits);
	step.limits.cpu_ms = step.limits.wall_ms = (minutes ? minutes : DEFAULT_TIMEOUT_MINUTES) * 60 * 1000;
	if (!(step.layers[0] = container_put(container, submission, stamp_student_file, error)) ||
	    !(step.aside = container_put(container, grader->others, stamp_staff_file, error)) ||
	    !container_run(container, &step, outcome, error))
		return FALSE;
	if (outcome_succeeded(outcome))
		return TRUE;

	g_autofree char *end = outcome_describe(outcome, &step.limits);
	g_autofree char *log = text_ending(outcome->out->str, outcome->out->len, MAX_LOG);

	return fail(error, FAULT_GRADER, "grader.py %s\n%s", end, log);
}

static gboolean load(Assignment *assignment, const File *marker, Container *container, GError **error)
{
	Grader *grader = assignment->state = g_new0(Grader, 1);
	g_autoptr(GPtrArray) all = files_list(assignment->files);
	g_auto(Outcome) outcome = {0};

	*grader = (Grader){.source = marker->content, .others = files_new()};
	EACH (File, file, all) {
		grader->has_private |= is_private(file->path);
		if (file != marker)
			files_add(grader->others, file->path, file->mode, file->content);
	}
	if (grader->has_private)
		files_add(grader->others, PRIVATE, MODE_FOLDER, NULL);
	if (files_get(assignment->files, SOLUTION))
		assignment_add_sample(assignment, SOLUTION, files_below(assignment->files, SOLUTION), "100%");
	/* The format has no way to say what empty files may score. */
	assignment->empty_score = G_MAXINT64;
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

	report_set_text(report, "feedback", feedback, -1);
	report_set_text(report, "error", complaint, -1);
	if (*complaint) {
		report_set_text(report, "status", "failed", -1);
		report_set_text(report, "fault", "submission", -1);
	}
	return report;
}

static json_t *grade(const Assignment *assignment, Container *container, Files *submission, GError **error)
{
	g_auto(Outcome) outcome = {0};

	if (!run_shim(assignment, container, submission, &outcome, error))
		return NULL;

	json_t *report = read_result(outcome.result, error);
	g_autofree char *log = text_ending(outcome.out->str, outcome.out->len, MAX_LOG);

	if (report)
		report_set_text(report, "log", log, -1);
	return report;
}

const Format format_bytegrader = {{"grader.py"}, load, grade, grader_free};
