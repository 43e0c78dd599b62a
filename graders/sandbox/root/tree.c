#include "graders/sandbox/root/tree.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

#define MAX_OPEN_FOLDERS 32

/* nftw passes nothing on to its callback. */
static uid_t new_owner;

gboolean tree_add_folder(const char *root, const char *path, GError **error)
{
	g_autofree char *target = g_strconcat(root, path, NULL);

	if (g_mkdir_with_parents(target, 0755) < 0)
		return fail_errno(error, "cannot create %s", target);
	return TRUE;
}

gboolean tree_add_file(const char *root, const char *path, GBytes *content, int mode, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *target = g_strconcat(root, path, NULL);
	gsize size;
	const char *data = bytes_text(content, &size);

	if (!tree_add_folder(root, folder, error))
		return FALSE;
	/* A link of that name would lead the write to one of the node's own files. */
	unlink(target);
	return g_file_set_contents_full(target, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, mode, error);
}

gboolean tree_add_text(const char *root, const char *path, const char *text, GError **error)
{
	g_autoptr(GBytes) content = bytes_from_text(text);

	return tree_add_file(root, path, content, 0644, error);
}

gboolean tree_add_link(const char *root, const char *path, const char *destination, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *target = g_strconcat(root, path, NULL);

	if (!tree_add_folder(root, folder, error))
		return FALSE;
	if (symlink(destination, target) < 0 && errno != EEXIST)
		return fail_errno(error, "cannot create %s", target);
	return TRUE;
}

static int give_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return lchown(path, new_owner, new_owner);
}

gboolean tree_give(const char *root, uid_t owner, GError **error)
{
	new_owner = owner;
	if (nftw(root, give_entry, MAX_OPEN_FOLDERS, FTW_PHYS) != 0)
		return fail_errno(error, "cannot give %s to user %u", root, owner);
	return TRUE;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	remove(path);
	return 0;
}

void tree_remove(const char *root)
{
	nftw(root, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
