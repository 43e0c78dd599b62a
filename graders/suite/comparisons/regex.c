/* The expected text is a regular expression that matches somewhere; ^ and $ are the ends of a line. */
#include "graders/suite/compare.h"
#include "graders/suite/diff.h"

static GRegex *compile(Span pattern, const CompareSpec *spec, GError **error)
{
	/* A pattern in a file or a YAML block ends in a newline that is no part of it. */
	gsize size = span_size(pattern) - (span_size(pattern) && pattern.end[-1] == '\n');
	g_autofree char *text = g_utf8_make_valid(pattern.start, (gssize)size);

	return g_regex_new(text, G_REGEX_MULTILINE | (spec->ignore_case ? G_REGEX_CASELESS : 0), 0, error);
}

static gboolean prepare(Suite *suite, const CompareSpec *spec, const Expected *expected, const Yaml *yaml,
                        GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (expected->memo)
		return yaml_fail(yaml, error, "a regular expression cannot come from the solution");

	g_autoptr(GRegex) regex = compile(span_of_bytes(expected->content), spec, &cause);

	return regex || yaml_fail(yaml, error, "%s", cause->message);
}

static gboolean judge(const Match *match, Result *result, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GRegex) regex = compile(match->expected, &match->test->compare, &cause);
	g_autofree char *text = text_printable(match->actual.start, (gssize)span_size(match->actual));

	if (regex && g_regex_match_full(regex, text, -1, 0, 0, NULL, &cause))
		return TRUE;
	/* Such as a pattern that backtracks without end, which must not pass for a wrong answer. */
	if (cause)
		return yaml_fail(match->test->yaml, error, "%s", cause->message);
	result_show(result, "The pattern", match->expected.start, span_size(match->expected));
	result_show_yours(result, match);
	result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s does not match the expected pattern.",
	            match->label);
	return TRUE;
}

const Comparison comparison_regex = {
	.name = "regex",
	.judge = judge,
	.prepare = prepare,
	.handles_case = TRUE,
};
