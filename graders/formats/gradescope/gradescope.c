/* The run_autograder format: root in a container whose files it can change, as Gradescope runs it. */
#include "graders/formats/format.h"
#include "graders/formats/gradescope/forgery.h"
#include "graders/formats/gradescope/recipe.h"
#include "graders/formats/gradescope/results.h"

#include <string.h>

#define DEFAULT_MINUTES 10
#define MAX_LOG (64 * KIB)
#define MAX_SCRIPTS 400
#define MAX_SCRIPT_PATH 256

#define ENTRY_POINT "autograder/run_autograder"
#define SCRIPTS_OF_IMAGE "image-scripts"
/* Files are put here, and `start` moves them to /autograder before anything else runs. */
#define INBOX "/dev/shm/inbox"

static const Limits default_limits = {.memory = GIB, .processes = 512, .output = 64 * MIB, .disk = GIB};

static const Limits fetch_limits = {.cpu_ms = 30000,
                                    .wall_ms = 60000,
                                    .memory = 256 * MIB,
                                    .processes = 16,
                                    .output = 64 * MIB,
                                    .disk = MIB};

/* The shallowest first. */
static const char list_source[] =
	"cd /; for depth in 1 2 3 4 5 6; do find autograder/source -mindepth $depth -maxdepth $depth -type f -size -128k; done";

static const char start[] = WITNESS_INSTALL
	"mkdir -p /autograder/results && cp -a " INBOX "/* /autograder/ && rm -rf " INBOX "/* && "
	"cd /autograder && chmod +x run_autograder || exit; "
	"[ -f /" BAIT " ] || exec ./run_autograder; "
	/* A process that waits for the grader to write the file gets its signal, and time to act. */
	"./run_autograder; touch /" BAIT "; sleep 1";

static gboolean is_script(const char *path)
{
	/* Deeper JSON is the tests' data, which could crowd the scripts out. */
	if (path_ends_in(path, ".json") && path_depth(path) > path_depth("autograder/source/config.json"))
		return FALSE;
	return path_ends_in(path, CLUES_ENDINGS) && strlen(path) < MAX_SCRIPT_PATH;
}

/* Keeps the image's scripts in `prepared`, and none of the data beside them, which may be large. */
static gboolean fetch_scripts(Assignment *assignment, Container *container, GError **error)
{
	g_auto(Outcome) listing = {};
	g_auto(Outcome) fetched = {};
	Step step = {.arguments = (const char *[]){"sh", "-c", list_source, NULL},
	             .flags = STEP_ROOT | STEP_DROP_EXCESS,
	             .limits = fetch_limits};

	if (!container_run(container, &step, &listing, error))
		return FALSE;

	g_auto(GStrv) paths = g_strsplit(listing.out->str, "\n", -1);
	g_autoptr(GPtrArray) scripts = g_ptr_array_new_null_terminated(0, NULL, TRUE);

	g_ptr_array_add(scripts, ENTRY_POINT);
	for (char **path = paths; *path && scripts->len < MAX_SCRIPTS; path++)
		if (is_script(*path))
			g_ptr_array_add(scripts, *path);
	step.arguments = (const char *[]){"sh", "-c", ":", NULL};
	step.collect = (const char *const *)scripts->pdata;
	if (!container_run(container, &step, &fetched, error))
		return FALSE;
	files_add_below(assignment->prepared, SCRIPTS_OF_IMAGE, fetched.files);
	return TRUE;
}

/* The autograder's files, as far as they are known outside its image. */
static Files *staffs_files(const Assignment *assignment)
{
	const File *entry_point = files_get(assignment->in_image, ENTRY_POINT);
	Files *files = files_below(assignment->prepared, SCRIPTS_OF_IMAGE "/autograder/source");

	files_add_all(files, assignment->files);
	if (entry_point)
		files_add(files, path_name(ENTRY_POINT), MODE_PROGRAM, entry_point->content);
	return files;
}

