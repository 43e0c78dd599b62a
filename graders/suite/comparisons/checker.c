/*
 * A staff program decides. It runs in a step of its own, with none of the student's files, as
 *   CHECKER INPUT EXPECTED ACTUAL [the test's arguments]
 * and prints a share of the points from 0 to 1, then any message. It must exit with 0 whatever its verdict,
 * so that a crash is never taken for one.
 */
#include "graders/suite/compare.h"
#include "graders/suite/diff.h"
#include "graders/suite/helper.h"
#include "graders/suite/run.h"

#define TEXTS BUILD_OUTPUT "/texts/"

static gboolean prepare(Suite *suite, const CompareSpec *spec, const Expected *expected, const Yaml *yaml,
                        GError **error)
{
	return suite_helper(suite, spec->checker, error) != NULL;
}

static void add_text(Files *files, const char *path, Span text)
{
	g_autoptr(GBytes) content = g_bytes_new_static(text.start, span_size(text));

	files_add(files, path, MODE_FILE, content);
}

/* Puts the checker's files in the container once for the whole run. Returns 0 for an error. */
static Layer layer_of(Run *run, const Helper *checker, GError **error)
{
	Layer layer = GPOINTER_TO_UINT(g_hash_table_lookup(run->checker_layers, checker));

	if (layer)
		return layer;
	layer = container_put(run->container, checker->files, NULL, error);
	g_hash_table_insert(run->checker_layers, (Helper *)checker, GUINT_TO_POINTER(layer));
	return layer;
}

static gboolean run_checker(const Match *match, const Helper *checker, Outcome *outcome, GError **error)
{
	Run *run = match->run;

	g_autoptr(Files) texts = files_new();
	g_autoptr(Words) command = words_new(NULL);
	Step step = {.limits = helper_limits, .keep = 64 * KIB};

	files_add(texts, TEXTS "input", MODE_FILE, match->test->input);
	add_text(texts, TEXTS "expected", match->expected);
	add_text(texts, TEXTS "actual", match->actual);
	words_add_all(command, checker->command);
	words_add(command, TEXTS "input", TEXTS "expected", TEXTS "actual", NULL);
	fields_add_words(command, match->test->args);
	step.arguments = words_vector(command);
	step.layers[0] = layer_of(run, checker, error);
	if (!step.layers[0])
		return FALSE;
	step.layers[1] = container_put(run->container, texts, NULL, error);
	if (!step.layers[1] || !container_run(run->container, &step, outcome, error))
		return FALSE;
	container_drop(run->container, step.layers[1]);
	return TRUE;
}

static gboolean judge(const Match *match, Result *result, GError **error)
{
	const Yaml *path = match->test->compare.checker;
	/* `prepare` has built it. */
	const Helper *checker = g_hash_table_lookup(match->run->suite->helpers, path->text);
	g_auto(Outcome) outcome = {0};
	char *message;

	if (!run_checker(match, checker, &outcome, error))
		return FALSE;
	if (!outcome_succeeded(&outcome))
		return helper_fail(path, path->text, &outcome, error);

	double share = g_ascii_strtod(outcome.out->str, &message);

	if (message == outcome.out->str || !(share >= 0 && share <= 1) ||
	    (*message && !g_ascii_isspace(*message)))
		return yaml_fail(path, error, "%s must print a number from 0 to 1 first, but printed: %.200s",
		                 path->text, outcome.out->str);
	if (share == 1)
		return TRUE;
	result->credit = share;
	result_show_yours(result, match);
	if (*g_strstrip(message))
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s", message);
	else
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s is %s right.", match->label,
		            share > 0 ? "partly" : "not");
	return TRUE;
}

const Comparison comparison_checker = {
	.name = "checker",
	.judge = judge,
	.prepare = prepare,
	.handles_case = TRUE,
};
