/*
 * Runs decoys on a submission. All cases of a Unit have one visibility, and a trial knows only its own Unit,
 * so nothing that a student sees depends on a withheld decoy.
 */
#include "graders/suite/decoys/decoys.h"

#include <string.h>

/* A file gets one run of a decoy for so many cases, within these bounds. */
#define CASES_PER_RUN 8
#define MAX_RUNS 3
/* Each layer holds all the test files, so an entry with very many gets its other layers when they are due. */
#define MAX_LAYERS_AHEAD 36
/*
 * How often a suspect must pass both the case and its decoy again. Code that answers true or false at random
 * passes both once in four times at best, so fewer than one in a thousand million gets through all.
 */
#define REPEATS_FOR_TRUTH 14
#define REPEATS_FOR_VALUE 2

static const char message[] =
	"This file's tests also passed when an expected value was changed to a wrong one, so their passes cannot "
	"be counted. That happens if code returns something that equals everything, changes the test framework, "
	"reads the tests, or returns a value that was never set. If you cannot see why, ask the course's staff.";

typedef struct {
	const Decoy *decoy;
	Layer layer;
	const Test *test; /* once its case has passed */
	gboolean is_out;  /* its case did not pass, or is no test of this run */
	gboolean has_run;
	gboolean was_quick; /* its case passed the quick way. Code can tell the ways apart, so it takes the
	                       same */
} Card;

typedef struct {
	const Test *test;
	Result *result;
} Pass;

/* One Unit's decoys on one submission. */
typedef struct {
	const Unit *unit;
	GRand *random;
	Layer layer;       /* the test files as they are */
	GArray *cards;     /* in the order of the draw */
	GArray *passes;    /* of the cases so far */
	GPtrArray *caught; /* the paths of files whose decoy was passed */
} Trial;

static void trial_free(gpointer data)
{
	Trial *trial = data;

	g_rand_free(trial->random);
	g_array_unref(trial->cards);
	g_array_unref(trial->passes);
	g_ptr_array_unref(trial->caught);
	g_free(trial);
}

static GBytes *apply_change(GBytes *content, const Change *change)
{
	Span whole = span_of_bytes(content);
	GString *text = g_string_new_len(whole.start, (gssize)change->start);

	g_string_append(text, change->text);
	g_string_append_len(text, whole.start + change->end, (gssize)(span_size(whole) - change->end));
	return g_string_free_to_bytes(text);
}

Layer decoy_put(Container *container, const Unit *unit, const Decoy *decoy, guint64 ticket, GError **error)
{
	g_autoptr(GPtrArray) sources = language_sources(unit->files, unit->spec.framework->language);
	g_autoptr(Files) files = files_new();
	g_autofree char *number = g_strdup_printf("%" G_GUINT64_FORMAT, ticket);
	gboolean is_compiled = unit->spec.framework->build != NULL;
	gboolean is_shown = decoy && !(is_compiled && decoy->change.kind == CHANGE_IMPOSSIBLE);

	EACH (File, file, sources) {
		gboolean is_changed = is_shown && g_str_equal(decoy->path, file->path);
		g_autoptr(GBytes) content =
			is_changed ? apply_change(file->content, &decoy->change) : g_bytes_ref(file->content);

		files_add(files, file->path, file->mode, content);
	}
	if (is_compiled)
		files_add_text(files, DECOY_TICKET, number);
	return container_put(container, files, NULL, error);
}

static char *digest_of_work(const Run *run)
{
	g_autoptr(GPtrArray) all = files_list(run->project->files);
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

	EACH (File, file, all) {
		Span content = span_of_bytes(file->content);

		g_checksum_update(sum, (const guchar *)file->path, (gssize)strlen(file->path) + 1);
		g_checksum_update(sum, (const guchar *)content.start, (gssize)span_size(content));
	}
	return g_strdup(g_checksum_get_string(sum));
}

static gboolean is_test_of_run(const Run *run, const Unit *unit, const char *case_name)
{
	EACH (Test, test, run->suite->tests)
		if (test->part == run->part && unit_of_test(test) == unit &&
		    g_str_equal(unit_case_of_test(test), case_name))
			return TRUE;
	return FALSE;
}

