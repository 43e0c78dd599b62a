/* What a compiler does to a text before it looks for tokens, so that no spelling hides a word. */
#include "graders/source/source.h"

#include <string.h>

#define TRIGRAPHS "=/'()!<>-"
#define TRIGRAPH_MEANINGS "#\\^[]|{}~"

typedef struct {
	Span rest;
	GString *text;
	GArray *line_starts;
} Translation;

static gboolean starts_with(Span span, const char *text)
{
	return span_common(span, span_of_text(text)) == strlen(text);
}

static void start_line(Translation *translation)
{
	gsize offset = translation->text->len;

	g_array_append_val(translation->line_starts, offset);
}

/* The size of the line's end that `span` starts with, or 0. */
static gsize line_end_size(Span span)
{
	if (starts_with(span, "\r\n"))
		return 2;
	return span_size(span) && (*span.start == '\n' || *span.start == '\r');
}

static void copy_next(Translation *translation)
{
	gsize size = line_end_size(translation->rest);

	g_string_append_c(translation->text, size ? '\n' : *translation->rest.start);
	translation->rest.start += MAX(size, 1);
	if (size)
		start_line(translation);
}

/* What the trigraph at the start of `span` stands for, or NUL. */
static char trigraph_at(Span span)
{
	if (span_size(span) < 3 || span.start[0] != '?' || span.start[1] != '?' || !span.start[2])
		return '\0';

	const char *found = strchr(TRIGRAPHS, span.start[2]);

	if (!found)
		return '\0';
	return TRIGRAPH_MEANINGS[found - TRIGRAPHS];
}

/* One in a comment or a string is punctuation, as in "why??/", which compilers leave alone by default. */
gboolean source_has_trigraphs(const Source *source)
{
	const char *end = span_of_bytes(source->content).end;

	for (gint64 at = 0; at < source->tokens->len; at++) {
		const Token *token = source_token(source, at);

		if (token_is(token, "?") && trigraph_at((Span){token->text.start, end}))
			return TRUE;
	}
	return FALSE;
}

/* Compilers allow blanks between the backslash and the line's end. */
static gboolean take_splice(Translation *translation, const char *after_backslash)
{
	Span rest = {after_backslash, translation->rest.end};

	while (span_size(rest) && strchr(" \t\f\v", *rest.start))
		rest.start++;
	if (!line_end_size(rest))
		return FALSE;
	translation->rest.start = rest.start + line_end_size(rest);
	start_line(translation);
	return TRUE;
}

static void translate_c(Translation *translation, gboolean has_trigraphs)
{
	const char *at = translation->rest.start;
	char meaning = trigraph_at(translation->rest);

	if (has_trigraphs && meaning) {
		if (meaning == '\\' && take_splice(translation, at + 3))
			return;
		g_string_append_c(translation->text, meaning);
		translation->rest.start += 3;
	} else if (*at != '\\' || !take_splice(translation, at + 1)) {
		copy_next(translation);
	}
}

/* Takes \u0061, Java's \uu0061 or JavaScript's \u{61} off `rest`. Returns -1 if there is none. */
static int take_escape(Span *rest)
{
	Span digits = *rest;
	int value = 0, count = 0;

	if (!starts_with(digits, "\\u"))
		return -1;
	digits.start++;
	while (starts_with(digits, "u"))
		digits.start++;

	gboolean has_braces = starts_with(digits, "{");

	digits.start += has_braces;
	while (span_size(digits) && g_ascii_isxdigit(*digits.start) && value <= 0x10ffff &&
	       (has_braces || count < 4)) {
		value = value * 16 + g_ascii_xdigit_value(*digits.start++);
		count++;
	}
	if (has_braces ? !starts_with(digits, "}") : count < 4)
		return -1;
	rest->start = digits.start + has_braces;
	return value;
}

/* Takes a character in UTF-8 off `rest`. Returns -1 if there is none. */
static int take_character(Span *rest)
{
	gunichar c = g_utf8_get_char_validated(rest->start, (gssize)span_size(*rest));

	if (!g_unichar_validate(c))
		return -1;
	rest->start = g_utf8_next_char(rest->start);
	return (int)c;
}

