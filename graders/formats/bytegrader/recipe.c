#include "graders/formats/bytegrader/recipe.h"

#include "graders/assignment.h"

#include <string.h>

gboolean bytegrader_add_context(Files *files, const char *folder, GError **error)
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

Files *bytegrader_context(Files *files)
{
	g_autoptr(Files) context = files_below(files, SHARED_CONTEXT);

	return g_tree_nnodes(context) ? g_steal_pointer(&context) : NULL;
}
