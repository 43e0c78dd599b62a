/*
 * Joins the staff's files to the student's: provided ones replace theirs, and starter ones give way to them.
 */
#include "graders/project/catalog.h"

#include <string.h>

/* Each provided path and each folder on the way to one, in lower case, with whether it is a folder. */
static GHashTable *index_provided(Files *provided)
{
	GHashTable *taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) all = provided ? files_list(provided) : g_ptr_array_new();

	g_hash_table_insert(taken, g_strdup(BUILD_OUTPUT), "file");
	EACH (File, file, all) {
		g_hash_table_insert(taken, g_ascii_strdown(file->path, -1),
		                    S_ISDIR(file->mode) ? "folder" : "file");
		for (const char *slash = strchr(file->path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
			g_hash_table_insert(taken, g_ascii_strdown(file->path, slash - file->path), "folder");
	}
	return taken;
}

static gboolean is_displaced(GHashTable *taken, const char *path)
{
	g_autofree char *lower = g_ascii_strdown(path, -1);

	if (g_hash_table_contains(taken, lower))
		return TRUE;
	for (char *slash = strrchr(lower, '/'); slash; slash = strrchr(lower, '/')) {
		*slash = '\0';
		if (g_strcmp0(g_hash_table_lookup(taken, lower), "file") == 0)
			return TRUE;
	}
	return FALSE;
}

static void remove_displaced(Catalog *catalog)
{
	g_autoptr(GHashTable) taken = index_provided(catalog->brief.provided);
	g_autoptr(GPtrArray) all = files_list(catalog->all);

	EACH (File, file, all) {
		if (!is_displaced(taken, file->path))
			continue;
		if (!S_ISDIR(file->mode))
			g_hash_table_insert(catalog->lost, g_strdup(catalog_origin(catalog, file->path)),
			                    "the course's own file takes its place");
		g_hash_table_remove(catalog->origins, file->path);
		g_tree_remove(catalog->all, file->path);
	}
}

static gboolean has_own_version(const Catalog *catalog, const File *starter)
{
	g_autoptr(GPtrArray) found = catalog_find(catalog, starter->path);

	EACH (File, file, found) {
		gboolean is_in_place = g_ascii_strcasecmp(file->path, starter->path) == 0;
		/* A compiler finds these in any folder. */
		gboolean serves_anywhere =
			path_ends_in(file->path, ".java " HEADER_ENDINGS) && !path_is_on_the_side(file->path);

		if (catalog_is_own(catalog, file->path) && (is_in_place || serves_anywhere))
			return TRUE;
	}
	return FALSE;
}

void catalog_add_staffs(Catalog *catalog)
{
	const Brief *brief = &catalog->brief;
	g_autoptr(GPtrArray) starters = brief->starter ? files_list(brief->starter) : g_ptr_array_new();

	remove_displaced(catalog);
	if (brief->provided)
		files_add_all(catalog->all, brief->provided);
	EACH (File, file, starters)
		if (!path_is_taken(catalog->all, file->path) && !has_own_version(catalog, file))
			files_add(catalog->all, file->path, file->mode, file->content);
}
