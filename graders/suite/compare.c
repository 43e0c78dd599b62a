/* The `compare` key, and the table of comparisons. */
#include "graders/suite/compare.h"

#include "graders/suite/binary.h"
#include "graders/suite/run.h"
#include "graders/suite/values.h"

extern const Comparison comparison_trimmed, comparison_exact, comparison_tokens, comparison_contains,
	comparison_regex, comparison_any_order, comparison_checker;

static const Comparison *const comparisons[] = {
	&comparison_trimmed, &comparison_exact,     &comparison_tokens,  &comparison_contains,
	&comparison_regex,   &comparison_any_order, &comparison_checker, NULL};

const CompareSpec compare_default = {.comparison = &comparison_trimmed, .tolerance = -1};

static gboolean read_comparison(const Yaml *yaml, void *out, GError **error)
{
	const Comparison **comparison = out;

	*comparison = fields_choose_row(yaml, "comparison", comparisons, error);
	return *comparison != NULL;
}

static const FieldType field_comparison = {read_comparison, .rows = comparisons};

static const Field compare_fields[] = {
	{"kind", &field_comparison, offsetof(CompareSpec, comparison), "The comparison."},
	{"ignore_case", &field_flag, offsetof(CompareSpec, ignore_case), "Letter case does not count."},
	{"tolerance", &field_number, offsetof(CompareSpec, tolerance),
         "How far a number may be off, as is or as a share."},
	{"checker", &field_path, offsetof(CompareSpec, checker), "A staff program that decides."},
	{},
};

static gboolean read_compare(const Yaml *yaml, void *out, GError **error)
{
	CompareSpec *spec = out;

	*spec = compare_default;
	spec->yaml = yaml;

	gboolean is_read = yaml->kind == YAML_SCALAR ? read_comparison(yaml, &spec->comparison, error)
	                                             : fields_read(yaml, compare_fields, spec, error);

	if (!is_read)
		return FALSE;
	if (!yaml_get(yaml, "kind") && (spec->checker || spec->tolerance >= 0))
		spec->comparison = spec->checker ? &comparison_checker : &comparison_tokens;
	if (spec->tolerance >= 0 && spec->comparison != &comparison_tokens)
		return yaml_fail(yaml, error, "a tolerance goes only with 'tokens'");

	gboolean names_checker = spec->checker != NULL;
	gboolean uses_checker = spec->comparison == &comparison_checker;

	if (names_checker != uses_checker || (names_checker && spec->ignore_case))
		return yaml_fail(yaml, error, "a checker is named alone, as in compare: {checker: check.py}");
	return TRUE;
}

const FieldType field_compare = {read_compare, .fields = compare_fields, .rows = comparisons};

gboolean compare_prepare(Suite *suite, const CompareSpec *spec, const Expected *expected, const Yaml *yaml,
                         GError **error)
{
	if (!spec->comparison->prepare)
		return TRUE;
	return spec->comparison->prepare(suite, spec, expected, yaml, error);
}

GString *in_lower_case(Span span)
{
	GString *lower = g_string_new_len(span.start, (gssize)span_size(span));

	for (char *at = lower->str, *end = at + lower->len; at < end; at++) {
		gunichar upper = (guchar)*at < 0x80 ? 0 : g_utf8_get_char_validated(at, end - at);

		*at = g_ascii_tolower(*at);
		if (upper && upper <= 0x10ffff &&
		    g_unichar_to_utf8(g_unichar_tolower(upper), NULL) == g_unichar_to_utf8(upper, NULL))
			g_unichar_to_utf8(g_unichar_tolower(upper), at);
	}
	return lower;
}

static gboolean judge_text(Match match, Result *result, GError **error)
{
	const Comparison *comparison = match.test->compare.comparison;

	if (!match.test->compare.ignore_case || comparison->handles_case)
		return comparison->judge(&match, result, error);

	g_autoptr(GString) lower_expected = in_lower_case(match.expected);
	g_autoptr(GString) lower_actual = in_lower_case(match.actual);

	match.expected = span_of_string(lower_expected);
	match.actual = span_of_string(lower_actual);
	return comparison->judge(&match, result, error);
}

gboolean compare_record(const Run *run, const Test *test, Expected *expected, Span actual, GError **error)
{
	if (!run->recording)
		return yaml_fail(test->yaml, error,
		                 "the expected %s of '%s' is missing; publish the assignment again",
		                 expected->label, test->name);
	expected->content = suite_remember(run->recording, expected->memo, actual.start, span_size(actual));
	return TRUE;
}

gboolean compare_texts(Run *run, const Test *test, Expected *expected, Span actual, Result *result,
                       GError **error)
{
	if (!expected->content)
		return compare_record(run, test, expected, actual, error);

	const Comparison *comparison = test->compare.comparison;
	Span wanted = span_of_bytes(expected->content);
	Match match = {.run = run,
	               .test = test,
	               .label = expected->label,
	               .expected = wanted,
	               .actual = actual,
	               .expected_as_written = wanted,
	               .actual_as_written = actual};

	if (comparison->judge_bytes && expected_is_binary(expected)) {
		comparison->judge_bytes(&match, result);
		return TRUE;
	}
	if (!judge_text(match, result, error))
		return FALSE;
	if (result->verdict != VERDICT_PASSED) {
		result->mismatch.label = expected->label;
		result->mismatch.expected = wanted;
		result->mismatch.actual = actual;
	}
	return TRUE;
}

gboolean compare_would_pass(const Test *test, Span expected, Span actual)
{
	Match match = {.run = NULL,
	               .test = test,
	               .label = "",
	               .expected = expected,
	               .actual = actual,
	               .expected_as_written = expected,
	               .actual_as_written = actual};
	g_auto(Result) result = {};

	if (test->compare.checker)
		return FALSE;
	if (!judge_text(match, &result, NULL))
		return FALSE;
	return result.verdict == VERDICT_PASSED;
}
