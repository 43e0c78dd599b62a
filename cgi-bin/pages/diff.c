/* A diff, in which the characters that differ between a line and its replacement are marked. */
#include "cgi-bin/pages/html.h"

#include <string.h>

/* The sign and its space. */
#define PREFIX 2

static const char *content_of(const char *line)
{
	return line[1] == ' ' ? line + PREFIX : line + 1;
}

static gboolean continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Marks what is left of `text` between the start and the end that it shares with `partner`. */
static void add_marked(Page *page, const char *text, const char *partner)
{
	gsize length = strlen(text), other_length = strlen(partner), start = 0, end = 0;

	while (text[start] && text[start] == partner[start])
		start++;
	while (continues_character(text[start]))
		start--;
	while (start + end < MIN(length, other_length) &&
	       text[length - end - 1] == partner[other_length - end - 1])
		end++;
	while (end && continues_character(text[length - end]))
		end--;

	g_autofree char *before = g_strndup(text, start);
	g_autofree char *middle = g_strndup(text + start, length - end - start);

	html(page, "%s<mark>%s</mark>%s", before, middle, text + length - end);
}

/* Each line of a run is set against the one in the same place of the other run, if there is one. */
static void add_run(Page *page, const char *tag, char **lines, gsize count, char **partners,
                    gsize partner_count)
{
	for (gsize i = 0; i < count; i++) {
		html(page, "<%s><span class=\"sign\">%c </span>", tag, *lines[i]);
		if (i < partner_count)
			add_marked(page, content_of(lines[i]), content_of(partners[i]));
		else
			html(page, "%s", content_of(lines[i]));
		html(page, "\n</%s>", tag);
	}
}

static gsize count_run(char **lines, char sign)
{
	gsize count = 0;

	while (lines[count] && *lines[count] == sign)
		count++;
	return count;
}

void html_diff(Page *page, const char *text, gboolean is_verdict)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	html(page, "<pre class=\"diff %s\"><code>", is_verdict ? "verdict" : "change");
	for (char **line = lines; *line && (**line || line[1]);) {
		gsize removed = count_run(line, '-');
		gsize added = count_run(line + removed, '+');

		add_run(page, "del", line, removed, line + removed, added);
		add_run(page, "ins", line + removed, added, line, removed);
		line += removed + added;
		if (removed + added == 0)
			html(page, "<span>%s\n</span>", *line++);
	}
	html(page, "</code></pre>");
}
