/* Byte for byte. */
#include "graders/suite/binary.h"
#include "graders/suite/compare.h"
#include "graders/suite/diff.h"

static gboolean judge(const Match *match, Result *result, GError **error)
{
	if (span_equal(match->expected, match->actual))
		return TRUE;

	gsize common = span_common(match->expected, match->actual);

	result_fail_at(result, match, match->expected.start + common, match->actual.start + common, FALSE);
	return TRUE;
}

const Comparison comparison_exact = {
	.name = "exact",
	.judge = judge,
	.judge_bytes = binary_compare,
};
