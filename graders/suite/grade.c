#include "graders/suite/grade.h"

#include "graders/suite/aides.h"
#include "graders/suite/checkpoint.h"
#include "graders/suite/explain/explain.h"
#include "graders/suite/pace.h"

#include <string.h>

#define PERCENTAGE_STEPS 1000000
#define MAX_BUILD_LOG (16 * KIB)
/* For each visibility apart, so that withheld tests take nothing from the others. */
#define DETAIL_BUDGET (256 * KIB)
/* A run that gives way builds again, so one whose builds take longer than this goes on. */
#define MAX_REBUILD_MS 10000

typedef struct {
	const Suite *suite;
	const Job *job;
	Container *container;
	GPtrArray *runs; /* one for each of the suite's parts */
	Result *results;
	GHashTable *failures; /* each set that has been looked at, to its first test that did not pass */
	gsize detail_sizes[VISIBILITIES];
	gboolean is_pending; /* tests were left for a later job */
	GPtrArray *due;      /* the tests of this job, in order */
	guint done;          /* of those. If it ends as less than all, the run has given way */
	Aides *aides;
} Grading;

/* The test's entry in the report of the visible part, if it was run there. */
static json_t *earlier_entry(const Job *job, const Test *test)
{
	if (job->mode != JOB_WITHHELD || test->visibility > job->last_shown)
		return NULL;
	return json_array_get(json_object_get(job->visible_report, "tests"), test->index);
}

/* All of the set's tests must have run. */
static const Test *first_failure(Grading *grading, const TestSet *set)
{
	gpointer failure = NULL;

	if (g_hash_table_lookup_extended(grading->failures, set, NULL, &failure))
		return failure;
	for (guint i = set->first; !failure && i < set->first + set->count; i++)
		if (grading->results[i].verdict != VERDICT_PASSED)
			failure = grading->suite->tests->pdata[i];
	g_hash_table_insert(grading->failures, (TestSet *)set, failure);
	return failure;
}

static const Test *failed_precursor(Grading *grading, const Test *test)
{
	for (const TestSet *set = test->set; set; set = set->parent) {
		EACH (TestSet, needed, set->needed) {
			const Test *failure = first_failure(grading, needed);

			if (failure)
				return failure;
		}
	}
	return NULL;
}

static void bound_details(Grading *grading, const Test *test, Result *result)
{
	gsize *size = &grading->detail_sizes[test->visibility];

	if (*size > DETAIL_BUDGET) {
		g_clear_pointer(&result->details, json_decref);
		if (result->message)
			result->message[MIN(strcspn(result->message, "\n"), 200)] = '\0';
	}
	*size += result->details ? json_dumpb(result->details, NULL, 0, JSON_COMPACT) : 0;
	*size += result->message ? strlen(result->message) : 0;
}

static Run *run_of(const Grading *grading, const Test *test)
{
	return grading->runs->pdata[test->part->index];
}

/* The report shows the first part's build by itself, so only that of another has to be shown here. */
static void fail_by_build(Run *run, const Program *program, Result *result)
{
	result->verdict = VERDICT_BUILD_FAILED;
	if (run->part->index == 0)
		return;

	g_autoptr(GString) log = explain_build(run, program);

	result_fail(result, VERDICT_BUILD_FAILED, "Your code for this test does not build.");
	result_show(result, "The build said", log->str, log->len);
}

static gboolean run_and_explain(Run *run, const Test *test, Result *result, GError **error)
{
	gboolean ran = pace_run(run, test, result, error);

	if (ran)
		explain_test(run, test, run->failed, result);
	g_clear_pointer(&run->failed, process_free);
	return ran;
}

static gboolean run_test(Grading *grading, const Test *test, GError **error)
{
	Run *run = run_of(grading, test);
	Result *result = &grading->results[test->index];
	const Test *precursor = failed_precursor(grading, test);

	if (run->project->missing) {
		result_fail(result, VERDICT_BUILD_FAILED, "Your submission lacks %s.", run->project->missing);
		return TRUE;
	}

	const Program *program = run_program(run, NULL, error);

	if (!program)
		return FALSE;
	if (!program->built) {
		fail_by_build(run, program, result);
	} else if (!precursor) {
		if (!aides_run(grading->aides, grading->done, run, result, error))
			return FALSE;
	} else if (grading->results[precursor->index].verdict == VERDICT_SKIPPED) {
		result_fail(result, VERDICT_SKIPPED, "%s", grading->results[precursor->index].message);
	} else {
		result_fail(result, VERDICT_SKIPPED, "Make '%s' pass first.", precursor->name);
	}
	bound_details(grading, test, result);
	return TRUE;
}

