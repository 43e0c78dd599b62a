#include "graders/formats/kattis/package.h"

#include <stdlib.h>
#include <string.h>

/* A link may lead to a folder of links. */
#define MAX_ROUNDS 8

static void add_relative_link(Files *files, const char *path, const char *destination)
{
	g_autoptr(GString) target = g_string_new(NULL);

	for (guint i = 0; i < path_depth(path); i++)
		g_string_append(target, "../");
	g_string_append(target, destination);

	g_autoptr(GBytes) content = bytes_from_text(target->str);

	files_add(files, path, MODE_LINK, content);
}

static gboolean add_outer(Files *files, const char *path, const char *real, guint64 *room, GError **error)
{
	g_autoptr(Files) outer = NULL;
	struct stat status;
	char *data;
	gsize size;

	if (stat(real, &status) < 0 || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
		return fail(error, FAULT_GRADER, "the link %s leads to no file or folder", path);
	if (S_ISDIR(status.st_mode)) {
		outer = files_read_folder(real, TRUE, *room, FAULT_GRADER, error);
		if (!outer)
			return FALSE;

		g_autoptr(GPtrArray) all = files_list(outer);

		EACH (File, file, all)
			*room -= MIN(*room, g_bytes_get_size(file->content));
		files_add_below(files, path, outer);
		return TRUE;
	}
	if ((guint64)status.st_size > *room)
		return fail(error, FAULT_GRADER,
		            "the package's links lead to more than %" G_GUINT64_FORMAT " MiB",
		            ASSIGNMENT_MAX_SIZE / MIB);
	if (!g_file_get_contents(real, &data, &size, error))
		return FALSE;

	g_autoptr(GBytes) content = g_bytes_new_take(data, size);

	*room -= MIN(*room, size);
	files_add(files, path, status.st_mode & S_IXUSR ? MODE_PROGRAM : MODE_FILE, content);
	return TRUE;
}

/* Other links, as to a repository's tools, may well lead nowhere in a copy of one problem. */
static gboolean is_needed(const char *path)
{
	return g_regex_match_simple(
		"^(problem\\.yaml|data/(sample|secret)(/[^.]*|/.*\\.(in|ans|yaml))?|(output_validators?|graders?|include)(/.*)?)$",
		path, G_REGEX_RAW, 0);
}

static gboolean fail_link(const char *path, GError **error)
{
	return fail(error, FAULT_GRADER, "the link %s leads nowhere, or in a circle", path);
}

Files *package_read_folder(const char *folder, GError **error)
{
	g_autoptr(Files) read = files_read_folder(folder, FALSE, ASSIGNMENT_MAX_SIZE, FAULT_GRADER, error);

	if (!read)
		return NULL;

	g_autoptr(GPtrArray) all = files_list(read);
	g_autoptr(Files) files = files_new();
	g_autofree char *root = realpath(folder, NULL);
	g_autofree char *inside = g_strconcat(root, "/", NULL);
	guint64 room = ASSIGNMENT_MAX_SIZE;

	EACH (File, file, all) {
		if (!S_ISLNK(file->mode)) {
			files_add(files, file->path, file->mode, file->content);
			continue;
		}

		g_autofree char *path = g_build_filename(folder, file->path, NULL);
		g_autofree char *real = realpath(path, NULL);
		gboolean is_used = is_needed(file->path) || g_str_has_prefix(file->path, "submissions/") ||
		                   g_str_has_prefix(file->path, "data/secret/") ||
		                   g_str_has_prefix(file->path, "data/sample/");

		if (!real && is_needed(file->path)) {
			fail_link(file->path, error);
			return NULL;
		}
		if (real && g_str_has_prefix(real, inside))
			add_relative_link(files, file->path, real + strlen(inside));
		else if (real && (is_used || !g_file_test(real, G_FILE_TEST_IS_DIR)) &&
		         !add_outer(files, file->path, real, &room, error))
			return NULL;
	}
	return g_steal_pointer(&files);
}

/* Intake has checked that it stays within the package. */
static void follow(Files *files, const File *link)
{
	Span text = span_of_bytes(link->content);
	g_autofree char *target = g_strndup(text.start, span_size(text));
	g_autofree char *folder =
		g_strdup_printf("/%.*s", (int)(path_name(link->path) - link->path), link->path);
	g_autofree char *destination = g_canonicalize_filename(target, folder);
	g_autofree char *path = g_strdup(link->path);
	const File *file = files_get(files, destination + 1);

	if (file && S_ISREG(file->mode))
		files_add(files, path, file->mode, file->content);
	if (!file || !S_ISDIR(file->mode))
		return;

	g_autoptr(Files) below = files_below(files, file->path);
	g_autoptr(GPtrArray) all = files_list(below);

	/* Its own links are relative to where it lies, so they go first. */
	EACH (File, inner, all)
		if (S_ISLNK(inner->mode))
			return;
	files_add_below(files, path, below);
}

Files *package_follow_links(Files *files, GError **error)
{
	g_autoptr(GPtrArray) all = files_list(files);
	g_autoptr(Files) plain = files_new();

	files_add_all(plain, files);
	for (int round = 0; round < MAX_ROUNDS; round++) {
		EACH (File, file, all) {
			if (S_ISLNK(file->mode) && S_ISLNK(files_get(plain, file->path)->mode))
				follow(plain, file);
			if (g_tree_nnodes(plain) > 10 * FILES_MAX_COUNT) {
				fail(error, FAULT_GRADER, "the package's links stand for too many files");
				return NULL;
			}
		}
	}
	EACH (File, file, all) {
		if (!S_ISLNK(files_get(plain, file->path)->mode))
			continue;
		if (is_needed(file->path)) {
			fail_link(file->path, error);
			return NULL;
		}
		g_tree_remove(plain, file->path);
	}
	return g_steal_pointer(&plain);
}

GPtrArray *package_list(const Package *package, const char *folder)
{
	g_autoptr(Files) below = files_below(package->files, folder);
	g_autoptr(GPtrArray) all = files_list(below);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	EACH (File, file, all)
		if (path_depth(file->path) == 0 && *file->path != '.')
			g_ptr_array_add(names, g_strdup(file->path));
	return names;
}
