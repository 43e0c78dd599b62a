#include "config/lib/text.h"

#include <string.h>

#define CONTROL_PICTURES 0x2400
#define DELETE_PICTURE 0x2421
#define REPLACEMENT 0xfffd
/* In bytes, with room for a prefix. */
#define MAX_FILE_NAME 180

char *text_printable(const char *text, gssize size)
{
	const char *end = text + (size < 0 ? strlen(text) : (gsize)size);
	GString *printable = g_string_sized_new(end - text);

	while (text < end) {
		gunichar c =
			(guchar)*text < 0x80 ? (gunichar)*text : g_utf8_get_char_validated(text, end - text);
		gboolean valid = c <= 0x10ffff;

		text = valid ? g_utf8_next_char(text) : text + 1;
		if (c == '\r' && text < end && *text == '\n')
			continue;
		if (c < ' ' && c != '\n' && c != '\t')
			c += CONTROL_PICTURES;
		else if (c == 0x7f)
			c = DELETE_PICTURE;
		else if (!valid || (c >= 0x80 && c < 0xa0))
			c = REPLACEMENT;
		g_string_append_unichar(printable, c);
	}
	return g_string_free(printable, FALSE);
}

static gsize character_start(const char *text, gsize offset)
{
	for (int back = 0; back < 3 && offset > 0 && (text[offset] & 0xc0) == 0x80; back++)
		offset--;
	return offset;
}

char *text_excerpt(const char *text, gsize size, gsize most)
{
	if (size <= most)
		return text_printable(text, (gssize)size);

	gsize cut = character_start(text, most);
	g_autofree char *start = text_printable(text, (gssize)cut);

	return g_strdup_printf("%s\n[%zu more bytes]", start, size - cut);
}

char *text_ending(const char *text, gsize size, gsize most)
{
	if (size <= most)
		return text_printable(text, (gssize)size);

	gsize cut = character_start(text, size - most);
	g_autofree char *ending = text_printable(text + cut, (gssize)(size - cut));

	return g_strdup_printf("[%zu earlier bytes]\n%s", cut, ending);
}

char *text_as_file_name(const char *text)
{
	g_autofree char *escaped = g_uri_escape_string(text, "@+ ", TRUE);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
	gsize length = strlen(escaped);

	if (length > MAX_FILE_NAME)
		return g_strdup_printf("%.16s=%s", digest,
		                       g_utf8_find_next_char(escaped + length - MAX_FILE_NAME + 20, NULL));
	if (length == 0)
		return g_strdup("%00");
	/* It would be hidden, lead out of the folder, or look like an option. */
	if (*escaped == '.' || *escaped == '-')
		return g_strdup_printf("%%%02X%s", *escaped, escaped + 1);
	return g_steal_pointer(&escaped);
}