/* The least loss that shows in a percentage of `max_score`, which is kept to four decimals. */
static Points least_loss(Points max_score)
{
	return MAX((max_score + PERCENTAGE_STEPS - 1) / PERCENTAGE_STEPS, 1);
}

static Points score_of(Grading *grading, const Test *test, Points max_score)
{
	Result *result = &grading->results[test->index];

	for (const TestSet *set = test->set; set; set = set->parent) {
		const Test *failure = set->all_or_nothing ? first_failure(grading, set) : NULL;

		if (failure && result->verdict == VERDICT_PASSED)
			result_fail(result, VERDICT_PASSED, "This scores only once '%s' passes too.",
			            failure->name);
		if (failure)
			return 0;
	}
	if (result->verdict == VERDICT_PASSED)
		return test->points;

	Points share = points_from_double(result->credit * (double)test->points / (double)POINT);
	Points most = MAX(test->points - least_loss(max_score), 0);

	return MIN(share, most);
}

static json_t *describe_test(const Test *test, const Result *result, Points score)
{
	json_t *entry = json_object();

	json_set_text(entry, "name", test->name, -1);
	json_set_text(entry, "verdict", verdict_names[result->verdict], -1);
	json_object_set_new(entry, "score", points_json(score));
	json_object_set_new(entry, "max_score", points_json(test->extra_credit ? 0 : test->points));
	if (test->visibility != VISIBLE)
		json_set_text(entry, "visibility", visibility_names[test->visibility], -1);
	json_set_text(entry, "description", test->description, -1);
	json_set_text(entry, "message", result->message, -1);
	if (result->verdict != VERDICT_PASSED && result->verdict != VERDICT_SKIPPED && result->message)
		json_set_text(entry, "hint", test->hint, -1);
	if (result->details)
		json_object_set(entry, "details", result->details);
	if (result->measured) {
		json_object_set_new(entry, "cpu_ms", json_integer((json_int_t)(result->cpu_us / 1000)));
		json_object_set_new(entry, "memory_kib",
		                    json_integer((json_int_t)(result->peak_memory / KIB)));
	}
	return entry;
}

static json_t *describe_files(const Grading *grading)
{
	g_autoptr(GPtrArray) projects = g_ptr_array_new();

	EACH (Run, run, grading->runs)
		if (run->part->test_count && !run->project->missing)
			g_ptr_array_add(projects, run->project);
	return projects_describe(projects);
}

/* The student has seen the first build, and must see no trace of the second. */
static void keep_what_was_shown(json_t *report, const json_t *visible)
{
	const json_t *flag;
	gsize i;

	json_object_set(report, "build", json_object_get(visible, "build"));
	json_object_set(report, "files", json_object_get(visible, "files"));
	json_array_foreach (json_object_get(visible, "flags"), i, flag)
		report_add_flag(report, json_get_text(flag, "kind"), json_get_text(flag, "text"));
}

