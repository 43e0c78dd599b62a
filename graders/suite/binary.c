#include "graders/suite/binary.h"

#include <string.h>

#define ROW 16
#define ROWS_SHOWN 4
/* Those that a terminal knows, and the mark with which DOS ended a file. */
#define TEXT_CONTROLS "\a\b\t\n\v\f\r\032\033"
#define BINARY_ENDINGS ".bin .raw .img .bmp .png .jpg .jpeg .gif .wav .zip .gz .ser .pkl .npy"
/* These formats have a text form too. */
#define MIXED_ENDINGS ".dat .data .enc .pbm .pgm .ppm .pdf"

static gboolean has_controls(Span content)
{
	for (const char *at = content.start; at < content.end; at++)
		if (*at == '\0' || ((guchar)*at < ' ' && !strchr(TEXT_CONTROLS, *at)))
			return TRUE;
	return FALSE;
}

static gboolean is_utf8(Span content)
{
	return g_utf8_validate_len(content.start, span_size(content), NULL);
}

gboolean binary_is(const char *path, Span content)
{
	if (has_controls(content))
		return TRUE;
	if (path && path_ends_in(path, BINARY_ENDINGS))
		return TRUE;
	return path && path_ends_in(path, MIXED_ENDINGS) && !is_utf8(content);
}

gboolean expected_is_binary(const Expected *expected)
{
	Span content = span_of_bytes(expected->content);

	/* Whatever a file is called, text in it is compared as text. */
	if (!has_controls(content) && is_utf8(content) && span_size(span_trim_end(content)) > 0)
		return FALSE;
	/* The label of a file that the program writes is its path. */
	return binary_is(expected->path, content) || binary_is(expected->label, content);
}

/*
 * Nearly any bytes are valid UTF-16. What somebody wrote has only assigned characters, and either some of
 * ASCII, such as a space or a newline, or a word in one script.
 */
static gboolean is_writing(Span utf8)
{
	gboolean has_ascii = FALSE, mixes_scripts = FALSE;
	GUnicodeScript script = G_UNICODE_SCRIPT_COMMON;
	gsize count = 0;

	if (has_controls(utf8) || !is_utf8(utf8))
		return FALSE;
	for (const char *at = utf8.start; at < utf8.end; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		GUnicodeScript own = g_unichar_get_script(c);

		/* Emoji are often newer than the library. */
		if (own == G_UNICODE_SCRIPT_UNKNOWN && c <= 0xffff)
			return FALSE;
		if (own == G_UNICODE_SCRIPT_HIRAGANA || own == G_UNICODE_SCRIPT_KATAKANA)
			own = G_UNICODE_SCRIPT_HAN;
		if (script == G_UNICODE_SCRIPT_COMMON)
			script = own;
		mixes_scripts |= own != G_UNICODE_SCRIPT_COMMON && own != script;
		has_ascii |= c < 0x80;
		count++;
	}
	return has_ascii || count == 0 || (count > 1 && !mixes_scripts);
}

/* Under a name that binary data often has, a few letters are no proof of text. */
static gboolean is_wide_text(const char *path, Span utf8)
{
	gsize ascii = 0;

	if (!is_writing(utf8))
		return FALSE;
	if (!path_ends_in(path, MIXED_ENDINGS) || memchr(utf8.start, '\n', span_size(utf8)))
		return TRUE;
	for (const char *at = utf8.start; at < utf8.end; at++)
		ascii += (guchar)*at < 0x80;
	return 2 * ascii > span_size(utf8);
}

GBytes *binary_or_unix_text(const File *file)
{
	Span content = span_of_bytes(file->content);
	g_autoptr(GBytes) text = bytes_unix_text(file->content);
	gboolean is_wide = span_size(content) >= 2 && memcmp(content.start, "\xff\xfe", 2) == 0;

	if (binary_is(file->path, span_of_bytes(text)) ||
	    (is_wide && !is_wide_text(file->path, span_of_bytes(text))))
		return g_bytes_ref(file->content);
	return g_steal_pointer(&text);
}

/* As `hexdump -C` prints it, after `lead`. Past the end of the data there is no row. */
static void add_row(GString *text, const char *lead, Span data, gsize offset)
{
	if (offset >= span_size(data))
		return;

	const char *bytes = data.start + offset;
	gsize count = MIN(ROW, span_size(data) - offset);

	g_string_append_printf(text, "%s%08zx ", lead, offset);
	for (gsize i = 0; i < count; i++)
		g_string_append_printf(text, " %02x", (guchar)bytes[i]);
	g_string_append_printf(text, "%*s  |", (int)(3 * (ROW - count)), "");
	for (gsize i = 0; i < count; i++)
		g_string_append_c(text, g_ascii_isprint(bytes[i]) ? bytes[i] : '.');
	g_string_append(text, "|\n");
}

static Span row_of(Span data, gsize offset)
{
	gsize size = span_size(data);

	return (Span){data.start + MIN(offset, size), data.start + MIN(offset + ROW, size)};
}

static void show_difference(Result *result, Span expected, Span actual, gsize place)
{
	g_autoptr(GString) text = g_string_new(NULL);
	gsize first = place < ROW ? 0 : (place / ROW - 1) * ROW;

	for (gsize offset = first; offset < first + ROWS_SHOWN * ROW; offset += ROW) {
		if (span_equal(row_of(expected, offset), row_of(actual, offset))) {
			add_row(text, "  ", expected, offset);
		} else {
			add_row(text, "- ", expected, offset);
			add_row(text, "+ ", actual, offset);
		}
	}
	result_show_diff(result, "Expected (-) and yours (+), in hex", text->str);
}

void binary_compare(const Match *match, Result *result)
{
	Span expected = match->expected_as_written;
	Span actual = match->actual_as_written;
	gsize place = span_common(expected, actual);

	if (span_equal(expected, actual))
		return;
	if (span_size(expected) == span_size(actual))
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your %s differs at byte offset %zu (0x%zx).",
		            match->label, place, place);
	else
		result_fail(result, VERDICT_WRONG_OUTPUT,
		            "Your %s differs at byte offset %zu (0x%zx). Its size is %zu, and should be %zu.",
		            match->label, place, place, span_size(actual), span_size(expected));
	show_difference(result, expected, actual, place);
}

void result_show_data(Result *result, const char *label, Span data)
{
	if (!binary_is(NULL, data)) {
		result_show(result, label, data.start, span_size(data));
		return;
	}

	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *hex_label = g_strconcat(label, ", in hex", NULL);
	gsize shown = 2 * ROWS_SHOWN * ROW;

	for (gsize offset = 0; offset < shown; offset += ROW)
		add_row(text, "", data, offset);
	if (span_size(data) > shown)
		g_string_append_printf(text, "[%zu more bytes]", span_size(data) - shown);
	result_show(result, hex_label, text->str, text->len);
}
