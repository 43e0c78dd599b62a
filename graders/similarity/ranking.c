/* Finds the pairs that are worth scoring, with a bounded effort for each work, and ranks and groups them. */
#include "graders/similarity/corpus.h"

#include <math.h>

/* For each work: how many others are scored, and how many holders are visited in all and for one mark. */
#define NEAREST 10
#define MOST_VISITS 4096
#define MOST_VISITS_BY_MARK 256

#define LEAST_AUTHORS_FOR_USUAL 5
#define SAMPLED_PAIRS 1000
/* A pair stands out from this far along the way from the usual score to 1. */
#define STANDING_OUT 0.6
/* A few works cannot show what is common, so independent ones can score this much. */
#define USUAL_AMONG_FEW 0.85

typedef struct {
	Corpus *corpus;
	/* The works that hold entry i are `holders` from starts[i] up to starts[i + 1], in order. */
	guint *starts, *holders;
	float *shared;   /* for each work, the weight that it has been seen to share with the selected one */
	GArray *visited; /* those for which that is not 0 */
} Index;

static void index_clear(Index *index)
{
	g_free(index->starts);
	g_free(index->holders);
	g_free(index->shared);
	g_array_unref(index->visited);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Index, index_clear)

static Index index_of(Corpus *corpus)
{
	guint count = corpus->entries->len;
	guint *starts = g_new0(guint, count + 1);

	for (guint work = 0; work < corpus->works->len; work++)
		for (guint nth = 0; nth < WORK(corpus, work)->count; nth++)
			starts[WORK(corpus, work)->entries[nth]]++;
	for (guint i = 1; i <= count; i++)
		starts[i] += starts[i - 1];

	guint *holders = g_new(guint, starts[count]);

	for (guint work = corpus->works->len; work--;)
		for (guint nth = 0; nth < WORK(corpus, work)->count; nth++)
			holders[--starts[WORK(corpus, work)->entries[nth]]] = work;
	return (Index){.corpus = corpus,
	               .starts = starts,
	               .holders = holders,
	               .shared = g_new0(float, corpus->works->len),
	               .visited = g_array_new(FALSE, FALSE, sizeof(guint))};
}

static gboolean are_compared(const Work *a, const Work *b)
{
	return a->author != b->author && !(a->is_reference && b->is_reference);
}

static int compare_numbers(const void *one, const void *other)
{
	guint a = *(const guint *)one, b = *(const guint *)other;

	return (a > b) - (a < b);
}

static int compare_rarity(gconstpointer one, gconstpointer other, gpointer data)
{
	const Corpus *corpus = data;

	return compare_numbers(&ENTRY(corpus, *(const guint *)one)->authors,
	                       &ENTRY(corpus, *(const guint *)other)->authors);
}

/* Of many holders it visits those next after the work, so that equal works form a chain. Returns how many. */
static guint visit_holders(Index *index, guint work, guint entry)
{
	const guint *holders = index->holders + index->starts[entry];
	guint count = index->starts[entry + 1] - index->starts[entry];
	guint visits = MIN(count - 1, MOST_VISITS_BY_MARK);
	const guint *at = bsearch(&work, holders, count, sizeof work, compare_numbers);

	for (guint i = 0; i < visits; i++) {
		at = at + 1 < holders + count ? at + 1 : holders;
		if (index->shared[*at] == 0)
			g_array_append_vals(index->visited, at, 1);
		index->shared[*at] += ENTRY(index->corpus, entry)->weight;
	}
	return visits;
}

static double code_weight(const Work *work)
{
	return work->weights[MARK_DETAIL] + work->weights[MARK_PASSAGE];
}

static void add_pair(GArray *pairs, const Corpus *corpus, guint selected, guint other)
{
	Pair pair = {MIN(selected, other), MAX(selected, other),
	             (float)corpus_score(corpus, selected, other)};

	g_array_append_val(pairs, pair);
}

/* Takes the visited work that shares most, with all others of its author. FALSE if there is none. */
static gboolean take_nearest(Index *index, guint *nearest)
{
	const Corpus *corpus = index->corpus;
	float most = 0;

	for (guint i = 0; i < index->visited->len; i++) {
		guint other = g_array_index(index->visited, guint, i);

		if (index->shared[other] > most) {
			most = index->shared[other];
			*nearest = other;
		}
	}
	if (most == 0)
		return FALSE;

	guint author = WORK(corpus, *nearest)->author, sibling = *nearest;

	while (sibling && WORK(corpus, sibling - 1)->author == author)
		sibling--;
	while (sibling < corpus->works->len && WORK(corpus, sibling)->author == author)
		index->shared[sibling++] = 0;
	return TRUE;
}

static void add_nearest(Index *index, guint selected, GArray *pairs)
{
	Corpus *corpus = index->corpus;
	const Work *work = WORK(corpus, selected);
	guint nearest = 0;

	if (work->count)
		qsort_r(work->entries, work->count, sizeof(guint), compare_rarity, corpus);
	for (guint nth = 0, visits = 0; nth < work->count && visits < MOST_VISITS; nth++)
		visits += visit_holders(index, selected, work->entries[nth]);
	for (guint i = 0; i < index->visited->len; i++) {
		guint other = g_array_index(index->visited, guint, i);
		double both = code_weight(work) + code_weight(WORK(corpus, other));

		/* Or long works would be nearest to everybody. */
		index->shared[other] *=
			are_compared(work, WORK(corpus, other)) && both > 0 ? (float)(1 / both) : 0;
	}
	for (int found = 0; found < NEAREST && take_nearest(index, &nearest); found++)
		add_pair(pairs, corpus, selected, nearest);
	for (guint i = 0; i < index->visited->len; i++)
		index->shared[g_array_index(index->visited, guint, i)] = 0;
	g_array_set_size(index->visited, 0);
}

