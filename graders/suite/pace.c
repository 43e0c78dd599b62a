#include "graders/suite/pace.h"

#include "graders/suite/process.h"
#include "graders/suite/values.h"

#include <math.h>
#include <string.h>

#define MAX_FACTOR 100
#define SOLUTION_MS 20000
/* Nothing is measured more finely than this. */
#define SLACK_US 10000
/* A larger input costs more for each item, once it no longer fits in the processor's caches. */
#define GROWTH_SLACK 2
#define LEAST_STEP 4
/* A judge's limit follows from the program's, and a message says more if the run came to its end. */
#define LEAST_CUT_OFF_MS 300

/* After each round, how many times over or under its limit a program must be for that to settle it. Load only
 * ever adds time, so each side's best run counts. */
static const struct {
	double under, over;
} clear_margins[] = {{2, INFINITY}, {1.5, 2}, {1.3, 1.5}, {1.2, 1.3}, {1.1, 1.2}, {1.1, 1.1}, {1, 1}};

struct Growth {
	const char *name;
	double power;
	gboolean has_logarithm;
};

static const Growth growths[] = {{"1", 0},  {"log n", 0, TRUE},   {"sqrt n", 0.5},
                                 {"n", 1},  {"n log n", 1, TRUE}, {"n^2", 2},
                                 {"n^3", 3}};
static const Growth *const growth_rows[] = {&growths[0], &growths[1], &growths[2], &growths[3],
                                            &growths[4], &growths[5], &growths[6], NULL};

static gboolean read_growth(const Yaml *yaml, void *out, GError **error)
{
	Pace *pace = out;

	pace->growth = fields_choose_row(yaml, "order of growth", growth_rows, error);
	return pace->growth != NULL;
}

const FieldType field_growth = {read_growth, .rows = growth_rows};
const FieldType field_paced_limits = {
	.schema =
		"{'type':'object','required':['time'],'properties':{'time':{'type':'string','pattern':'^[0-9.]+x$'}}}",
	.otherwise = &field_limits};

gboolean pace_read_limits(const Yaml *yaml, Limits *limits, double *factor, GError **error)
{
	const Yaml *time = yaml_get(yaml, "time");

	if (!yaml)
		return TRUE;
	if (time)
		*factor = 0;
	if (!time || !time->text || !g_str_has_suffix(time->text, "x"))
		return field_limits.read(yaml, limits, error);

	g_autoptr(Yaml) others = yaml_new(YAML_MAP, yaml);
	char *end;

	*factor = g_ascii_strtod(time->text, &end);
	if (!g_str_equal(end, "x") || !(*factor > 1 && *factor <= MAX_FACTOR))
		return yaml_fail(time, error,
		                 "a time that is relative to the solution's is above 1x, and %dx at most",
		                 MAX_FACTOR);
	yaml_inherit(others, yaml);
	yaml_remove(others, "time");
	return field_limits.read(others, limits, error);
}

/* In the other kinds, most of the time is a tool's. */
static gboolean can_be_timed(const Test *test)
{
	return test->kind->takes & (TAKES_TEXT_KEYS | TAKES_PACE) && !test->memcheck;
}

static gboolean join_series(const Suite *suite, Test *test, GError **error)
{
	Pace *pace = &test->pace;
	Test *last = test->index > 0 ? suite->tests->pdata[test->index - 1] : NULL;

	if (!pace->growth || pace->size < 2 || !can_be_timed(test))
		return yaml_fail(
			test->yaml, error,
			"'growth' and a 'size' of 2 or more go together, on a test that runs the student's code with no memory check");
	if (!last || last->pace.growth != pace->growth || last->part != test->part ||
	    last->pace.size >= pace->size)
		return TRUE;
	if (pace->size / LEAST_STEP < last->pace.size)
		return yaml_fail(
			test->yaml, error,
			"make each 'size' at least %d times the last, or no growth can be told from noise",
			LEAST_STEP);
	if (last->visibility > test->visibility)
		return yaml_fail(
			test->yaml, error,
			"this test would give away how the smaller one fares, which is withheld longer");
	pace->smaller = last;
	last->pace.has_larger = TRUE;
	return TRUE;
}

