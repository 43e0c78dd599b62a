/* The paths that an assignment names or suggests. */
#include "graders/project/catalog.h"

gboolean paths_have_name_of(const GPtrArray *paths, const char *path)
{
	EACH (char, other, paths)
		if (path_has_name(path, path_name(other)))
			return TRUE;
	return FALSE;
}

gboolean brief_requires_name(const Brief *brief, const char *path)
{
	return paths_have_name_of(brief->required, path) || paths_have_name_of(brief->wanted, path);
}

gboolean brief_takes_for_source(const Brief *brief, const char *path)
{
	return language_of_file(path) != LANGUAGE_NONE ||
	       (brief->toolchain && toolchain_of_path(path) == brief->toolchain);
}

GPtrArray *brief_expected_paths(const Brief *brief)
{
	GPtrArray *paths = g_ptr_array_new();
	g_autoptr(GPtrArray) all = brief->solution ? files_list(brief->solution) : g_ptr_array_new();

	EACH (File, file, all)
		if (S_ISREG(file->mode) && brief_takes_for_source(brief, file->path) &&
		    !path_has_name(file->path, "__init__.py"))
			g_ptr_array_add(paths, file->path);
	g_ptr_array_extend(paths, brief->mentioned, NULL, NULL);
	return paths;
}

/* Tests that want a source of their own are about that one, and not about what all must hold. */
GPtrArray *brief_anchoring_paths(const Brief *brief)
{
	GPtrArray *paths = g_ptr_array_new();
	gboolean wants_source = FALSE;

	EACH (char, path, brief->wanted) {
		g_ptr_array_add(paths, path);
		wants_source |= language_of_file(path) != LANGUAGE_NONE || toolchain_of_path(path);
	}
	if (!wants_source)
		g_ptr_array_extend(paths, brief->required, NULL, NULL);
	if (brief->main && (language_of_file(brief->main) != LANGUAGE_NONE || toolchain_of_path(brief->main)))
		g_ptr_array_add(paths, (char *)brief->main);
	g_ptr_array_extend(paths, brief->sources, NULL, NULL);
	return paths;
}

GPtrArray *brief_named_paths(const Brief *brief)
{
	GPtrArray *paths = brief_anchoring_paths(brief);

	g_ptr_array_extend(paths, brief->named, NULL, NULL);
	return paths;
}
