/* The root of a container that has an image of its own, or that may change its files. */
#include "graders/sandbox/root/etc/etc.h"
#include "graders/sandbox/root/images.h"
#include "graders/sandbox/root/rootfs.h"

#include <fcntl.h>
#include <sys/mount.h>

#define LOWER RUN_FOLDER "/lower"
#define CHANGES RUN_FOLDER "/changes"

/* The changes lie in memory, and count against the step that made them. */
static gboolean mount_writable(const char *lower, uid_t container_root, GError **error)
{
	g_autofree char *options =
		g_strdup_printf("lowerdir=%s,upperdir=" CHANGES "/upper,workdir=" CHANGES "/work", lower);

	if (mount("tmpfs", CHANGES, "tmpfs", MS_NOSUID | MS_NODEV, "size=4g,nr_inodes=1m") < 0)
		return fail_errno(error, "cannot mount a tmpfs on " CHANGES);
	if (mkdir(CHANGES "/upper", 0755) < 0 || mkdir(CHANGES "/work", 0700) < 0)
		return fail_errno(error, "cannot create the folders of a writable root");
	if (chown(CHANGES "/upper", container_root, container_root) < 0)
		return fail_errno(error, "cannot give a writable root to user %u", container_root);
	if (mount("overlay", ROOTFS, "overlay", MS_NOSUID | MS_NODEV, options) < 0)
		return fail_errno(error, "cannot mount a writable root");
	return TRUE;
}

static gboolean mount_writable_host(uid_t container_root, GError **error)
{
	if (!mount_writable(ETC_LAYER ":" ROOTFS, container_root, error))
		return FALSE;
	if (chmod(ROOTFS "/tmp", 01777) < 0)
		return fail_errno(error, "cannot open /tmp to all users");
	/* An overlay has none of the mounts of its layers. */
	if (!rootfs_mount_host_files(error))
		return FALSE;
	return java_mount_scripts(error);
}

static gboolean mount_root(const ContainerSpec *spec, const char *state, uid_t container_root, GError **error)
{
	if (!spec->image[0])
		return mount_writable_host(container_root, error);
	if (!spec->writable)
		return images_mount(state, spec->image, container_root, ROOTFS, error);
	if (!images_mount(state, spec->image, container_root, LOWER, error))
		return FALSE;
	return mount_writable(LOWER, container_root, error);
}

gboolean rootfs_adapt(const ContainerSpec *spec, const char *state, uid_t container_root, GError **error)
{
	if (!spec->image[0] && !spec->writable)
		return TRUE;

	/* Opened before the new root covers it. */
	g_auto(Fd) home =
		open_tree(AT_FDCWD, ROOTFS AGENT_HOME, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
	struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY};

	mkdir(LOWER, 0755);
	mkdir(CHANGES, 0755);
	if (!mount_root(spec, state, container_root, error))
		return FALSE;
	/* The next container's agent lies there too. */
	if (mount_setattr(home, "", AT_EMPTY_PATH, &read_only, sizeof read_only) < 0)
		return fail_errno(error, "cannot make the agent's folder read-only");
	if (move_mount(home, "", AT_FDCWD, ROOTFS AGENT_HOME, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return fail_errno(error, "cannot mount the agent in the image");
	return TRUE;
}
