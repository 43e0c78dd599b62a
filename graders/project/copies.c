/* Where the work is in a copy of the file that the staff expect, it takes that file's place. */
#include "graders/project/catalog.h"

#include <string.h>

/* In lower case. */
static GHashTable *wanted_names(const Brief *brief)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) paths = brief_named_paths(brief);
	g_autoptr(GPtrArray) starters = brief->starter ? files_list(brief->starter) : g_ptr_array_new();

	EACH (File, starter, starters)
		g_ptr_array_add(paths, starter->path);
	g_ptr_array_extend(paths, brief->others, NULL, NULL);
	g_ptr_array_extend(paths, brief->required, NULL, NULL);
	g_ptr_array_extend_and_steal(paths, brief_expected_paths(brief));
	EACH (char, path, paths)
		g_hash_table_add(names, g_ascii_strdown(path_name(path), -1));
	return names;
}

static gboolean is_among(GHashTable *names, const char *path)
{
	g_autofree char *name = g_ascii_strdown(path_name(path), -1);

	return g_hash_table_contains(names, name);
}

/* The name that a file had before a browser, a platform or an editor changed it; or NULL. */
static char *name_before(const File *file, GHashTable *wanted)
{
	g_autofree char *original = NULL;
	CopyKind kind = S_ISREG(file->mode) && !is_among(wanted, file->path)
	                        ? path_copy_kind(file->path, &original)
	                        : COPY_NOT;

	if (kind == COPY_NOT)
		return NULL;

	Language language = language_of_file(original);
	/* A Java file is named by its class, and no class has a space or a dash in its name. */
	gboolean is_misnamed = language == LANGUAGE_JAVA && strpbrk(path_name(file->path), " -");

	if (is_among(wanted, original) || is_misnamed || (kind == COPY_NUMBERED && language != LANGUAGE_NONE))
		return g_steal_pointer(&original);
	return NULL;
}

/* Empty, or as the course handed it out. */
static gboolean is_untouched(const Brief *brief, const File *file)
{
	const File *starter = brief->starter ? files_get(brief->starter, path_name(file->path)) : NULL;

	return g_bytes_get_size(file->content) == 0 ||
	       (starter && g_bytes_equal(starter->content, file->content));
}

/* The names, in lower case, under which there is work or a download's copy of work. */
static GHashTable *worked_names(const Catalog *catalog, const GPtrArray *all)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	EACH (File, file, all) {
		g_autofree char *original = NULL;

		if (!S_ISREG(file->mode) || is_untouched(&catalog->brief, file) ||
		    path_is_on_the_side(file->path) || path_suggests_test(file->path) ||
		    path_copy_kind(file->path, &original) == COPY_PERHAPS)
			continue;
		g_hash_table_add(names, g_ascii_strdown(path_name(original ? original : file->path), -1));
	}
	return names;
}

static void drop_untouched(Catalog *catalog, GHashTable *wanted)
{
	g_autoptr(GPtrArray) all = files_list(catalog->all);
	g_autoptr(GHashTable) worked = NULL;

	EACH (File, file, all) {
		if (!S_ISREG(file->mode) || language_of_file(file->path) == LANGUAGE_NONE ||
		    !is_untouched(&catalog->brief, file) || !is_among(wanted, file->path))
			continue;
		/* Before any is removed, while `all` still holds. */
		if (!worked)
			worked = worked_names(catalog, all);
		if (!is_among(worked, file->path))
			continue;
		g_hash_table_insert(catalog->lost, g_strdup(file->path),
		                    "it is untouched, and your work is in another file");
		catalog_remove_own(catalog, file);
	}
}

/* A copy stands for its original if that is not there, and no other copy of it is. */
void catalog_restore_names(Catalog *catalog)
{
	g_autoptr(GHashTable) wanted = wanted_names(&catalog->brief);
	g_autoptr(GHashTable) copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	drop_untouched(catalog, wanted);

	g_autoptr(GPtrArray) all = files_list(catalog->all);

	EACH (File, file, all) {
		char *original = name_before(file, wanted);

		if (original)
			g_hash_table_insert(copies, original,
			                    g_hash_table_contains(copies, original) ? NULL : file);
	}
	EACH_KEY (original, copies) {
		const File *copy = g_hash_table_lookup(copies, original);

		if (copy && !files_get(catalog->all, original))
			catalog_rename_own(catalog, copy, original);
	}
}
