/* One case of a unit test framework, in a process of its own. It passes only if its report says so. */
#include "graders/suite/frameworks/unit.h"
#include "graders/suite/builders/notebook.h"
#include "graders/suite/decoys/decoys.h"
#include "graders/suite/java/shared_jvm.h"
#include "graders/suite/junit.h"
#include "graders/suite/python.h"
#include "graders/suite/quick.h"

#include <string.h>

typedef struct {
	UnitSpec spec;
	const char *name;
	const Unit *unit;
} Case;

extern const TestKind kind_unit;

const Unit *unit_of_test(const Test *test)
{
	return test->kind == &kind_unit ? ((const Case *)test->spec)->unit : NULL;
}

const char *unit_case_of_test(const Test *test)
{
	return ((const Case *)test->spec)->name;
}

static gboolean load(Suite *suite, Test *test, GError **error)
{
	Case *own = test->spec;
	Unit *unit = suite_unit(suite, &own->spec, test->yaml, error);

	if (!unit)
		return FALSE;
	own->unit = unit;
	test->usual_name = own->name;
	if (!g_hash_table_contains(unit->ids, own->name)) {
		g_autofree gpointer *names = g_hash_table_get_keys_as_array(unit->ids, NULL);

		/* For its error, which suggests the case that was meant. */
		fields_choose(yaml_get(test->yaml, "case"), "case", (const char *const *)names, error);
		return FALSE;
	}
	if (test->args || test->exit || (test->memcheck && !unit->spec.framework->runner))
		return yaml_fail(test->yaml, error,
		                 "a unit test takes no 'args' or 'exit', and with a 'command' no 'memcheck'");
	if (!unit->first_test)
		unit->first_test = test;
	if (unit->first_test->visibility != test->visibility)
		return yaml_fail(test->yaml, error,
		                 "a student's code can read these files while a visible case runs; put the "
		                 "withheld cases in files of their own");
	return TRUE;
}

static void judge_report(const Process *process, const Case *own, Result *result)
{
	const File *report = files_get(process->outcome.files, UNIT_REPORT);
	g_autoptr(GPtrArray) cases = report ? junit_read(report->content) : NULL;
	gboolean has_runner = own->unit->spec.framework->runner != NULL;
	guint passes = 0;

	for (guint i = 0; cases && i < cases->len; i++) {
		const JunitCase *found = cases->pdata[i];

		if (!has_runner && !g_str_equal(found->name, own->name))
			continue;
		if (found->failed || found->skipped) {
			result_show(result, "It said", g_strstrip(found->message->str),
			            strlen(g_strstrip(found->message->str)));
			result_fail(result, VERDICT_WRONG_OUTPUT,
			            found->failed ? "The test failed." : "The test was skipped.");
			return;
		}
		passes++;
	}
	if (passes && (!has_runner || outcome_succeeded(&process->outcome)))
		return;
	if (process_crashed(process, result))
		return;
	result_fail(result, VERDICT_RUNTIME_ERROR, "Your code exited with status %d before the test ended.",
	            process->outcome.code);
}

/* Beside its report, a case is held to what a service must print. */
static gboolean judge(const Process *process, const Case *own, Result *result, GError **error)
{
	judge_report(process, own, result);
	if (result->verdict != VERDICT_PASSED)
		return TRUE;
	return process_judge_texts(process, result, error);
}

/* A command that cannot run a single case is run once for all. */
static gboolean run_for_all(Process *process, const Case *own, Result *result, GError **error)
{
	Outcome *shared = g_hash_table_lookup(process->run->unit_outcomes, own->unit);

	if (!shared) {
		if (!process_run(process, result, error))
			return FALSE;
		shared = g_memdup2(&process->outcome, sizeof(Outcome));
		g_hash_table_insert(process->run->unit_outcomes, (Unit *)own->unit, shared);
	}
	process->outcome = *shared;

	gboolean judged = judge(process, own, result, error);

	process->outcome = (Outcome){};
	return judged;
}

