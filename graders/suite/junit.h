/* JUnit XML, which nearly every test framework can write. */
#pragma once

#include "config/lib/base.h"

typedef struct {
	char *name; /* with its class before it, if it has one */
	gboolean failed, skipped;
	GString *message;
} JunitCase;

/* Of JunitCase. NULL if the document is not well formed. */
GPtrArray *junit_read(GBytes *document);
