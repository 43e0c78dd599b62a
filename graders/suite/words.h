/* A command line that owns its words and ends in NULL. */
#pragma once

#include "config/lib/base.h"

typedef GPtrArray Words;
Words *words_new(const char *first, ...);
void words_add(Words *words, const char *first, ...) G_GNUC_NULL_TERMINATED;
void words_add_printf(Words *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* So that no program takes the student's file name for an option. */
void words_add_path(Words *words, const char *path);
void words_add_all(Words *words, const Words *more);
const char *const *words_vector(const Words *words);
/* As a shell would read it. */
char *words_quote(const Words *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Words, g_ptr_array_unref)
