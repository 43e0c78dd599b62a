/* The /etc of the host's image: what the node's packages put there, and nothing of the node's own. */
#pragma once

#include "graders/sandbox/root/launcher.h"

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

/* copy.c. Each makes the folders on the way to `path`, which lies below `root`. */

gboolean etc_add_folder(const char *root, const char *path, GError **error);
gboolean etc_add_file(const char *root, const char *path, GBytes *content, int mode, GError **error);
gboolean etc_add_link(const char *root, const char *path, const char *destination, GError **error);
