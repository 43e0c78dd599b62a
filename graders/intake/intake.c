/* Takes the wrapping off an upload, so that it is graded as the clean files would be. */
#include "graders/intake/clues.h"

#include <string.h>

#define MAX_NESTED_ARCHIVES 3
#define MAX_ENVIRONMENT_FOLDERS 100

/* These files are archives by their format, but are handed in as they are, and so are not unpacked. */
#define DOCUMENT_ENDINGS ".jar .apk .docx .xlsx .pptx .odt .ods .npz .pt .pth .keras .sb3 .csv.gz"

static const char *const python_folders[] = {"pyvenv.cfg", "bin", "lib",     "lib64",   "include",
                                             "share",      "Lib", "Scripts", "Include", NULL};

static gboolean has_magic(GBytes *content, gsize offset, const char *magic)
{
	gsize size, length = strlen(magic);
	const char *data = bytes_text(content, &size);

	return size >= offset + length && memcmp(data + offset, magic, length) == 0;
}

gboolean file_is_compiled(const File *file)
{
	GBytes *content = file->content;

	return S_ISREG(file->mode) &&
	       (has_magic(content, 0, "\177ELF") || has_magic(content, 0, "\xcf\xfa\xed\xfe") ||
	        has_magic(content, 0, "\xca\xfe\xba\xbe") || path_ends_in(file->path, ".o .exe .gch .pch"));
}

void stamp_stale(const File *file, WireFile *stamp)
{
	if (file_is_compiled(file))
		stamp->modified_at -= 3600;
}

static gboolean is_generated(const File *file, const GPtrArray *environments)
{
	g_autofree char *rooted = g_strconcat("/", file->path, "/", NULL);
	gsize size;
	const char *text = bytes_text(file->content, &size);

	EACH (char, folder, environments)
		if (g_str_has_prefix(rooted, folder))
			return TRUE;
	return strstr(rooted, "/CMakeFiles/") || g_str_has_suffix(rooted, "/CMakeCache.txt/") ||
	       (g_str_has_suffix(file->path, ".d") && memmem(text, MIN(size, FILES_MAX_PATH), ".o:", 3));
}

/* What a tool made for the student's own machine would break a build on another. */
static void drop_generated(Files *files)
{
	g_autoptr(GPtrArray) all = files_list(files), environments = g_ptr_array_new_with_free_func(g_free);

	/* Of a project that lies in its virtual environment, only Python's own folders go. */
	EACH (File, file, all)
		for (const char *const *own = python_folders;
		     *own && environments->len < MAX_ENVIRONMENT_FOLDERS &&
		     g_str_equal(path_name(file->path), "pyvenv.cfg");
		     own++)
			g_ptr_array_add(environments,
			                g_strdup_printf("/%.*s%s/", (int)(path_name(file->path) - file->path),
			                                file->path, *own));
	EACH (File, file, all)
		if (is_generated(file, environments))
			g_tree_remove(files, file->path);
}

static gboolean is_archive(const File *file)
{
	GBytes *content = file->content;

	return S_ISREG(file->mode) && !path_ends_in(file->path, DOCUMENT_ENDINGS) &&
	       (path_ends_in(file->path, ARCHIVE_ENDINGS) || has_magic(content, 0, "PK\3\4") ||
	        has_magic(content, 0, "\x1f\x8b") || has_magic(content, 257, "ustar"));
}

static gboolean fail_empty(GError **error)
{
	return fail(error, FAULT_SUBMISSION,
	            "The upload is empty. Check that your files are in it, and upload it again.");
}

/* The one name at the top, if all else lies below it or is an empty folder. */
static gboolean find_lone_entry(Files *files, char **name, GError **error)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all) {
		if (S_ISDIR(file->mode))
			continue;

		g_autofree char *top = g_strndup(file->path, strcspn(file->path, "/"));

		if (*name && !g_str_equal(*name, top)) {
			g_clear_pointer(name, g_free);
			return TRUE;
		}
		if (!*name)
			*name = g_steal_pointer(&top);
	}
	return *name || fail_empty(error);
}

