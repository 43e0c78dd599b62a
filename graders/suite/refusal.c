#include "graders/suite/refusal.h"

#include <string.h>

/* A refusal is short, and so is what it is compared with. */
#define MAX_READ (64 * KIB)
#define NUMBER '\001'

static Span clip(Span text)
{
	return (Span){text.start, text.start + MIN(span_size(text), MAX_READ)};
}

/* The line without white space, and with one mark for each number, whatever its sign and its digits. */
static char *shape_of(Span line)
{
	GString *shape = g_string_new(NULL);

	for (const char *at = line.start; at < line.end; at++) {
		gboolean leads_digit = at + 1 < line.end && g_ascii_isdigit(at[1]);
		gboolean in_number = g_ascii_isdigit(*at) || (leads_digit && (*at == '-' || *at == '.'));

		if (in_number && (shape->len == 0 || shape->str[shape->len - 1] != NUMBER))
			g_string_append_c(shape, NUMBER);
		else if (!in_number && !g_ascii_isspace(*at))
			g_string_append_c(shape, *at);
	}
	return g_string_free(shape, FALSE);
}

static char *text_of(Span line)
{
	return g_strndup(line.start, span_size(line));
}

/* The set of the lines in the replies from `first` to `last`, each as `form` gives it. */
static GHashTable *lines_of(const Screen *screen, guint first, guint last, char *(*form)(Span))
{
	GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint line = first; line <= last; line++)
		for (Span rest = clip(screen_reply(screen, line)); span_size(rest);)
			g_hash_table_add(lines, form(span_next_line(&rest)));
	return lines;
}

gboolean refusal_is_result(const Screen *screen, guint refused, guint taken)
{
	g_autoptr(GHashTable) opening = lines_of(screen, 0, 0, shape_of);
	g_autoptr(GHashTable) results = lines_of(screen, taken, taken, shape_of);
	g_autoptr(GHashTable) before = lines_of(screen, refused - 1, refused - 1, text_of);
	gboolean has_result = FALSE;

	for (Span rest = clip(screen_reply(screen, refused)); span_size(rest);) {
		Span line = span_next_line(&rest);
		g_autofree char *shape = shape_of(line);
		g_autofree char *text = text_of(line);

		/* A prompt, a menu or a total that has not changed shows nothing either way. */
		if (!*shape || g_hash_table_contains(opening, shape) || g_hash_table_contains(before, text))
			continue;
		if (!g_hash_table_contains(results, shape))
			return FALSE;
		if (strchr(shape, NUMBER) && !strchr(":?>", shape[strlen(shape) - 1]))
			has_result = TRUE;
	}
	return has_result;
}
