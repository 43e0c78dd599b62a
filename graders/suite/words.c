#include "graders/suite/words.h"

#include <string.h>

static void add_each(Words *words, const char *first, va_list rest)
{
	for (const char *word = first; word; word = va_arg(rest, const char *))
		g_ptr_array_add(words, g_strdup(word));
}

Words *words_new(const char *first, ...)
{
	Words *words = g_ptr_array_new_null_terminated(8, g_free, TRUE);
	va_list rest;

	va_start(rest, first);
	add_each(words, first, rest);
	va_end(rest);
	return words;
}

void words_add(Words *words, const char *first, ...)
{
	va_list rest;

	va_start(rest, first);
	add_each(words, first, rest);
	va_end(rest);
}

void words_add_printf(Words *words, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(words, g_strdup_vprintf(format, args));
	va_end(args);
}

void words_add_path(Words *words, const char *path)
{
	words_add_printf(words, "%s%s", strchr("-@+", *path) ? "./" : "", path);
}

void words_add_all(Words *words, const Words *more)
{
	EACH (char, word, more)
		words_add(words, word, NULL);
}

const char *const *words_vector(const Words *words)
{
	return (const char *const *)words->pdata;
}

char *words_quote(const Words *words)
{
	GString *line = g_string_new(NULL);

	EACH (char, word, words) {
		gboolean plain =
			*word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_")];
		g_autofree char *quoted = plain ? g_strdup(word) : g_shell_quote(word);

		g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
	}
	return g_string_free(line, FALSE);
}
