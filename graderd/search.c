/*
 * A search for similar submissions. A worker does it in short turns while the queue has nothing for it, and
 * keeps it in memory between them, so a student's submission never waits for a whole search.
 */
#include "spool/search.h"
#include "graderd/worker.h"
#include "graders/intake/clues.h"
#include "graders/similarity/similarity.h"

#include <math.h>

#define TURN_US (50 * G_TIME_SPAN_MILLISECOND)
#define MOST_PAIRS 250
/* Or one large group would leave no room for other pairs. */
#define MOST_PAIRS_OF_GROUP 30

typedef struct Search Search;
/* Does a little, and may set the next phase. Returns FALSE when the search is over for this worker. */
typedef gboolean Phase(Search *search, GError **error);

struct Search {
	Worker *worker;
	SearchClaim claim;
	const char *id;
	json_t *works;    /* the plan's, and then one with a `known` name for each solution */
	GTree *solutions; /* as similarity_solutions gives them; or NULL */
	Corpus *corpus;
	Ranking ranking;
	guint *pairs_of_group;
	guint compared, passed_over, recorded;
	Phase *phase;
	guint at; /* within what the phase goes through */
};

static Phase unpack_solutions, read_handout, read_work, rank, record_pair, finish;

static void search_free(Search *search)
{
	search_claim_clear(&search->claim);
	g_clear_pointer(&search->solutions, g_tree_unref);
	corpus_free(search->corpus);
	ranking_clear(&search->ranking);
	g_free(search->pairs_of_group);
	g_free(search);
}

static gboolean go_on_to(Search *search, Phase *phase)
{
	search->phase = phase;
	search->at = 0;
	return TRUE;
}

/* Takes `findings`. */
static gboolean record(Search *search, json_t *findings, GError **error)
{
	json_auto_t *taken = findings;

	return spool_search_record(search->worker->spool, &search->worker->name, search->id, taken, error);
}

static gboolean unpack_solutions(Search *search, GError **error)
{
	if (!search->claim.solutions)
		return go_on_to(search, read_handout);

	g_autoptr(GError) problem = NULL;
	g_autoptr(Files) files = intake_unpack(search->worker->sandbox, search->claim.solutions,
	                                       INTAKE_MAX_UNPACKED, &problem);

	if (!files) {
		json_t *outcome = json_object();

		g_prefix_error(&problem, "The known solutions: ");
		json_set_text(outcome, "error", problem->message, -1);
		record(search, json_pack("{s:o}", "outcome", outcome), error);
		return FALSE;
	}
	search->solutions = similarity_solutions(files);
	/* An archive that was made of the folder itself. */
	if (g_tree_nnodes(search->solutions) == 1) {
		g_autoptr(Files) inside =
			files_below(files, g_tree_node_key(g_tree_node_first(search->solutions)));

		if (g_tree_nnodes(inside)) {
			g_tree_unref(search->solutions);
			search->solutions = similarity_solutions(inside);
		}
	}
	for (GTreeNode *node = g_tree_node_first(search->solutions); node; node = g_tree_node_next(node))
		json_array_append_new(search->works, json_pack("{s:s, s:b}", "known", g_tree_node_key(node),
		                                               "is_reference", TRUE));
	return go_on_to(search, read_handout);
}

static void provide(Search *search, Files *files)
{
	g_autoptr(Files) texts = files ? similarity_provided_texts(files) : files_new();

	corpus_provide(search->corpus, texts);
}

static gboolean read_handout(Search *search, GError **error)
{
	const json_t *handout = json_array_get(json_object_get(search->claim.plan, "handouts"), search->at++);
	g_autoptr(Files) files = files_new();
	const json_t *each;
	gsize i;

	if (!handout)
		return go_on_to(search, read_work);
	json_array_foreach (json_object_get(handout, "paths"), i, each) {
		const char *path = json_string_value(each);
		g_autoptr(GBytes) content = NULL;

		if (!spool_search_handout(search->worker->spool, json_get_text(handout, "version"), path,
		                          &content, error))
			return FALSE;
		files_add(files, path, MODE_FILE, content);
		if (content && path_ends_in(path, ARCHIVE_ENDINGS)) {
			g_autoptr(Files) inside = intake_submission(search->worker->sandbox,
			                                            &(Upload){path, content}, NULL, NULL);

			provide(search, inside);
		}
	}
	provide(search, files);
	return TRUE;
}

/* Empty if the work cannot be read. NULL if the search cannot go on. */
static Files *texts_of_work(Search *search, guint number, GError **error)
{
	const json_t *work = json_array_get(search->works, number);
	const char *known = json_get_text(work, "known");
	Worker *worker = search->worker;
	g_auto(StoredUpload) stored = {};
	g_autoptr(Files) files = NULL;

	if (known)
		files = intake_tidy(worker->sandbox, g_tree_ref(g_tree_lookup(search->solutions, known)),
		                    NULL);
	else if (!spool_search_upload(worker->spool, &worker->name, search->id,
	                              json_get_text(work, "submission"), &stored, error))
		return NULL;
	if (stored.content)
		files = intake_submission(worker->sandbox, &(Upload){stored.name, stored.content}, NULL,
		                          NULL);
	return files ? similarity_texts(files, stored.listing) : files_new();
}

