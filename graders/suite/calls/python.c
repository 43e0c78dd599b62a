#include "graders/suite/calls/call.h"

static const char shim_source[] = {
#embed "graders/suite/shims/python_call.py" suffix(, 0)
};

static gboolean imports_pandas(Run *run, const File *file)
{
	EACH (Fact, fact, run_source(run, file)->facts)
		if (fact->kind == FACT_IMPORT &&
		    (g_str_equal(fact->name, "pandas") || g_str_has_prefix(fact->name, "pandas.")))
			return TRUE;
	return FALSE;
}

static void invoke(Process *process, const File *target)
{
	const Call *call = process->test->spec;
	g_autofree char *module = notebook_module_path(target->path);

	words_add(process->command, "python3", "-Bc", shim_source, WORK_FOLDER "/" CALL_RESULT, module,
	          call->setup ? call->setup : "", call->expression, NULL);
	process->step.shared_arguments = SHIM_ARGUMENTS;
	if (!imports_pandas(process->run, target))
		return;
	/* It takes longer to import than most tests take to run. The shim imports it first too, so that a
	 * test is the same without the speed-up. */
	process->step.preload = "try: import pandas\nexcept Exception: pass";
	words_add(process->variables, "GRADESPOOL_PANDAS=1", NULL);
}

const CallLanguage calls_in_python = {.write = NULL, .invoke = invoke};
