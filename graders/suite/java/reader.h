/* Reads binary data as Java writes it, with the high byte of a number first. */
#pragma once

#include "config/lib/span.h"

typedef struct {
	Span rest;
	gboolean has_failed; /* once it has, all that is taken is empty or 0 */
} Reader;

static inline Span reader_take(Reader *reader, gsize size)
{
	const char *start = reader->rest.start;

	reader->has_failed |= size > span_size(reader->rest);
	if (!reader->has_failed)
		reader->rest.start += size;
	return (Span){start, reader->rest.start};
}

/* `size` is 4 bytes at most. */
static inline guint32 reader_take_number(Reader *reader, gsize size)
{
	Span bytes = reader_take(reader, size);
	guint32 number = 0;

	for (const char *byte = bytes.start; byte < bytes.end; byte++)
		number = number << 8 | (guchar)*byte;
	return number;
}

/* Bytes that follow their count, which has `size` bytes itself. */
static inline Span reader_take_counted(Reader *reader, gsize size)
{
	return reader_take(reader, reader_take_number(reader, size));
}
