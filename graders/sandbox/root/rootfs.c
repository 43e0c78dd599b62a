/* A container's root. That of `host` is the node's /usr, read-only, with an /etc that says nothing about the
 * node; etc/ makes that. */
#include "graders/sandbox/root/etc/etc.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/mount.h>

#define LOWER RUN_FOLDER "/lower"
#define CHANGES RUN_FOLDER "/changes"

EMBED(agent_program, BUILD_FOLDER "/agent")

static const char *const folders[] = {
	"/etc",
	"/home",
	"/root",
	"/run",
	JOBE_FOLDER,
	"/opt",
	"/proc",
	"/dev",
	"/sys",
	"/tmp",
	"/var",
	WORK_FOLDER,
	ASIDE_FOLDER,
	(AGENT_HOME "/store"),
	(AGENT_HOME "/scratch"),
};

static const char *const shown[] = {"/usr",   "/bin",   "/sbin",   "/lib",
                                    "/lib32", "/lib64", "/libx32", "/var/cache/fontconfig"};

/* Where admins keep settings and sources, perhaps an assignment's; and the examples, with their solutions. */
static const char *const hidden[] = {"/usr/local/etc", "/usr/local/src", "/usr/share/gradespool",
                                     "/usr/local/share/gradespool"};

static char *inside(const char *path)
{
	return g_strconcat(ROOTFS, path, NULL);
}

static gboolean make_folder(const char *path, GError **error)
{
	g_autofree char *target = inside(path);

	return g_mkdir_with_parents(target, 0755) == 0 || fail_errno(error, "cannot create %s", target);
}

static gboolean make_parent(const char *path, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);

	return make_folder(parent, error);
}

gboolean rootfs_add_link(const char *path, const char *destination, GError **error)
{
	g_autofree char *target = inside(path);

	return make_parent(path, error) && (symlink(destination, target) == 0 || errno == EEXIST ||
	                                    fail_errno(error, "cannot create %s", target));
}

gboolean rootfs_add_file(const char *path, GBytes *content, int mode, GError **error)
{
	g_autofree char *target = inside(path);
	gsize size;
	const char *data = bytes_text(content, &size);

	return make_parent(path, error) &&
	       g_file_set_contents_full(target, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, mode, error);
}

static gboolean add_text(const char *path, const char *text, GError **error)
{
	g_autoptr(GBytes) content = bytes_from_text(text);

	return rootfs_add_file(path, content, 0644, error);
}

gboolean rootfs_bind(const char *source, const char *path, GError **error)
{
	g_autofree char *target = inside(path);

	if (!g_file_test(target, G_FILE_TEST_EXISTS) &&
	    !(g_file_test(source, G_FILE_TEST_IS_DIR) ? make_folder(path, error) : add_text(path, "", error)))
		return FALSE;
	if (mount(source, target, NULL, MS_BIND, NULL) < 0 ||
	    mount(NULL, target, NULL, MS_REMOUNT | MS_BIND | MS_NOSUID | MS_NODEV | MS_RDONLY, NULL) < 0)
		return fail_errno(error, "cannot mount %s in the image", source);
	return TRUE;
}

static gboolean show(const char *path, GError **error)
{
	g_autofree char *destination = g_file_read_link(path, NULL);

	if (destination)
		return rootfs_add_link(path, destination, error);
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return TRUE;
	return rootfs_bind(path, path, error);
}

static gboolean lies_in(const char *path, const char *const *places, gsize count)
{
	for (gsize i = 0; i < count; i++) {
		gsize length = strlen(places[i]);

		if (strncmp(path, places[i], length) == 0 && (path[length] == '/' || path[length] == '\0'))
			return TRUE;
	}
	return FALSE;
}

