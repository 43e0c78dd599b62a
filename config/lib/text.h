/* Other people's bytes, made fit to store and to show. */
#pragma once

#include "config/lib/base.h"

/* Valid UTF-8 in which controls other than newline and tab are pictures of themselves. */
char *text_printable(const char *text, gssize size);
/* The start of a text, with a note of how much is left out. */
char *text_excerpt(const char *text, gsize size, gsize most);
/* Its end, which is where a traceback says what happened. */
char *text_ending(const char *text, gsize size, gsize most);
/* One name in a path, whatever a student called themselves or their file. No two texts give the same. */
char *text_as_file_name(const char *text);