/* pytest's names start with the file's path, and unittest's with its module. */
static const File *find_python_file(const Case *own)
{
	g_autoptr(GPtrArray) sources = language_sources(own->unit->files, LANGUAGE_PYTHON);

	EACH (File, file, sources) {
		g_autofree char *module = g_strndup(file->path, strlen(file->path) - strlen("py"));

		if (g_str_has_prefix(own->name, module) ||
		    g_str_has_prefix(own->name, g_strdelimit(module, "/", '.')))
			return file;
	}
	return NULL;
}

static gboolean attempt_case(Run *run, const Test *test, gconstpointer top, Result *result, GError **error)
{
	const Case *own = test->spec;
	const Framework *framework = own->unit->spec.framework;
	const char *command = own->unit->spec.command;
	gboolean for_all = command && !strstr(command, "CASE");
	g_auto(Process) process = {};

	if (!process_begin(&process, run, test, result, error))
		return FALSE;
	if (result->verdict != VERDICT_PASSED)
		return TRUE;

	const Program *second = unit_build(run, own->unit, process.program, error);

	if (!second)
		return FALSE;
	if (!second->built) {
		if (test == own->unit->first_test)
			result_show(result, "The compiler said", second->log->str, second->log->len);
		result_fail(result, VERDICT_BUILD_FAILED, "The tests do not build with your code.");
		return TRUE;
	}
	process.subject = "Your code";
	process.has_files = TRUE;
	process.step.preload = framework->preload;
	process.step.layers[1] = second->layer;
	process.step.layers[3] = *(const Layer *)top;
	notebooks_prepare(&process);
	words_add(process.collect, UNIT_REPORT, NULL);
	unit_add_command(own->unit, process.program,
	                 for_all ? NULL : g_hash_table_lookup(own->unit->ids, own->name), process.command,
	                 process.variables);
	if (for_all)
		return run_for_all(&process, own, result, error);
	if (run->may_be_quick && framework->quicken)
		result->was_quick = framework->quicken(own->unit, &process);
	if (process.step.preload)
		python_share_start(&process, process.step.preload, find_python_file(own));
	if (!(framework->shares_jvm ? shared_jvm_run : process_run)(&process, result, error))
		return FALSE;
	/* A framework reports a crash that it caught as a failure, but a limit is known better from here. */
	if (!process_crashed(&process, result) && !judge(&process, own, result, error))
		return FALSE;
	if (result->verdict == VERDICT_RUNTIME_ERROR && !result->details)
		result_show_ending(result, "Output", process.outcome.out);
	process_show_input(&process, result);
	return TRUE;
}

gboolean unit_run_case(Run *run, const Test *test, Layer top, Result *result, GError **error)
{
	return quick_or_plain(run, test, attempt_case, &top, result, error);
}

gboolean unit_try_case(Run *run, const Test *test, Layer top, gboolean is_quick, Verdict *verdict,
                       GError **error)
{
	Process *failed = g_steal_pointer(&run->failed);
	g_auto(Result) result = {};

	run->may_be_quick = is_quick;

	gboolean ran = attempt_case(run, test, &top, &result, error);

	run->may_be_quick = FALSE;
	g_clear_pointer(&run->failed, process_free);
	run->failed = failed;
	*verdict = result.verdict;
	return ran;
}

static const Field fields[] = {
	{"unit", &field_unit, offsetof(Case, spec), "A framework whose tests lie in `files`."},
	{"case", &field_text, offsetof(Case, name), "One case of the framework, instead of all."},
	{},
};

const TestKind kind_unit = {
	.key = "unit",
	.fields = fields,
	.spec_size = sizeof(Case),
	.takes = TAKES_PROCESS_KEYS,
	.uses = USES_CODE,
	.shares_process = TRUE,
	.may_time_itself = TRUE,
	.allowance = {.cpu_ms = 3000, .memory = 128 * MIB},
	.load = load,
	.run = decoys_run_case,
	.recall = decoys_recall_case,
};
