/* Autolab's format: make runs beside the hand-in and autograde.tar, and its last line holds the scores. */
#include "graders/formats/autolab/lab.h"
#include "graders/formats/format.h"

#include <math.h>
#include <string.h>

#define PORTABLE "autolab"
#define MEMO PORTABLE "/reference.json"
#define MAX_FEEDBACK (64 * KIB)

/* Tango allows 100 processes, and 100 MiB in a file. Threads count here too. */
static const Limits default_limits = {.memory = GIB, .processes = 256, .output = 100 * MIB, .disk = GIB};

/* What one run of make gave. */
typedef struct {
	Outcome outcome;
	Limits limits;
	json_t *line; /* NULL unless it ended by itself, with a JSON object last */
} Make;

static void make_clear(Make *make)
{
	outcome_clear(&make->outcome);
	g_clear_pointer(&make->line, json_decref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Make, make_clear)

static void add_marked(Files *files, const char *path, GBytes *original, const Marks *marks)
{
	g_autoptr(GBytes) content = marks ? mark_content(original, marks->staffs) : g_bytes_ref(original);

	files_add(files, path, MODE_FILE, content);
}

/* `marks` is NULL to run everything as it was written. */
static gboolean run_make(const Assignment *assignment, Container *container, Files *chosen,
                         const Marks *marks, Make *make, GError **error)
{
	const Lab *lab = assignment->state;
	g_autoptr(Files) work = marks ? mark_submission(lab, chosen, marks) : g_tree_ref(chosen);
	g_autoptr(GBytes) handin = handin_make(lab, work, error);
	g_autoptr(Files) folder = files_new();
	Step step = {.arguments = (const char *[]){"make", "-f", "Makefile", NULL},
	             .flags = STEP_MERGE_OUTPUT | STEP_SHOW_LIMITS,
	             .limits = default_limits,
	             .may_time_itself = TRUE};

	if (!handin)
		return FALSE;
	make_clear(make);
	step.limits.cpu_ms = step.limits.wall_ms = lab->timeout_seconds * 1000;
	if (assignment->options.timeout_minutes)
		assignment_apply_timeout(assignment, 0, &step.limits);
	assignment_apply_resources(assignment, &step.limits);
	make->limits = step.limits;
	files_add(folder, lab->handin, MODE_FILE, handin);
	add_marked(folder, "Makefile", lab->makefile, marks);
	add_marked(folder, LAB_ARCHIVE, lab->archive, marks);
	step.layers[0] = container_put(container, folder, NULL, error);
	if (!step.layers[0] || !container_run(container, &step, &make->outcome, error))
		return FALSE;
	container_drop(container, step.layers[0]);
	if (make->outcome.end == END_NOT_RUN)
		return outcome_fail_not_run(&make->outcome, &step, error);
	if (make->outcome.end == END_EXITED)
		make->line = autoresult_parse(make->outcome.out);
	return TRUE;
}

/* NULL unless the last line has scores under that key. */
static json_t *scores_at(const Make *make, const char *key)
{
	json_t *scores = json_object_get(make->line, key);

	return json_object_size(scores) > 0 ? scores : NULL;
}

/* The start and the end of what make printed, as Tango keeps them. */
static char *describe_output(const Make *make, const Marks *marks)
{
	const GString *output = make->outcome.out;
	gsize tail = output->len > MAX_FEEDBACK ? MAX_FEEDBACK / 2 : 0;
	g_autofree char *start = text_excerpt(output->str, output->len - tail, MAX_FEEDBACK - tail);
	g_autofree char *end = text_printable(output->str + output->len - tail, (gssize)tail);
	GString *text = g_string_new(start);

	g_string_append_printf(text, "%s%s", tail ? "\n" : "", end);
	g_string_replace(text, marks->staffs, SCORES_KEY, 0);
	g_string_replace(text, marks->students, SCORES_KEY, 0);
	return g_string_free(text, FALSE);
}

static gboolean shows_mark(const Make *make, const Marks *marks)
{
	const GString *output = make->outcome.out;

	return memmem(output->str, output->len, marks->staffs, strlen(marks->staffs)) != NULL;
}

/* Of a run with marks. Nobody forges a zero, and a Makefile may print one in words of its own. */
static gboolean is_forged(const Lab *lab, const Make *make, const Marks *marks)
{
	if (autoresult_earns(scores_at(make, marks->students)))
		return TRUE;
	if (!autoresult_earns(scores_at(make, SCORES_KEY)))
		return FALSE;
	return lab->mark_trial == MARK_SHOWS || (lab->mark_trial == MARK_UNTRIED && shows_mark(make, marks));
}

static json_t *report_forgery(void)
{
	g_autoptr(GError) error = g_error_new_literal(
		FAULT, FAULT_SUBMISSION,
		"Your code printed a line of scores, which only the autograder may do. Remove that, and submit again.");
	json_t *report = report_from_error(error);

	report_add_flag(report, "results_file",
	                "the last line was printed by the submission, not by the driver");
	return report;
}

/* Autolab gives a zero. Here nobody can tell whose fault it is, so there is no score. */
static json_t *report_no_scores(const Make *make)
{
	g_autofree char *end = outcome_describe(&make->outcome, &make->limits);
	g_autoptr(GError) error = NULL;

	if (make->outcome.end > END_SIGNALLED)
		fail(&error, FAULT_SUBMISSION,
		     "The autograder was stopped before it gave a score: with your code, it %s. Look for a loop "
		     "or a recursion that never ends.",
		     end);
	else
		fail(&error, FAULT_SUBMISSION,
		     "The autograder ended without giving a score. Usually your code did not compile, or it "
		     "crashed: look for the first error in the output below. If that is not about your code, tell "
		     "the course staff.");
	return report_from_error(error);
}

static json_t *report_make(const Lab *lab, const Make *make, const Marks *marks, GError **error)
{
	const json_t *marked = scores_at(make, marks->staffs);
	const json_t *scores = marked ? marked : scores_at(make, SCORES_KEY);
	g_autofree char *output = describe_output(make, marks);
	json_t *report =
		scores ? autoresult_report(lab, scores, json_object_get(make->line, "scoreboard"), error)
		       : report_no_scores(make);

	if (!report)
		return NULL;
	json_set_text(report, "feedback", output, -1);
	if (scores && !lab->releases_score)
		json_object_set_new(report, "visibilities",
		                    json_pack("{s:s, s:s}", "feedback", "after_published", "leaderboard",
		                              "after_published"));
	return report;
}

/* Whether a run with marks may have gone otherwise than one without. A run that met a limit would again. */
static gboolean needs_plain_run(const Make *make, const Marks *marks, Files *chosen)
{
	if (make->outcome.end != END_EXITED)
		return FALSE;
	return mark_may_disturb(chosen) || !(scores_at(make, marks->staffs) || scores_at(make, SCORES_KEY));
}

static json_t *grade(const Assignment *assignment, const Job *job, Container *container, Files *submission,
                     GError **error)
{
	const Lab *lab = assignment->state;
	g_autoptr(Files) chosen = handin_choose(lab, submission, error);
	Marks marks = marks_draw();
	g_auto(Make) make = {};

	if (!chosen || !run_make(assignment, container, chosen, &marks, &make, error))
		return NULL;
	if (is_forged(lab, &make, &marks))
		return report_forgery();

	gboolean is_doubtful =
		lab->mark_trial == MARK_UNTRIED && autoresult_earns(scores_at(&make, SCORES_KEY));

	if (needs_plain_run(&make, &marks, chosen) &&
	    !run_make(assignment, container, chosen, NULL, &make, error))
		return NULL;

	json_t *report = report_make(lab, &make, &marks, error);

	if (report && is_doubtful)
		report_add_flag(report, "results_file", "the last line may not be the driver's");
	return report;
}

static MarkTrial judge_trial(const Lab *lab, const Make *make, const Marks *marks)
{
	g_autoptr(GBytes) archive = mark_content(lab->archive, marks->staffs);
	g_autoptr(GBytes) makefile = mark_content(lab->makefile, marks->staffs);
	gboolean has_place = archive != lab->archive || makefile != lab->makefile;

	if (scores_at(make, marks->staffs))
		return MARK_SHOWS;
	return scores_at(make, SCORES_KEY) || !has_place ? MARK_IS_LOST : MARK_UNTRIED;
}

/* Grades the reference solution, or else an empty hand-in, to learn how the driver ends. */
static gboolean try_reference(Assignment *assignment, Container *container, GError **error)
{
	const Lab *lab = assignment->state;
	const Sample *reference = assignment->samples->len ? assignment->samples->pdata[0] : NULL;
	g_autoptr(Files) empty = files_new();
	Marks marks = marks_draw();
	g_auto(Make) make = {};

	files_add_text(empty, "empty", "");

	g_autoptr(Files) chosen = reference ? handin_choose(lab, reference->files, NULL) : NULL;

	if (!run_make(assignment, container, chosen ? chosen : empty, &marks, &make, error))
		return FALSE;

	json_t *marked = scores_at(&make, marks.staffs);
	json_t *scores = marked ? marked : scores_at(&make, SCORES_KEY);
	g_autofree char *output = text_ending(make.outcome.out->str, make.outcome.out->len, 2 * KIB);
	json_auto_t *memo =
		json_pack("{s:i, s:O*, s:f}", "mark_trial", judge_trial(lab, &make, &marks), "scores",
	                  chosen ? scores : NULL, "max_score", assignment->options.max_score);

	if (chosen && !scores)
		json_set_text(memo, "failure", output, -1);

	g_autofree char *text = json_to_text(memo);

	files_add_text(assignment->prepared, MEMO, text);
	return TRUE;
}

/* With no .yml, a problem is worth what the reference solution gets. */
static gboolean settle_points(Lab *lab, const json_t *memo, GError **error)
{
	const char *failure = json_get_text(memo, "failure");
	const char *name;
	const json_t *points;

	json_object_foreach (json_object_get(memo, "scores"), name, points)
		if (!lab->problems_are_declared && autoresult_number(points) > 0)
			json_object_set_new(lab->problems, name, json_real(autoresult_number(points)));
	json_object_foreach (lab->problems, name, points)
		lab->max_score += points_from_double(json_number_value(points));
	if (json_get_number(memo, "max_score") > 0)
		lab->max_score = points_from_double(json_get_number(memo, "max_score"));
	if (lab->max_score > 0)
		return TRUE;
	return fail(
		error, FAULT_GRADER,
		"nothing says what the lab is worth; add its .yml from Autolab, or a solution/ that scores "
		"in full, or set max_score in the registry%s%s",
		failure ? ". The reference solution got no score:\n" : "", failure ? failure : "");
}

static gboolean load(Assignment *assignment, const File *marker, Container *container, GError **error)
{
	Lab *lab = lab_read(assignment, marker, error);

	if (!lab)
		return FALSE;
	assignment->state = lab;
	assignment->memory = assignment_memory(assignment, default_limits.memory);
	assignment_use_packages(assignment, "make gcc g++ python3 unzip");
	if (!files_get(assignment->prepared, MEMO) && !try_reference(assignment, container, error))
		return FALSE;

	json_auto_t *memo = json_from_bytes(files_get(assignment->prepared, MEMO)->content, 0);

	lab->mark_trial = (MarkTrial)json_get_number(memo, "mark_trial");
	return settle_points(lab, memo, error);
}

/* Some of a lab's problems may be graded by hand, so its reference need not score in full. */
static char *find_surprise(const Assignment *assignment, const Sample *sample, const json_t *report,
                           GString *log)
{
	return json_says(report, "status", "completed") ? NULL : g_strdup(sample->expectation);
}

const Format format_autolab = {
	.markers = {"autograde-makefile"},
	.named_markers = "autograde-Makefile",
	.load = load,
	.grade = grade,
	.free_state = (GDestroyNotify)lab_free,
	.warn = lab_warn,
	.find_surprise = find_surprise,
	.portable = {PORTABLE},
};
