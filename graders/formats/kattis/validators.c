/* Output validators, as comparisons of the suite. An interactive one is the suite's own `judge`. */
#include "graders/formats/kattis/package.h"
#include "graders/suite/compare.h"
#include "graders/suite/diff.h"
#include "graders/suite/run.h"

#include <math.h>
#include <string.h>

#define TEXTS BUILD_OUTPUT "/texts/"
#define FEEDBACK TEXTS "feedback"
#define MAX_NUMBER_LENGTH 2000

static gboolean read_number(Span token, double *number)
{
	char text[MAX_NUMBER_LENGTH + 1];
	gsize size = span_size(token);
	char *rest;

	if (size == 0 || size > MAX_NUMBER_LENGTH)
		return FALSE;
	memcpy(text, token.start, size);
	text[size] = '\0';
	*number = g_ascii_strtod(text, &rest);
	return rest == text + size;
}

gboolean strictness_read(const Words *args, const char *origin, Strictness *strictness, GError **error)
{
	*strictness = (Strictness){.absolute_tolerance = -1, .relative_tolerance = -1};
	for (guint i = 0; i < args->len; i++) {
		const char *option = args->pdata[i];
		gboolean is_both = g_str_equal(option, "float_tolerance");
		gboolean is_absolute = is_both || g_str_equal(option, "float_absolute_tolerance");
		gboolean is_relative = is_both || g_str_equal(option, "float_relative_tolerance");
		const char *next = i + 1 < args->len ? args->pdata[i + 1] : "";
		double tolerance = 0;

		if (g_str_equal(option, "case_sensitive"))
			strictness->minds_case = TRUE;
		else if (g_str_equal(option, "space_change_sensitive"))
			strictness->minds_space = TRUE;
		else if (!is_absolute && !is_relative)
			return fail(error, FAULT_GRADER,
			            "%s: the default output validator has no option '%s'", origin, option);
		else if (!read_number(span_of_text(next), &tolerance))
			return fail(error, FAULT_GRADER, "%s: %s needs a number after it", origin, option);
		else
			i++;
		if (is_absolute)
			strictness->absolute_tolerance = tolerance;
		if (is_relative)
			strictness->relative_tolerance = tolerance;
	}
	return TRUE;
}

static gboolean differ_only_in_case(Span wanted, Span got)
{
	if (span_size(wanted) != span_size(got))
		return FALSE;
	for (gsize i = 0; i < span_size(wanted); i++)
		if (g_ascii_tolower(wanted.start[i]) != g_ascii_tolower(got.start[i]))
			return FALSE;
	return TRUE;
}

static gboolean tokens_match(const Strictness *strictness, Span wanted, Span got)
{
	gboolean takes_numbers = strictness->absolute_tolerance >= 0 || strictness->relative_tolerance >= 0;
	double right, given;

	if (span_equal(wanted, got))
		return TRUE;
	if (!takes_numbers || !read_number(wanted, &right) || !isfinite(right))
		return !strictness->minds_case && differ_only_in_case(wanted, got);
	if (!read_number(got, &given))
		return FALSE;

	double difference = fabs(right - given);

	return difference <= strictness->absolute_tolerance ||
	       (strictness->relative_tolerance >= 0 &&
	        difference <= strictness->relative_tolerance * fabs(right));
}

static gboolean judge_by_default(const Match *match, Result *result, GError **error)
{
	const Validation *validation = match->test->spec;
	const Strictness *strictness = &validation->trial->strictness;
	Span expected = match->expected, actual = match->actual;

	while (span_size(expected) || span_size(actual)) {
		const char *wanted_gap = expected.start, *gap = actual.start;
		Span wanted = span_next_token(&expected), got = span_next_token(&actual);

		if (strictness->minds_space &&
		    !span_equal((Span){wanted_gap, wanted.start}, (Span){gap, got.start})) {
			result_fail_at(result, match, wanted_gap, gap, FALSE);
			break;
		}
		if (!tokens_match(strictness, wanted, got)) {
			result_fail_at(result, match, wanted.start, got.start, TRUE);
			break;
		}
	}
	return TRUE;
}

static Layer put_texts(const Match *match, GError **error)
{
	const Validation *validation = match->test->spec;
	g_autoptr(Files) texts = files_new();

	files_add(texts, TEXTS "input", MODE_FILE, match->test->input);
	files_add(texts, TEXTS "answer", MODE_FILE, match->test->output->content);
	files_add_below(texts, FEEDBACK, validation->feedback);
	return container_put(match->run->container, texts, NULL, error);
}

/* VALIDATOR INPUT ANSWER FEEDBACK/ [its arguments] <OUTPUT */
static gboolean run_validator(const Match *match, Outcome *outcome, GError **error)
{
	const Validation *validation = match->test->spec;
	const Helper *validator = validation->package->validator;
	g_autoptr(GBytes) output = g_bytes_new_static(match->actual.start, span_size(match->actual));
	g_autoptr(Words) command = words_new(NULL);
	Step step = {.limits = helper_limits,
	             .input = output,
	             .collect = (const char *[]){FEEDBACK, NULL},
	             .keep = 64 * KIB};

	words_add_all(command, validator->command);
	words_add(command, TEXTS "input", TEXTS "answer", FEEDBACK "/", NULL);
	words_add_all(command, validation->trial->validator_args);
	step.arguments = words_vector(command);
	step.layers[0] = helper_layer(match->run, validator, error);
	if (!step.layers[0])
		return FALSE;
	step.layers[1] = put_texts(match, error);
	if (!step.layers[1] || !container_run(match->run->container, &step, outcome, error))
		return FALSE;
	container_drop(match->run->container, step.layers[1]);
	return TRUE;
}

static gboolean judge_by_program(const Match *match, Result *result, GError **error)
{
	Validation *validation = match->test->spec;
	const Yaml *path = validation->package->validator_path;
	g_auto(Outcome) outcome = {};

	if (!run_validator(match, &outcome, error))
		return FALSE;
	if (outcome.end != END_EXITED || (outcome.code != JUDGE_ACCEPTS && outcome.code != JUDGE_REJECTS)) {
		g_autofree char *name = g_strdup_printf("on %s, %s", match->test->name, path->text);

		return helper_fail(path, name, &outcome, error);
	}
	g_tree_unref(validation->feedback);
	validation->feedback = files_below(outcome.files, FEEDBACK);
	if (outcome.code == JUDGE_ACCEPTS)
		return TRUE;
	result_fail(result, VERDICT_WRONG_OUTPUT, "Your output is not a right answer.");
	result_show_both(result, match, "One right answer");
	return TRUE;
}

CompareSpec validator_comparison(const Package *package)
{
	static const Comparison by_default = {.name = "default validator", .judge = judge_by_default};
	static const Comparison by_program = {.name = "validator", .judge = judge_by_program};
	CompareSpec spec = compare_default;

	spec.comparison = package->validator ? &by_program : &by_default;
	spec.checker = package->validator_path;
	return spec;
}
