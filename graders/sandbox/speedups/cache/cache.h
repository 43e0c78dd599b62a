/*
 * The node's cache of what toolchains would work out again for each submission. An entry is one file, which a
 * script of ours makes in a container that holds nothing else. It is made once it has been missed three
 * times.
 */
#pragma once

#include "graders/sandbox/sandbox.h"

/* misses.c */

/* What the paths of the host image's entries begin with, in a container. */
char *cache_prefix(Sandbox *sandbox);
/* The entry's path in a container, or NULL. `script` leaves it as the file `entry`. */
char *cache_look_up(Sandbox *sandbox, const char *name, const char *script);
/* Counts as a look-up of the precompiled header that the wish names. */
void cache_note_wish(Sandbox *sandbox, const Wish *wish);
/* Hands over the entry that has been missed often enough, if there is one. */
gboolean cache_take_due(char **name, char **script);
void cache_forget_misses(const char *name);

/* entries.c */

/* Makes an entry, if one is due. The last container must have been freed. */
void cache_tend(Sandbox *sandbox);
