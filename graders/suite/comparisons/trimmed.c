/* Line by line, forgiving white space at the end of each line and of the whole. */
#include "graders/suite/binary.h"
#include "graders/suite/compare.h"
#include "graders/suite/diff.h"

static gboolean judge(const Match *match, Result *result, GError **error)
{
	Span expected = match->expected, actual = match->actual;

	while (span_size(expected) || span_size(actual)) {
		Span wanted = span_trim_end(span_next_line(&expected)),
		     got = span_trim_end(span_next_line(&actual));

		if (!span_equal(wanted, got)) {
			gsize common = span_common(wanted, got);

			result_fail_at(result, match, wanted.start + common, got.start + common, TRUE);
			return TRUE;
		}
	}
	return TRUE;
}

const Comparison comparison_trimmed = {
	.name = "trimmed",
	.judge = judge,
	.judge_bytes = binary_compare,
};
