/* The same lines, each as often, in any order. They are trimmed as by the default comparison. */
#include "graders/suite/binary.h"
#include "graders/suite/compare.h"
#include "graders/suite/diff.h"

#include <string.h>

static int compare_lines(gconstpointer first, gconstpointer second)
{
	const Span *a = first, *b = second;
	int order = memcmp(a->start, b->start, MIN(span_size(*a), span_size(*b)));

	return order ? order : (span_size(*a) > span_size(*b)) - (span_size(*a) < span_size(*b));
}

/* Of no more than `most` lines, so that a flood of newlines costs no more than the expected text. */
static GArray *sorted_lines(Span text, guint most)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(Span));

	for (text = span_trim_end(text); span_size(text) && lines->len < most;) {
		Span line = span_trim_end(span_next_line(&text));

		g_array_append_val(lines, line);
	}
	g_array_sort(lines, compare_lines);
	return lines;
}

static gboolean judge(const Match *match, Result *result, GError **error)
{
	g_autoptr(GArray) wanted = sorted_lines(match->expected, G_MAXUINT);
	g_autoptr(GArray) got = sorted_lines(match->actual, wanted->len + 1);
	const Span *a = (const Span *)wanted->data, *b = (const Span *)got->data;
	guint same = 0;

	while (same < MIN(wanted->len, got->len) && span_equal(a[same], b[same]))
		same++;
	if (same == wanted->len && same == got->len)
		return TRUE;
	result_show_yours(result, match);
	if (got->len > wanted->len) {
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s has more than the expected %u lines.",
		            match->label, wanted->len);
		return TRUE;
	}

	gboolean lacking = same == got->len || compare_lines(&a[same], &b[same]) < 0;
	Span line = lacking ? a[same] : b[same];

	result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s %s the line \"%.*s\".", match->label,
	            lacking ? "lacks" : "has too many of", (int)MIN(span_size(line), 200), line.start);
	return TRUE;
}

const Comparison comparison_any_order = {
	.name = "any_order",
	.judge = judge,
	.judge_bytes = binary_compare,
};
