/* The code that a source rule looks at: some of the student's files, and those that they pull in. */
#pragma once

#include "graders/source/source.h"
#include "graders/suite/run.h"

typedef struct Text Text;

typedef struct {
	guint token; /* of the file that includes */
	Text *text;
} Inclusion;

struct Text {
	const File *file;
	const Source *source;
	GPtrArray *maybe_facts; /* see source/macros.h */
	GArray *inclusions;
};

typedef struct {
	GPtrArray *texts;
	gboolean has_trigraphs;
	char *obstacle; /* for the student: why the code cannot be checked; or NULL */
} Reading;

/* `patterns` is as for `run_own_sources`. Whether trigraphs count is up to a compiler's flags. */
Reading *reading_new(Run *run, const Yaml *patterns, gboolean with_trigraphs);
void reading_free(Reading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reading, reading_free)
