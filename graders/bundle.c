/* An assignment's folder as one archive, which is what a version stores. */
#include "graders/formats/format.h"
#include "graders/source/notebook.h"

static GBytes *read_archive(const char *path, GError **error)
{
	char *archive;
	gsize size;

	if (!g_file_get_contents(path, &archive, &size, error))
		return NULL;

	g_autoptr(GBytes) content = g_bytes_new_take(archive, size);
	g_autoptr(Files) alone = files_new();

	if (!path_is_notebook(path))
		return g_steal_pointer(&content);
	/* It is a whole assignment. */
	files_add(alone, path_name(path), MODE_FILE, content);
	return files_pack(alone, error);
}

/* NULL if its top has no marker. What is wrong with the folder shows once it is read. */
static const Format *format_of_folder(const char *folder)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	g_autoptr(Files) names = files_new();
	const Format *format = NULL;
	const File *marker = NULL;

	for (const char *name; listing && (name = g_dir_read_name(listing));)
		files_add(names, name, MODE_FILE, NULL);
	format_find_by_marker(names, &format, &marker, NULL);
	return format;
}

static Files *read_folder(const char *folder, GError **error)
{
	const Format *own = format_of_folder(folder);

	if (own && own->read_folder)
		return own->read_folder(folder, error);

	g_autoptr(Files) files = files_read_folder(folder, TRUE, ASSIGNMENT_MAX_SIZE, FAULT_GRADER, error);

	if (!files)
		return NULL;
	for (const Format *const *format = formats; *format; format++)
		if ((*format)->add_outer_context && !(*format)->add_outer_context(files, folder, error))
			return NULL;
	return g_steal_pointer(&files);
}

GBytes *assignment_bundle(const char *path, GError **error)
{
	if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return read_archive(path, error);

	g_autoptr(Files) files = path ? read_folder(path, error) : files_new();

	return files ? files_pack(files, error) : NULL;
}
