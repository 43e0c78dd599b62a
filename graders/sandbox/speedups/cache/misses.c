/* Looks entries up, and counts the misses that make one due. */
#include "graders/sandbox/speedups/cache/cache.h"
#include "graders/sandbox/speedups/cache/headers.h"

#include <string.h>

#define MISSES_WORTH_AN_ENTRY 3
#define MAX_COUNTED 1000

/* By name. One that could not be made counts on, and is not tried again. */
static GHashTable *misses;
static GQueue due = G_QUEUE_INIT; /* of DueEntry */

static void count_miss(CacheScope *scope, const char *name, const char *script, gboolean is_urgent)
{
	if (!misses)
		misses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	if (g_hash_table_size(misses) == MAX_COUNTED)
		g_hash_table_remove_all(misses);

	guint *count = g_hash_table_lookup(misses, name);

	if (!count) {
		count = g_new0(guint, 1);
		g_hash_table_insert(misses, g_strdup(name), count);
	}
	if (*count >= MISSES_WORTH_AN_ENTRY)
		return;
	/* While another is due, this one waits for its next miss. */
	if (!is_urgent && due.length > 0 && *count + 1 == MISSES_WORTH_AN_ENTRY)
		return;
	*count = is_urgent ? MISSES_WORTH_AN_ENTRY : *count + 1;
	if (*count == MISSES_WORTH_AN_ENTRY) {
		DueEntry entry = {g_rc_box_acquire(scope), g_strdup(name), g_strdup(script)};

		g_queue_push_tail(&due, g_memdup2(&entry, sizeof entry));
	}
}

char *cache_look_up(Sandbox *sandbox, CacheScope *scope, const char *name, const char *script,
                    gboolean is_urgent)
{
	g_autofree char *path = g_strconcat(scope->prefix, name, NULL);

	if (sandbox_cache_has(sandbox, path_name(path)))
		return g_steal_pointer(&path);
	count_miss(scope, path_name(path), script, is_urgent);
	return NULL;
}

void cache_note_wish(Sandbox *sandbox, CacheScope *scope, const Wish *wish)
{
	g_autofree char *name = g_strdup_printf(ENTRY_FORMAT PCH_ENDING, wish->version, wish->flags,
	                                        wish->headers[0], wish->headers[1]);
	g_autoptr(GString) script = g_string_new(NULL);

	/* Only a packaged one has its version in its name. */
	g_string_printf(script, "cxx=g++; [ $(g++ -dumpversion | cut -d. -f1) = %u ] || cxx=g++-%u; ",
	                wish->version, wish->version);
	g_string_append(script, "printf '#include <%s>\\n'");
	for (int row = 0; pch_headers[row]; row++)
		if (wish->headers[row / 64] & (1ULL << (row % 64)))
			g_string_append_printf(script, " %s", pch_headers[row]);
	/* The image's fingerprint has the names of the headers in /usr/local, but not their text. */
	g_string_append(script, " >all.h; $cxx -xc++-header all.h -o entry -MD -MF read");
	for (int row = 0; pch_flags[row]; row++)
		if (wish->flags & (1U << row))
			g_string_append_printf(script, " %s", pch_flags[row]);
	g_string_append(script, "; ! grep -q /usr/local/ read");
	g_free(cache_look_up(sandbox, scope, name, script->str, FALSE));
}

DueEntry *cache_take_due(void)
{
	return g_queue_pop_head(&due);
}

void cache_forget_misses(const char *name)
{
	g_hash_table_remove(misses, name);
}
