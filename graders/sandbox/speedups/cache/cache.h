/*
 * The node's cache of what toolchains would work out again for each submission. An entry is one file, which a
 * script of ours makes in a container that holds nothing else. It is made once it has been missed three
 * times.
 */
#pragma once

#include "graders/sandbox/sandbox.h"

/* scope.c */

/* Containers share entries if they have the same image and the same variables. */
typedef struct {
	ContainerSpec spec;
	GStrv variables; /* may be NULL */
	char *prefix;    /* of the entries' paths, in a container */
} CacheScope;

/* NULL if such a container gets no speed-ups. */
CacheScope *cache_scope_new(Sandbox *sandbox, const ContainerSpec *spec, const char *const *variables);
void cache_scope_unref(CacheScope *scope);

/* misses.c */

typedef struct {
	CacheScope *scope;
	char *name, *script;
} DueEntry;

/* The entry's path in a container, or NULL. `script` leaves it as the file `entry`. An urgent one is due at
 * its first miss. */
char *cache_look_up(Sandbox *sandbox, CacheScope *scope, const char *name, const char *script,
                    gboolean is_urgent);
/* Counts as a look-up of the precompiled header that the wish names. */
void cache_note_wish(Sandbox *sandbox, CacheScope *scope, const Wish *wish);
/* Hands over an entry that has been missed often enough, or NULL. */
DueEntry *cache_take_due(void);
void cache_forget_misses(const char *name);

/* entries.c */

/* Makes the entries that are due. The last container must have been freed. */
void cache_tend(Sandbox *sandbox);
