/* The one change to an assertion that turns a case into its decoy. */
#pragma once

#include "graders/suite/decoys/bodies.h"

/* Those that catch more forgeries come first. */
typedef enum {
	CHANGE_VALUE,      /* an expected literal becomes one far from it */
	CHANGE_STAND_IN,   /* an expected value with no literal gives way to an arbitrary number */
	CHANGE_TRUTH,      /* true and false change places, or the assertion is negated */
	CHANGE_IMPOSSIBLE, /* an assertion that nothing satisfies; in C++ only the compiler sees it */
	CHANGE_NONE,
} ChangeKind;

typedef struct {
	ChangeKind kind;
	gsize start, end; /* the bytes of the file that `text` replaces */
	char *text;
	char *assertion; /* its name */
	guint line;
} Change;

/* How the assignment's own types are compared. Students may leave such a comparison unfinished. */
typedef enum {
	EQUALITY_NONE,
	EQUALITY_GENERATED, /* as by a dataclass, which equals no literal */
	EQUALITY_WRITTEN,
} Equality;

void change_clear(Change *change);
/* The best change to that body, which may be CHANGE_NONE. */
Change change_find(const Source *source, const Body *body, Equality equality, GRand *random);
