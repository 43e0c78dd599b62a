/* The lines to mark when a pair is shown. */
#include "graders/similarity/corpus.h"

#include <math.h>
#include <string.h>

/* A passage that weighs less than this part of the pair's rarest is what much of the class has. */
#define LEAST_WEIGHT 0.2

/* 0 unless it is a passage that the selected work has too. */
static float shared_weight(const Corpus *corpus, const Mark *mark, guint selected)
{
	const Entry *entry = mark_kind(mark->key) == MARK_PASSAGE ? corpus_find(corpus, mark->key) : NULL;

	return entry && entry->seen_in == selected + 1 ? entry->weight : 0;
}

/* For each symbol, whether it lies in a shared passage. */
static guint8 *shared_symbols(const Corpus *corpus, const Reading *reading, guint selected)
{
	const Mark *marks = (const Mark *)reading->marks->data;
	guint8 *is_shared = g_new0(guint8, reading->symbols->len);
	float heaviest = 0;

	for (guint i = 0; i < reading->marks->len; i++)
		heaviest = fmaxf(heaviest, shared_weight(corpus, &marks[i], selected));
	for (guint i = 0; i < reading->marks->len; i++)
		if (shared_weight(corpus, &marks[i], selected) > heaviest * LEAST_WEIGHT)
			memset(is_shared + marks[i].last + 1 - PASSAGE_LENGTH, TRUE, PASSAGE_LENGTH);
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