static json_t *write_report(Grading *grading, const Program *program)
{
	json_t *tests = json_array();
	Points score = 0, max_score = 0;
	gboolean shares_process = FALSE;
	const char *unmet = NULL;

	EACH (Test, test, grading->suite->tests)
		max_score += test->extra_credit ? 0 : test->points;
	EACH (Test, test, grading->suite->tests) {
		json_t *entry = json_incref(earlier_entry(grading->job, test));

		if (!entry)
			entry = describe_test(test, &grading->results[test->index],
			                      score_of(grading, test, max_score));
		json_array_append_new(tests, entry);
		if (!unmet && test->required && grading->results[test->index].verdict != VERDICT_PASSED)
			unmet = test->name;
		score += points_from_double(json_get_number(entry, "score"));
		shares_process |= test->kind->shares_process || test->memcheck;
	}
	/* A failed test may be worth so little that the percentage would still round to 100. */
	if (score < max_score)
		score = MIN(score, max_score - least_loss(max_score));

	json_t *report =
		report_new(shares_process ? "shared_process" : "outside_container", score, max_score);
	json_t *build = json_pack("{s:b}", "ok", program->built);
	g_autoptr(GString) explained = explain_build(grading->runs->pdata[0], program);
	g_autofree char *log = text_excerpt(explained->str, explained->len, MAX_BUILD_LOG);

	json_set_text(build, "log", log, -1);
	json_set_text(report, "unmet", unmet, -1);
	json_object_set_new(report, "build", build);
	json_object_set_new(report, "files", describe_files(grading));
	json_object_set_new(report, "tests", tests);
	for (guint i = 0; i < grading->suite->tests->len; i++)
		if (grading->results[i].flag_kind)
			report_add_flag(report, grading->results[i].flag_kind, grading->results[i].flag);
	if (grading->is_pending)
		json_object_set_new(report, "pending", json_true());
	if (grading->job->mode == JOB_WITHHELD)
		keep_what_was_shown(report, grading->job->visible_report);
	return report;
}

/* A build that failed leaves nothing to run, so the verdicts of its withheld tests are known at once. */
static gboolean is_left_out(const Job *job, const Test *test, const Program *program)
{
	gboolean is_first_part = job->mode == JOB_CHECK || job->mode == JOB_VISIBLE;

	return is_first_part && test->visibility > job->last_shown &&
	       (program->built || test->part->index > 0);
}

static void leave_out(Grading *grading, const Test *test)
{
	gboolean is_check = grading->job->mode == JOB_CHECK;

	result_fail(&grading->results[test->index], VERDICT_SKIPPED,
	            is_check ? "A check runs only the visible tests." : "This has not run yet.");
	grading->is_pending = !is_check;
}

/* Withheld tests may need it. */
static void recall_verdict(const json_t *entry, Result *result)
{
	for (Verdict verdict = VERDICT_PASSED; verdict_names[verdict]; verdict++)
		if (json_says(entry, "verdict", verdict_names[verdict]))
			result->verdict = verdict;
	result->message = g_strdup(json_get_text(entry, "message"));
}

static void find_due(Grading *grading, const Program *program)
{
	const Job *job = grading->job;

	EACH (Test, test, grading->suite->order) {
		if (earlier_entry(job, test))
			recall_verdict(earlier_entry(job, test), &grading->results[test->index]);
		else if (is_left_out(job, test, program))
			leave_out(grading, test);
		else
			g_ptr_array_add(grading->due, test);
	}
}

/* With the budgets that have been spent, so that a run which gave way says no more and no less than another.
 */
static json_t *write_checkpoint(const Grading *grading, const Program *program)
{
	json_t *results = json_array();
	json_t *spent = json_array();

	for (guint i = 0; i < grading->done; i++) {
		const Test *test = grading->due->pdata[i];

		json_array_append_new(
			results, json_pack("[io]", test->index, result_save(&grading->results[test->index])));
	}
	for (Visibility visibility = 0; visibility < VISIBILITIES; visibility++) {
		json_array_append_new(spent, json_integer((json_int_t)grading->detail_sizes[visibility]));
		EACH (Run, run, grading->runs)
			json_array_append_new(spent, json_integer(run->lab.reruns[visibility]));
	}
	return json_pack("{s:{s:b, s:o, s:o}}", "checkpoint", "built", program->built, "results", results,
	                 "spent", spent);
}

static gboolean read_checkpoint(Grading *grading, const json_t *checkpoint, GError **error)
{
	const json_t *spent = json_object_get(checkpoint, "spent");
	const json_t *saved;
	gsize place = 0, i;

	for (Visibility visibility = 0; visibility < VISIBILITIES; visibility++) {
		grading->detail_sizes[visibility] = json_integer_value(json_array_get(spent, place++));
		EACH (Run, run, grading->runs)
			run->lab.reruns[visibility] = json_integer_value(json_array_get(spent, place++));
	}
	json_array_foreach (json_object_get(checkpoint, "results"), i, saved) {
		const Test *test = i < grading->due->len ? grading->due->pdata[i] : NULL;

		/* Another release may order them otherwise. */
		if (!test || test->index != json_integer_value(json_array_get(saved, 0)))
			break;

		Result *result = &grading->results[test->index];

		result_restore(json_array_get(saved, 1), result);
		if (test->kind->recall && !test->kind->recall(run_of(grading, test), test, result, error))
			return FALSE;
		grading->done++;
	}
	return TRUE;
}

