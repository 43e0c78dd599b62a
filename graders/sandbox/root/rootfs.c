/* A container's root. That of `host` is the node's /usr and toolchains, read-only, with an /etc that says
 * nothing about the node; etc/ makes that. */
#include "graders/sandbox/root/rootfs.h"

#include "graders/sandbox/root/tree.h"
#include "graders/sandbox/toolchains.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/mount.h>

static const guchar agent_program[] = {
#embed "agent"
};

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

static const char *const shown[] = {"/usr",        "/bin",   "/sbin",   "/lib",
                                    "/lib32",      "/lib64", "/libx32", "/var/cache/fontconfig",
                                    "/var/lib/ghc"};

/* What shows of a toolchain's folder. Settings and tokens lie elsewhere in it. */
#define TOOLCHAIN_PARTS "{bin,conf,include,lib,lib32,lib64,libexec,share,*-linux-*}"

/* Where admins keep settings and sources, perhaps an assignment's; and the examples, with their solutions. */
static const char *const hidden[] = {"/usr/local/etc", "/usr/local/src", "/usr/share/gradespool",
                                     "/usr/local/share/gradespool"};

static char *inside(const char *path)
{
	return g_strconcat(ROOTFS, path, NULL);
}

/* A folder can only be mounted on a folder, and a file on a file. */
static gboolean add_mount_point(const char *source, const char *path, GError **error)
{
	if (g_file_test(source, G_FILE_TEST_IS_DIR))
		return tree_add_folder(ROOTFS, path, error);
	return tree_add_text(ROOTFS, path, "", error);
}

gboolean rootfs_bind(const char *source, const char *path, GError **error)
{
	g_autofree char *target = inside(path);

	if (!g_file_test(target, G_FILE_TEST_EXISTS) && !add_mount_point(source, path, error))
		return FALSE;
	if (mount(source, target, NULL, MS_BIND, NULL) < 0)
		return fail_errno(error, "cannot mount %s in the image", source);
	/* A bind mount takes flags only when it is mounted again. */
	if (mount(NULL, target, NULL, MS_REMOUNT | MS_BIND | MS_NOSUID | MS_NODEV | MS_RDONLY, NULL) < 0)
		return fail_errno(error, "cannot make %s read-only in the image", source);
	return TRUE;
}

static gboolean show(const char *path, GError **error)
{
	g_autofree char *destination = g_file_read_link(path, NULL);

	if (destination)
		return tree_add_link(ROOTFS, path, destination, error);
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return TRUE;
	return rootfs_bind(path, path, error);
}

/* Found once, so that every container of this launcher has the same. */
static const GPtrArray *toolchain_parts(void)
{
	static GPtrArray *parts;

	if (parts)
		return parts;
	parts = g_ptr_array_new();

	g_autoptr(GPtrArray) toolchains = toolchains_find();

	EACH (char, toolchain, toolchains) {
		g_autofree char *pattern = g_strconcat(toolchain, "/" TOOLCHAIN_PARTS, NULL);
		glob_t found;

		if (glob(pattern, GLOB_BRACE | GLOB_ONLYDIR, NULL, &found) != 0)
			continue;
		for (char **part = found.gl_pathv; *part; part++)
			g_ptr_array_add(parts, g_strdup(*part));
		globfree(&found);
	}
	return parts;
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
	const GPtrArray *parts = toolchain_parts();
	gboolean is_of_toolchain = lies_in(path, (const char *const *)parts->pdata, parts->len);

	if (!is_of_toolchain && !lies_in(path, shown, G_N_ELEMENTS(shown)))
		return FALSE;
	if (lies_in(path, hidden, G_N_ELEMENTS(hidden)))
		return FALSE;
	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static gboolean hide(const char *path, GError **error)
{
	g_autofree char *target = inside(path);

	if (g_file_test(target, G_FILE_TEST_IS_SYMLINK) || !g_file_test(target, G_FILE_TEST_IS_DIR))
		return TRUE;
	if (mount("tmpfs", target, "tmpfs", MS_RDONLY, "mode=0755") < 0)
		return fail_errno(error, "cannot hide %s", path);
	return TRUE;
}

gboolean rootfs_mount_host_files(GError **error)
{
	for (gsize i = 0; i < G_N_ELEMENTS(shown); i++)
		if (!show(shown[i], error))
			return FALSE;
	EACH (char, part, toolchain_parts())
		if (!show(part, error))
			return FALSE;
	for (gsize i = 0; i < G_N_ELEMENTS(hidden); i++)
		if (!hide(hidden[i], error))
			return FALSE;
	return TRUE;
}

gboolean rootfs_create(uid_t container_root, GError **error)
{
	g_autoptr(GBytes) agent = EMBEDDED(agent_program);

	for (gsize i = 0; i < G_N_ELEMENTS(folders); i++)
		if (!tree_add_folder(ROOTFS, folders[i], error))
			return FALSE;
	if (chmod(ROOTFS AGENT_HOME, 0711) < 0 ||
	    chown(ROOTFS AGENT_HOME, container_root, container_root) < 0)
		return fail_errno(error, "cannot give files to user %u; Gradespool needs the host's own root",
		                  container_root);
	/* So that root can change them where the root is writable. Before any of the node's files are
	 * mounted. */
	if (!tree_give(ROOTFS, container_root, error))
		return FALSE;
	if (!rootfs_mount_host_files(error))
		return FALSE;
	if (!tree_add_link(ROOTFS, "/var/tmp", "/tmp", error))
		return FALSE;
	return tree_add_file(ROOTFS, AGENT_HOME "/agent", agent, 0555, error);
}
