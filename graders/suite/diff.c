/* Only a window around the first difference is ever diffed. */
#include "graders/suite/diff.h"

#include "graders/suite/binary.h"

#include <git2.h>
#include <string.h>

#define CONTEXT_LINES 2
#define WINDOW_LINES 60
#define MAX_DIFF_LINES 24
#define MAX_RUN 8
#define MAX_LINE 160
#define NOTHING "(nothing)"

typedef struct {
	GString *text;
	guint lines;
	gboolean ended;
	char origin; /* of the last line */
	guint run;   /* lines in a row with that origin */
} Diff;

static const char *line_start(Span text, const char *at)
{
	const char *newline = memrchr(text.start, '\n', at - text.start);

	return newline ? newline + 1 : text.start;
}

static gsize count_lines(Span text)
{
	gsize count = 0;

	for (const char *at = text.start; at < text.end; at++)
		count += *at == '\n';
	return count;
}

static gsize count_characters(Span text)
{
	gsize count = 0;

	for (const char *at = text.start; at < text.end; at++)
		count += (*at & 0xc0) != 0x80;
	return count;
}

static gboolean only_spacing_differs(Span a, Span b)
{
	for (;; a.start++, b.start++) {
		while (a.start < a.end && g_ascii_isspace(*a.start))
			a.start++;
		while (b.start < b.end && g_ascii_isspace(*b.start))
			b.start++;
		if (a.start == a.end || b.start == b.end)
			return a.start == a.end && b.start == b.end;
		if (*a.start != *b.start)
			return FALSE;
	}
}

static gboolean only_case_differs(Span a, Span b)
{
	a = span_trim_end(a);
	b = span_trim_end(b);
	return span_size(a) == span_size(b) && !memchr(a.start, '\0', span_size(a)) &&
	       g_ascii_strncasecmp(a.start, b.start, span_size(a)) == 0;
}

/* A long line is cut to the part around the column at which the texts first differ. */
static void add_clipped(GString *window, Span line, gsize column)
{
	gsize skip = span_size(line) > MAX_LINE && column > MAX_LINE / 2
	                     ? MIN(column - MAX_LINE / 2, span_size(line))
	                     : 0;
	gsize length = MIN(span_size(line) - skip, MAX_LINE);

	g_string_append(window, skip ? "…" : "");
	g_string_append_len(window, line.start + skip, (gssize)length);
	g_string_append(window, skip + length < span_size(line) ? "…" : "");
}

static GString *window_around(Span text, const char *at, gboolean trimmed)
{
	GString *window = g_string_new(NULL);
	const char *differing = line_start(text, at);
	Span rest = {differing, trimmed ? MAX(span_trim_end(text).end, differing) : text.end};

	for (int i = 0; i < CONTEXT_LINES && rest.start > text.start; i++)
		rest.start = line_start(text, rest.start - 1);
	for (int i = 0; i < WINDOW_LINES && span_size(rest); i++) {
		Span line = span_next_line(&rest);

		add_clipped(window, trimmed ? span_trim_end(line) : line,
		            line.start == differing ? at - differing : 0);
		if (trimmed || line.end < text.end)
			g_string_append_c(window, '\n');
	}
	return window;
}

static void add_visible(GString *text, char c)
{
	static const char *const pictures[] = {[' '] = "·", ['\t'] = "→", ['\r'] = "␍", ['\0'] = "␀"};

	if ((guchar)c < G_N_ELEMENTS(pictures) && pictures[(guchar)c])
		g_string_append(text, pictures[(guchar)c]);
	else
		g_string_append_c(text, c);
}

