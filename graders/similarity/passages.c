/* The lines to mark when a pair is shown. */
#include "graders/similarity/corpus.h"

#include <math.h>
#include <string.h>

/* Symbols that an unbroken row of shared passages covers. */
typedef struct {
	guint first, last;
	float weight;
} Stretch;

/* Also gives the weight of the rarest passage that is shared. */
static GArray *shared_stretches(const Corpus *corpus, const Reading *reading, guint selected, float *heaviest)
{
	GArray *stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
	Stretch *open = NULL;

	for (guint i = 0; i < reading->marks->len; i++) {
		const Mark *mark = &g_array_index(reading->marks, Mark, i);
		const Entry *entry =
			mark_kind(mark->key) == MARK_PASSAGE ? corpus_find(corpus, mark->key) : NULL;

		if (!entry || entry->seen_in != selected + 1)
			continue;
		if (!open || open->last + 1 != mark->last) {
			g_array_append_vals(stretches, &(Stretch){.first = mark->last + 1 - PASSAGE_LENGTH},
			                    1);
			open = &g_array_index(stretches, Stretch, stretches->len - 1);
		}
		open->last = mark->last;
		open->weight += entry->weight;
		*heaviest = fmaxf(*heaviest, entry->weight);
	}
	return stretches;
}

/* For each symbol, whether it is shared. A stretch that is both short and common is so by chance. */
static guint8 *shared_symbols(const Corpus *corpus, const Reading *reading, guint selected)
{
	float heaviest = 0;
	g_autoptr(GArray) stretches = shared_stretches(corpus, reading, selected, &heaviest);
	guint8 *is_shared = g_new0(guint8, reading->symbols->len);

	for (guint i = 0; i < stretches->len; i++) {
		const Stretch *stretch = &g_array_index(stretches, Stretch, i);

		if (stretch->weight >= heaviest)
			memset(is_shared + stretch->first, TRUE, stretch->last + 1 - stretch->first);
	}
	return is_shared;
}

static void add_line(json_t *passages, const Symbol *symbol, gboolean extends_last)
{
	if (!json_object_get(passages, symbol->file->path))
		json_object_set_new(passages, symbol->file->path, json_array());

	json_t *ranges = json_object_get(passages, symbol->file->path);
	gsize count = json_array_size(ranges);

	if (extends_last && count)
		json_array_set_new(json_array_get(ranges, count - 1), 1, json_integer(symbol->line));
	else
		json_array_append_new(ranges, json_pack("[i, i]", symbol->line, symbol->line));
}

json_t *corpus_passages(Corpus *corpus, Files *texts, guint other)
{
	g_auto(Reading) reading = reading_of(texts);
	const Symbol *symbols = (const Symbol *)reading.symbols->data;
	json_t *passages = json_object();
	gboolean was_marked = FALSE;

	corpus_select(corpus, other);

	g_autofree guint8 *is_shared = shared_symbols(corpus, &reading, other);

	for (guint first = 0, end = 0; first < reading.symbols->len; first = end) {
		guint shared = 0;

		while (end < reading.symbols->len && symbols[end].file == symbols[first].file &&
		       symbols[end].line == symbols[first].line)
			shared += is_shared[end++];

		gboolean is_marked = 2 * shared > end - first;

		/* Comments and blank lines between two marked lines belong to their passage. */
		if (is_marked)
			add_line(passages, &symbols[first], was_marked);
		was_marked = is_marked;
	}
	return passages;
}
