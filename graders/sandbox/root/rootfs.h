/* The folder that becomes a container's root. */
#pragma once

#include "graders/sandbox/root/slot.h"
#include "graders/sandbox/sandbox.h"

#define ROOTFS RUN_FOLDER "/rootfs"

/* rootfs.c: the host's image, which a launcher makes once. Each `path` is as a container sees it. */

gboolean rootfs_create(uid_t container_root, GError **error);
/* Mounts the node's /usr and its like. */
gboolean rootfs_mount_host_files(GError **error);
/* Shows the node's `source`, read-only. Makes the folders on the way to `path`. */
gboolean rootfs_bind(const char *source, const char *path, GError **error);
/* Whether the host's image has the node's own file or folder at that path. */
gboolean rootfs_shows_of_host(const char *path);

/* rootfs_adapt.c. In the runtime's own mount namespace: makes ROOTFS what `spec` asks for. */
gboolean rootfs_adapt(const ContainerSpec *spec, const char *state, uid_t container_root, GError **error);
