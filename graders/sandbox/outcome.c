/* How a step ended, in words. */
#include "graders/sandbox/container.h"

#include <string.h>

void outcome_clear(Outcome *outcome)
{
	if (outcome->out) {
		g_string_free(outcome->out, TRUE);
		g_string_free(outcome->err, TRUE);
		g_string_free(outcome->result, TRUE);
		g_string_free(outcome->services_log, TRUE);
		g_tree_unref(outcome->files);
		g_free(outcome->talk);
	}
	*outcome = (Outcome){};
}

gboolean outcome_succeeded(const Outcome *outcome)
{
	return outcome->end == END_EXITED && outcome->code == 0;
}

static char *describe_size(const char *verb, guint64 size, const char *object)
{
	gboolean large = size >= MIB;

	return g_strdup_printf("%s more than %.4g %s of %s", verb, (double)size / (double)(large ? MIB : KIB),
	                       large ? "MiB" : "KiB", object);
}

char *outcome_describe(const Outcome *outcome, const Limits *limits)
{
	switch (outcome->end) {
	case END_EXITED:
		return g_strdup_printf("exited with status %d", outcome->code);
	case END_SIGNALLED:
		if (!sigabbrev_np(outcome->code))
			return g_strdup_printf("was killed by signal %d", outcome->code);
		return g_strdup_printf("was killed by SIG%s (%s)", sigabbrev_np(outcome->code),
		                       sigdescr_np(outcome->code));
	case END_NOT_RUN:
		return g_strdup_printf("could not be started: %s", g_strerror(outcome->code));
	case END_CPU_LIMIT:
		return g_strdup_printf("used more than %g s of CPU time", (double)limits->cpu_ms / 1000);
	case END_WALL_LIMIT:
		return g_strdup_printf("was still running after %g s", (double)limits->wall_ms / 1000);
	case END_MEMORY_LIMIT:
		return describe_size("used", limits->memory, "memory");
	case END_OUTPUT_LIMIT:
		return describe_size("wrote", limits->output, "output");
	default:
		return g_strdup("was stopped");
	}
}

gboolean outcome_fail_not_run(const Outcome *outcome, const Step *step, GError **error)
{
	return fail(error, FAULT_GRADER, "cannot run %s in this image: %s", step->arguments[0],
	            g_strerror(outcome->code));
}

gboolean fail_starved(GError **error)
{
	return fail(error, FAULT_SERVICE,
	            "the node had too little processor time or memory left to judge fairly");
}
