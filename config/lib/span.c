#include "config/lib/span.h"

#include <string.h>

Span span_of_bytes(GBytes *bytes)
{
	gsize size;
	const char *text = bytes_text(bytes, &size);

	return (Span){text, text + size};
}

Span span_of_text(const char *text)
{
	return (Span){text, text + strlen(text)};
}

Span span_of_string(const GString *string)
{
	return (Span){string->str, string->str + string->len};
}

gsize span_size(Span span)
{
	return span.end - span.start;
}

gboolean span_equal(Span a, Span b)
{
	return span_size(a) == span_size(b) && memcmp(a.start, b.start, span_size(a)) == 0;
}

Span span_trim_end(Span span)
{
	while (span.end > span.start && g_ascii_isspace(span.end[-1]))
		span.end--;
	return span;
}

Span span_next_line(Span *rest)
{
	const char *newline = memchr(rest->start, '\n', span_size(*rest));
	Span line = {rest->start, newline ? newline : rest->end};

	rest->start = newline ? newline + 1 : rest->end;
	return line;
}

Span span_next_token(Span *rest)
{
	while (rest->start < rest->end && g_ascii_isspace(*rest->start))
		rest->start++;

	const char *start = rest->start;

	while (rest->start < rest->end && !g_ascii_isspace(*rest->start))
		rest->start++;
	return (Span){start, rest->start};
}

gsize span_common(Span a, Span b)
{
	gsize most = MIN(span_size(a), span_size(b)), length = 0;

	while (length < most && a.start[length] == b.start[length])
		length++;
	return length;
}

GString *span_trimmed_lines(Span span)
{
	GString *text = g_string_sized_new(span_size(span));

	for (span = span_trim_end(span); span_size(span);) {
		Span line = span_trim_end(span_next_line(&span));

		g_string_append_len(text, line.start, (gssize)span_size(line));
		if (span_size(span))
			g_string_append_c(text, '\n');
	}
	return text;
}
