/* Code that can never run, which a copy may have gained in order to look different. */
#pragma once

#include "graders/source/source.h"

/*
 * `sources` are one submission's, and some may be NULL. Returns for each a flag for each token, as an array
 * of guint8 arrays.
 */
GPtrArray *dead_code_find(Source *const *sources, guint count);
