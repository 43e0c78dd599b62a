/* Where a test file's cases lie, and which of their statements run whatever the student's code does. */
#pragma once

#include "graders/source/source.h"

/* The tokens from `first` up to, but without, `end`. */
typedef struct {
	guint first, end;
} Range;

/* The code of one case, or of all that a parameterised test stands for. */
typedef struct {
	char *name;
	char *group;  /* its class or suite, or NULL */
	Range tokens; /* without its braces */
} Body;

/* Of Body. Some may be helpers, which no case is named after. */
GPtrArray *bodies_find(const Source *source);
/* Whether the framework's name for a case is that of this body, in the file at `path`. */
gboolean body_is_case(const Body *body, const char *path, const char *case_name);
/* Of Range: statements that have run, and not failed, whenever the case passes. Each is without its `;`. */
GArray *body_certain_statements(const Source *source, const Body *body);
/* What the body sets the name at `use` to, if that is all it does with it before `end`. Otherwise empty. */
Range body_definition(const Source *source, const Body *body, guint use, guint end);

/* The token after that one, and after all that it encloses. */
guint token_skip(const Source *source, guint index);
