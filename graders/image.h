/* Which image an assignment runs in, and getting it onto this node. */
#pragma once

#include "graders/assignment.h"

/* In a bundle: the rest of the build context of a Dockerfile in ByteGrader's layout. */
#define SHARED_CONTEXT ".context"

/*
 * Sets the assignment's container spec and adds the image's variables. The first time, that makes the image
 * or finds it made. `name` may be NULL. `with_source` keeps the folder in the image, as Gradescope does.
 * `log` may be NULL.
 */
gboolean image_choose(Assignment *assignment, const char *name, gboolean with_source, GString *log,
                      GError **error);
/* Fetches the image if the node lacks it. */
gboolean image_bring(const Assignment *assignment, GError **error);
