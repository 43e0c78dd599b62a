/* Which image an assignment runs in, and getting it onto this node. */
#pragma once

#include "graders/assignment.h"

/* Pieces of the Dockerfiles that run a setup.sh. */
#define SETUP_ENVIRONMENT "USER root\nENV DEBIAN_FRONTEND=noninteractive PIP_BREAK_SYSTEM_PACKAGES=1\n"
#define REFRESH_PACKAGES "if command -v apt-get >/dev/null; then apt-get update; fi"
#define CLEAN_UP "rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /tmp/* /var/tmp/*"

/*
 * Sets the assignment's container spec and adds the image's variables. The first time, that makes the image
 * or finds it made. `marker` and `log` may be NULL, and so may the assignment's format.
 */
gboolean image_choose(Assignment *assignment, const File *marker, GString *log, GError **error);
/* Fetches the image if the node lacks it. */
gboolean image_bring(const Assignment *assignment, GError **error);