static void add_near_pairs(Corpus *corpus, GArray *pairs)
{
	g_auto(Index) index = index_of(corpus);

	for (guint work = 0; work < corpus->works->len; work++) {
		corpus_select(corpus, work);
		add_nearest(&index, work, pairs);
	}
}

static void add_every_pair(Corpus *corpus, GArray *pairs)
{
	for (guint a = 0; a < corpus->works->len; a++) {
		corpus_select(corpus, a);
		for (guint b = a + 1; b < corpus->works->len; b++)
			if (are_compared(WORK(corpus, a), WORK(corpus, b)))
				add_pair(pairs, corpus, a, b);
	}
}

static int compare_scores(gconstpointer one, gconstpointer other)
{
	const Pair *x = one, *y = other;

	if (x->score != y->score)
		return x->score > y->score ? -1 : 1;
	return x->a != y->a ? compare_numbers(&x->a, &y->a) : compare_numbers(&x->b, &y->b);
}

static int compare_authors(gconstpointer one, gconstpointer other, gpointer data)
{
	const Corpus *corpus = data;
	const Pair *x = one, *y = other;
	int order = compare_numbers(&WORK(corpus, x->a)->author, &WORK(corpus, y->a)->author);

	return order ? order : compare_numbers(&WORK(corpus, x->b)->author, &WORK(corpus, y->b)->author);
}

/* Keeps the best pair of any two authors. Sorting is stable. */
static void keep_best(Corpus *corpus, GArray *pairs, double least_score)
{
	Pair *all = (Pair *)pairs->data;
	guint kept = 0;

	g_array_sort(pairs, compare_scores);
	g_array_sort_with_data(pairs, compare_authors, corpus);
	for (guint i = 0; i < pairs->len; i++)
		if (all[i].score >= least_score &&
		    (!kept || compare_authors(&all[kept - 1], &all[i], corpus)))
			all[kept++] = all[i];
	g_array_set_size(pairs, kept);
	g_array_sort(pairs, compare_scores);
}

/* The median of a sample that is the same on every run. Each author of the class is in it by one work. */
static double usual_score(Corpus *corpus)
{
	g_autoptr(GArray) class = g_array_new(FALSE, FALSE, sizeof(guint));
	g_autoptr(GArray) sample = g_array_new(FALSE, FALSE, sizeof(Pair));
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (guint i = 0; i < corpus->works->len; i++) {
		const Work *work = WORK(corpus, i);

		if (!work->is_reference && work->count && (!i || work[-1].author != work->author))
			g_array_append_val(class, i);
	}
	if (class->len < LEAST_AUTHORS_FOR_USUAL)
		return NAN;
	for (guint i = 0; i < MIN(SAMPLED_PAIRS, (guint64)class->len * class->len); i++) {
		guint a = g_rand_int_range(random, 0, (gint32)class->len);
		guint b = (a + g_rand_int_range(random, 1, (gint32)class->len)) % class->len;

		corpus_select(corpus, g_array_index(class, guint, a));
		add_pair(sample, corpus, g_array_index(class, guint, a), g_array_index(class, guint, b));
	}
	g_array_sort(sample, compare_scores);
	return g_array_index(sample, Pair, sample->len / 2).score;
}

static guint leader_of(guint *leaders, guint author)
{
	while (leaders[author] != author) {
		leaders[author] = leaders[leaders[author]];
		author = leaders[author];
	}
	return author;
}

static guint *groups_of(const Corpus *corpus, const GArray *pairs, double threshold)
{
	const Pair *all = (const Pair *)pairs->data;
	guint *groups = g_new0(guint, corpus->works->len);
	g_autofree guint *leaders = g_new(guint, corpus->authors);
	g_autofree guint *numbers = g_new0(guint, corpus->authors);
	guint standing_out = 0, count = 0;

	for (guint author = 0; author < corpus->authors; author++)
		leaders[author] = author;
	for (; standing_out < pairs->len && all[standing_out].score >= threshold; standing_out++) {
		guint a = leader_of(leaders, WORK(corpus, all[standing_out].a)->author);
		guint b = leader_of(leaders, WORK(corpus, all[standing_out].b)->author);

		leaders[b] = a;
	}
	for (guint i = 0; i < standing_out; i++) {
		guint leader = leader_of(leaders, WORK(corpus, all[i].a)->author);

		if (!numbers[leader])
			numbers[leader] = ++count;
		groups[all[i].a] = groups[all[i].b] = numbers[leader];
	}
	return groups;
}

Ranking corpus_rank(Corpus *corpus, gboolean every_pair)
{
	Ranking ranking = {.pairs = g_array_new(FALSE, FALSE, sizeof(Pair))};

	corpus_weigh(corpus);
	if (every_pair)
		add_every_pair(corpus, ranking.pairs);
	else
		add_near_pairs(corpus, ranking.pairs);
	keep_best(corpus, ranking.pairs, every_pair ? 0 : G_MINFLOAT);
	ranking.usual = usual_score(corpus);
	ranking.threshold =
		STANDING_OUT + (1 - STANDING_OUT) * (isnan(ranking.usual) ? USUAL_AMONG_FEW : ranking.usual);
	ranking.groups = groups_of(corpus, ranking.pairs, ranking.threshold);
	return ranking;
}

void ranking_clear(Ranking *ranking)
{
	g_clear_pointer(&ranking->pairs, g_array_unref);
	g_clear_pointer(&ranking->groups, g_free);
}
