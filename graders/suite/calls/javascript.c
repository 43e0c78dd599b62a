#include "graders/suite/calls/call.h"

EMBED(shim_source, "graders/suite/shims/call.js")

static void invoke(Process *process, const File *target)
{
	const Call *call = process->test->spec;
	g_autoptr(GBytes) shim = shim_source();

	words_add(process->command, "node", "-e", g_bytes_get_data(shim, NULL), "--",
	          WORK_FOLDER "/" CALL_RESULT, target->path, call->setup ? call->setup : "", call->expression,
	          NULL);
}

const CallLanguage calls_in_javascript = {.write = NULL, .invoke = invoke};