static int add_line(const git_diff_delta *delta, const git_diff_hunk *hunk, const git_diff_line *line,
                    void *data)
{
	Diff *diff = data;
	gboolean changed = line->origin == GIT_DIFF_LINE_ADDITION || line->origin == GIT_DIFF_LINE_DELETION;
	gboolean has_newline = line->content_len && line->content[line->content_len - 1] == '\n';

	if (diff->ended || (!changed && line->origin != GIT_DIFF_LINE_CONTEXT))
		return 0;
	diff->run = line->origin == diff->origin ? diff->run + 1 : 1;
	diff->origin = line->origin;
	if (diff->run > MAX_RUN) {
		if (diff->run == MAX_RUN + 1)
			g_string_append_printf(diff->text, "%c …\n", line->origin);
		return 0;
	}
	if (++diff->lines > MAX_DIFF_LINES) {
		g_string_append(diff->text, "  …\n");
		diff->ended = TRUE;
		return 0;
	}
	g_string_append_printf(diff->text, "%c ", line->origin);
	for (gsize i = 0; i < line->content_len - has_newline; i++) {
		if (changed || line->content[i] == '\0')
			add_visible(diff->text, line->content[i]);
		else
			g_string_append_c(diff->text, line->content[i]);
	}
	g_string_append(diff->text, has_newline || !changed ? "\n" : " (no newline)\n");
	return 0;
}

static int add_gap(const git_diff_delta *delta, const git_diff_hunk *hunk, void *data)
{
	Diff *diff = data;

	/* Further on, a difference may be only that the two windows end at different places. */
	diff->ended |= diff->lines && MAX(hunk->old_start, hunk->new_start) > WINDOW_LINES / 2;
	g_string_append(diff->text, diff->lines && !diff->ended ? "  …\n" : "");
	return 0;
}

static void show_diff(Result *result, const GString *expected, const GString *actual)
{
	static gboolean ready;
	git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION,
	                            .ignore_submodules = GIT_SUBMODULE_IGNORE_UNSPECIFIED,
	                            .flags = GIT_DIFF_FORCE_TEXT,
	                            .context_lines = CONTEXT_LINES};
	g_autoptr(GString) text = g_string_new(NULL);

	/* Not at start-up, since it reads the system's certificates. */
	if (!ready)
		git_libgit2_init();
	ready = TRUE;
	git_diff_buffers(expected->str, expected->len, NULL, actual->str, actual->len, NULL, &options, NULL,
	                 NULL, add_gap, add_line, &(Diff){text});
	result_show_diff(result, "Expected (-) and yours (+)", text->str);
}

void result_fail_at(Result *result, const Match *match, const char *expected_at, const char *actual_at,
                    gboolean trimmed)
{
	Span expected = match->expected_as_written, actual = match->actual_as_written;

	expected_at = expected.start + (expected_at - match->expected.start);
	actual_at = actual.start + (actual_at - match->actual.start);
	result->mismatch.expected_at = expected_at;
	result->mismatch.actual_at = actual_at;
	while (actual_at > actual.start && actual_at < actual.end && (*actual_at & 0xc0) == 0x80)
		actual_at--;

	gsize line = count_lines((Span){actual.start, actual_at}) + 1;
	gsize column = count_characters((Span){line_start(actual, actual_at), actual_at}) + 1;
	const char *remark = "";

	if (only_spacing_differs(match->expected, match->actual))
		remark = ": only spacing differs";
	else if (only_case_differs(expected, actual))
		remark = ": only letter case differs";
	else if (span_size(span_trim_end((Span){actual_at, actual.end})) == 0)
		remark = ", where it ends too soon";
	if (span_size(actual) == 0)
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s is empty.", match->label);
	else
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s differs at line %zu, column %zu%s.",
		            match->label, line, column, remark);

	g_autoptr(GString) wanted = window_around(expected, expected_at, trimmed);
	g_autoptr(GString) got = window_around(actual, actual_at, trimmed);

	show_diff(result, wanted, got);
}

void result_show_yours(Result *result, const Match *match)
{
	Span actual = match->actual_as_written;

	if (span_size(actual) == 0)
		result_show(result, "Yours", NOTHING, strlen(NOTHING));
	else if (g_utf8_validate_len(actual.start, span_size(actual), NULL))
		result_show(result, "Yours", actual.start, span_size(actual));
	else
		result_show_data(result, "Yours", actual);
}

void result_show_both(Result *result, const Match *match, const char *expected_label)
{
	result_show_data(result, expected_label, match->expected_as_written);
	result_show_yours(result, match);
}
