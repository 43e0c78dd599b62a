/* The test that graderd gives its sandbox before it grades anything. */
#include "graders/sandbox/container.h"

#include <string.h>

static const Limits limits = {.cpu_ms = 30000,
                              .wall_ms = 60000,
                              .memory = 16 * MIB,
                              .processes = 8,
                              .output = 64 * KIB,
                              .disk = MIB};

static const struct {
	const char *promise;
	const char *script;
	StepEnd end;
	const char *output;
	guint64 cpu_ms; /* if not the usual limit */
} probes[] = {
	{"run a shell as an unprivileged user", "id -u", END_EXITED, "1000\n"},
	{"take all capabilities away", "grep CapPrm /proc/self/status", END_EXITED,
         "CapPrm:\t0000000000000000\n"},
	{"filter system calls", "grep Seccomp: /proc/self/status", END_EXITED, "Seccomp:\t2\n"},
	{"keep the image read-only", "grep -c ' /usr ro,' /proc/self/mountinfo", END_EXITED, "1\n"},
	{"limit disk space", "head -c 2000000 /dev/zero >file || echo full", END_EXITED, "full\n"},
	{"limit processes", "(for i in 1 2 3 4 5 6 7 8 9; do sleep 9 & done) || echo full", END_EXITED,
         "full\n"},
	{"limit memory", "head -c 100000000 /dev/zero | tail", END_MEMORY_LIMIT},
	{"limit CPU time", "while :; do :; done", END_CPU_LIMIT, .cpu_ms = 10},
};

gboolean sandbox_check(Sandbox *sandbox, GError **error)
{
	g_autoptr(Container) container = container_new(sandbox, &(ContainerSpec){}, NULL);

	for (gsize i = 0; i < G_N_ELEMENTS(probes); i++) {
		Step step = {.arguments = (const char *[]){"sh", "-c", probes[i].script, NULL},
		             .limits = limits};
		g_auto(Outcome) outcome = {};

		if (probes[i].cpu_ms)
			step.limits.cpu_ms = probes[i].cpu_ms;
		if (!container_run(container, &step, &outcome, error))
			return FALSE;
		if (outcome.end != probes[i].end ||
		    (probes[i].output && strcmp(outcome.out->str, probes[i].output) != 0)) {
			g_autofree char *end = outcome_describe(&outcome, &step.limits);

			return fail(error, FAULT_SERVICE, "this host cannot %s: `%s` %s and printed: %s%s",
			            probes[i].promise, probes[i].script, end, outcome.out->str,
			            outcome.err->str);
		}
	}
	return TRUE;
}
