/* A route's pattern is a path in which each `*` stands for one name, which may be empty. */
#pragma once

#include <glib.h>

/* The names that stand for each `*`, as valid UTF-8 and ended by NULL; or NULL if the path does not fit. */
GStrv path_match(const char *pattern, const char *path);
