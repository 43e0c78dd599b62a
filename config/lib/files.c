#include "config/lib/files.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>

#define MAX_DESCRIBED 20

static void file_free(gpointer data)
{
	File *file = data;

	g_free(file->path);
	g_bytes_unref(file->content);
	g_free(file);
}

static int compare_paths(gconstpointer a, gconstpointer b, gpointer unused)
{
	return strcmp(a, b);
}

Files *files_new(void)
{
	return g_tree_new_full(compare_paths, NULL, NULL, file_free);
}

void files_add(Files *files, const char *path, guint mode, GBytes *content)
{
	File *file = g_new(File, 1);

	file->path = g_strdup(path);
	file->mode = mode;
	file->content = content ? g_bytes_ref(content) : g_bytes_new(NULL, 0);
	g_tree_replace(files, file->path, file);
}

void files_add_text(Files *files, const char *path, const char *text)
{
	g_autoptr(GBytes) content = bytes_from_text(text);

	files_add(files, path, MODE_FILE, content);
}

void files_add_all(Files *files, Files *more)
{
	g_autoptr(GPtrArray) all = files_list(more);

	EACH (File, file, all)
		files_add(files, file->path, file->mode, file->content);
}

void files_add_below(Files *files, const char *folder, Files *more)
{
	g_autoptr(GPtrArray) all = files_list(more);

	files_add(files, folder, MODE_FOLDER, NULL);
	EACH (File, file, all) {
		g_autofree char *path = g_build_filename(folder, file->path, NULL);

		files_add(files, path, file->mode, file->content);
	}
}

const File *files_get(Files *files, const char *path)
{
	return g_tree_lookup(files, path);
}

GPtrArray *files_list(Files *files)
{
	GPtrArray *list = g_ptr_array_new();

	for (GTreeNode *node = g_tree_node_first(files); node; node = g_tree_node_next(node))
		g_ptr_array_add(list, g_tree_node_value(node));
	return list;
}

static gboolean glob_matches(const char *pattern, const char *path)
{
	const char *any_folders = strstr(pattern, "**/");

	if (!strstr(pattern, "**"))
		return fnmatch(pattern, path, FNM_PATHNAME) == 0;
	if (!any_folders)
		return fnmatch(pattern, path, 0) == 0;

	g_autofree char *no_folder =
		g_strdup_printf("%.*s%s", (int)(any_folders - pattern), pattern, any_folders + strlen("**/"));

	return fnmatch(pattern, path, 0) == 0 || glob_matches(no_folder, path);
}

static int compare_naturally(gconstpointer a, gconstpointer b)
{
	return strverscmp((*(File *const *)a)->path, (*(File *const *)b)->path);
}

GPtrArray *files_glob(Files *files, const char *pattern)
{
	GPtrArray *matches = g_ptr_array_new();

	if (g_str_has_prefix(pattern, "./"))
		pattern += 2;

	const File *exact = files_get(files, pattern);

	if (exact && S_ISREG(exact->mode)) {
		g_ptr_array_add(matches, (File *)exact);
		return matches;
	}

	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all)
		if (S_ISREG(file->mode) && glob_matches(pattern, file->path))
			g_ptr_array_add(matches, file);
	g_ptr_array_sort(matches, compare_naturally);
	return matches;
}

GPtrArray *files_shallowest(Files *files, const char *name)
{
	g_autoptr(GPtrArray) all = files_list(files);
	GPtrArray *matches = g_ptr_array_new();
	guint least = G_MAXUINT;

	EACH (File, file, all) {
		guint depth = path_depth(file->path);

		if (!S_ISREG(file->mode) || depth > least ||
		    g_ascii_strcasecmp(path_name(file->path), name) != 0)
			continue;
		if (depth < least)
			g_ptr_array_set_size(matches, 0);
		least = depth;
		g_ptr_array_add(matches, file);
	}
	return matches;
}

Files *files_below(Files *files, const char *folder)
{
	g_autofree char *prefix = g_strconcat(folder, g_str_has_suffix(folder, "/") ? "" : "/", NULL);
	Files *below = files_new();

	for (GTreeNode *node = g_tree_lower_bound(files, prefix); node; node = g_tree_node_next(node)) {
		const File *file = g_tree_node_value(node);

		if (!g_str_has_prefix(file->path, prefix))
			break;
		files_add(below, file->path + strlen(prefix), file->mode, file->content);
	}
	return below;
}

