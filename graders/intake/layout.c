/*
 * Chooses how much of an upload's wrapping comes off. All of it does, unless the clues for keeping a folder
 * weigh more than those for the files without it. How a layout would score plays no part.
 */
#include "graders/intake/clues.h"

#include <fnmatch.h>
#include <string.h>

#define PATH_OR_BELOW (FNM_PATHNAME | FNM_LEADING_DIR)

static gboolean has_match(const GPtrArray *files, const char *pattern, int flags)
{
	EACH (File, file, files)
		if (!S_ISDIR(file->mode) && fnmatch(pattern, file->path, flags) == 0)
			return TRUE;
	return FALSE;
}

/* All that a wrapping layer holds is one archive, or lies in one folder. */
static const File *first_file(const GPtrArray *files)
{
	EACH (File, file, files)
		if (!S_ISDIR(file->mode))
			return file;
	return NULL;
}

/* Whether the import that gave the clue may work with no folder. */
static gboolean is_member_of_file(const Clue *clue, Files *unwrapped)
{
	if (!clue->member)
		return FALSE;

	g_autoptr(GPtrArray) files = files_list(unwrapped);
	g_autofree char *member = g_regex_escape_string(clue->member, -1);
	g_autofree char *pattern = g_strdup_printf("^[^#\\n]*(\\b%s\\b|import \\*)", member);

	EACH (File, file, files) {
		if (!S_ISREG(file->mode) || g_ascii_strcasecmp(file->path, clue->module_file) != 0)
			continue;
		if (g_bytes_get_size(file->content) > CLUES_MAX_FILE)
			return TRUE;

		g_autoptr(GBytes) plain = bytes_unix_text(file->content);
		gsize size;
		const char *data = bytes_text(plain, &size);
		g_autofree char *text = g_strndup(data, size);

		return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
	}
	return FALSE;
}

static Weight weigh_folder(const GPtrArray *layers, guint index, const Clues *clues)
{
	Files *unwrapped = layers->pdata[layers->len - 1];
	g_autoptr(GPtrArray) files = files_list(layers->pdata[index]);
	const char *path = first_file(files)->path;
	gsize length = strcspn(path, "/");
	Weight weight = WEIGHT_NONE;

	if (path[length] != '/')
		return WEIGHT_NONE;
	EACH (Clue, clue, clues->paths) {
		if (!clue->may_keep || clue->weight <= weight || strncmp(clue->pattern, path, length) != 0)
			continue;
		if (strcspn(clue->pattern, "/") != length || !has_match(files, clue->pattern, PATH_OR_BELOW))
			continue;
		if (!is_member_of_file(clue, unwrapped))
			weight = clue->weight;
	}
	return weight;
}

static Weight weigh_unwrapped(Files *layer, const Clues *clues)
{
	g_autoptr(GPtrArray) files = files_list(layer);
	Weight weight = WEIGHT_NONE;

	/* Letter case is mended later. */
	EACH (Clue, clue, clues->paths)
		if (clue->weight > weight && has_match(files, clue->pattern, PATH_OR_BELOW | FNM_CASEFOLD))
			weight = clue->weight;
	return weight;
}

static gboolean is_named_archive(Files *layer, const Clues *clues)
{
	g_autoptr(GPtrArray) files = files_list(layer);
	const char *path = first_file(files)->path;

	EACH (char, pattern, clues->archives)
		if (fnmatch(pattern, path, FNM_PATHNAME) == 0)
			return TRUE;
	return FALSE;
}

/* Whether the last wrapping is a folder that the grader enters by a wildcard. */
static gboolean is_entered_by_wildcard(const GPtrArray *layers, const Clues *clues, Weight unwrapped_weight)
{
	if (!clues->enters_any_folder || layers->len < 2 || unwrapped_weight == WEIGHT_CERTAIN)
		return FALSE;

	g_autoptr(GPtrArray) wrapped = files_list(layers->pdata[layers->len - 2]);
	g_autoptr(GPtrArray) unwrapped = files_list(layers->pdata[layers->len - 1]);

	if (path_depth(first_file(wrapped)->path) == 0)
		return FALSE;
	/* Unless the files at the top are named, the wildcard may mean a folder among them. */
	return unwrapped_weight > WEIGHT_NONE || !has_match(unwrapped, "*/*", PATH_OR_BELOW);
}

/* Sets `weight` to that of the clues for it. */
static guint choose_folder(const GPtrArray *layers, const Clues *clues, Weight *weight)
{
	guint chosen = layers->len - 1;

	*weight = weigh_unwrapped(layers->pdata[chosen], clues);
	if (is_entered_by_wildcard(layers, clues, *weight))
		return chosen - 1;
	for (guint i = chosen; i-- > 0;) {
		Weight for_keeping = weigh_folder(layers, i, clues);

		if (for_keeping > *weight) {
			*weight = for_keeping;
			chosen = i;
		}
	}
	return chosen;
}

static gboolean names_any_wrapping(const GPtrArray *layers, const Clues *clues)
{
	for (guint i = 0; i + 1 < layers->len; i++)
		if (weigh_folder(layers, i, clues) > WEIGHT_NONE || is_named_archive(layers->pdata[i], clues))
			return TRUE;
	return FALSE;
}

Files *layout_choose(const GPtrArray *layers, const Clues *clues)
{
	/* The usual case, which spares matching each clue with each file. */
	if (!clues->enters_any_folder && !names_any_wrapping(layers, clues))
		return g_tree_ref(layers->pdata[layers->len - 1]);

	Weight weight;
	guint chosen = choose_folder(layers, clues, &weight);
	Files *files = files_new();

	for (guint i = chosen; i-- > 0;) {
		if (!is_named_archive(layers->pdata[i], clues))
			continue;
		files_add_all(files, layers->pdata[i]);
		/* If unpacking it would not give the grader what it names, it gets that as well. */
		if (weight == WEIGHT_NONE || chosen == i + 1)
			return files;
		break;
	}
	files_add_all(files, layers->pdata[chosen]);
	return files;
}
