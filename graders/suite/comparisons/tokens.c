/* Word by word, whatever white space lies between; with a tolerance, numbers by their value. */
#include "graders/suite/binary.h"
#include "graders/suite/compare.h"
#include "graders/suite/diff.h"
#include "graders/suite/literal.h"

#include <string.h>

#define MAX_NUMBER_LENGTH 400

static gboolean read_number(Span token, double *number)
{
	char text[MAX_NUMBER_LENGTH + 1], *rest;
	gsize size = span_size(token);

	if (size == 0 || size > MAX_NUMBER_LENGTH)
		return FALSE;
	memcpy(text, token.start, size);
	text[size] = '\0';
	*number = g_ascii_strtod(text, &rest);
	return rest == text + size && strspn(text, G_CSET_DIGITS "+-.eE") == size;
}

static gboolean judge(const Match *match, Result *result, GError **error)
{
	double tolerance = match->test->compare.tolerance, a, b;
	Span expected = match->expected, actual = match->actual;

	while (span_size(expected) || span_size(actual)) {
		Span wanted = span_next_token(&expected), got = span_next_token(&actual);

		if (span_equal(wanted, got) || (tolerance >= 0 && read_number(wanted, &a) &&
		                                read_number(got, &b) && numbers_are_close(a, b, tolerance)))
			continue;
		result_fail_at(result, match, wanted.start, got.start, TRUE);
		return TRUE;
	}
	return TRUE;
}

const Comparison comparison_tokens = {
	.name = "tokens",
	.judge = judge,
	.judge_bytes = binary_compare,
};
