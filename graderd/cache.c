#include "graderd/worker.h"

#define MAX_ENTRIES 32
/* The last one is kept whatever its size. */
#define MAX_TOTAL_SIZE (256 * MIB)

typedef struct {
	char *version;
	Assignment *assignment;
	gsize size;
} Entry;

static GQueue entries; /* the last used first */
static gsize total_size;

const Assignment *cache_find(const char *version)
{
	for (GList *link = entries.head; link; link = link->next) {
		const Entry *entry = link->data;

		if (g_str_equal(entry->version, version)) {
			g_queue_unlink(&entries, link);
			g_queue_push_head_link(&entries, link);
			return entry->assignment;
		}
	}
	return NULL;
}

void cache_add(const char *version, Assignment *assignment, gsize size)
{
	Entry entry = {.version = g_strdup(version), .assignment = assignment, .size = size};

	g_queue_push_head(&entries, g_memdup2(&entry, sizeof entry));
	total_size += size;
	while (entries.length > MAX_ENTRIES || (entries.length > 1 && total_size > MAX_TOTAL_SIZE)) {
		g_autofree Entry *oldest = g_queue_pop_tail(&entries);

		total_size -= oldest->size;
		assignment_free(oldest->assignment);
		g_free(oldest->version);
	}
}
