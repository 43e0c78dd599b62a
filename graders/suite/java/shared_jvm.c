#include "graders/suite/java/shared_jvm.h"

#include "graders/sandbox/speedups/tally.h"
#include "graders/suite/build.h"
#include "graders/suite/calls/call.h"
#include "graders/suite/decoys/decoys.h"
#include "graders/suite/java/batch.h"
#include "graders/suite/java/runner.h"
#include "graders/suite/junit.h"
#include "graders/suite/quick.h"

/* Fewer do not pay for a start, and a JVM that answered fewer is not followed by another. */
#define LEAST_JOBS 3
/* These bound what is wasted on slow code, and how long a run cannot give way. */
#define MAX_BATCH_MS 3000
#define MAX_GROUP_MS 8000
#define MAX_BATCHES 8
#define MAX_TEST_INPUT MIB
#define UNUSUAL_KEY                                                                                          \
	"\\b((Hash)?(Map|Set)|Hashtable)\\s*<\\s*+(?!>|(String|Integer|Long|Character|Double|Boolean)\\b)"

extern const TestKind kind_call;

static gboolean can_share(const Test *test)
{
	if (test->services || test->memcheck || test->writes->len || !quick_suits(test))
		return FALSE;
	if (test->input && g_bytes_get_size(test->input) > MAX_TEST_INPUT)
		return FALSE;
	return !test->files || unit_of_test(test);
}

static gboolean any_matches(const GPtrArray *files, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

	EACH (File, file, files) {
		Span text = span_of_bytes(file->content);

		if (g_regex_match_full(regex, text.start, (gssize)span_size(text), 0, 0, NULL, NULL))
			return TRUE;
	}
	return FALSE;
}

/* Objects that are hashed by identity, as enums are, come in another order in each job, and could pass by
 * luck. */
static gboolean may_hash_by_identity(const Project *project)
{
	g_autoptr(GPtrArray) files = project_graded(project);

	if (any_matches(files, "\\b(groupingBy|toMap|toSet)\\b") && any_matches(files, "\\benum\\b"))
		return TRUE;
	return any_matches(files, "\\bHash(Map|Set|table)\\b") && any_matches(files, UNUSUAL_KEY);
}

/* With libraries or resources, code that has not been checked could run. */
static gboolean suits(const Process *process)
{
	const Unit *unit = unit_of_test(process->test);

	if (!can_share(process->test) || !java_has_only_classes(process->program))
		return FALSE;
	if (may_hash_by_identity(process->program->project))
		return FALSE;
	return unit ? junit_has_only_classes(unit) : !process->program->spec->run;
}

/* A job runs all of a visibility's tests or none, so no test that is left out is like one that runs. */
static gboolean are_alike(const Test *one, const Test *other)
{
	const Limits *ours = &one->limits, *theirs = &other->limits;

	if (one->kind != other->kind || unit_of_test(one) != unit_of_test(other))
		return FALSE;
	if (one->part != other->part || one->visibility != other->visibility)
		return FALSE;
	return ours->cpu_ms == theirs->cpu_ms && ours->wall_ms == theirs->wall_ms &&
	       ours->memory == theirs->memory && ours->processes == theirs->processes;
}

static void job_clear(gpointer data)
{
	JvmJob *job = data;

	g_ptr_array_unref(job->words);
	outcome_clear(&job->outcome);
}

static void add_case_job(GArray *jobs, const Test *test, const Decoy *decoy)
{
	const char *id = g_hash_table_lookup(unit_of_test(test)->ids, unit_case_of_test(test));
	JvmJob job = {.test = test,
	              .words = words_new(id, NULL),
	              .report_path = UNIT_REPORT,
	              .is_decoy = decoy != NULL};

	words_add_printf(job.words, "%" G_GINT64_FORMAT, decoy ? (gint64)decoy->ticket : -1);
	g_array_append_val(jobs, job);
}

/*
 * Which decoys fall due depends on which cases pass, so all of them run. Each comes just before its case: the
 * JVM is then as warm as for any case, and has not met this one yet.
 */
static void add_case(GArray *jobs, Run *run, const Test *test)
{
	const Decoys *decoys = unit_of_test(test)->decoys;

	if (decoys && unit_can_run_decoys(run, test))
		EACH (Decoy, decoy, decoys->all)
			if (g_str_equal(decoy->case_name, unit_case_of_test(test)))
				add_case_job(jobs, test, decoy);
	add_case_job(jobs, test, NULL);
}

static void add_program(GArray *jobs, const Program *program, const Test *test)
{
	const char *main_class = program->command->pdata[program->command->len - 1];
	JvmJob job = {.test = test, .words = words_new(main_class, NULL)};

	fields_add_words(job.words, test->args);
	g_array_append_val(jobs, job);
}

/* A test whose call is not in the process's harness gets no outcome. */
static void add_call(GArray *jobs, const Process *process, const Test *test)
{
	JvmJob job = {.test = test, .words = java_name_call(process, test), .report_path = CALL_RESULT};

	g_array_append_val(jobs, job);
}

/* For the process's test, and all later ones like it. */
static GArray *list_jobs(const Process *process)
{
	GArray *jobs = g_array_new(FALSE, FALSE, sizeof(JvmJob));
	gboolean is_reached = FALSE;

	g_array_set_clear_func(jobs, job_clear);
	EACH (Test, test, process->run->suite->order) {
		is_reached |= test == process->test;
		if (!is_reached || !are_alike(test, process->test) || !can_share(test))
			continue;
		if (unit_of_test(test))
			add_case(jobs, process->run, test);
		else if (test->kind == &kind_call)
			add_call(jobs, process, test);
		else
			add_program(jobs, process->program, test);
	}
	return jobs;
}