gboolean pace_load(Suite *suite, Test *test, GError **error)
{
	Pace *pace = &test->pace;

	if (!can_be_timed(test))
		pace->factor = 0;
	if (pace->factor > 0 && !suite->solution)
		return yaml_fail(
			test->yaml, error,
			"a time of %gx needs a reference solution; name its file or folder with 'solution'",
			pace->factor);
	if (pace->factor > 0)
		test->limits.cpu_ms = SOLUTION_MS;
	pace->wall_ms = test->limits.wall_ms;
	return (!pace->growth && !pace->size) || join_series(suite, test, error);
}

gboolean pace_check_series(const Suite *suite, GError **error)
{
	EACH (Test, test, suite->tests)
		if (test->pace.growth && !test->pace.smaller && !test->pace.has_larger)
			return yaml_fail(
				test->yaml, error,
				"'growth' needs two tests or more in a row, each with a larger 'size'");
	return TRUE;
}

static double cost_at(const Growth *growth, guint64 size)
{
	return pow((double)size, growth->power) * (growth->has_logarithm ? log((double)size) : 1);
}

/* The best time of each side so far. One that has not run has INFINITY. */
typedef struct {
	double solution_us, smaller_us, own_us;
	gboolean was_cut_off; /* in its best run */
} Times;

static double allowed_by_solution(const Test *test, const Times *times)
{
	return test->pace.factor > 0 ? test->pace.factor * times->solution_us + SLACK_US : INFINITY;
}

static double expected_growth(const Pace *pace)
{
	return cost_at(pace->growth, pace->size) / cost_at(pace->growth, pace->smaller->pace.size);
}

static double allowed_by_growth(const Test *test, const Times *times)
{
	return test->pace.smaller ? GROWTH_SLACK * expected_growth(&test->pace) * times->smaller_us + SLACK_US
	                          : INFINITY;
}

static double allowed(const Test *test, const Times *times)
{
	return MIN(allowed_by_solution(test, times), allowed_by_growth(test, times));
}

/* The run is stopped a good way past `allowed_us`, where more time could not change the verdict. */
static gboolean run_cut_off(Run *run, const Test *test, double allowed_us, Result *result, GError **error)
{
	double cut_off_ms = MAX(2.1 * allowed_us / 1000, LEAST_CUT_OFF_MS);
	Limits limits = test->limits;

	if (isfinite(cut_off_ms) && (test->pace.factor > 0 || cut_off_ms < (double)limits.cpu_ms)) {
		limits.cpu_ms = (guint64)cut_off_ms;
		limits.wall_ms = test->pace.wall_ms;
		limits_settle_wall(&limits);
	}
	result_clear(result);
	run->limits = &limits;

	gboolean ran = test->kind->run(run, test, result, error);

	run->limits = NULL;
	return ran;
}

static Run *solution_beside(Run *run, GError **error)
{
	const Suite *suite = run->suite;
	g_autoptr(GError) cause = NULL;

	if (!run->solution)
		run->solution = run_new(suite, run->part, run->container, suite->solution_files, &cause);

	const Program *program = run->solution && !run->solution->project->missing
	                                 ? run_program(run->solution, NULL, &cause)
	                                 : NULL;

	if (program && program->built)
		return run->solution;
	if (cause && fault_of(cause) == FAULT_SERVICE)
		g_propagate_error(error, g_steal_pointer(&cause));
	else
		yaml_fail(suite->solution, error, "the solution does not build:\n%s",
		          program ? program->log->str
		          : cause ? cause->message
		                  : "it lacks a required file");
	return NULL;
}

static gboolean time_solution(Run *run, const Test *test, Times *times, GError **error)
{
	Run *solution = solution_beside(run, error);
	g_auto(Result) result = {};

	if (!solution)
		return FALSE;

	gboolean ran = test->kind->run(solution, test, &result, error);

	g_clear_pointer(&solution->failed, process_free);
	if (!ran)
		return FALSE;
	/* A checker or a judge may have kept some points back even from the solution. */
	if (result.verdict != VERDICT_PASSED && result.credit == 0)
		return yaml_fail(test->yaml, error, "the solution fails '%s': %s", test->name,
		                 result.message);
	times->solution_us = MIN(times->solution_us, (double)result.cpu_us);
	return TRUE;
}

