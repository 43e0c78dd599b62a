/* The tools that builds call, where the node has them from elsewhere than its packages. */
#pragma once

#include "config/lib/base.h"

/* The folders in /opt that those tools lie in, such as /opt/gcc. The host's image shows them. */
GPtrArray *toolchains_find(void);

/* Adds what changes when one of those tools is replaced. */
void toolchains_add_to_fingerprint(GChecksum *fingerprint);
