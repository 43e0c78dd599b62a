/* The tools that builds call, where the node has them from elsewhere than its packages. */
#pragma once

#include "config/lib/base.h"

/* The folders in /opt that those tools lie in, such as /opt/gcc. The host's image shows them. */
GPtrArray *toolchains_find(void);

/* Adds what changes when one of those tools is replaced, or a header hides a packaged one. */
void toolchains_add_to_fingerprint(GChecksum *fingerprint);
/* When a package, a command or a header was last installed, in nanoseconds. */
gint64 toolchains_changed_at(void);
