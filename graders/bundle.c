/* An assignment's folder as one archive, which is what a version stores. */
#include "graders/image.h"

#include <string.h>

/* ByteGrader builds each Dockerfile in the registry's folder, which holds its main.py and result.py. */
static gboolean add_shared_context(Files *files, const char *folder, GError **error)
{
	g_autofree char *own = g_canonicalize_filename(folder, NULL), *parent = g_path_get_dirname(own);
	g_autofree char *result = g_build_filename(parent, "result.py", NULL),
			*entry = g_build_filename(parent, "main.py", NULL);

	if (!files_get(files, "Dockerfile") || !g_file_test(result, G_FILE_TEST_EXISTS) ||
	    !g_file_test(entry, G_FILE_TEST_EXISTS))
		return TRUE;

	g_autoptr(Files) context = files_read_folder(parent, TRUE, ASSIGNMENT_MAX_SIZE, FAULT_GRADER, error);
	g_autoptr(GPtrArray) all = context ? files_list(context) : NULL;

	if (!context)
		return FALSE;
	EACH (File, file, all) {
		g_autofree char *top = g_strndup(file->path, strcspn(file->path, "/"));
		g_autofree char *dockerfile = g_build_filename(top, "Dockerfile", NULL);
		g_autofree char *path = g_build_filename(SHARED_CONTEXT, file->path, NULL);

		/* A change to another assignment, or to the registry, should build nothing here. */
		if (g_str_equal(top, path_name(own)) ||
		    !(files_get(context, dockerfile) || g_str_equal(top, "registry.yaml")))
			files_add(files, path, file->mode, file->content);
	}
	return TRUE;
}

GBytes *assignment_bundle(const char *path, GError **error)
{
	char *archive;
	gsize size;

	if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return g_file_get_contents(path, &archive, &size, error) ? g_bytes_new_take(archive, size)
		                                                         : NULL;

	g_autoptr(Files) files =
		path ? files_read_folder(path, TRUE, ASSIGNMENT_MAX_SIZE, FAULT_GRADER, error) : files_new();

	return files && (!path || add_shared_context(files, path, error)) ? files_pack(files, error) : NULL;
}
