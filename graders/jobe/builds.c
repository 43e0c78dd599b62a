/* CodeRunner sends the same source once for each test, so a worker keeps what its last compilations left. */
#include "graders/jobe/jobe.h"
#include "graders/report/report.h"

#include <string.h>

#define MAX_BUILDS 32
#define MAX_BUILD_SIZE (512 * KIB)

static struct {
	char *key;
	Files *files;
} builds[MAX_BUILDS];

char *jobe_build_key(const char *course, const json_t *spec, Files *files)
{
	json_auto_t *setting =
		json_pack("[s, O?, O?, O?]", course, json_object_get(spec, "language_id"),
	                  json_object_get(spec, "sourcefilename"), json_object_get(spec, "parameters"));
	g_autofree char *text = json_to_text(setting);
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GBytes) packed = files_pack(files, NULL);
	gsize size = 0;
	const char *content = packed ? bytes_text(packed, &size) : NULL;

	/* The time of compiling would be an input too. */
	if (!content || size > MAX_BUILD_SIZE || memmem(content, size, "__TIME", 6) ||
	    memmem(content, size, "__DATE__", 8))
		return NULL;
	g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
	g_checksum_update(checksum, (const guchar *)content, (gssize)size);
	return g_strdup(g_checksum_get_string(checksum));
}

Files *jobe_build_find(const char *key)
{
	for (int i = 0; key && i < MAX_BUILDS; i++)
		if (g_strcmp0(builds[i].key, key) == 0)
			return builds[i].files;
	return NULL;
}

gboolean jobe_build_keep(const char *key, Container *container, Layer layer, GError **error)
{
	static guint next;
	Step step = {.arguments = (const char *[]){"true", NULL},
	             .layers = {layer},
	             .limits = {10000, 20000, 64 * MIB, 8, MAX_BUILD_SIZE, MIB},
	             .collect = (const char *[]){".", NULL}};
	g_auto(Outcome) outcome = {};

	if (!container_run(container, &step, &outcome, error))
		return FALSE;
	if (outcome_succeeded(&outcome)) {
		next = (next + 1) % MAX_BUILDS;
		g_free(builds[next].key);
		g_clear_pointer(&builds[next].files, g_tree_unref);
		builds[next].key = g_strdup(key);
		builds[next].files = g_tree_ref(outcome.files);
	}
	return TRUE;
}
