/* Finds an expected text in a program's output, for `contains` and for dialogues. */
#pragma once

#include "config/span.h"

/*
 * The first place at or after `from` where `wanted` stands without being part of another number, or NULL.
 * `text` must be whole: its end counts as the end of a number.
 */
const char *search_text(Span text, const char *from, Span wanted);
