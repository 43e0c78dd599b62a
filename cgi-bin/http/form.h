/* multipart/form-data. */
#pragma once

#include "config/lib/base.h"

#define FORM_MAX_PARTS 1000

typedef struct {
	char *name;
	char *filename; /* NULL for a plain field */
	GBytes *content;
} Part;

/* The parts, whose contents are slices of `body`. Errors are the submission's fault. */
GPtrArray *form_parse(const char *content_type, GBytes *body, GError **error);
const Part *form_get(const GPtrArray *parts, const char *name);
/* NULL if the field is missing, empty or no text. */
char *form_get_text(const GPtrArray *parts, const char *name);
