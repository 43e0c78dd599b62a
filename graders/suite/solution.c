#include "graders/suite/solution.h"

#include "graders/suite/process.h"
#include "graders/suite/program.h"
#include "graders/suite/test.h"

/* Fails for a submission's fault too, such as a file that is missing. */
static Run *start_run(Suite *suite, const Part *part, GError **error)
{
	g_autoptr(Run) run = run_new(suite, part, suite->container, suite->solution_files, error);

	if (!run)
		return NULL;
	run->recording = suite;
	if (run->project->missing) {
		project_lacks(run->project, run->project->missing, error);
		return NULL;
	}
	if (!run_program(run, NULL, error))
		return NULL;
	return g_steal_pointer(&run);
}

Run *suite_solution(Suite *suite, Part *part, const Yaml *wanted_by, GError **error)
{
	if (part->brief_has_changed)
		g_clear_pointer(&part->solution_run, run_free);
	part->brief_has_changed = FALSE;
	if (part->solution_run)
		return part->solution_run;
	if (!suite->solution) {
		yaml_fail(wanted_by, error,
		          "this needs a reference solution; name its file or folder with 'solution'");
		return NULL;
	}

	g_autoptr(GError) cause = NULL;
	g_autoptr(Run) run = start_run(suite, part, &cause);

	if (!run && fault_of(cause) == FAULT_SERVICE) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	if (!run || !run->program->built) {
		yaml_fail(suite->solution, error, "the solution does not build:\n%s",
		          run ? run->program->log->str : cause->message);
		return NULL;
	}
	part->solution_run = g_steal_pointer(&run);
	return part->solution_run;
}

gboolean suite_record_expected(Suite *suite, GError **error)
{
	EACH (Test, test, suite->tests) {
		if (!test->awaits_solution)
			continue;

		Run *run = suite_solution(suite, test->part, test->yaml, error);

		if (!run)
			return FALSE;

		g_auto(Result) result = {};
		gboolean ran = test->kind->run(run, test, &result, error);

		g_clear_pointer(&run->failed, process_free);
		if (!ran)
			return FALSE;
		if (result.verdict != VERDICT_PASSED)
			return yaml_fail(test->yaml, error, "the solution fails '%s': %s", test->name,
			                 result.message);
		test_fit_output(test);
	}
	return TRUE;
}
