/* The /etc of the host's image: what the node's packages put there, and nothing of the node's own. */
#pragma once

#include "graders/sandbox/root/rootfs.h"

/* A folder that holds only that /etc. */
#define ETC_LAYER RUN_FOLDER "/slot/layer"

/* copy.c */

/* `shared_folder` is RUN_FOLDER as it was before this launcher covered it. */
gboolean etc_open(int shared_folder, guint slot, GError **error);
/* Gives ROOTFS an /etc for the packages that the node has now. No container may be running. */
gboolean etc_refresh(uid_t container_root, GError **error);

/* packages.c */

/* What the node's packages say that they put in /etc. */
typedef struct {
	GHashTable *listed;  /* the paths of their files, folders and links */
	GHashTable *digests; /* from a file's path to its MD5 as it was shipped */
} Packages;

/* Both tables are empty on a node without dpkg. */
void packages_read(Packages *packages);
void packages_clear(Packages *packages);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Packages, packages_clear)

/* shipped.c */

/* Copies what a container may see of /etc to `root`/etc. */
gboolean shipped_copy(const char *root, GError **error);
/* A text that changes when that copy is out of date. */
char *shipped_fingerprint(void);

/* java.c */

/* Adds a script for each of the node's Java runtimes to `root`/etc. */
gboolean java_add_scripts(const char *root, GError **error);
/* Puts those scripts in place of each `java` in ROOTFS, or takes them away again. */
gboolean java_mount_scripts(GError **error);
void java_unmount_scripts(void);