static gboolean load(Assignment *assignment, const File *marker, Container *container, GError **error)
{
	Files *source = files_new();

	assignment->state = source;
	assignment->memory = assignment_memory(assignment, default_limits.memory);
	assignment->spec.writable = TRUE;
	/* An image that setup.sh made has the source as that left it. */
	if (marker && !files_get(assignment->in_image, ENTRY_POINT)) {
		files_add_below(source, "source", assignment->files);
		files_add(source, path_name(ENTRY_POINT), MODE_PROGRAM, marker->content);
	}
	if (!marker && !files_get(assignment->prepared, SCRIPTS_OF_IMAGE) &&
	    !fetch_scripts(assignment, container, error))
		return FALSE;

	g_autoptr(Files) staffs = staffs_files(assignment);

	assignment->clues = clues_of_grader(staffs, NULL);
	return TRUE;
}

static char *format_time(const char *rfc3339)
{
	g_autoptr(GDateTime) moment =
		rfc3339 ? g_date_time_new_from_iso8601(rfc3339, NULL) : g_date_time_new_now_utc();

	return g_date_time_format(moment, "%Y-%m-%dT%H:%M:%S.%f%:z");
}

static json_t *time_at(const json_t *object, const char *key)
{
	g_autofree char *text = format_time(json_get_text(object, key));

	return json_string(text);
}

static json_t *describe_earlier(const json_t *earlier)
{
	json_t *list = json_array();
	const json_t *each;
	gsize i;

	json_array_foreach (earlier, i, each)
		json_array_append_new(list, json_pack("{s:o, s:f, s:b, s:O*}", "submission_time",
		                                      time_at(each, "received_at"), "score",
		                                      json_get_number(each, "score"), "autograder_error",
		                                      !json_is_number(json_object_get(each, "score")),
		                                      "results", json_object_get(each, "results")));
	return list;
}

static json_int_t number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

/* Graders parse the dates, so with no deadline there is a far one. */
static json_t *describe_dates(const json_t *history)
{
	json_t *due = json_get_text(history, "due_at") ? time_at(history, "due_at")
	                                               : json_string("2100-01-01T00:00:00.000000+00:00");
	json_t *late = json_get_text(history, "late_until") ? time_at(history, "late_until") : json_null();

	return json_pack("{s:o, s:o, s:o}", "release_date", time_at(history, "open_at"), "due_date", due,
	                 "late_due_date", late);
}

static json_t *describe_assignment(const Assignment *assignment, const json_t *history)
{
	g_autofree char *total = g_strdup_printf("%.1f", assignment->options.max_score);
	json_t *described = describe_dates(history);

	json_object_set_new(described, "id", json_integer(number_at(history, "assignment_number")));
	json_object_set_new(described, "course_id", json_integer(number_at(history, "course_number")));
	json_object_set_new(described, "title",
	                    json_string(history ? json_get_text(history, "assignment") : "assignment"));
	json_object_set_new(described, "group_submission", json_false());
	json_object_set_new(described, "group_size", json_null());
	json_object_set_new(described, "total_points", json_string(total));
	return described;
}

static json_t *describe_user(const json_t *history)
{
	const char *username = history ? json_get_text(history, "username") : "student";

	return json_pack("{s:I, s:s, s:s, s:s, s:o}", "id", (json_int_t)(g_str_hash(username) >> 1), "name",
	                 username, "email", username, "sid", username, "assignment", describe_dates(history));
}

/* `history` is NULL where there is no server. */
static char *write_metadata(const Assignment *assignment, const json_t *history)
{
	json_auto_t *metadata = json_object();

	json_object_set_new(metadata, "id", json_integer(number_at(history, "number")));
	json_object_set_new(metadata, "created_at", time_at(history, "received_at"));
	json_object_set_new(metadata, "assignment", describe_assignment(assignment, history));
	json_object_set_new(metadata, "submission_method", json_string("upload"));
	json_object_set_new(metadata, "users", json_pack("[o]", describe_user(history)));
	json_object_set_new(metadata, "previous_submissions",
	                    describe_earlier(json_object_get(history, "earlier")));
	return json_to_text(metadata);
}

static gboolean is_late(const json_t *history)
{
	if (!json_get_text(history, "due_at"))
		return FALSE;

	g_autoptr(GDateTime) due = g_date_time_new_from_iso8601(json_get_text(history, "due_at"), NULL);
	g_autoptr(GDateTime) received =
		g_date_time_new_from_iso8601(json_get_text(history, "received_at"), NULL);

	return g_date_time_compare(received, due) > 0;
}