/*
 * A JVM gets half of one test's time and memory, for its start and all its jobs together. So whatever has
 * warmed it is paid for, and no code passes here that would need too much in a JVM of its own.
 */
static Limits limits_for(const Test *test)
{
	Limits limits = test->limits;

	limits.cpu_ms = CLAMP(limits.cpu_ms / 2, 1, MAX_BATCH_MS);
	limits.wall_ms = CLAMP(limits.wall_ms / 2, 1, 3 * MAX_BATCH_MS);
	limits.memory /= 2;
	return limits;
}

static gboolean run_jobs(const Process *process, const Words *command, GArray *jobs, GError **error)
{
	Step step = {.arguments = words_vector(command),
	             .layers = {process->step.layers[0], process->step.layers[1]},
	             .flags = STEP_SHOW_LIMITS,
	             .limits = limits_for(process->test)};
	guint64 spent_us = 0;
	guint next = 0;

	for (int started = 0; started < MAX_BATCHES && spent_us < MAX_GROUP_MS * 1000; started++) {
		guint answered = 0;
		guint64 cpu_us = 0;

		if (!batch_run(process->run->container, step, &g_array_index(jobs, JvmJob, next),
		               jobs->len - next, &answered, &cpu_us, error))
			return FALSE;
		spent_us += cpu_us;
		next += answered;
		if (answered < LEAST_JOBS || next == jobs->len)
			break;

		/* The test at which the JVM ended is left to the plain way. */
		const Test *last = g_array_index(jobs, JvmJob, next).test;

		while (next < jobs->len && g_array_index(jobs, JvmJob, next).test == last)
			next++;
		if (jobs->len - next < LEAST_JOBS)
			break;
	}
	return TRUE;
}

static gboolean reports_failure(const Outcome *outcome)
{
	const File *report = files_get(outcome->files, UNIT_REPORT);
	g_autoptr(GPtrArray) cases = report ? junit_read(report->content) : NULL;

	for (guint i = 0; cases && i < cases->len; i++)
		if (((const JunitCase *)cases->pdata[i])->failed)
			return TRUE;
	return FALSE;
}

static gboolean has_passed_decoy(const GArray *jobs)
{
	for (guint i = 0; i < jobs->len; i++) {
		const JvmJob *job = &g_array_index(jobs, JvmJob, i);

		if (job->is_decoy && job->outcome.out && !reports_failure(&job->outcome))
			return TRUE;
	}
	return FALSE;
}

/* After a decoy has passed, nothing counts: the plain way finds out whether the code forges. */
static void keep_outcomes(GHashTable *outcomes, GArray *jobs)
{
	gboolean is_suspect = has_passed_decoy(jobs);
	const Test *untried = NULL; /* one of its decoys has no outcome */

	for (guint i = 0; i < jobs->len; i++) {
		JvmJob *job = &g_array_index(jobs, JvmJob, i);

		if (job->is_decoy) {
			untried = job->outcome.out ? untried : job->test;
			continue;
		}

		Outcome *kept = g_new0(Outcome, 1);

		if (!is_suspect && job->test != untried) {
			*kept = job->outcome;
			job->outcome = (Outcome){};
		}
		g_hash_table_insert(outcomes, (Test *)job->test, kept);
	}
}

static void add_arguments(Words *command, const Process *process)
{
	const char *classes = WORK_FOLDER "/" JAVA_CLASSES;

	if (unit_of_test(process->test)) {
		junit_enable_assertions(process->program, command);
		words_add(command, "junit", classes, WORK_FOLDER "/" JUNIT_CLASSES, NULL);
	} else if (process->test->kind == &kind_call) {
		words_add(command, "call", classes, WORK_FOLDER "/" HARNESS_CLASSES, NULL);
	} else {
		words_add(command, "main", classes, NULL);
	}
}

static gboolean run_group(const Process *process, GError **error)
{
	const Unit *unit = unit_of_test(process->test);
	g_autoptr(GArray) jobs = list_jobs(process);
	g_autoptr(Words) command = NULL;
	Limits limits = limits_for(process->test);

	if (jobs->len >= LEAST_JOBS) {
		command = runner_command(process->run->container, unit != NULL, &limits);
		/* Each test asks again, so that the cache soon makes it. */
		if (!command)
			return TRUE;
		add_arguments(command, process);
		if (!run_jobs(process, command, jobs, error))
			return FALSE;
	}
	keep_outcomes(process->run->shared_outcomes, jobs);
	return TRUE;
}

gboolean shared_jvm_run(Process *process, Result *result, GError **error)
{
	const Test *test = process->test;
	GHashTable *outcomes = process->run->shared_outcomes;

	if (!process->run->may_be_quick || process->program->language != LANGUAGE_JAVA)
		return process_run(process, result, error);

	if (!g_hash_table_contains(outcomes, test) && suits(process) && !run_group(process, error))
		return FALSE;

	Outcome *kept = g_hash_table_lookup(outcomes, test);

	result->was_quick = kept && kept->out;
	tally_note(SPEEDUP_SHARED_JVM, result->was_quick);
	if (!result->was_quick)
		return process_run(process, result, error);
	process->outcome = *kept;
	*kept = (Outcome){};
	process_note_usage(process, result);
	return TRUE;
}
