#include "graders/suite/calls/call.h"

EMBED(shim_source, "graders/suite/shims/python_call.py")

static void invoke(Process *process, const File *target)
{
	const Call *call = process->test->spec;
	g_autoptr(GBytes) shim = shim_source();

	words_add(process->command, "python3", "-Bc", g_bytes_get_data(shim, NULL),
	          WORK_FOLDER "/" CALL_RESULT, target->path, call->setup ? call->setup : "", call->expression,
	          NULL);
	process->step.shared_arguments = SHIM_ARGUMENTS;
}

const CallLanguage calls_in_python = {.write = NULL, .invoke = invoke};
