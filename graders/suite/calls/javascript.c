#include "graders/suite/calls/call.h"

static const char shim_source[] = {
#embed "graders/suite/shims/call.js" suffix(, 0)
};

static void invoke(Process *process, const File *target)
{
	const Call *call = process->test->spec;

	words_add(process->command, "node", "-e", shim_source, "--", WORK_FOLDER "/" CALL_RESULT,
	          target->path, call->setup ? call->setup : "", call->expression, NULL);
}

const CallLanguage calls_in_javascript = {.write = NULL, .invoke = invoke};
