/* Finds the required files wherever the student put them, and makes room for the staff's. */
#include "graders/suite/suite.h"

#include <string.h>

static gboolean has_match(Files *files, const char *pattern)
{
	g_autoptr(GPtrArray) matches = files_glob(files, pattern);

	return matches->len > 0;
}

static gboolean ends_in_path(const char *path, const char *ending)
{
	gsize length = strlen(path), tail = strlen(ending);

	return tail <= length && g_ascii_strcasecmp(path + length - tail, ending) == 0 &&
	       (tail == length || path[length - tail - 1] == '/');
}

static Files *moved(Files *files, const char *from, const char *to)
{
	g_autoptr(Files) below = *from ? files_below(files, from) : g_tree_ref(files);
	g_autoptr(GPtrArray) all = files_list(below);
	Files *result = files_new();

	EACH (File, file, all) {
		g_autofree char *path = g_strconcat(to, file->path, NULL);

		files_add(result, path, file->mode, file->content);
	}
	return result;
}

/*
 * The project may lie in a folder beside other things, or intake may have taken a folder that belongs to it
 * for a wrapper. Where the first required file lies tells which.
 */
static Files *at_project_root(Files *files, const char *required)
{
	g_autoptr(GPtrArray) namesakes = files_shallowest(files, path_name(required));

	if (has_match(files, required))
		return g_tree_ref(files);
	if (namesakes->len == 1) {
		const char *found = ((const File *)namesakes->pdata[0])->path;
		gboolean deeper = ends_in_path(found, required),
			 unwrapped = !deeper && ends_in_path(required, found);
		g_autofree char *from = g_strndup(found, deeper ? strlen(found) - strlen(required) : 0);
		g_autofree char *to = g_strndup(required, unwrapped ? strlen(required) - strlen(found) : 0);

		return moved(files, from, to);
	}

	g_autofree char *folder = g_strndup(required, path_name(required) - required);
	g_autoptr(Files) rewrapped = moved(files, "", folder);

	return g_tree_ref(has_match(rewrapped, required) ? rewrapped : files);
}

static gboolean find_required(Files *files, const char *required)
{
	g_autoptr(GPtrArray) all = files_list(files);
	const File *found = NULL;

	if (has_match(files, required))
		return TRUE;
	EACH (File, file, all) {
		if (S_ISREG(file->mode) && g_ascii_strcasecmp(file->path, required) == 0) {
			if (found)
				return FALSE;
			found = file;
		}
	}
	if (!found)
		return FALSE;

	g_autofree char *old_path = g_strdup(found->path);

	files_add(files, required, found->mode, found->content);
	return g_tree_remove(files, old_path);
}

static gboolean check_required(const Suite *suite, Files *files, Files *submission, GError **error)
{
	g_autoptr(GString) missing = g_string_new(NULL);

	for (guint i = 0; i < node_count(suite->require); i++)
		if (!find_required(files, node_at(suite->require, i)->text))
			g_string_append_printf(missing, "%s%s", missing->len ? ", " : "",
			                       node_at(suite->require, i)->text);
	if (missing->len == 0)
		return intake_check_tree(files, error);

	g_autofree char *found = files_describe(submission);

	return fail(error, FAULT_SUBMISSION, "Your submission lacks %s. It holds %s.", missing->str, found);
}

static gboolean is_required(const Suite *suite, const char *path)
{
	for (guint i = 0; i < node_count(suite->require); i++)
		if (g_str_equal(node_at(suite->require, i)->text, path))
			return TRUE;
	return FALSE;
}

/* Each provided path and each folder on the way to one, in lower case, with whether it is a folder. */
static GHashTable *index_provided(const Suite *suite)
{
	GHashTable *taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) all = suite->provided ? files_list(suite->provided) : g_ptr_array_new();

	g_hash_table_insert(taken, g_strdup(BUILD_OUTPUT), "file");
	EACH (File, file, all) {
		g_hash_table_insert(taken, g_ascii_strdown(file->path, -1),
		                    S_ISDIR(file->mode) ? "folder" : "file");
		for (const char *slash = file->path; (slash = strchr(slash + 1, '/'));)
			g_hash_table_insert(taken, g_ascii_strdown(file->path, slash - file->path), "folder");
	}
	return taken;
}

static gboolean is_displaced(GHashTable *taken, const char *path)
{
	g_autofree char *lower = g_ascii_strdown(path, -1);

	if (g_hash_table_contains(taken, lower))
		return TRUE;
	for (char *slash; (slash = strrchr(lower, '/'));) {
		*slash = '\0';
		if (g_strcmp0(g_hash_table_lookup(taken, lower), "file") == 0)
			return TRUE;
	}
	return FALSE;
}

Files *suite_arrange(const Suite *suite, Files *submission, GError **error)
{
	g_autoptr(Files) rooted = suite->require && node_count(suite->require)
	                                  ? at_project_root(submission, node_at(suite->require, 0)->text)
	                                  : g_tree_ref(submission);
	g_autoptr(Files) own = moved(rooted, "", "");

	if (!check_required(suite, own, submission, error))
		return NULL;

	g_autoptr(GPtrArray) all = files_list(own);
	g_autoptr(GHashTable) taken = index_provided(suite);
	Files *kept = files_new();

	/* What the student's own machine built would be graded in place of the sources, or break the build.
	 */
	EACH (File, file, all)
		if ((!file_is_compiled(file) || is_required(suite, file->path)) &&
		    !is_displaced(taken, file->path))
			files_add(kept, file->path, file->mode, file->content);
	return kept;
}
