/* What a dialogue has put on the terminal: the program's output, and the places where lines were typed. */
#pragma once

#include "config/span.h"

typedef struct {
	GString *output;           /* what the program wrote; every offset below is one in this */
	GString *shown;            /* the same, with the Enter of each typed line */
	GString *transcript;       /* the same, with the typed lines in «» */
	GArray *enters;            /* of gsize */
	const char *const *labels; /* for `search_text` */
} Screen;

Screen *screen_new(void);
void screen_free(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_free)

/* Takes all of the program's output so far. */
void screen_update(Screen *screen, const GString *output);
void screen_add_typed(Screen *screen, Span line);

/* Each looks from `*offset` on, and moves it to the end of what it finds. */
gboolean screen_find_text(const Screen *screen, Span wanted, gsize *offset);
gboolean screen_find_pattern(const Screen *screen, const GRegex *pattern, gsize *offset, GError **error);
