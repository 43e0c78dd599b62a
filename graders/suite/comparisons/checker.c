/*
 * A staff program decides. It runs in a step of its own, with none of the student's files, as
 *   CHECKER INPUT EXPECTED ACTUAL [the test's arguments]
 * and prints a share of the points from 0 to 1, then any message. It must exit with 0 whatever its verdict,
 * so that a crash is never taken for one.
 */
#include "graders/suite/comparisons/checker.h"

#include "graders/suite/compare.h"
#include "graders/suite/diff.h"
#include "graders/suite/helper.h"
#include "graders/suite/run.h"
#include "graders/suite/services.h"

#include <string.h>

#define TEXTS BUILD_OUTPUT "/texts/"
#define MAX_TRIAL_SIZE (8 * MIB)
#define TRIAL_SECONDS 5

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
static gboolean run_checker(const Match *match, const Limits *limits, Outcome *outcome, GError **error)
{
	Run *run = match->run;
	/* `prepare` has built it. */
	const Helper *checker = g_hash_table_lookup(run->suite->helpers, match->test->compare.checker->text);

	g_autoptr(Files) texts = files_new();
	g_autoptr(Words) command = words_new(NULL);
	Step step = {.limits = *limits, .keep = 64 * KIB};

	files_add(texts, TEXTS "input", MODE_FILE, match->test->input);
	add_text(texts, TEXTS "expected", match->expected);
	add_text(texts, TEXTS "actual", match->actual);
	words_add_all(command, checker->command);
	words_add(command, TEXTS "input", TEXTS "expected", TEXTS "actual", NULL);
	fields_add_words(command, match->test->args);
	step.arguments = words_vector(command);
	step.layers[0] = helper_layer(run, checker, error);
	if (!step.layers[0])
		return FALSE;
	step.layers[1] = container_put(run->container, texts, NULL, error);
	if (!step.layers[1] || !container_run(run->container, &step, outcome, error))
		return FALSE;
	container_drop(run->container, step.layers[1]);
	return TRUE;
}

/* Whether the output starts with a share. `message` gets the rest. */
static gboolean read_share(const GString *output, double *share, char **message)
{
	*share = g_ascii_strtod(output->str, message);
	if (*message == output->str || (**message && !g_ascii_isspace(**message)))
		return FALSE;
	return *share >= 0 && *share <= 1;
}

static gboolean judge(const Match *match, Result *result, GError **error)
{
	const Yaml *path = match->test->compare.checker;
	g_auto(Outcome) outcome = {};
	double share;
	char *message;

	if (!run_checker(match, &helper_limits, &outcome, error))
		return FALSE;
	if (!outcome_succeeded(&outcome))
		return helper_fail(path, path->text, &outcome, error);
	if (!read_share(outcome.out, &share, &message))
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

/* An output: `piece`, once or as often as the test's limit allows. */
typedef struct {
	const char *name;
	const char *piece;
	gboolean is_repeated;
} Trial;

static const Trial trials[] = {
	{"empty output", "", FALSE},
	{"output that is not UTF-8", "\xff\xfe caf\xe9\n", FALSE},
	{"output that is no answer", "Enter a number: oops\n", FALSE},
	{"one huge line", "9", TRUE},
	{"a huge number of lines", "1 2 3 4 5 6 7 8\n", TRUE},
};

static GString *trial_output(const Trial *trial, const Test *test)
{
	GString *output = g_string_new(trial->piece);
	gsize size = MIN(test->limits.output, MAX_TRIAL_SIZE);

	while (trial->is_repeated && output->len < size)
		g_string_append_len(output, output->str, (gssize)MIN(output->len, size - output->len));
	return output;
}

/* One of the texts that the test has its checker judge, or NULL. */
static const Expected *judged_text(const Test *test)
{
	if (test->output)
		return test->output;
	if (test->errors)
		return test->errors;
	if (test->writes->len > 0)
		return test->writes->pdata[0];
	return test->services ? test->services->expected : NULL;
}

/* What the checker did wrong, to follow "it"; or NULL. */
static char *find_failure(const Outcome *outcome, const Limits *limits)
{
	double share;
	char *message;

	if (outcome_succeeded(outcome))
		return read_share(outcome->out, &share, &message) ? NULL
		                                                  : g_strdup("printed no number from 0 to 1");

	g_autofree char *end = outcome_describe(outcome, limits);
	g_autofree char *errors = text_ending(outcome->err->str, outcome->err->len, KIB);
	const char *last_break = strrchr(g_strchomp(errors), '\n');
	const char *last_line = last_break ? last_break + 1 : errors;
	g_autofree char *cause = g_utf8_substring(last_line, 0, MIN(g_utf8_strlen(last_line, -1), 160));

	return *cause ? g_strdup_printf("%s: %s", end, cause) : g_steal_pointer(&end);
}

static gboolean try_checker(Run *run, const Test *test, GString *log, GError **error)
{
	const Yaml *path = test->compare.checker;
	Match match = {.run = run, .test = test, .expected = span_of_bytes(judged_text(test)->content)};
	Limits limits = helper_limits;

	limits.cpu_ms = TRIAL_SECONDS * 1000ULL;
	limits.wall_ms = 2 * limits.cpu_ms;
	for (gsize i = 0; i < G_N_ELEMENTS(trials); i++) {
		g_autoptr(GString) output = trial_output(&trials[i], test);
		g_auto(Outcome) outcome = {};

		match.actual = span_of_string(output);
		if (!run_checker(&match, &limits, &outcome, error))
			return FALSE;

		g_autofree char *failure = find_failure(&outcome, &limits);
		gboolean is_slow = outcome.end == END_CPU_LIMIT || outcome.end == END_WALL_LIMIT;

		if (!failure)
			continue;
		g_string_append_printf(log, "warning %s:%u: %s %s a student no score for %s: it %s\n",
		                       path->file, path->line, path->text, is_slow ? "may give" : "gives",
		                       trials[i].name, failure);
		/* The other trials might each take as long. */
		if (is_slow)
			break;
	}
	return TRUE;
}

/* Each is tried with its first test alone, so the time does not grow with the suite. */
void checkers_try(const Suite *suite, GString *log)
{
	const Assignment *assignment = suite->assignment;
	g_autoptr(Container) container = container_new(assignment->sandbox, &assignment->spec,
	                                               (const char *const *)assignment->variables->pdata);
	g_autoptr(GHashTable) layers = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GError) error = NULL;
	Run run = {.suite = suite, .container = container, .checker_layers = layers};

	EACH (Test, test, suite->tests) {
		const Yaml *path = test->compare.checker;
		const Expected *expected = path ? judged_text(test) : NULL;

		if (!expected || !expected->content || !g_hash_table_add(tried, path->text))
			continue;
		if (!try_checker(&run, test, log, &error)) {
			g_string_append_printf(log, "warning %s:%u: %s could not be tried: %s\n", path->file,
			                       path->line, path->text, error->message);
			return;
		}
	}
}
