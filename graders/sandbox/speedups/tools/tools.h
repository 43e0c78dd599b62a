/*
 * Stand-ins for GCC's cc1plus and collect2, which its driver finds in their place, whoever calls it.
 * They run as the student. Each tries a faster way for a command that it wholly understands, and keeps the
 * result only if that ended well with nothing to say of the system's files. Otherwise the real program runs
 * as it was asked to.
 */
#pragma once

#include "graders/sandbox/wire.h"

#define MAX_ARGUMENTS 1000

/* main.c */

/* The row, or -1. */
int find_row(const char *const *table, const char *text);
bool starts_with(const char *text, const char *start);
bool ends_with(const char *text, const char *end);
/* Whether the path is the image's, and not the student's. */
bool is_systems(const char *path);
/* Runs the command. If it succeeds and its messages pass, this shows them and returns true. */
bool try_command(const char **command, bool (*accepts)(const char *messages));

/* Each returns false if the real program has to run. */
bool try_compiler(char **arguments);
bool try_linker(char **arguments);

/* objects.c: whether they use no global data of the student's, and nothing that only ld would act on. */
bool objects_suit_any_linker(const char *const *paths, int count);

/* includes.c: sets the bits of the headers that the source includes before anything else can matter. */
void find_leading_includes(const char *source, bool trusts_guards, Wish *wish);
