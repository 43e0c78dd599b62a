/*
 * A search looks at the output as a person sees it, where Enter ends the line of a prompt. Failing that, it
 * looks at the output as a file would hold it, where "Number: " and "25" are one line.
 */
#include "graders/suite/screen.h"

#include "graders/suite/compare.h"
#include "graders/suite/search.h"

#include <string.h>

#define MAX_PROMPT 200
#define SHELL_COMPLAINT "sh: ((line )?1: )?(?i:pause|cls|color|title|mode|chcp): (command )?not found"

Screen *screen_new(void)
{
	Screen *screen = g_new0(Screen, 1);

	screen->output = g_string_new(NULL);
	screen->shown = g_string_new(NULL);
	screen->transcript = g_string_new(NULL);
	screen->enters = g_array_new(FALSE, FALSE, sizeof(gsize));
	return screen;
}

void screen_free(Screen *screen)
{
	g_string_free(screen->output, TRUE);
	g_string_free(screen->shown, TRUE);
	g_string_free(screen->transcript, TRUE);
	g_array_unref(screen->enters);
	g_free(screen);
}

/* What the shell says to system("pause") is not the program's answer. Blanks keep every offset. */
static void blank_complaints(GString *text)
{
	if (!memmem(text->str, text->len, "sh: ", strlen("sh: ")))
		return;

	g_autoptr(GRegex) complaint = g_regex_new(SHELL_COMPLAINT, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start, end;

	g_regex_match_full(complaint, text->str, (gssize)text->len, 0, 0, &match, NULL);
	while (g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end)) {
		memset(text->str + start, ' ', end - start);
		g_match_info_next(match, NULL);
	}
}

void screen_update(Screen *screen, const GString *output)
{
	Span news = {output->str + screen->output->len, output->str + output->len};
	gssize size = (gssize)span_size(news);
	g_autoptr(GString) searched =
		screen->ignores_case ? in_lower_case(news) : g_string_new_len(news.start, size);

	blank_complaints(searched);
	g_string_append_len(screen->output, searched->str, size);
	g_string_append_len(screen->shown, searched->str, size);
	g_string_append_len(screen->transcript, news.start, size);
}

void screen_add_typed(Screen *screen, Span line)
{
	g_array_append_val(screen->enters, screen->output->len);
	g_string_append_c(screen->shown, '\n');
	g_string_append_printf(screen->transcript, "«%.*s»\n", (int)span_size(line), line.start);
}

static gsize enter_at(const Screen *screen, guint index)
{
	return g_array_index(screen->enters, gsize, index);
}

/* An Enter at that very offset is still to come. */
static gsize offset_in_shown(const Screen *screen, gsize offset)
{
	guint passed = 0;

	while (passed < screen->enters->len && enter_at(screen, passed) < offset)
		passed++;
	return offset + passed;
}

static gsize offset_in_output(const Screen *screen, gsize shown_offset)
{
	guint passed = 0;

	while (passed < screen->enters->len && enter_at(screen, passed) + passed < shown_offset)
		passed++;
	return shown_offset - passed;
}

/* Whether a text runs across an Enter. The prompt "Number 1" and the answer "25" do not make 125. */
static gboolean crosses_enter(const Screen *screen, gsize start, gsize end)
{
	const char *text = screen->output->str;
	gboolean crosses = FALSE;

	for (guint i = 0; i < screen->enters->len; i++) {
		gsize enter = enter_at(screen, i);

		if (enter <= start || enter >= end)
			continue;
		if (g_ascii_isdigit(text[enter - 1]) && g_ascii_isdigit(text[enter]))
			return FALSE;
		crosses = TRUE;
	}
	return crosses;
}

Span screen_reply(const Screen *screen, guint line)
{
	Span reply = span_of_string(screen->output);

	if (line < screen->enters->len)
		reply.end = reply.start + enter_at(screen, line);
	if (line > 0)
		reply.start += enter_at(screen, line - 1);
	return reply;
}

/* The unfinished line at the end of a reply, if it asks for something. */
static Span prompt_of(Span reply)
{
	Span prompt = {reply.end, reply.end};

	while (prompt.start > reply.start && prompt.start[-1] != '\n' && span_size(prompt) < MAX_PROMPT)
		prompt.start--;

	Span words = span_trim_end(prompt);

	if (span_size(words) && words.end[-1] && strchr(":?>", words.end[-1]))
		return prompt;
	return (Span){reply.end, reply.end};
}

/* Where the output that the cursor asks for starts. */
static gsize fresh_offset(const Screen *screen, const Cursor *cursor)
{
	gsize typed_at = cursor->after_lines ? enter_at(screen, cursor->after_lines - 1) : 0;

	return MAX(cursor->offset, typed_at);
}

