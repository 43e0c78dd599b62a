/* Names and links in an archive. */
#include "graders/intake/intake.h"

#include <limits.h>
#include <string.h>

#define MAX_LINK_HOPS 8

/* A zip that does not say that its names are UTF-8 has them in the code page of DOS. */
static char *as_utf8(const char *raw)
{
	char *converted = g_utf8_validate(raw, -1, NULL)
	                          ? NULL
	                          : g_convert(raw, -1, "UTF-8", "CP437", NULL, NULL, NULL);
	g_autofree char *text = converted ? converted : g_utf8_make_valid(raw, -1);

	return g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
}

static const char *objection_to(const char *name)
{
	if (g_str_equal(name, ".."))
		return "leads out of the archive";
	if (strlen(name) > NAME_MAX)
		return "has a name that is too long";
	for (; *name; name++)
		if (g_ascii_iscntrl(*name))
			return "has a control character in its name";
	return NULL;
}

char *intake_clean_path(const char *raw, GError **error)
{
	g_autofree char *text = g_strdelimit(as_utf8(raw), "\\", '/');
	g_auto(GStrv) names = g_strsplit(text, "/", -1);
	g_autoptr(GString) path = g_string_new(NULL);
	const char *objection = NULL;

	for (char **name = names; !objection && *name; name++) {
		objection = objection_to(*name);
		if (**name && !g_str_equal(*name, "."))
			g_string_append_printf(path, "%s%s", path->len ? "/" : "", *name);
	}
	if (path->len &&
	    (text[0] == '/' || (g_ascii_isalpha(path->str[0]) && g_str_has_prefix(path->str + 1, ":/"))))
		objection = "is an absolute path";
	if (!objection && (path->len >= FILES_MAX_PATH || path_depth(path->str) >= FILES_MAX_DEPTH))
		objection = "lies too many folders deep";
	if (!objection)
		return g_string_free(g_steal_pointer(&path), FALSE);
	fail(error, FAULT_SUBMISSION,
	     "The entry '%.200s' %s. Make a new zip from inside your project's folder.", text, objection);
	return NULL;
}

/* Moves `place` as the kernel would along the link's target, and says whether it stayed in the tree. */
static gboolean follow(Files *files, const File *link, GString *place, int *hops)
{
	gsize size;
	const char *data = bytes_text(link->content, &size);

	if (++*hops > MAX_LINK_HOPS || size == 0 || size >= FILES_MAX_PATH || data[0] == '/' ||
	    memchr(data, 0, size))
		return FALSE;

	g_autofree char *target = g_strndup(data, size), *walk = g_strconcat("../", target, NULL);
	g_auto(GStrv) names = g_strsplit(walk, "/", -1);

	for (char **name = names; *name; name++) {
		if (g_str_equal(*name, "..")) {
			if (place->len == 0)
				return FALSE;
			g_string_truncate(place, MAX(path_name(place->str) - place->str - 1, 0));
		} else if (**name && !g_str_equal(*name, ".")) {
			g_string_append_printf(place, "%s%s", place->len ? "/" : "", *name);

			const File *reached = files_get(files, place->str);

			if (reached && S_ISLNK(reached->mode) && !follow(files, reached, place, hops))
				return FALSE;
		}
	}
	return TRUE;
}

gboolean intake_check_tree(Files *files, GError **error)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all) {
		if (S_ISDIR(file->mode))
			continue;

		g_autofree char *as_folder = g_strconcat(file->path, "/", NULL);
		g_autoptr(GString) place = g_string_new(file->path);
		GTreeNode *next = g_tree_lower_bound(files, as_folder);
		int hops = 0;

		if (next && g_str_has_prefix(g_tree_node_key(next), as_folder))
			return fail(error, FAULT_SUBMISSION,
			            "'%s' is both a file and a folder. Rename one of them.", file->path);
		if (S_ISLNK(file->mode) && !follow(files, file, place, &hops))
			return fail(
				error, FAULT_SUBMISSION,
				"The link '%s' points outside your submission. Remove it, or put the file itself there.",
				file->path);
	}
	return TRUE;
}
