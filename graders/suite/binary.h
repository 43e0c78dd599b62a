/* Data that is not text. It reaches a program as it is, and is compared and shown as bytes. */
#pragma once

#include "graders/suite/match.h"

/* `path` may be NULL. Text in an encoding other than UTF-8 is still text, unless it is UTF-16. */
gboolean binary_is(const char *path, Span content);
gboolean expected_is_binary(const Expected *expected);
/* A staff file as tests use it: binary data unchanged, and text without a BOM or CRLF. */
GBytes *binary_or_unix_text(const File *file);
/* Fails the test unless the two are the same bytes, and shows both in hex where they part. */
void binary_compare(const Match *match, Result *result);
/* Shows a text, or the start of binary data in hex. */
void result_show_data(Result *result, const char *label, Span data);
