/*
 * Not a MIME library's job: it would parse a student's .eml file instead of returning it, accept a body that
 * is cut short, and unescape file names, which forms do not escape. Guarding one takes this same scan.
 */
#include "cgi-bin/http/form.h"

#include <string.h>

#define MAX_PART_HEADERS (8 * KIB)
#define MAX_BOUNDARY 200
#define MAX_FIELD (64 * KIB)

static void part_free(gpointer data)
{
	Part *part = data;

	g_free(part->name);
	g_free(part->filename);
	g_bytes_unref(part->content);
	g_free(part);
}

/* A value ends at the quote before a semicolon or the end: LearnDash leaves quotes in a file name as they
 * are. */
static const char *value_end(const char *value)
{
	if (*value != '"')
		return value + strcspn(value, ";");
	for (const char *quote = strchr(value + 1, '"'); quote; quote = strchr(quote + 1, '"')) {
		char next = quote[1 + strspn(quote + 1, " \t")];

		if (next == ';' || next == '\0')
			return quote;
	}
	return value + strlen(value);
}

static char *header_parameter(const char *header, const char *wanted)
{
	for (const char *at = strchr(header, ';'); at; at = strchr(at, ';')) {
		const char *name = at + 1 + strspn(at + 1, " \t"), *equals = name + strcspn(name, "=;");

		at = equals;
		if (*equals != '=')
			continue;

		const char *value = equals + 1 + (equals[1] == '"');

		at = value_end(equals + 1);
		if ((gsize)(equals - name) == strlen(wanted) &&
		    g_ascii_strncasecmp(name, wanted, strlen(wanted)) == 0)
			return g_strndup(value, at - value);
	}
	return NULL;
}

/* RFC 8187's UTF-8'LANGUAGE'ESCAPED, or else the plain one. */
static char *read_filename(const char *disposition)
{
	g_autofree char *extended = header_parameter(disposition, "filename*");
	g_auto(GStrv) pieces = g_strsplit(extended ? extended : "", "'", 3);
	g_autofree char *bytes = g_strv_length(pieces) == 3 ? g_uri_unescape_string(pieces[2], NULL) : NULL;

	if (bytes && g_ascii_strcasecmp(pieces[0], "UTF-8") == 0)
		return g_steal_pointer(&bytes);
	if (bytes && g_ascii_strcasecmp(pieces[0], "ISO-8859-1") == 0)
		return g_convert(bytes, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
	return header_parameter(disposition, "filename");
}

static gboolean add_part(GPtrArray *parts, GBytes *body, const char *start, const char *end, GError **error)
{
	const char *blank = memmem(start, MIN((gsize)(end - start), MAX_PART_HEADERS), "\r\n\r\n", 4);
	g_autofree char *headers = blank ? g_strndup(start, blank - start) : g_strdup("");
	char *disposition = strcasestr(headers, "\r\nContent-Disposition:");

	if (!blank || !disposition)
		return fail(error, FAULT_SUBMISSION, "a part has no Content-Disposition in its first 8 KiB");
	if (parts->len == FORM_MAX_PARTS)
		return fail(error, FAULT_SUBMISSION, "it has more than %d parts; send a zip instead",
		            FORM_MAX_PARTS);
	disposition += 2;
	disposition[strcspn(disposition, "\r")] = '\0';

	gsize offset = blank + 4 - (const char *)g_bytes_get_data(body, NULL);
	Part part = {header_parameter(disposition, "name"), read_filename(disposition),
	             g_bytes_new_from_bytes(body, offset, end - (blank + 4))};

	g_ptr_array_add(parts, g_memdup2(&part, sizeof part));
	return TRUE;
}

/* The same bytes inside a longer line are content. */
static gboolean ends_delimiter(const char *after, const char *end)
{
	if (end - after >= 2 && memcmp(after, "--", 2) == 0)
		return TRUE;
	while (after < end && (*after == ' ' || *after == '\t'))
		after++;
	return end - after >= 2 && memcmp(after, "\r\n", 2) == 0;
}

static const char *find_delimiter(const char *at, const char *end, const char *delimiter)
{
	gsize length = strlen(delimiter);

	for (;;) {
		at = memmem(at, end - at, delimiter, length);
		if (!at || ends_delimiter(at + length, end))
			return at;
		at += length;
	}
}

static gboolean split(GPtrArray *parts, GBytes *body, const char *boundary, GError **error)
{
	g_autofree char *delimiter = g_strconcat("\r\n--", boundary, NULL);
	gsize size, length = strlen(delimiter);
	const char *data = bytes_text(body, &size), *end = data + size;
	/* The first has no line before it. */
	const char *first = find_delimiter(data, end, delimiter + 2);
	const char *after = first ? first + length - 2 : NULL;

	/* Two dashes follow the last. */
	while (after && *after != '-') {
		const char *next = find_delimiter(after, end, delimiter);

		if (next && !add_part(parts, body, after, next, error))
			return FALSE;
		after = next ? next + length : NULL;
	}
	if (!after)
		return fail(error, FAULT_SUBMISSION, "the body ends before its closing boundary");
	return TRUE;
}

GPtrArray *form_parse(const char *content_type, GBytes *body, GError **error)
{
	gboolean is_form = content_type && g_ascii_strncasecmp(content_type, "multipart/form-data", 19) == 0;
	g_autofree char *boundary = is_form ? header_parameter(content_type, "boundary") : NULL;
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);

	if (!boundary || !*g_strchomp(boundary) || strlen(boundary) > MAX_BOUNDARY) {
		fail(error, FAULT_SUBMISSION,
		     "the Content-Type must be multipart/form-data, with a boundary");
		return NULL;
	}
	return split(parts, body, boundary, error) ? g_steal_pointer(&parts) : NULL;
}

const Part *form_get(const GPtrArray *parts, const char *name)
{
	EACH (Part, part, parts)
		if (g_strcmp0(part->name, name) == 0)
			return part;
	return NULL;
}

char *form_get_text(const GPtrArray *parts, const char *name)
{
	const Part *part = form_get(parts, name);
	gsize size = 0;
	const char *text = part ? bytes_text(part->content, &size) : NULL;

	return size && size <= MAX_FIELD ? g_utf8_make_valid(text, (gssize)size) : NULL;
}
