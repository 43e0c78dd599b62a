#include "graders/suite/python.h"
#include "graders/suite/calls/call.h"

static const char shim_source[] = {
#embed "graders/suite/shims/python_call.py" suffix(, 0)
};

static void invoke(Process *process, const File *target)
{
	const Call *call = process->test->spec;
	g_autofree char *module = notebook_module_path(target->path);
	/* Taking a library apart costs more than most calls do, and cannot change the value. */
	const char *ending = test_checks_process(process->test) ? "orderly" : "abrupt";

	words_add(process->command, "python3", "-Bc", shim_source, WORK_FOLDER "/" CALL_RESULT, ending,
	          module, call->setup ? call->setup : "", call->expression, NULL);
	python_share_start(process, NULL, target);
}

const CallLanguage calls_in_python = {.write = NULL, .invoke = invoke};
