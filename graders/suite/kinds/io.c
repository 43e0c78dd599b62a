/* The plainest test: run the program, and look at what it printed, wrote and exited with. */
#include "graders/suite/java/shared_jvm.h"
#include "graders/suite/quick.h"

static gboolean load(Suite *suite, Test *test, GError **error)
{
	if (!test_checks_process(test))
		return yaml_fail(
			test->yaml, error,
			"this test checks nothing; give it 'stdout', or 'exit: 0' if running is enough");
	return TRUE;
}

static gboolean attempt(Run *run, const Test *test, gconstpointer unused, Result *result, GError **error)
{
	g_auto(Process) process = {};

	if (!process_begin(&process, run, test, result, error))
		return FALSE;
	if (result->verdict != VERDICT_PASSED)
		return TRUE;
	process_use_program(&process);
	if (!shared_jvm_run(&process, result, error) || !process_judge(&process, result, error))
		return FALSE;
	process_show_input(&process, result);
	return TRUE;
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	return quick_or_plain(run, test, attempt, NULL, result, error);
}

const TestKind kind_io = {
	.takes = TAKES_PROCESS_KEYS | TAKES_TEXT_KEYS, .uses = USES_PROGRAM, .load = load, .run = run_test};
