/* Gathers the marks of a class, weighs them, and scores a pair. */
#include "graders/similarity/corpus.h"

#include <math.h>

#define RARITY_POWER 1.5
/* What one author alone has may be padding, so it counts less against a match. */
#define UNSHARED_WEIGHT 0.4
/* How much the larger of two works counts in what their shared weight is set against. */
#define LARGER_SHARE 0.35
/* Short programs differ in details. In long ones those recur by chance, and passages tell more. */
#define MOST_PASSAGE_SHARE 0.9
#define MIDDLE_LENGTH 150.0
/* Names and comments can only raise a score, by up to this part of what it lacks. */
#define SPELLING_SHARE 0.3
/* A work counts as having at least this part of a small work's weight, so that two stubs are no match. */
#define LEAST_WEIGHT 0.05

static void work_clear(gpointer work)
{
	g_free(((Work *)work)->entries);
}

Corpus *corpus_new(void)
{
	Corpus *corpus = g_new0(Corpus, 1);

	corpus->places = g_hash_table_new(NULL, NULL);
	corpus->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	corpus->works = g_array_new(FALSE, FALSE, sizeof(Work));
	g_array_set_clear_func(corpus->works, work_clear);
	return corpus;
}

void corpus_free(Corpus *corpus)
{
	g_hash_table_unref(corpus->places);
	g_array_unref(corpus->entries);
	g_array_unref(corpus->works);
	g_free(corpus);
}

static guint place_of(const Corpus *corpus, guint32 key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(corpus->places, GUINT_TO_POINTER(key)));
}

const Entry *corpus_find(const Corpus *corpus, guint32 key)
{
	guint place = place_of(corpus, key);

	return place ? ENTRY(corpus, place - 1) : NULL;
}

/* Returns the index of its entry. */
static guint enter(Corpus *corpus, guint32 key)
{
	guint place = place_of(corpus, key);

	if (!place) {
		g_array_append_vals(corpus->entries, &(Entry){.kind = mark_kind(key)}, 1);
		place = corpus->entries->len;
		g_hash_table_insert(corpus->places, GUINT_TO_POINTER(key), GUINT_TO_POINTER(place));
	}
	return place - 1;
}

static void provide(Corpus *corpus, Files *texts)
{
	g_auto(Reading) reading = reading_of(texts);

	for (guint i = 0; i < reading.marks->len; i++) {
		guint index = enter(corpus, g_array_index(reading.marks, Mark, i).key);

		ENTRY(corpus, index)->is_provided = TRUE;
	}
}

void corpus_provide(Corpus *corpus, Files *texts)
{
	g_autoptr(GPtrArray) files = files_list(texts);

	provide(corpus, texts);
	/* A file reads otherwise without those that define its functions, and may be graded without them. */
	EACH (File, file, files) {
		g_autoptr(Files) alone = files_new();

		files_add(alone, file->path, file->mode, file->content);
		provide(corpus, alone);
	}
}

/* Sets the entry as seen in that work, and returns whether it is the first of its author's to hold it. */
static gboolean is_new_to_author(const Corpus *corpus, Entry *entry, guint work)
{
	gboolean is_new =
		!entry->seen_in || WORK(corpus, entry->seen_in - 1)->author != WORK(corpus, work)->author;

	entry->seen_in = work + 1;
	return is_new;
}

gboolean corpus_add(Corpus *corpus, Files *texts, Origin origin)
{
	g_auto(Reading) reading = reading_of(texts);
	g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(guint));
	guint number = corpus->works->len;
	gboolean has_code = FALSE;

	corpus->authors += !origin.has_same_author || !number;
	g_array_append_vals(corpus->works,
	                    &(Work){.author = corpus->authors - 1, .is_reference = origin.is_reference}, 1);
	for (guint i = 0; i < reading.marks->len; i++) {
		guint index = enter(corpus, g_array_index(reading.marks, Mark, i).key);
		Entry *entry = ENTRY(corpus, index);

		if (entry->is_provided || entry->seen_in == number + 1)
			continue;
		entry->authors += is_new_to_author(corpus, entry, number);
		WORK(corpus, number)->passages += entry->kind == MARK_PASSAGE;
		has_code |= entry->kind != MARK_SPELLING;
		g_array_append_val(own, index);
	}
	/* With no room to spare, since these are most of the memory. */
	WORK(corpus, number)->entries = g_memdup2(own->data, own->len * sizeof(guint));
	WORK(corpus, number)->count = own->len;
	return has_code;
}

/*
 * How much each author counts towards what is common: the mean of 1 / holders over their marks. So fifty
 * copies of one original count about as one, and do not make it look like what everybody writes. The votes
 * add up to the number of authors who have any marks, which is put in `voters`.
 */
