/*
 * A search looks at the output as a person sees it, where Enter ends the line of a prompt. Failing that, it
 * looks at the output as a file would hold it, where "Number: " and "25" are one line.
 */
#include "graders/suite/screen.h"

#include "graders/suite/search.h"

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

void screen_update(Screen *screen, const GString *output)
{
	const char *news = output->str + screen->output->len;
	gssize size = (gssize)(output->len - screen->output->len);

	g_string_append_len(screen->output, news, size);
	g_string_append_len(screen->shown, news, size);
	g_string_append_len(screen->transcript, news, size);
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

gboolean screen_find_text(const Screen *screen, Span wanted, gsize *offset)
{
	Span shown = span_of_string(screen->shown);
	Span output = span_of_string(screen->output);
	const char *found =
		search_text(shown, shown.start + offset_in_shown(screen, *offset), wanted, screen->labels);

	if (found) {
		*offset = offset_in_output(screen, found - shown.start + span_size(wanted));
		return TRUE;
	}
	found = search_text(output, output.start + *offset, wanted, screen->labels);
	if (!found)
		return FALSE;

	gsize start = found - output.start;

	if (!crosses_enter(screen, start, start + span_size(wanted)))
		return FALSE;
	*offset = start + span_size(wanted);
	return TRUE;
}

static gboolean find_pattern(const GString *text, const GRegex *pattern, gsize *offset, GError **error)
{
	g_autoptr(GMatchInfo) match = NULL;
	int end = 0;

	if (!g_regex_match_full(pattern, text->str + *offset, (gssize)(text->len - *offset), 0, 0, &match,
	                        error))
		return FALSE;
	g_match_info_fetch_pos(match, 0, NULL, &end);
	*offset += end;
	return TRUE;
}

gboolean screen_find_pattern(const Screen *screen, const GRegex *pattern, gsize *offset, GError **error)
{
	gsize shown_offset = offset_in_shown(screen, *offset);

	if (find_pattern(screen->shown, pattern, &shown_offset, error)) {
		*offset = offset_in_output(screen, shown_offset);
		return TRUE;
	}
	return !*error && find_pattern(screen->output, pattern, offset, error);
}