/* A step can read the numbers of its layers, so they are made at once, with the true one anywhere among them.
 */
static gboolean deal(Run *run, Trial *trial, GError **error)
{
	const Unit *unit = trial->unit;
	g_autoptr(GPtrArray) drawn = g_ptr_array_new();

	g_ptr_array_extend(drawn, unit->decoys->all, NULL, NULL);
	decoys_shuffle(drawn, trial->random);
	EACH (Decoy, decoy, drawn) {
		Card card = {.decoy = decoy, .is_out = !is_test_of_run(run, unit, decoy->case_name)};

		g_array_append_val(trial->cards, card);
	}

	guint count = MIN(drawn->len, MAX_LAYERS_AHEAD);
	guint start = g_rand_int_range(trial->random, 0, (gint32)count + 1);

	for (guint step = 0; step <= count; step++) {
		guint i = (start + step) % (count + 1);
		Card *card = i < count ? &g_array_index(trial->cards, Card, i) : NULL;
		Layer *layer = card ? &card->layer : &trial->layer;
		guint64 ticket = card ? card->decoy->ticket : decoys_new_ticket(trial->random);

		*layer = decoy_put(run->container, unit, card ? card->decoy : NULL, ticket, error);
		if (!*layer)
			return FALSE;
	}
	return TRUE;
}

static Trial *trial_of(Run *run, const Unit *unit, GError **error)
{
	if (!run->decoy_trials)
		run->decoy_trials = g_ptr_array_new_with_free_func(trial_free);
	EACH (Trial, known, run->decoy_trials)
		if (known->unit == unit)
			return known;

	g_autofree char *digest = digest_of_work(run);
	Trial *trial = g_new0(Trial, 1);

	trial->unit = unit;
	trial->random = decoys_random(unit->decoys, digest);
	trial->cards = g_array_new(FALSE, TRUE, sizeof(Card));
	trial->passes = g_array_new(FALSE, FALSE, sizeof(Pass));
	trial->caught = g_ptr_array_new();
	g_ptr_array_add(run->decoy_trials, trial);
	return deal(run, trial, error) ? trial : NULL;
}

/* A case whose file is not known, such as an inherited one, belongs to every file. */
static gboolean is_in_file(const Trial *trial, const char *case_name, const char *path)
{
	const char *known = g_hash_table_lookup(trial->unit->decoys->paths, case_name);

	return !known || g_str_equal(known, path);
}

static gboolean is_caught(const Trial *trial, const char *case_name)
{
	EACH (char, path, trial->caught)
		if (is_in_file(trial, case_name, path))
			return TRUE;
	return FALSE;
}

static guint runs_for_file(const Trial *trial, const char *path)
{
	guint cases = 0;

	EACH (char, name, trial->unit->names)
		cases += is_in_file(trial, name, path);
	return CLAMP(cases / CASES_PER_RUN, 1, MAX_RUNS);
}

/* Whether the code passes the decoy, and then it and the case time after time. */
static gboolean passes_both(Run *run, Trial *trial, const Card *card, gboolean *passes, GError **error)
{
	guint repeats = card->decoy->change.kind == CHANGE_TRUTH ? REPEATS_FOR_TRUTH : REPEATS_FOR_VALUE;
	Verdict verdict = VERDICT_PASSED;

	if (!unit_try_case(run, card->test, card->layer, card->was_quick, &verdict, error))
		return FALSE;
	for (guint i = 0; i < repeats && verdict == VERDICT_PASSED; i++) {
		/* In no fixed order, which an answer that follows the clock could keep step with. */
		gboolean is_decoy_first = g_rand_boolean(trial->random);
		Layer pair[] = {is_decoy_first ? card->layer : trial->layer,
		                is_decoy_first ? trial->layer : card->layer};

		for (int j = 0; j < 2 && verdict == VERDICT_PASSED; j++)
			if (!unit_try_case(run, card->test, pair[j], card->was_quick, &verdict, error))
				return FALSE;
	}
	*passes = verdict == VERDICT_PASSED;
	return TRUE;
}