/* Within a name, Java passes over these. */
static gboolean is_ignorable(int c)
{
	return g_unichar_type(c) == G_UNICODE_FORMAT || (g_unichar_iscntrl(c) && !g_ascii_isspace(c));
}

static void translate_java(Translation *translation)
{
	Span rest = translation->rest;
	int escaped = take_escape(&rest);
	int c = escaped >= 0 ? escaped : take_character(&rest);

	if (c >= 0 && is_ignorable(c)) {
		translation->rest = rest;
	} else if (escaped >= 0 && g_unichar_validate(escaped)) {
		g_string_append_unichar(translation->text, escaped == '\r' ? '\n' : escaped);
		translation->rest = rest;
	} else {
		/* The second of two backslashes starts no escape. */
		if (starts_with(translation->rest, "\\\\"))
			copy_next(translation);
		copy_next(translation);
	}
}

static void translate_javascript(Translation *translation)
{
	Span rest = translation->rest;
	int escaped = take_escape(&rest);
	int c = escaped >= 0 ? escaped : take_character(&rest);
	gboolean is_wide_space = c == 0xfeff || (c >= 0x80 && g_unichar_type(c) == G_UNICODE_SPACE_SEPARATOR);

	if (escaped >= 0 && escaped < 0x80 && (g_ascii_isalnum(c) || c == '_' || c == '$')) {
		g_string_append_c(translation->text, (char)c);
		translation->rest = rest;
	} else if (escaped < 0 && is_wide_space) {
		g_string_append_c(translation->text, ' ');
		translation->rest = rest;
	} else {
		if (starts_with(translation->rest, "\\\\"))
			copy_next(translation);
		copy_next(translation);
	}
}

/* Python takes a name in wide or bold letters for the plain one. Comments and strings stay as they are. */
static GBytes *with_plain_names(const Source *source)
{
	Span rest = span_of_bytes(source->content);
	GString *text = g_string_new(NULL);

	for (gint64 at = 0; at < source->tokens->len; at++) {
		const Token *token = source_token(source, at);
		g_autofree char *name = token->kind == TOKEN_WORD ? token_text(token) : NULL;

		if (!name || g_str_is_ascii(name) || !g_utf8_validate(name, -1, NULL))
			continue;

		g_autofree char *plain = g_utf8_normalize(name, -1, G_NORMALIZE_NFKC);

		if (!g_str_is_ascii(plain) || strpbrk(plain, " .,()"))
			continue;
		g_string_append_len(text, rest.start, token->text.start - rest.start);
		g_string_append(text, plain);
		rest.start = token->text.end;
	}
	g_string_append_len(text, rest.start, (gssize)span_size(rest));
	return g_string_free_to_bytes(text);
}

Source *source_read_translated(GBytes *content, Language language, gboolean has_trigraphs)
{
	Translation translation = {.rest = span_of_bytes(content),
	                           .text = g_string_new(NULL),
	                           .line_starts = g_array_new(FALSE, FALSE, sizeof(gsize))};

	if (starts_with(translation.rest, "\xef\xbb\xbf"))
		translation.rest.start += 3;
	while (span_size(translation.rest)) {
		if (language_is_c(language))
			translate_c(&translation, has_trigraphs);
		else if (language == LANGUAGE_JAVA)
			translate_java(&translation);
		else if (language == LANGUAGE_JAVASCRIPT)
			translate_javascript(&translation);
		else
			copy_next(&translation);
	}

	g_autoptr(GBytes) text = g_string_free_to_bytes(translation.text);
	g_autoptr(GArray) line_starts = translation.line_starts;

	if (language != LANGUAGE_PYTHON)
		return source_read_lines(text, language, line_starts);

	g_autoptr(Source) as_written = source_read_text(text, language);
	g_autoptr(GBytes) plain = with_plain_names(as_written);

	return source_read_text(plain, language);
}
