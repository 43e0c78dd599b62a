/* The student's files in a catalog: where each lies now, and where it lay in the upload. */
#include "graders/project/catalog.h"

#include <string.h>

const char *catalog_origin(const Catalog *catalog, const char *path)
{
	const char *origin = g_hash_table_lookup(catalog->origins, path);

	return origin ? origin : path;
}

gboolean catalog_is_own(const Catalog *catalog, const char *path)
{
	return g_hash_table_contains(catalog->origins, path);
}

void catalog_add_own(Catalog *catalog, const char *path, const File *file, const char *origin)
{
	g_hash_table_insert(catalog->origins, g_strdup(path), g_strdup(origin));
	files_add(catalog->all, path, file->mode, file->content);
}

void catalog_remove_own(Catalog *catalog, const File *file)
{
	g_hash_table_remove(catalog->origins, file->path);
	g_tree_remove(catalog->all, file->path);
}

void catalog_rename_own(Catalog *catalog, const File *file, const char *path)
{
	catalog_add_own(catalog, path, file, catalog_origin(catalog, file->path));
	catalog_remove_own(catalog, file);
}

gboolean path_is_taken(Files *files, const char *path)
{
	g_autofree char *below = g_strconcat(path, "/", NULL);
	GTreeNode *next = g_tree_lower_bound(files, below);

	if (files_get(files, path) || (next && g_str_has_prefix(g_tree_node_key(next), below)))
		return TRUE;
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		g_autofree char *folder = g_strndup(path, slash - path);
		const File *found = files_get(files, folder);

		if (found && !S_ISDIR(found->mode))
			return TRUE;
	}
	return FALSE;
}
