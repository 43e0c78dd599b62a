/* Making and removing trees of files on the node, such as a container's root and its /etc. */
#pragma once

#include "config/lib/base.h"

/* Each makes the folders on the way to `path`, which starts with a slash and lies below `root`. */
gboolean tree_add_folder(const char *root, const char *path, GError **error);
gboolean tree_add_file(const char *root, const char *path, GBytes *content, int mode, GError **error);
gboolean tree_add_text(const char *root, const char *path, const char *text, GError **error);
/* Whatever has that name already stays. */
gboolean tree_add_link(const char *root, const char *path, const char *destination, GError **error);

/* Neither follows a link. */
gboolean tree_give(const char *root, uid_t owner, GError **error);
void tree_remove(const char *root);
