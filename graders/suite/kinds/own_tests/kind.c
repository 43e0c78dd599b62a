#include "graders/suite/kinds/own_tests/own_tests.h"
#include "graders/suite/values.h"

#include <string.h>

typedef struct {
	const Yaml *test_files, *of, *catches, *accepts;
	double coverage; /* a share, or 0 */
	Subject *subject;
	const Version *correct, *version;
} OwnTests;

/* How the student's tests fared on the solution. Each run finds that out once for each subject. */
typedef struct {
	Layer tests;
	Result result;
} Trial;

extern const TestKind kind_own_tests;

static gboolean say_the_same(const Yaml *a, const Yaml *b)
{
	json_auto_t *first = yaml_texts(a), *second = yaml_texts(b);

	return json_equal(first, second);
}

static Subject *find_subject(const Suite *suite, const Test *test)
{
	const OwnTests *own = test->spec;

	EACH (Test, earlier, suite->tests) {
		const OwnTests *other = earlier->spec;

		if (earlier != test && earlier->kind == &kind_own_tests && earlier->part == test->part &&
		    earlier->files == test->files && say_the_same(own->test_files, other->test_files) &&
		    say_the_same(own->of, other->of))
			return other->subject;
	}
	return NULL;
}

static gboolean load(Suite *suite, Test *test, GError **error)
{
	OwnTests *own = test->spec;
	const Yaml *path = own->catches ? own->catches : own->accepts;

	if ((own->catches != NULL) + (own->accepts != NULL) + (own->coverage > 0) > 1)
		return yaml_fail(test->yaml, error,
		                 "a test takes one of 'catches', 'accepts' and 'coverage'");
	own->subject = find_subject(suite, test);
	if (!own->subject)
		own->subject = subject_load(suite, test, own->test_files, own->of, error);
	if (!own->subject)
		return FALSE;
	own->correct = subject_version(suite, own->subject, NULL, FALSE, error);
	if (!own->correct)
		return FALSE;
	if (own->coverage > 0)
		assignment_use_packages(suite->assignment, own->subject->tools->coverage_packages);
	own->version = subject_version(suite, own->subject, path, own->coverage > 0, error);
	if (!path)
		test->usual_name = own->coverage > 0 ? "coverage" : "your tests pass on a correct solution";
	return own->version != NULL;
}

static void trial_free(gpointer data)
{
	Trial *trial = data;

	result_clear(&trial->result);
	g_free(trial);
}

typedef enum { MUST_PASS, MUST_FAIL, MUST_COVER } Aim;

static gboolean judge_catch(const Process *process, Result *result, GError **error)
{
	const OwnTests *own = process->test->spec;

	if (process->outcome.result->len)
		return yaml_fail(own->catches, error,
		                 "tests that link with the solution do not link with this version:\n%.2000s",
		                 process->outcome.result->str);
	if (outcome_succeeded(&process->outcome))
		result_fail(
			result, VERDICT_WRONG_OUTPUT,
			"All of your tests pass on this version, though it has a fault. Add a test that it would fail: try the edges of what the assignment describes, and check each result.");
	return TRUE;
}

static gboolean try_version(Run *run, const Test *test, const Version *version, Layer tests, Aim aim,
                            Result *result, GError **error)
{
	const OwnTests *own = test->spec;
	g_auto(Process) process = {};
	gboolean judged = TRUE;

	if (!process_begin(&process, run, test, result, error))
		return FALSE;
	/* Counting lines is slow, which is not the student's doing. */
	if (aim == MUST_COVER) {
		process.step.limits.cpu_ms *= 10;
		process.step.limits.wall_ms *= 10;
	}
	if (!subject_run_tests(own->subject, version, tests, aim == MUST_COVER, &process, error))
		return FALSE;
	if (aim == MUST_PASS)
		findings_judge_pass(
			own->subject, &process,
			version == own->correct ? "a correct solution" : "another correct solution", result);
	else if (aim == MUST_COVER)
		findings_judge_coverage(own->subject, &process.outcome, own->coverage, result);
	else
		judged = judge_catch(&process, result, error);
	/* Nothing may quote it, not even to explain it. */
	outcome_clear(&process.outcome);
	return judged;
}

static const Trial *try_solution(Run *run, const Test *test, GError **error)
{
	const OwnTests *own = test->spec;
	const Test *first = own->subject->first_test;

	if (!run->own_trials)
		run->own_trials = g_hash_table_new_full(NULL, NULL, NULL, trial_free);

	Trial *trial = g_hash_table_lookup(run->own_trials, own->subject);

	if (trial)
		return trial;
	trial = g_new0(Trial, 1);
	g_hash_table_insert(run->own_trials, own->subject, trial);
	if (!subject_build_tests(own->subject, own->correct, run, &trial->tests, &trial->result, error))
		return NULL;
	if (trial->tests &&
	    !try_version(run, first, own->correct, trial->tests, MUST_PASS, &trial->result, error))
		return NULL;
	return trial;
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	const OwnTests *own = test->spec;
	const Test *first = own->subject->first_test;
	const Trial *trial = try_solution(run, test, error);

	if (!trial)
		return FALSE;
	if (trial->result.verdict == VERDICT_PASSED && own->coverage > 0)
		return try_version(run, test, own->version, trial->tests, MUST_COVER, result, error);
	if (trial->result.verdict == VERDICT_PASSED && (own->catches || own->accepts))
		return try_version(run, test, own->version, trial->tests,
		                   own->catches ? MUST_FAIL : MUST_PASS, result, error);
	if (trial->result.verdict == VERDICT_PASSED)
		return TRUE;
	if (test != first && first->visibility <= test->visibility) {
		result_fail(result, VERDICT_SKIPPED,
		            "Your tests must first pass on a correct solution; see '%s'.", first->name);
		return TRUE;
	}
	result_fail(result, trial->result.verdict, "%s", trial->result.message);
	result->details = json_incref(trial->result.details);
	return TRUE;
}

static gboolean read_percentage(const Yaml *yaml, void *out, GError **error)
{
	char *end = NULL;
	double percentage = yaml->text ? g_ascii_strtod(yaml->text, &end) : 0;

	if (!(percentage > 0 && percentage <= 100) || !g_str_equal(end, "%"))
		return yaml_fail(yaml, error, "expected a percentage above 0, such as 90%%");
	*(double *)out = percentage / 100;
	return TRUE;
}

static const FieldType field_percentage = {read_percentage, "{'type':'string','pattern':'^[0-9.]+%$'}"};

static const Field fields[] = {
	{"own_tests", &field_texts, offsetof(OwnTests, test_files),
         "The student's tests, which must pass on the solution."},
	{"of", &field_texts, offsetof(OwnTests, of),
         "The solution's files that they test; by default, all its code."},
	{"catches", &field_path, offsetof(OwnTests, catches), "A faulty version, on which they must fail."},
	{"accepts", &field_path, offsetof(OwnTests, accepts),
         "Another correct version, on which they must pass."},
	{"coverage", &field_percentage, offsetof(OwnTests, coverage),
         "How many of the solution's lines they must run."},
	{},
};

const TestKind kind_own_tests = {
	.key = "own_tests",
	.fields = fields,
	.spec_size = sizeof(OwnTests),
	.shares_process = TRUE,
	.may_time_itself = TRUE,
	.stands_alone = TRUE,
	.allowance = {.cpu_ms = 3000, .memory = 128 * MIB},
	.load = load,
	.run = run_test,
};