char *files_describe(Files *files)
{
	g_autoptr(GPtrArray) all = files_list(files);
	GString *text = g_string_new(NULL);
	guint count = 0;

	EACH (File, file, all) {
		if (S_ISDIR(file->mode))
			continue;
		if (count < MAX_DESCRIBED)
			g_string_append_printf(text, "%s%s", count > 0 ? ", " : "", file->path);
		count++;
	}
	if (count == 0)
		g_string_append(text, "no files");
	if (count > MAX_DESCRIBED)
		g_string_append_printf(text, " and %u more", count - MAX_DESCRIBED);
	return g_string_free(text, FALSE);
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

guint path_depth(const char *path)
{
	guint depth = 0;

	for (; *path; path++)
		depth += *path == '/';
	return depth;
}

gboolean path_ends_in(const char *path, const char *endings)
{
	gsize length = strlen(path);

	while (*endings) {
		gsize size = strcspn(endings, " ");

		if (size <= length && g_ascii_strncasecmp(path + length - size, endings, size) == 0)
			return TRUE;
		endings += size + (endings[size] == ' ');
	}
	return FALSE;
}

gboolean path_is_litter(const char *path)
{
	static const char *const litter[] = {"__MACOSX",
	                                     ".DS_Store",
	                                     "Thumbs.db",
	                                     "desktop.ini",
	                                     ".git",
	                                     ".svn",
	                                     ".hg",
	                                     "__pycache__",
	                                     ".pytest_cache",
	                                     ".mypy_cache",
	                                     ".ipynb_checkpoints",
	                                     ".idea",
	                                     ".vs",
	                                     ".vscode",
	                                     ".venv"};

	while (*path) {
		gsize size = strcspn(path, "/\\");

		if (g_str_has_prefix(path, "._"))
			return TRUE;
		for (gsize i = 0; i < G_N_ELEMENTS(litter); i++)
			if (strlen(litter[i]) == size && g_ascii_strncasecmp(path, litter[i], size) == 0)
				return TRUE;
		path += size + (path[size] != '\0');
	}
	return FALSE;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

static gboolean add_link(Files *files, const FTSENT *entry, const char *path, GError **error)
{
	g_autofree char *target = g_file_read_link(entry->fts_path, error);

	if (!target)
		return FALSE;

	g_autoptr(GBytes) content = bytes_from_text(target);

	files_add(files, path, MODE_LINK, content);
	return TRUE;
}

static gboolean add_entry(Files *files, const FTSENT *entry, const char *path, GError **error)
{
	char *data;
	gsize size;

	if (entry->fts_info == FTS_SL)
		return add_link(files, entry, path, error);
	if (!g_file_get_contents(entry->fts_path, &data, &size, error))
		return FALSE;

	g_autoptr(GBytes) content = g_bytes_new_take(data, size);

	files_add(files, path, entry->fts_statp->st_mode & S_IXUSR ? MODE_PROGRAM : MODE_FILE, content);
	return TRUE;
}

static const char *why_unreadable(const FTSENT *entry)
{
	if (entry->fts_errno)
		return g_strerror(entry->fts_errno);
	return entry->fts_level > 0 ? "not a file" : "not a folder";
}

Files *files_read_folder(const char *folder, gboolean follow_links, guint64 max_size, Fault fault,
                         GError **error)
{
	g_autofree char *root = g_canonicalize_filename(folder, NULL);
	int flags = FTS_NOCHDIR | FTS_COMFOLLOW | (follow_links ? FTS_LOGICAL : FTS_PHYSICAL);
	g_autoptr(FTS) walk = fts_open((char *[]){root, NULL}, flags, NULL);
	g_autoptr(Files) files = files_new();
	guint64 total = 0;

	if (!walk) {
		fail_errno(error, "cannot read %s", folder);
		return NULL;
	}
	for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
		const char *path = entry->fts_level > 0 ? entry->fts_path + strlen(root) + 1 : "";
		int kind = entry->fts_info;

		if (path_is_litter(path)) {
			fts_set(walk, entry, FTS_SKIP);
		} else if (kind == FTS_D || kind == FTS_DP) {
			if (*path)
				files_add(files, path, MODE_FOLDER, NULL);
		} else if (!*path || (kind != FTS_F && kind != FTS_SL)) {
			fail(error, fault, "cannot read %s: %s", entry->fts_path, why_unreadable(entry));
			return NULL;
		} else {
			total += entry->fts_statp->st_size;
			if (total <= max_size && !add_entry(files, entry, path, error))
				return NULL;
		}
		if (total > max_size || g_tree_nnodes(files) > FILES_MAX_COUNT) {
			fail(error, fault, "%s holds more than %" G_GUINT64_FORMAT " MiB or %d files", folder,
			     max_size / MIB, FILES_MAX_COUNT);
			return NULL;
		}
	}
	return g_steal_pointer(&files);
}

static la_ssize_t append_block(struct archive *archive, void *tar, const void *block, size_t size)
{
	g_string_append_len(tar, block, (gssize)size);
	return (la_ssize_t)size;
}

static gboolean pack_file(struct archive *archive, const File *file, FileTime modified_at)
{
	struct archive_entry *entry = archive_entry_new();
	gsize size;
	const char *content = bytes_text(file->content, &size);
	g_autofree char *target = S_ISLNK(file->mode) ? g_strndup(content, size) : NULL;

	if (!S_ISREG(file->mode))
		size = 0;
	archive_entry_copy_pathname(entry, file->path);
	archive_entry_set_mode(entry, file->mode);
	archive_entry_copy_symlink(entry, target);
	archive_entry_set_size(entry, (la_int64_t)size);
	if (modified_at)
		archive_entry_set_mtime(entry, modified_at(file), 0);

	gboolean written = archive_write_header(archive, entry) >= ARCHIVE_WARN;

	if (written && size > 0)
		written = archive_write_data(archive, content, size) == (la_ssize_t)size;

	archive_entry_free(entry);
	return written;
}

static gboolean pack_files(struct archive *archive, Files *files, FileTime modified_at, GString *output)
{
	g_autoptr(GPtrArray) all = files_list(files);

	if (archive_write_open(archive, output, NULL, append_block, NULL) != ARCHIVE_OK)
		return FALSE;
	EACH (File, file, all)
		if (!pack_file(archive, file, modified_at))
			return FALSE;
	return archive_write_close(archive) == ARCHIVE_OK;
}

/* Frees `archive`, whose format is set. `modified_at` may be NULL. */
static GBytes *pack_into(struct archive *archive, Files *files, FileTime modified_at, GError **error)
{
	g_autoptr(GString) output = g_string_new(NULL);

	archive_write_set_bytes_per_block(archive, 0);

	gboolean packed = pack_files(archive, files, modified_at, output);

	if (!packed)
		fail(error, FAULT_SERVICE, "cannot pack files: %s", archive_error_string(archive));
	archive_write_free(archive);
	return packed ? g_string_free_to_bytes(g_steal_pointer(&output)) : NULL;
}

/* This format stores names as bytes, whatever the locale. */
GBytes *files_pack(Files *files, GError **error)
{
	struct archive *archive = archive_write_new();

	archive_write_set_format_gnutar(archive);
	return pack_into(archive, files, NULL, error);
}

static struct archive *zip_writer_new(void)
{
	struct archive *archive = archive_write_new();

	archive_write_set_format_zip(archive);
	/* The fastest level: an export takes a third of the time. */
	archive_write_set_format_option(archive, "zip", "compression-level", "1");
	return archive;
}

GBytes *files_zip(Files *files, GError **error)
{
	return pack_into(zip_writer_new(), files, NULL, error);
}

GBytes *files_pack_by_name(Files *files, const char *name, FileTime modified_at, GError **error)
{
	struct archive *archive = archive_write_new();
	g_autofree char *lower = g_ascii_strdown(name, -1);

	archive_write_set_format_filter_by_ext_def(archive, lower, ".tar");
	return pack_into(archive, files, modified_at, error);
}

struct Zip {
	struct archive *archive;
	int fd;
};

Zip *zip_new(void)
{
	Zip zip = {.archive = zip_writer_new(), .fd = open_nameless(g_get_tmp_dir())};

	archive_write_set_bytes_in_last_block(zip.archive, 1);
	/* A failure shows at the first write. */
	archive_write_open_fd(zip.archive, zip.fd);
	return g_memdup2(&zip, sizeof zip);
}

gboolean zip_add(Zip *zip, Files *files, guint64 max_size, GError **error)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all)
		if (!pack_file(zip->archive, file, NULL))
			return fail(error, FAULT_SERVICE, "cannot write a zip: %s",
			            archive_error_string(zip->archive));
	if ((guint64)archive_filter_bytes(zip->archive, -1) > max_size)
		return fail(error, FAULT_SERVICE, "the zip would be larger than %" G_GUINT64_FORMAT " MiB",
		            max_size / MIB);
	return TRUE;
}

GBytes *zip_finish(Zip *zip, GError **error)
{
	if (archive_write_close(zip->archive) != ARCHIVE_OK) {
		fail(error, FAULT_SERVICE, "cannot write a zip: %s", archive_error_string(zip->archive));
		return NULL;
	}

	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(zip->fd, FALSE, error);

	return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

void zip_free(Zip *zip)
{
	archive_write_free(zip->archive);
	close(zip->fd);
	g_free(zip);
}