static void fail_file(Trial *trial, const Card *card)
{
	const Decoy *decoy = card->decoy;
	g_autofree char *flag = g_strdup_printf(
		"The code passed '%s', and also a copy in which the assertion at %s:%u expects something else.",
		decoy->case_name, decoy->path, decoy->change.line);

	g_ptr_array_add(trial->caught, decoy->path);
	for (guint i = 0; i < trial->passes->len; i++) {
		const Pass *pass = &g_array_index(trial->passes, Pass, i);

		if (is_in_file(trial, unit_case_of_test(pass->test), decoy->path))
			result_fail(pass->result, VERDICT_WRONG_OUTPUT, "%s", message);
		if (pass->test == card->test)
			result_flag(pass->result, "decoy", flag);
	}
}

/*
 * The first cards of a file that are not out are due. Each runs as soon as its case has passed, since a run
 * that came after all the cases would be known by the clock. `ran_before` only notes them as run.
 */
static gboolean run_due(Run *run, Trial *trial, const char *path, gboolean ran_before, GError **error)
{
	guint left = runs_for_file(trial, path);

	for (guint i = 0; i < trial->cards->len && left > 0; i++) {
		Card *card = &g_array_index(trial->cards, Card, i);
		gboolean passes = FALSE;

		if (card->is_out || !g_str_equal(card->decoy->path, path))
			continue;
		left--;
		if (!card->test || card->has_run)
			continue;
		card->has_run = TRUE;
		if (ran_before || !unit_can_run_decoys(run, card->test))
			continue;
		/* It has failed already, beside its case. */
		if (card->was_quick && trial->unit->spec.framework->shares_jvm)
			continue;
		if (!card->layer)
			card->layer = decoy_put(run->container, trial->unit, card->decoy, card->decoy->ticket,
			                        error);
		if (!card->layer || !passes_both(run, trial, card, &passes, error))
			return FALSE;
		container_drop(run->container, card->layer);
		if (passes) {
			fail_file(trial, card);
			break;
		}
	}
	return TRUE;
}

static gboolean follow_case(Run *run, Trial *trial, const Test *test, Result *result, gboolean ran_before,
                            GError **error)
{
	gboolean passed = result->verdict == VERDICT_PASSED;

	if (passed)
		g_array_append_vals(trial->passes, &(Pass){test, result}, 1);
	for (guint i = 0; i < trial->cards->len; i++) {
		Card *card = &g_array_index(trial->cards, Card, i);

		if (card->test || !g_str_equal(card->decoy->case_name, unit_case_of_test(test)))
			continue;
		/* Without twins, a decoy's run would be the case itself, which honest code passes. */
		card->is_out = !passed || (!ran_before && !unit_can_run_decoys(run, test));
		card->test = card->is_out ? NULL : test;
		card->was_quick = result->was_quick;
		if (!run_due(run, trial, card->decoy->path, ran_before, error))
			return FALSE;
	}
	return TRUE;
}

gboolean decoys_run_case(Run *run, const Test *test, Result *result, GError **error)
{
	const Unit *unit = unit_of_test(test);
	const char *name = unit_case_of_test(test);

	if (!unit->decoys || run->recording)
		return unit_run_case(run, test, 0, result, error);

	Trial *trial = trial_of(run, unit, error);

	if (!trial)
		return FALSE;
	if (is_caught(trial, name)) {
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s", message);
		return TRUE;
	}
	if (!unit_run_case(run, test, trial->layer, result, error))
		return FALSE;
	return follow_case(run, trial, test, result, FALSE, error);
}

gboolean decoys_recall_case(Run *run, const Test *test, Result *result, GError **error)
{
	const Unit *unit = unit_of_test(test);

	if (!unit->decoys || !result->measured)
		return TRUE;

	Trial *trial = trial_of(run, unit, error);

	if (!trial)
		return FALSE;
	if (g_strcmp0(result->flag_kind, "decoy") == 0)
		EACH (Decoy, decoy, unit->decoys->all)
			if (g_str_equal(decoy->case_name, unit_case_of_test(test)))
				g_ptr_array_add(trial->caught, decoy->path);
	return follow_case(run, trial, test, result, TRUE, error);
}
