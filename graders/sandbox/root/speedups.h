/* The launcher's side of speed-ups: their files in the host's image, and <state>/cache. */
#pragma once

#include "config/lib/base.h"

gboolean speedups_add_to_rootfs(const char *state, GError **error);
/* Copies the open file `content` to the cache. */
gboolean cache_store(const char *state, const char *name, int content, GError **error);
