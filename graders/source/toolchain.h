/* The languages whose programs are built and run, but whose code is not read: tests cannot call into them. */
#pragma once

#include "config/lib/files.h"

/* How one source says that it needs another. */
typedef enum {
	NAMES_MODULE, /* by its name less the ending */
	NAMES_FOLDER, /* and it has all that lie beside it without asking */
	NAMES_FILE,
} Naming;

typedef struct {
	const char *name; /* of its builder */
	const char *title;
	const char *endings;
	const char *start; /* matches a source that starts a program; NULL if any may */
	Naming naming;
	const char
		*manifests; /* the names of the files that describe a project, each after a slash; or NULL */
	const char *packages;
} Toolchain;

/* Each is NULL if there is none. */
const Toolchain *toolchain_named(const char *name);
const Toolchain *toolchain_of_path(const char *path);
/* Also by its first line, for a shell script whose name has no ending. */
const Toolchain *toolchain_of_file(const File *file);