gboolean rootfs_shows_of_host(const char *path)
{
	if (!lies_in(path, shown, G_N_ELEMENTS(shown)) || lies_in(path, hidden, G_N_ELEMENTS(hidden)))
		return FALSE;
	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static gboolean hide(const char *path, GError **error)
{
	g_autofree char *target = inside(path);

	return g_file_test(target, G_FILE_TEST_IS_SYMLINK) || !g_file_test(target, G_FILE_TEST_IS_DIR) ||
	       mount("tmpfs", target, "tmpfs", MS_RDONLY, "mode=0755") == 0 ||
	       fail_errno(error, "cannot hide %s", path);
}

static gboolean mount_host_files(GError **error)
{
	for (gsize i = 0; i < G_N_ELEMENTS(shown); i++)
		if (!show(shown[i], error))
			return FALSE;
	for (gsize i = 0; i < G_N_ELEMENTS(hidden); i++)
		if (!hide(hidden[i], error))
			return FALSE;
	return TRUE;
}

/* The changes lie in memory, and count against the step that made them. */
static gboolean mount_writable(const char *lower, uid_t container_root, GError **error)
{
	g_autofree char *options =
		g_strdup_printf("lowerdir=%s,upperdir=" CHANGES "/upper,workdir=" CHANGES "/work", lower);

	if (mount("tmpfs", CHANGES, "tmpfs", MS_NOSUID | MS_NODEV, "size=4g,nr_inodes=1m") < 0 ||
	    mkdir(CHANGES "/upper", 0755) < 0 || mkdir(CHANGES "/work", 0700) < 0 ||
	    chown(CHANGES "/upper", container_root, container_root) < 0 ||
	    mount("overlay", ROOTFS, "overlay", MS_NOSUID | MS_NODEV, options) < 0)
		return fail_errno(error, "cannot mount a writable root");
	return TRUE;
}

/* An overlay has none of the mounts of its layers. */
static gboolean restore_host_files(GError **error)
{
	if (chmod(ROOTFS "/tmp", 01777) < 0)
		return fail_errno(error, "cannot open /tmp to all users");
	if (!mount_host_files(error))
		return FALSE;
	return java_mount_scripts(error);
}

gboolean rootfs_adapt(const ContainerSpec *spec, const char *state, uid_t container_root, GError **error)
{
	if (!spec->image[0] && !spec->writable)
		return TRUE;

	g_auto(Fd) home =
		open_tree(AT_FDCWD, ROOTFS AGENT_HOME, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);

	mkdir(LOWER, 0755);
	mkdir(CHANGES, 0755);
	if (spec->image[0] &&
	    !images_mount(state, spec->image, container_root, spec->writable ? LOWER : ROOTFS, error))
		return FALSE;
	if (spec->writable &&
	    !mount_writable(spec->image[0] ? LOWER : ETC_LAYER ":" ROOTFS, container_root, error))
		return FALSE;
	if (!spec->image[0] && !restore_host_files(error))
		return FALSE;
	/* The next container's agent lies there too. */
	if (mount_setattr(home, "", AT_EMPTY_PATH, &(struct mount_attr){MOUNT_ATTR_RDONLY},
	                  sizeof(struct mount_attr)) < 0 ||
	    move_mount(home, "", AT_FDCWD, ROOTFS AGENT_HOME, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return fail_errno(error, "cannot mount the agent in the image");
	return TRUE;
}

static uid_t owner;

static int give_to_owner(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return lchown(path, owner, owner);
}

gboolean rootfs_create(uid_t container_root, GError **error)
{
	g_autoptr(GBytes) agent = agent_program();

	for (gsize i = 0; i < G_N_ELEMENTS(folders); i++)
		if (!make_folder(folders[i], error))
			return FALSE;
	if (chmod(ROOTFS AGENT_HOME, 0700) < 0 ||
	    chown(ROOTFS AGENT_HOME, container_root, container_root) < 0)
		return fail_errno(error, "cannot give files to user %u; Gradespool needs the host's own root",
		                  container_root);
	/* So that root can change them where the root is writable. */
	owner = container_root;
	nftw(ROOTFS, give_to_owner, 8, FTW_PHYS);
	return mount_host_files(error) && rootfs_add_link("/var/tmp", "/tmp", error) &&
	       rootfs_add_file(AGENT_HOME "/agent", agent, 0555, error);
}