static gboolean should_give_way(gconstpointer data)
{
	const Grading *grading = data;
	const Job *job = grading->job;

	return job->is_wanted && container_build_ms(grading->container) < MAX_REBUILD_MS &&
	       job->is_wanted(job);
}

/*
 * A new run gives way as soon as a test is slow, and repeats that test later. One that has come back finishes
 * each test, so that it is sure to end, and gives way again only after a time limit.
 */
static gboolean run_tests(Grading *grading, GError **error)
{
	const Job *job = grading->job;

	if (job->checkpoint && !read_checkpoint(grading, job->checkpoint, error))
		return FALSE;
	if (job->is_wanted && !job->checkpoint)
		container_offer_way(grading->container, should_give_way, grading);
	while (grading->done < grading->due->len) {
		const Test *test = grading->due->pdata[grading->done];
		gboolean ran = run_test(grading, test, error);

		if (container_gave_way(grading->container)) {
			g_clear_error(error);
			return TRUE;
		}
		if (!ran)
			return FALSE;
		grading->done++;
		if (job->progress)
			job->progress(grading->done, grading->due->len);
		if (grading->results[test->index].verdict == VERDICT_TIME_LIMIT && should_give_way(grading))
			break;
	}
	return TRUE;
}

/* An upload that no test can use is the wrong one, which should cost no attempt. */
static gboolean check_any_is_usable(const GPtrArray *runs, GError **error)
{
	g_autoptr(GString) missing = g_string_new(NULL);

	EACH (Run, run, runs) {
		if (run->part->test_count && !run->project->missing)
			return TRUE;
		if (run->project->missing)
			g_string_append_printf(missing, "%s%s", missing->len ? ", " : "",
			                       run->project->missing);
	}
	return project_lacks(((const Run *)runs->pdata[0])->project, missing->str, error);
}

/* Work that has built once gets no zero in its other tests because a second build failed. */
static gboolean check_built_again(const Job *job, const Program *program, GError **error)
{
	gboolean had_built =
		json_is_true(json_object_get(json_object_get(job->visible_report, "build"), "ok")) ||
		json_is_true(json_object_get(job->checkpoint, "built"));

	if (had_built && !program->built)
		return fail(
			error, FAULT_GRADER,
			job->checkpoint
				? "the submission built once, but not when its run went on"
				: "the submission built for its visible tests, but not for the withheld ones");
	return TRUE;
}

static json_t *grade(const Suite *suite, const Job *job, Container *container, Files *submission,
                     GError **error)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);

	EACH (Part, part, suite->parts) {
		Run *run = run_new(suite, part, container, submission, error);

		if (!run)
			return NULL;
		g_ptr_array_add(runs, run);
	}
	if (!check_any_is_usable(runs, error))
		return NULL;

	const Program *program = run_program(runs->pdata[0], NULL, error);

	if (!program || !check_built_again(job, program, error))
		return NULL;

	g_autofree Result *results = g_new0(Result, suite->tests->len);
	g_autoptr(GHashTable) failures = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) due = g_ptr_array_new();
	g_autoptr(Aides) aides = aides_new(due, run_and_explain);
	Grading grading = {.suite = suite,
	                   .job = job,
	                   .container = container,
	                   .runs = runs,
	                   .results = results,
	                   .failures = failures,
	                   .due = due,
	                   .aides = aides};
	json_t *report = NULL;

	find_due(&grading, program);
	if (run_tests(&grading, error))
		report = grading.done < due->len ? write_checkpoint(&grading, program)
		                                 : write_report(&grading, program);
	container_offer_way(container, NULL, NULL);
	for (guint i = 0; i < suite->tests->len; i++)
		result_clear(&results[i]);
	return report;
}

json_t *suite_grade(const Assignment *assignment, const Job *job, Container *container, Files *submission,
                    GError **error)
{
	json_t *report = grade(assignment->state, job, container, submission, error);

	if (!report)
		explain_refusal(submission, *error);
	return report;
}
