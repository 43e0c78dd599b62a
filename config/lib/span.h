/* A stretch of text that belongs to something else. It may hold any bytes, and does not end in NUL. */
#pragma once

#include "config/lib/base.h"

typedef struct {
	const char *start, *end;
} Span;

Span span_of_bytes(GBytes *bytes);
Span span_of_text(const char *text);
Span span_of_string(const GString *string);
gsize span_size(Span span);
gboolean span_equal(Span a, Span b);
Span span_trim_end(Span span);
/* Each takes the next piece off the front of `rest`. A line comes without its newline. */
Span span_next_line(Span *rest);
Span span_next_token(Span *rest);
/* The length of the start that both share. */
gsize span_common(Span a, Span b);
/* With lines trimmed at their ends, and no blank lines last. */
GString *span_trimmed_lines(Span span);