static Files *open_archive(Sandbox *sandbox, const File *file, int depth, GError **error)
{
	if (has_magic(file->content, 0, "Rar!"))
		fail(error, FAULT_SUBMISSION, "RAR archives cannot be read. Upload a zip instead.");
	else if (has_magic(file->content, 0, "PK\5\6") || g_bytes_get_size(file->content) == 0)
		fail_empty(error);
	else if (depth > MAX_NESTED_ARCHIVES)
		fail(error, FAULT_SUBMISSION,
		     "The upload is an archive within archives. Zip your files just once.");
	else
		return intake_unpack(sandbox, file->content, INTAKE_MAX_UNPACKED, error);
	return NULL;
}

static gboolean is_script(GBytes *content)
{
	g_autoptr(GBytes) start = g_bytes_new_from_bytes(content, 0, MIN(g_bytes_get_size(content), 6));
	g_autoptr(GBytes) plain = bytes_unix_text(start);

	return has_magic(plain, 0, "#!");
}

Files *intake_unix_text(Files *files)
{
	g_autoptr(GPtrArray) all = files_list(files);
	Files *plain = files_new();

	EACH (File, file, all) {
		gboolean regular = S_ISREG(file->mode);
		gboolean script = regular && is_script(file->content);
		gboolean source = script || (regular && path_ends_in(file->path, SOURCE_ENDINGS));
		g_autoptr(GBytes) content =
			source ? bytes_unix_text(file->content) : g_bytes_ref(file->content);
		/* Many zips lose the executable bit. */
		gboolean program =
			script ||
			(regular && (has_magic(content, 0, "\177ELF") || path_ends_in(file->path, ".sh")));

		files_add(plain, file->path, program ? MODE_PROGRAM : file->mode, content);
	}
	return plain;
}

/* Adds to `layers` what is inside the last of them, until that is no lone folder or archive. */
static gboolean unwrap(Sandbox *sandbox, GPtrArray *layers, GError **error)
{
	for (int archives = 0;;) {
		Files *files = layers->pdata[layers->len - 1];
		g_autofree char *lone = NULL;

		drop_generated(files);
		if (!find_lone_entry(files, &lone, error))
			return FALSE;
		if (!lone)
			return TRUE;

		const File *file = files_get(files, lone);
		Files *inner;

		if (!file || S_ISDIR(file->mode))
			inner = files_below(files, lone);
		else if (is_archive(file) || has_magic(file->content, 0, "Rar!"))
			inner = open_archive(sandbox, file, ++archives, error);
		else
			return TRUE;
		if (!inner)
			return FALSE;
		g_ptr_array_add(layers, inner);
	}
}

static Files *tidy(Sandbox *sandbox, Files *wrapped, const Clues *clues, GError **error)
{
	g_autoptr(GPtrArray) layers = g_ptr_array_new_with_free_func((GDestroyNotify)g_tree_unref);

	g_ptr_array_add(layers, wrapped);
	if (!unwrap(sandbox, layers, error))
		return NULL;

	g_autoptr(Files) files =
		clues ? layout_choose(layers, clues) : g_tree_ref(layers->pdata[layers->len - 1]);

	return intake_check_tree(files, error) ? intake_unix_text(files) : NULL;
}

Files *intake_tidy(Sandbox *sandbox, Files *files, GError **error)
{
	return tidy(sandbox, files, NULL, error);
}

Files *intake_submission(Sandbox *sandbox, const Upload *upload, const Clues *clues, GError **error)
{
	g_autofree char *slashed = g_strdelimit(g_strdup(upload->name), "\\", '/');
	g_autofree char *name = intake_clean_path(path_name(slashed), NULL);

	if (g_bytes_get_size(upload->content) == 0) {
		fail_empty(error);
		return NULL;
	}

	Files *files = files_new();

	files_add(files, name && *name ? name : "submission", MODE_FILE, upload->content);
	return tidy(sandbox, files, clues, error);
}
