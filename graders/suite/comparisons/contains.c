/* The expected text lies anywhere in the output. Both are trimmed as by the default comparison. */
#include "graders/suite/compare.h"
#include "graders/suite/diff.h"
#include "graders/suite/labels.h"
#include "graders/suite/search.h"

#include <string.h>

static gboolean judge(const Match *match, Result *result, GError **error)
{
	g_autoptr(GString) wanted = span_trimmed_lines(match->expected);
	g_autoptr(GString) got = span_trimmed_lines(match->actual);

	if (search_text(span_of_string(got), got->str, span_of_string(wanted), labels_of(match->run)))
		return TRUE;
	result_show_both(result, match, "Expected somewhere");

	g_autofree char *longer = search_longer_number(span_of_string(got), span_of_string(wanted));

	if (longer)
		result_fail(result, VERDICT_WRONG_OUTPUT,
		            "Your %s has the expected text only as part of another number: \"%s\".",
		            match->label, longer);
	else
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s lacks the expected text.", match->label);
	return TRUE;
}

static void judge_bytes(const Match *match, Result *result)
{
	if (memmem(match->actual.start, span_size(match->actual), match->expected.start,
	           span_size(match->expected)))
		return;
	result_show_both(result, match, "Expected somewhere");
	result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s lacks the expected bytes.", match->label);
}

const Comparison comparison_contains = {
	.name = "contains",
	.judge = judge,
	.judge_bytes = judge_bytes,
};
