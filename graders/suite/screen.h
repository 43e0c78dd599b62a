/* What a dialogue has put on the terminal: the program's output, and the places where lines were typed. */
#pragma once

#include "config/lib/span.h"

typedef struct {
	GString *output;           /* what the program wrote; every offset below is one in this */
	GString *shown;            /* the same, with the Enter of each typed line */
	GString *transcript;       /* the same, with the typed lines in «» */
	GArray *enters;            /* of gsize */
	gboolean ignores_case;     /* `output` and `shown` are in lower case */
	const char *const *labels; /* for `search_text` */
} Screen;

Screen *screen_new(void);
void screen_free(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_free)

/* Takes all of the program's output so far. */
void screen_update(Screen *screen, const GString *output);
void screen_add_typed(Screen *screen, Span line);

/* Where a search looks. */
typedef struct {
	gsize offset; /* the output before this is used up */
	/* Unless 0, a text must end after so many lines were typed, and lie in no prompt of a later one. */
	guint after_lines;
} Cursor;

/* Each moves the cursor to the end of what it finds. */
gboolean screen_find_text(const Screen *screen, Span wanted, Cursor *cursor);
gboolean screen_find_pattern(const Screen *screen, const GRegex *pattern, Cursor *cursor, GError **error);
/* For a text that was not found: the longer number that has it, or NULL. */
char *screen_find_longer_number(const Screen *screen, Span wanted, const Cursor *cursor);
/* What the program wrote between a typed line, counted from 1, and the next. Line 0 is its start. */
Span screen_reply(const Screen *screen, guint line);
