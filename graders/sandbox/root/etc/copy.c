/*
 * Keeps a slot's copy of /etc, and mounts it in the host's image. Making it takes longer than a whole run, so
 * it stays in RUN_FOLDER for the slot's next launcher. Only the launcher that holds the slot touches it, and
 * only between two containers.
 */
#include "graders/sandbox/root/etc/etc.h"
#include "graders/sandbox/root/network.h"
#include "graders/sandbox/root/tree.h"

#include <errno.h>
#include <fcntl.h>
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

gboolean etc_open(int shared_folder, guint slot, GError **error)
{
	g_autofree char *kept = g_strdup_printf("/proc/self/fd/%d/slot-%u", shared_folder, slot);

	if (mkdir(kept, 0700) < 0 && errno != EEXIST)
		return fail_errno(error, "cannot create " RUN_FOLDER "/slot-%u", slot);
	if (mkdir(RUN_FOLDER "/slot", 0700) < 0 || mount(kept, RUN_FOLDER "/slot", NULL, MS_BIND, NULL) < 0)
		return fail_errno(error, "cannot mount " RUN_FOLDER "/slot-%u", slot);
	return TRUE;
}

static gboolean make_copy(const char *fingerprint, uid_t container_root, GError **error)
{
	unlink(FINGERPRINT);
	tree_remove(ETC_LAYER);
	if (!shipped_copy(ETC_LAYER, error))
		return FALSE;
	if (!java_add_scripts(ETC_LAYER, error))
		return FALSE;
	for (gsize i = 0; i < G_N_ELEMENTS(generated); i++)
		if (!tree_add_text(ETC_LAYER, generated[i].path, generated[i].text, error))
			return FALSE;
	/* So that root can change them where the root is writable. */
	if (!tree_give(ETC_LAYER, container_root, error))
		return FALSE;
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