/* Whether a text that ends there came too early to be an answer, as the 25 of "Side (at most 25): ". */
static gboolean is_stale(const Screen *screen, const Cursor *cursor, gsize end)
{
	const char *place = screen->output->str + end;

	if (cursor->after_lines == 0)
		return FALSE;
	if (end <= enter_at(screen, cursor->after_lines - 1))
		return TRUE;
	for (guint line = cursor->after_lines; line < screen->enters->len; line++)
		if (end <= enter_at(screen, line))
			return place > prompt_of(screen_reply(screen, line)).start;
	return FALSE;
}

static gboolean find_text_as_shown(const Screen *screen, Span wanted, Cursor *cursor)
{
	Span shown = span_of_string(screen->shown);
	const char *from = shown.start + offset_in_shown(screen, cursor->offset);

	for (;;) {
		const char *found = search_text(shown, from, wanted, screen->labels);

		if (!found)
			return FALSE;

		gsize end = offset_in_output(screen, found - shown.start + span_size(wanted));

		if (!is_stale(screen, cursor, end)) {
			cursor->offset = end;
			return TRUE;
		}
		from = found + 1;
	}
}

static gboolean find_text_across_enter(const Screen *screen, Span wanted, Cursor *cursor)
{
	Span output = span_of_string(screen->output);
	const char *from = output.start + cursor->offset;

	for (;;) {
		const char *found = search_text(output, from, wanted, screen->labels);

		if (!found)
			return FALSE;

		gsize start = found - output.start;
		gsize end = start + span_size(wanted);

		if (crosses_enter(screen, start, end) && !is_stale(screen, cursor, end)) {
			cursor->offset = end;
			return TRUE;
		}
		from = found + 1;
	}
}

gboolean screen_find_text(const Screen *screen, Span wanted, Cursor *cursor)
{
	g_autoptr(GString) lower = screen->ignores_case ? in_lower_case(wanted) : NULL;

	if (span_size(wanted) == 0)
		return TRUE;
	if (lower)
		wanted = span_of_string(lower);
	return find_text_as_shown(screen, wanted, cursor) || find_text_across_enter(screen, wanted, cursor);
}

char *screen_find_longer_number(const Screen *screen, Span wanted, const Cursor *cursor)
{
	g_autoptr(GString) lower = screen->ignores_case ? in_lower_case(wanted) : NULL;
	Span shown = span_of_string(screen->shown);

	if (lower)
		wanted = span_of_string(lower);
	shown.start += offset_in_shown(screen, fresh_offset(screen, cursor));
	/* If the text is there as a whole number, it was passed over only because it lies in a prompt. */
	for (const char *whole = search_text(shown, shown.start, wanted, screen->labels); whole;
	     whole = search_text(shown, shown.start, wanted, screen->labels))
		shown.start = whole + span_size(wanted);
	return search_longer_number(shown, wanted);
}

/* `text` is the screen's `shown` or its `output`, and `from` is an offset in the output. */
static gboolean find_pattern(const Screen *screen, const GString *text, gsize from, const GRegex *pattern,
                             Cursor *cursor, GError **error)
{
	gboolean is_shown = text == screen->shown;
	gsize start = is_shown ? offset_in_shown(screen, from) : from;
	g_autoptr(GMatchInfo) match = NULL;
	int match_end = 0;

	if (*error)
		return FALSE;
	g_regex_match_full(pattern, text->str + start, (gssize)(text->len - start), 0, 0, &match, error);
	while (!*error && g_match_info_matches(match)) {
		g_match_info_fetch_pos(match, 0, NULL, &match_end);

		gsize end = is_shown ? offset_in_output(screen, start + match_end) : start + match_end;

		/* A pattern that takes an empty text is met by no output at all. */
		if (match_end == 0 && from == fresh_offset(screen, cursor))
			return TRUE;
		if (!is_stale(screen, cursor, end)) {
			cursor->offset = end;
			return TRUE;
		}
		g_match_info_next(match, error);
	}
	return FALSE;
}

gboolean screen_find_pattern(const Screen *screen, const GRegex *pattern, Cursor *cursor, GError **error)
{
	gsize fresh = fresh_offset(screen, cursor);

	if (find_pattern(screen, screen->shown, fresh, pattern, cursor, error))
		return TRUE;
	/* A match may also start in the prompt, and end in the answer. */
	if (fresh > cursor->offset &&
	    find_pattern(screen, screen->shown, cursor->offset, pattern, cursor, error))
		return TRUE;
	return find_pattern(screen, screen->output, cursor->offset, pattern, cursor, error);
}