static gboolean earns_points(const Result *result)
{
	return result->verdict == VERDICT_PASSED || result->credit > 0;
}

/* Fails `result` if the smaller test gives no time. */
static gboolean time_smaller(Run *run, const Test *test, Times *times, Result *result, GError **error)
{
	const Test *smaller = test->pace.smaller;
	g_auto(Result) own = {};
	gboolean ran = run_cut_off(run, smaller, allowed_by_solution(test, times), &own, error);

	g_clear_pointer(&run->failed, process_free);
	if (!ran)
		return FALSE;
	if (earns_points(&own))
		times->smaller_us = MIN(times->smaller_us, (double)own.cpu_us);
	else if (isinf(times->smaller_us))
		result_fail(result, VERDICT_SKIPPED, "Make '%s' pass first.", smaller->name);
	return TRUE;
}

static void fail_as_slow(const Test *test, const Times *times, Result *result)
{
	const Pace *pace = &test->pace;
	const char *over = times->was_cut_off ? "over " : "";

	result->credit = 0;
	result->mismatch = (Mismatch){};
	if (times->own_us > allowed_by_growth(test, times))
		result_fail(
			result, VERDICT_TIME_LIMIT,
			"Your code's time grows faster than O(%s). From n = %" G_GUINT64_FORMAT
			" to n = %" G_GUINT64_FORMAT
			" it took %s%.1f times as long, where O(%s) takes about %.1f times. Look for a loop inside a loop, or for a call inside one that goes through all the data.",
			pace->growth->name, pace->smaller->pace.size, pace->size, over,
			times->own_us / times->smaller_us, pace->growth->name, expected_growth(pace));
	else
		result_fail(
			result, VERDICT_TIME_LIMIT,
			"Your code took %s%.1f times as long as the staff's solution (%.0f ms against %.0f ms), and may take %g times. Look for work that it repeats, or for a better algorithm or data structure.",
			over, times->own_us / times->solution_us, times->own_us / 1000,
			times->solution_us / 1000, pace->factor);
}

/* Times each side once more. `result` is left with the test's own run. */
static gboolean run_round(Run *run, const Test *test, Times *times, Result *result, GError **error)
{
	g_clear_pointer(&run->failed, process_free);
	result_clear(result);
	if (test->pace.factor > 0 && !time_solution(run, test, times, error))
		return FALSE;
	if (test->pace.smaller && !time_smaller(run, test, times, result, error))
		return FALSE;
	if (result->verdict == VERDICT_SKIPPED)
		return TRUE;
	return run_cut_off(run, test, allowed(test, times), result, error);
}

gboolean pace_run(Run *run, const Test *test, Result *result, GError **error)
{
	Times times = {INFINITY, INFINITY, INFINITY};

	if (test->pace.factor == 0 && !test->pace.smaller)
		return test->kind->run(run, test, result, error);
	for (gsize round = 0; round < G_N_ELEMENTS(clear_margins); round++) {
		if (!run_round(run, test, &times, result, error))
			return FALSE;

		double allowed_us = allowed(test, &times);
		gboolean is_cut_off =
			result->verdict == VERDICT_TIME_LIMIT && (double)result->cpu_us > allowed_us;

		/* It is wrong, or waits for something, or has passed a limit that is not relative. */
		if (!earns_points(result) && !is_cut_off)
			return TRUE;
		if ((double)result->cpu_us < times.own_us) {
			times.own_us = (double)result->cpu_us;
			times.was_cut_off = is_cut_off;
		}
		if (times.own_us * clear_margins[round].under <= allowed_us && !is_cut_off)
			return TRUE;
		if (times.own_us > allowed_us * clear_margins[round].over)
			break;
	}
	/* An earlier run was quick enough, and the last one met a burst of load. */
	if (times.own_us <= allowed(test, &times))
		return fail_starved(error);
	fail_as_slow(test, &times, result);
	return TRUE;
}
