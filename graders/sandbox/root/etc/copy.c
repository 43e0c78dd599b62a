/*
 * Keeps a slot's copy of /etc, and mounts it in the host's image. Making it takes longer than a whole run, so
 * it stays in RUN_FOLDER for the slot's next launcher. Only the launcher that holds the slot touches it, and
 * only between two containers.
 */
#include "graders/sandbox/root/etc/etc.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <malloc.h>
#include <sys/mount.h>

/* Written last, so a copy that has it is whole. */
#define FINGERPRINT RUN_FOLDER "/slot/fingerprint"

static const struct {
	const char *path, *text;
} generated[] = {
	{"/etc/passwd", "root:x:0:0::/tmp:/bin/sh\nstudent:x:1000:1000::/tmp:/bin/sh\n"
                        "grader:x:1001:1001::/tmp:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"},
	{"/etc/group", "root:x:0:\nstudent:x:1000:\ngrader:x:1001:\nusers:x:100:\nnogroup:x:65534:\n"},
	{"/etc/hosts", CONTAINER_HOSTS},
	{"/etc/pylintrc", "[REPORTS]\nscore=no\n"}, /* as CodeRunner's questions expect */
	{"/etc/resolv.conf", RELAY_RESOLVER},
	{"/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"},
	/* For su and runuser: root may become anybody, and nobody has a password. */
	{"/etc/pam.d/other", "auth required pam_rootok.so\naccount required pam_permit.so\n"
                             "session required pam_permit.so\npassword required pam_deny.so\n"},
};

static char *mounted_fingerprint;
static uid_t owner;

gboolean etc_add_folder(const char *root, const char *path, GError **error)
{
	g_autofree char *target = g_strconcat(root, path, NULL);

	if (g_mkdir_with_parents(target, 0755) < 0)
		return fail_errno(error, "cannot create %s", target);
	return TRUE;
}

gboolean etc_add_file(const char *root, const char *path, GBytes *content, int mode, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *target = g_strconcat(root, path, NULL);
	gsize size;
	const char *data = bytes_text(content, &size);

	if (!etc_add_folder(root, folder, error))
		return FALSE;
	/* A link of that name would lead the write to one of the node's own files. */
	unlink(target);
	return g_file_set_contents_full(target, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, mode, error);
}

gboolean etc_add_link(const char *root, const char *path, const char *destination, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *target = g_strconcat(root, path, NULL);

	if (!etc_add_folder(root, folder, error))
		return FALSE;
	if (symlink(destination, target) < 0)
		return fail_errno(error, "cannot create %s", target);
	return TRUE;
}

gboolean etc_open(int shared_folder, guint slot, GError **error)
{
	g_autofree char *kept = g_strdup_printf("/proc/self/fd/%d/slot-%u", shared_folder, slot);

	if (mkdir(kept, 0700) < 0 && errno != EEXIST)
		return fail_errno(error, "cannot create " RUN_FOLDER "/slot-%u", slot);
	if (mkdir(RUN_FOLDER "/slot", 0700) < 0 || mount(kept, RUN_FOLDER "/slot", NULL, MS_BIND, NULL) < 0)
		return fail_errno(error, "cannot mount " RUN_FOLDER "/slot-%u", slot);
	return TRUE;
}

static int give_to_owner(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return lchown(path, owner, owner);
}

static gboolean make_copy(const char *fingerprint, uid_t container_root, GError **error)
{
	unlink(FINGERPRINT);
	images_remove_folder(ETC_LAYER);
	if (!shipped_copy(ETC_LAYER, error))
		return FALSE;
	if (!java_add_scripts(ETC_LAYER, error))
		return FALSE;
	for (gsize i = 0; i < G_N_ELEMENTS(generated); i++) {
		g_autoptr(GBytes) content = bytes_from_text(generated[i].text);

		if (!etc_add_file(ETC_LAYER, generated[i].path, content, 0644, error))
			return FALSE;
	}
	/* So that root can change them where the root is writable. */
	owner = container_root;
	if (nftw(ETC_LAYER, give_to_owner, 8, FTW_PHYS) != 0)
		return fail_errno(error, "cannot give the image's /etc to user %u", container_root);
	malloc_trim(0);
	return g_file_set_contents_full(FINGERPRINT, fingerprint, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

gboolean etc_refresh(uid_t container_root, GError **error)
{
	g_autofree char *fingerprint = shipped_fingerprint();
	g_autofree char *kept = NULL;

	if (g_strcmp0(fingerprint, mounted_fingerprint) == 0)
		return TRUE;
	g_clear_pointer(&mounted_fingerprint, g_free);
	java_unmount_scripts();
	umount2(ROOTFS "/etc", MNT_DETACH);

	g_file_get_contents(FINGERPRINT, &kept, NULL, NULL);
	if (g_strcmp0(fingerprint, kept) != 0 && !make_copy(fingerprint, container_root, error))
		return FALSE;
	if (!rootfs_bind(ETC_LAYER "/etc", "/etc", error))
		return FALSE;
	if (!java_mount_scripts(error))
		return FALSE;
	mounted_fingerprint = g_steal_pointer(&fingerprint);
	return TRUE;
}
