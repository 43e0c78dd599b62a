/*
 * What C says only through its macros: the file that `#include NAME` means, and the words that ## pastes
 * together. No condition is evaluated, so every definition of a name counts, and each fact is only a maybe.
 */
#pragma once

#include "graders/source/source.h"

typedef struct Macros Macros;

Macros *macros_new(void);
void macros_free(Macros *macros);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Macros, macros_free)

/* Notes the definitions in `source`, which must outlive `macros`. */
void macros_add(Macros *macros, const Source *source);
/* Adds to `facts`, which owns them. Returns FALSE if the macros are too tangled to follow. */
gboolean macros_find_facts(Macros *macros, const Source *source, GPtrArray *facts);