static gboolean has_same_author(const Search *search, guint number)
{
	const char *author = json_get_text(json_array_get(search->works, number), "author");

	return number && author && json_says(json_array_get(search->works, number - 1), "author", author);
}

static gboolean read_work(Search *search, GError **error)
{
	guint number = search->at++;
	const json_t *work = json_array_get(search->works, number);

	if (!work)
		return go_on_to(search, rank);

	g_autoptr(Files) texts = texts_of_work(search, number, error);
	Origin origin = {.has_same_author = has_same_author(search, number),
	                 .is_reference = json_is_true(json_object_get(work, "is_reference"))};

	if (!texts)
		return FALSE;
	if (corpus_add(search->corpus, texts, origin))
		search->compared++;
	else
		search->passed_over++;
	return TRUE;
}

static gboolean rank(Search *search, GError **error)
{
	search->ranking = corpus_rank(search->corpus, FALSE);
	search->pairs_of_group = g_new0(guint, json_array_size(search->works) + 1);
	return go_on_to(search, record_pair);
}

static json_t *describe_work(const Search *search, guint number)
{
	const json_t *work = json_array_get(search->works, number);

	return json_pack("{s:i, s:s*, s:s*}", "number", number, "submission_id",
	                 json_get_text(work, "submission"), "known_name", json_get_text(work, "known"));
}

static json_t *describe_with_texts(const Search *search, guint number, Files *texts)
{
	json_t *work = describe_work(search, number), *by_path = json_object();
	g_autoptr(GPtrArray) files = files_list(texts);

	EACH (File, file, files) {
		gsize size;
		const char *data = bytes_text(file->content, &size);
		g_autofree char *text = text_printable(data, (gssize)size);

		json_object_set_new(by_path, file->path, json_string(text));
	}
	json_object_set_new(work, "texts", by_path);
	return work;
}

/* Its works are read again, since keeping all texts would take more memory than the search does. */
static gboolean record_pair(Search *search, GError **error)
{
	const Ranking *ranking = &search->ranking;

	if (search->at == ranking->pairs->len || search->recorded == MOST_PAIRS)
		return go_on_to(search, finish);

	const Pair *pair = &g_array_index(ranking->pairs, Pair, search->at++);
	guint group = ranking->groups[pair->a];

	if (group && group == ranking->groups[pair->b] &&
	    ++search->pairs_of_group[group] > MOST_PAIRS_OF_GROUP)
		return TRUE;

	g_autoptr(Files) a = texts_of_work(search, pair->a, error);
	g_autoptr(Files) b = a ? texts_of_work(search, pair->b, error) : NULL;

	if (!b)
		return FALSE;
	search->recorded++;

	json_t *works = json_pack("[o, o]", describe_with_texts(search, pair->a, a),
	                          describe_with_texts(search, pair->b, b));
	json_t *row = json_pack("{s:i, s:i, s:f, s:o, s:o}", "a", pair->a, "b", pair->b, "score", pair->score,
	                        "a_passages", corpus_passages(search->corpus, a, pair->b), "b_passages",
	                        corpus_passages(search->corpus, b, pair->a));

	return record(search, json_pack("{s:o, s:o}", "works", works, "pair", row), error);
}

/* One work for each author in a group. */
static json_t *describe_members(const Search *search)
{
	json_t *members = json_array();
	gboolean has_author = FALSE;

	for (guint number = 0; number < json_array_size(search->works); number++) {
		has_author = has_author && has_same_author(search, number);
		if (has_author || !search->ranking.groups[number])
			continue;

		json_t *member = describe_work(search, number);

		json_object_set_new(member, "group_number", json_integer(search->ranking.groups[number]));
		json_array_append_new(members, member);
		has_author = TRUE;
	}
	return members;
}

static gboolean finish(Search *search, GError **error)
{
	const Ranking *ranking = &search->ranking;
	json_t *outcome = json_pack("{s:i, s:i, s:o?, s:f}", "compared", search->compared, "passed_over",
	                            search->passed_over, "usual",
	                            isnan(ranking->usual) ? NULL : json_real(ranking->usual), "threshold",
	                            ranking->threshold);

	if (record(search, json_pack("{s:o, s:o}", "works", describe_members(search), "outcome", outcome),
	           error))
		log_event("search", json_pack("{s:s, s:i}", "id", search->id, "compared", search->compared));
	return FALSE;
}

static Search *claim_search(Worker *worker, GError **error)
{
	SearchClaim claim = {};

	if (!spool_search_claim(worker->spool, &worker->name, &claim, error) || !claim.plan)
		return NULL;

	Search *search = g_new(Search, 1);

	*search = (Search){.worker = worker,
	                   .claim = claim,
	                   .id = json_get_text(claim.plan, "id"),
	                   .works = json_object_get(claim.plan, "works"),
	                   .corpus = corpus_new(),
	                   .phase = unpack_solutions};
	return search;
}

gboolean search_take_turn(Worker *worker, GError **error)
{
	static Search *search;
	gint64 turn_ends_at = g_get_monotonic_time() + TURN_US;

	if (!search)
		search = claim_search(worker, error);
	if (!search)
		return FALSE;
	do {
		/* After an error, the next claim starts it anew. */
		if (!search->phase(search, error))
			g_clear_pointer(&search, search_free);
	} while (search && g_get_monotonic_time() < turn_ends_at);
	return TRUE;
}
