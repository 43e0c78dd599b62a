/* Making images, and keeping the node's copies of them. `state` is the folder of that name in the settings.
 */
#pragma once

#include "graders/sandbox/sandbox.h"

/* images.c */

gboolean images_install(const char *state, const char *digest, int archive, GError **error);
/* For work in progress. If it is left behind, it is pruned. */
char *images_new_folder(const char *state, GError **error);
void images_prune(const char *state);
gboolean images_mount(const char *state, const char *digest, uid_t container_root, const char *target,
                      GError **error);
/* Moves to a user namespace, as its root, whose ids are the 65,536 from `first_id`. Sets errno if it fails.
 */
gboolean become_mapped_root(uid_t first_id);

/* podman.c */

gboolean podman_make_image(const SandboxOptions *options, const ImageRecipe *recipe, const ImageFiles *files,
                           GError **error);
