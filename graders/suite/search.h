/* Finds an expected text in a program's output, for `contains` and for dialogues. */
#pragma once

#include "config/lib/span.h"

/*
 * The first place at or after `from` where `wanted` stands without being part of another number, or NULL.
 * `text` must be whole: its end counts as the end of a number. A number starts anew after each of `labels`,
 * which may be NULL.
 */
const char *search_text(Span text, const char *from, Span wanted, const char *const *labels);
/* For a text that was not found: the longer number that has it, or NULL if it is not there at all. */
char *search_longer_number(Span text, Span wanted);
