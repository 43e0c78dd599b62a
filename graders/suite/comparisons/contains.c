/* The expected text lies anywhere in the output. Both are trimmed as by the default comparison. */
#include "graders/suite/compare.h"

#include <string.h>

static gboolean judge(const Match *match, Result *result, GError **error)
{
	g_autoptr(GString) wanted = span_trimmed_lines(match->expected),
			   got = span_trimmed_lines(match->actual);

	if (memmem(got->str, got->len, wanted->str, wanted->len))
		return TRUE;
	result_show_both(result, match, "Expected somewhere");
	return result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s lacks the expected text.", match->label);
}

const Comparison comparison_contains = {"contains", judge};
