/* What javac reads of some classes when it compiles other code against them. */
#pragma once

#include "config/lib/files.h"

/*
 * A text that is the same for two sets of class files only if `sources` compile alike against both. It leaves
 * out code, private members, and classes that the sources cannot reach. NULL if that cannot be told.
 */
char *signatures_describe(Files *classes, const char *sources);
