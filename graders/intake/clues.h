/*
 * Which of an upload's folders and archives are only wrapping. A grader.py or an autograder does not declare
 * the layout that it expects, so that is read from the paths that it names.
 */
#pragma once

#include "graders/intake/intake.h"

#define ARCHIVE_ENDINGS ".zip .tar .tgz .tar.gz .tar.bz2 .tar.xz .7z"

/* How surely a path is one in the submission. */
typedef enum {
	WEIGHT_NONE,
	WEIGHT_RESEMBLES, /* the grader's own files lie like that */
	WEIGHT_NAMED,     /* it is named, but not where it starts */
	WEIGHT_NEEDED,    /* it is entered or imported, or is too long to be chance */
	WEIGHT_CERTAIN,   /* it starts at the submission's folder, or the solution has it */
} Weight;

typedef struct {
	char *pattern; /* a path, with wildcards */
	Weight weight;
	gboolean may_keep; /* FALSE if its first folder may be the grader's own */
	/* Of `from module import member`, which names no folder if module.py has that member. Else NULL. */
	char *module_file, *member;
} Clue;

struct Clues {
	GPtrArray *paths;           /* of Clue */
	GPtrArray *archives;        /* patterns for the names of those that the grader unpacks */
	gboolean enters_any_folder; /* it enters the submission's one folder by a wildcard */
};

/* script.c */

/* In a script's paths: the submission's folder, and a variable of unknown value. */
#define SUBMISSION_MARK "@"
#define VARIABLE_MARK "%"

/* The start of a call that gives its first argument the second as a new name. */
#define COPYING_CALL "\\b(?:copy\\w*|cp|cpSync|move|rename|renameSync|symlink|symlinkSync)\\("

/* A file of code less its comments and messages, with each path that it builds written as one word. */
char *script_plain_text(const File *file);
/* Compiled once and kept, so `pattern` must be a constant. */
GRegex *script_regex(const char *pattern);

/* layout.c */

/* `layers` holds the upload's Files, then what is left as each folder or archive comes off. */
Files *layout_choose(const GPtrArray *layers, const Clues *clues);
