/* Makes the entries that are due, between two runs. */
#include "graders/sandbox/container.h"
#include "graders/sandbox/speedups/cache/cache.h"

static const Limits script_limits = {.cpu_ms = 10000,
                                     .wall_ms = 20000,
                                     .memory = 2 * GIB,
                                     .processes = 256,
                                     .output = CACHE_MAX_ENTRY,
                                     .disk = 2 * CACHE_MAX_ENTRY};

static gboolean make_entry(Sandbox *sandbox, const CacheScope *scope, const char *name, const char *script)
{
	g_autoptr(Container) container =
		container_new(sandbox, &scope->spec, (const char *const *)scope->variables);
	g_auto(Outcome) outcome = {};
	Step step = {.arguments = (const char *[]){"sh", "-ec", script, NULL},
	             .flags = STEP_MERGE_OUTPUT | STEP_SHOW_LIMITS,
	             .limits = script_limits,
	             .collect = (const char *[]){"entry", NULL},
	             .keep = 200};

	if (!container_run(container, &step, &outcome, NULL))
		return FALSE;

	const File *entry = files_get(outcome.files, "entry");

	if (!outcome_succeeded(&outcome) || !entry)
		return FALSE;
	return sandbox_cache_put(sandbox, name, entry->content, NULL);
}

void cache_tend(Sandbox *sandbox)
{
	for (DueEntry *due = cache_take_due(); due; due = cache_take_due()) {
		/* Another worker of the node may have been first. */
		if (sandbox_cache_has(sandbox, due->name) ||
		    make_entry(sandbox, due->scope, due->name, due->script))
			cache_forget_misses(due->name);
		cache_scope_unref(due->scope);
		g_free(due->name);
		g_free(due->script);
		g_free(due);
	}
}
