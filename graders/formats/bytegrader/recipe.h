/* ByteGrader builds each Dockerfile in the registry's folder, which holds its main.py and result.py. */
#pragma once

#include "config/lib/files.h"

/* Where a bundle holds the registry's folder. */
#define SHARED_CONTEXT ".context"

/* Does nothing unless `folder` lies in such a registry's. */
gboolean bytegrader_add_context(Files *files, const char *folder, GError **error);
/* What that added, or NULL. */
Files *bytegrader_context(Files *files);
