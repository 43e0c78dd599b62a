/* What a path alone says about a file. */
#pragma once

#include "config/lib/span.h"
#include "graders/source/language.h"

/* How a name differs from that of the file that it is a copy of. */
typedef enum {
	COPY_NOT,
	COPY_PERHAPS,  /* as in hw-2.py or hw_old.py, which a person may also give to another file */
	COPY_BY_TOOL,  /* as in "hw - Copy.py" or hw.py.txt */
	COPY_NUMBERED, /* as in "hw (1).py" */
} CopyKind;

/* Sets `original` to the path without the mark of a copy, unless it returns COPY_NOT. */
CopyKind path_copy_kind(const char *path, char **original);
/* Whether it, or a folder on the way to it, is named with a dot first. */
gboolean path_is_hidden(const char *path);
gboolean path_is_in_backup(const char *path);
/* Whether it is where, by custom, the work is not: among documents, examples, output, backups or settings. */
gboolean path_is_on_the_side(const char *path);
gboolean path_suggests_test(const char *path);
/* 0, or a number that is higher the more usual it is for a program to start in a file of that name. */
guint path_usual_start(const char *path);
gboolean path_is_build_file(const char *path);
gboolean path_is_pattern(const char *path);
gboolean path_has_name(const char *path, const char *name);

/* With its slash, or empty at the top. */
char *path_folder(const char *path);
char *path_stem(const char *path);
/* Whether `path` is `ending` or ends in a slash and that, in any letter case. */
gboolean path_ends_in_path(const char *path, const char *ending);
/* Whether `name` stands in the text, and not just as part of a longer one. */
gboolean text_has_name(Span text, const char *name);