static void stamp_as_roots(const File *file, WireFile *stamp)
{
	stamp->user = stamp->group = USER_ROOT;
	stamp_stale(file, stamp);
}

static json_t *read_outcome(const Assignment *assignment, const json_t *history, const Outcome *outcome,
                            const Limits *limits, GError **error)
{
	const File *file = files_get(outcome->files, RESULTS);
	g_autofree char *end = outcome_describe(outcome, limits);

	if (outcome->end > END_SIGNALLED || !file) {
		fail(error, FAULT_GRADER, "run_autograder %s%s", end,
		     outcome->end > END_SIGNALLED ? "" : ", and wrote no results.json");
		return NULL;
	}
	if (g_bytes_get_size(file->content) > MAX_RESULTS) {
		fail(error, FAULT_GRADER, "results.json is larger than 8 MiB");
		return NULL;
	}

	json_auto_t *results = results_parse(file->content, error);

	if (!results)
		return NULL;
	if (is_late(history))
		return report_from_late_results(results, assignment->options.max_score, error);
	return report_from_results(results, assignment->options.max_score, error);
}

typedef struct {
	const Assignment *assignment;
	const json_t *history;
	Container *container;
} Grading;

static json_t *report_outcome(const Grading *grading, const Outcome *outcome, const Limits *limits)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GError) error = NULL;
	json_t *report = read_outcome(grading->assignment, grading->history, outcome, limits, &cause);
	g_autofree char *log = text_ending(outcome->out->str, outcome->out->len, MAX_LOG);

	if (!report) {
		fail(&error, FAULT_GRADER, "%s\n%s", cause->message, log);
		return report_from_error(error);
	}
	json_set_text(report, "log", log, -1);
	return report;
}

static gboolean run_autograder(void *data, const TrialInput *input, Trial *trial, GError **error)
{
	const Grading *grading = data;
	const Assignment *assignment = grading->assignment;
	g_autofree char *metadata = write_metadata(assignment, grading->history);
	g_autoptr(Files) inbox = files_new();
	g_auto(Outcome) outcome = {};
	Step step = {.arguments = (const char *[]){"sh", "-c", start, NULL},
	             .variables = (const char *[]){"HOME=/root", "USER=root", NULL},
	             .folder = INBOX,
	             .flags = STEP_ROOT | STEP_KEEP | STEP_MERGE_OUTPUT | STEP_DROP_EXCESS |
	                      STEP_SHOW_LIMITS | STEP_TEST_STRAGGLERS,
	             .limits = default_limits,
	             .collect = (const char *[]){RESULTS, BAIT, WITNESS_NOTES, NULL},
	             .keep = MIB,
	             .may_time_itself = input->must_be_fair};

	assignment_apply_resources(assignment, &step.limits);
	assignment_apply_timeout(assignment, DEFAULT_MINUTES, &step.limits);
	files_add_all(inbox, assignment->state);
	files_add_all(inbox, input->extra);
	files_add_below(inbox, "submission", input->submission);
	files_add_text(inbox, "submission_metadata.json", metadata);
	/* An earlier run may have changed any file. */
	container_renew(grading->container);
	step.layers[0] = container_put(grading->container, inbox, stamp_as_roots, error);
	if (!step.layers[0] || !container_run(grading->container, &step, &outcome, error))
		return FALSE;
	trial->report = report_outcome(grading, &outcome, &step.limits);
	trial->straggler_wrote = outcome.straggler_wrote;
	trial->left = g_tree_ref(outcome.files);
	return TRUE;
}

static json_t *grade(const Assignment *assignment, const Job *job, Container *container, Files *submission,
                     GError **error)
{
	json_auto_t *history = job->fetch_history ? job->fetch_history(job, error) : NULL;

	if (*error)
		return NULL;

	g_autoptr(Files) staffs = staffs_files(assignment);
	Grading grading = {.assignment = assignment, .history = history, .container = container};
	Autograder autograder = {.run = run_autograder, .data = &grading, .staffs = staffs};

	return forgery_grade(&autograder, submission, error);
}

const Format format_gradescope = {
	.markers = {"run_autograder"},
	.named_markers = "run_autograder",
	.image_paths = {ENTRY_POINT},
	.load = load,
	.grade = grade,
	.free_state = (GDestroyNotify)g_tree_unref,
	.plan_setup = gradescope_plan_setup,
};