static double *votes_of_authors(const Corpus *corpus, guint *voters)
{
	double *votes = g_new0(double, corpus->authors), sum = 0;
	g_autofree guint *counts = g_new0(guint, corpus->authors);

	for (guint i = 0; i < corpus->works->len; i++) {
		const Work *work = WORK(corpus, i);

		for (guint nth = 0; nth < work->count; nth++) {
			const Entry *entry = ENTRY_OF(corpus, work, nth);

			if (entry->kind != MARK_SPELLING) {
				votes[work->author] += 1.0 / entry->authors;
				counts[work->author]++;
			}
		}
	}
	for (guint author = 0; author < corpus->authors; author++) {
		votes[author] /= MAX(counts[author], 1);
		sum += votes[author];
		*voters += counts[author] > 0;
	}
	for (guint author = 0; sum > 0 && author < corpus->authors; author++)
		votes[author] *= *voters / sum;
	return votes;
}

static void weigh_entries(Corpus *corpus, const double *votes, guint voters)
{
	g_autofree double *held = g_new0(double, corpus->entries->len);
	double all = MAX(voters, 2) + 0.5;

	for (guint i = 0; i < corpus->entries->len; i++)
		ENTRY(corpus, i)->seen_in = 0;
	for (guint i = 0; i < corpus->works->len; i++) {
		const Work *work = WORK(corpus, i);

		for (guint nth = 0; nth < work->count; nth++) {
			guint index = work->entries[nth];

			if (is_new_to_author(corpus, ENTRY(corpus, index), i))
				held[index] += votes[work->author];
		}
	}
	for (guint i = 0; i < corpus->entries->len; i++) {
		Entry *entry = ENTRY(corpus, i);
		/* No match has fewer than two holders. In a class of two, all marks then weigh the same. */
		double rarity = pow(log(all / MAX(held[i], 2)), RARITY_POWER);

		entry->weight = (float)(entry->authors > 1 ? rarity : rarity * UNSHARED_WEIGHT);
	}
}

static void weigh_work(const Corpus *corpus, Work *work)
{
	guint shared = 0;

	for (guint nth = 0; nth < work->count; nth++) {
		guint index = work->entries[nth];
		const Entry *entry = ENTRY(corpus, index);

		work->weights[entry->kind] += entry->weight;
		if (entry->authors > 1)
			work->entries[shared++] = index;
	}
	work->entries = g_renew(guint, work->entries, shared);
	work->count = shared;
}

typedef struct {
	double weight, vote;
} Sample;

static int compare_samples(const void *one, const void *other)
{
	const Sample *a = one, *b = other;

	return (a->weight > b->weight) - (a->weight < b->weight);
}

/* The lower quartile of the works' weights, by votes. */
static double small_weight(const Corpus *corpus, const double *votes, MarkKind kind)
{
	g_autofree Sample *samples = g_new(Sample, corpus->works->len);
	double left = 0;
	guint at = 0;

	for (guint i = 0; i < corpus->works->len; i++) {
		samples[i] = (Sample){WORK(corpus, i)->weights[kind], votes[WORK(corpus, i)->author]};
		left += samples[i].vote / 4;
	}
	qsort(samples, corpus->works->len, sizeof *samples, compare_samples);
	for (; at + 1 < corpus->works->len && samples[at].vote < left; at++)
		left -= samples[at].vote;
	return samples[at].weight;
}

void corpus_weigh(Corpus *corpus)
{
	guint voters = 0;
	g_autofree double *votes = votes_of_authors(corpus, &voters);

	weigh_entries(corpus, votes, voters);
	for (guint i = 0; i < corpus->works->len; i++)
		weigh_work(corpus, WORK(corpus, i));
	for (MarkKind kind = 0; corpus->works->len && kind < MARK_KINDS; kind++) {
		double least = LEAST_WEIGHT * small_weight(corpus, votes, kind);

		for (guint i = 0; i < corpus->works->len; i++)
			WORK(corpus, i)->weights[kind] = MAX(WORK(corpus, i)->weights[kind], least);
	}
}

void corpus_select(Corpus *corpus, guint work)
{
	for (guint nth = 0; nth < WORK(corpus, work)->count; nth++)
		ENTRY_OF(corpus, WORK(corpus, work), nth)->seen_in = work + 1;
}

static double share_of(double shared, double one, double other)
{
	double smaller = MIN(one, other), larger = MAX(one, other);

	return shared > 0 ? MIN(shared / smaller * pow(smaller / larger, LARGER_SHARE), 1) : 0;
}

double corpus_score(const Corpus *corpus, guint selected, guint other)
{
	const Work *a = WORK(corpus, selected), *b = WORK(corpus, other);
	double shares[MARK_KINDS] = {};

	for (guint nth = 0; nth < b->count; nth++) {
		const Entry *entry = ENTRY_OF(corpus, b, nth);

		shares[entry->kind] += entry->weight * (float)(entry->seen_in == selected + 1);
	}
	for (MarkKind kind = 0; kind < MARK_KINDS; kind++)
		shares[kind] = share_of(shares[kind], a->weights[kind], b->weights[kind]);

	double length = MIN(a->passages, b->passages) / MIDDLE_LENGTH;
	double by_passages = MOST_PASSAGE_SHARE * length * length / (length * length + 1);
	double code = by_passages * shares[MARK_PASSAGE] + (1 - by_passages) * shares[MARK_DETAIL];

	return code > 0 ? code + (1 - code) * SPELLING_SHARE * shares[MARK_SPELLING] : 0;
}
