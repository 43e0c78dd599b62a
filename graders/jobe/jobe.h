/* One run of the Jobe protocol, as Moodle's CodeRunner sends it. */
#pragma once

#include "graders/sandbox/container.h"

#include <jansson.h>

/* Maps each language that the host's image can run to its version. */
json_t *jobe_probe_languages(Sandbox *sandbox, GError **error);
/* `spec` has been checked by the API, and `files` are those of its list. Always returns a result. */
json_t *jobe_run(Sandbox *sandbox, const char *course, const json_t *spec, Files *files);

/* builds.c */

/* Names all that a compilation depends on. NULL if its result is not to be kept. */
char *jobe_build_key(const char *course, const json_t *spec, Files *files);
/* The working folder as that compilation left it, or NULL. */
Files *jobe_build_find(const char *key);
gboolean jobe_build_keep(const char *key, Container *container, Layer layer, GError **error);

/* languages.c */

typedef struct {
	const char *name, *default_file;
	const char *version; /* a shell command whose output holds the version number */
	/* Shell commands. $1 is the source file, and each {name} stands for that parameter's words. */
	const char *compile, *run;
	const char *compile_arguments, *interpreter_arguments; /* the defaults */
	guint memory_mb;                                       /* the default, if not the usual one */
	/* A run says all that `compile` would, so that is only asked after a run has complained. */
	gboolean compiles_itself;
} JobeLanguage;

extern const JobeLanguage jobe_languages[];
