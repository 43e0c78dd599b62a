/*
 * What a source file offers to other files and takes from them, as far as its tokens tell. That is enough to
 * see which files belong together, which are two versions of one thing, and which can start a program.
 */
#pragma once

#include "graders/source/source.h"

/* Whether a program can start from a file. */
typedef enum {
	STARTS_NOT,
	STARTS_PERHAPS, /* a `main` under an #if, or statements that may only set a module up */
	STARTS_SURELY,
} Starts;

typedef struct {
	char *name;         /* a header, or a module */
	gboolean is_maybe;  /* under an #if */
	gboolean is_quoted; /* and not in angle brackets */
} Reference;

/* Each GHashTable is a set of names. */
typedef struct {
	GHashTable *defined;  /* its functions and classes that a test can name */
	GHashTable *assigned; /* a script's variables at the top level */
	GHashTable *offered;  /* the names by which other files use it, where no import has to say so */
	GHashTable *symbols;  /* what no other file of the same program may define */
	GHashTable *words;    /* every name in it */
	GHashTable *called;   /* those of them that it calls */
	GHashTable *calling;  /* of a script or class that reads input: the functions that may lead there */
	GHashTable *quoted;   /* the names and file names in its strings */
	GPtrArray *references;
	Starts starts;
	gboolean has_code;
	gboolean uses_test_framework;
	gboolean loads_by_name; /* it may load any file while it runs */
	gboolean opens_files;
	gboolean reads_input; /* or arguments */
	gboolean greets;      /* it has a string such as "Hello, world" */
	/* C */
	gboolean may_run_unasked; /* it has globals, operators or attributes, by which code runs without a
	                             call */
	gboolean main_is_void, main_ends_without_return;
	/* Java. Each may be NULL. */
	char *package, *public_class, *main_class;
} Outline;

Outline *outline_read(GBytes *content, Language language);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* The names in a piece of code that a file may have to define: first those that it calls or looks into. */
GPtrArray *outline_names_used(const char *code, Language language);

/* A class's name, less its package. */
const char *java_simple_name(const char *name);

/* For outline.c, from a file for each family of languages. */
void outline_add_c(Outline *outline, const Source *source);
void outline_add_java(Outline *outline, const Source *source);
void outline_add_script(Outline *outline, const Source *source);
/* reference.c: for those. */
Reference *outline_add_reference(Outline *outline, const char *name, gboolean is_maybe);
