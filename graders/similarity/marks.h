/* What is left of a submission when its layout and its own names are taken away. */
#pragma once

#include "config/lib/files.h"

typedef enum {
	MARK_DETAIL,   /* one or two symbols of a statement, with the text of its strings */
	MARK_PASSAGE,  /* PASSAGE_LENGTH symbols in a row, in which all strings are alike */
	MARK_SPELLING, /* a name, or three words of a comment */
	MARK_KINDS
} MarkKind;

#define PASSAGE_LENGTH 6

/* A token or a word. */
typedef struct {
	guint32 detail, shape; /* hashes, with and without the text of a string */
	const File *file;
	guint line;
} Symbol;

typedef struct {
	guint32 key; /* a hash, with the kind in its lowest two bits */
	guint last;  /* the symbol that ends a passage */
} Mark;

typedef struct {
	GArray *symbols, *marks;
} Reading;

/* It borrows from `texts`. A mark is listed as often as it occurs. */
Reading reading_of(Files *texts);
void reading_clear(Reading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static inline MarkKind mark_kind(guint32 key)
{
	return key & 3;
}
