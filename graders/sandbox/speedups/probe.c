#include "graders/sandbox/speedups/probe.h"

#include "graders/sandbox/container.h"
#include "graders/sandbox/speedups/tally.h"

static const Limits limits = {
	.cpu_ms = 20000, .wall_ms = 40000, .memory = GIB, .processes = 16, .output = MIB, .disk = 64 * MIB};

json_t *speedups_probe(Sandbox *sandbox, GError **error)
{
	g_autoptr(Container) container = container_new(sandbox, &(ContainerSpec){}, NULL);
	const Step steps[] = {
		{.arguments =
	                 (const char *[]){"sh", "-c", "echo '#include <cstdio>' >a.cpp; g++ -c a.cpp", NULL},
	         .compiles = COMPILES_FAST,
	         .limits = limits},
		{.arguments = (const char *[]){"python3", "-c", "", NULL},
	         .shared_arguments = 3,
	         .limits = limits},
	};

	for (gsize i = 0; i < G_N_ELEMENTS(steps); i++) {
		g_auto(Outcome) outcome = {};

		if (!container_run(container, &steps[i], &outcome, error))
			return NULL;
	}
	return tally_take();
}
