/*
 * In the catalog a notebook holds its code as one script, so every other step takes it for Python. The
 * working folder gets the notebook as it was sent, and beside it a module that runs its cells.
 */
#include "graders/project/catalog.h"

#define MAX_CELLS_SIZE (8 * MIB)

static GPtrArray *asked_paths(const Brief *brief)
{
	GPtrArray *paths = brief_named_paths(brief);

	g_ptr_array_extend(paths, brief->required, NULL, NULL);
	g_ptr_array_extend_and_steal(paths, brief_expected_paths(brief));
	return paths;
}

/* A script that was exported from the notebook that staff ask for may be out of date. */
static void drop_export(Catalog *catalog, const File *notebook, const GPtrArray *asked)
{
	g_autofree char *path = notebook_module_path(notebook->path);
	const File *script = files_get(catalog->all, path);

	if (!script || !catalog_is_own(catalog, path) || !paths_have_name_of(asked, notebook->path) ||
	    paths_have_name_of(asked, path))
		return;
	g_hash_table_insert(catalog->lost, g_strdup(catalog_origin(catalog, path)),
	                    "the notebook of that name is graded");
	catalog_remove_own(catalog, script);
}

/* One notebook alone cannot be too much, so what is wrong with that is said only if it is graded. */
static gboolean check_size(const GPtrArray *notebooks, GError **error)
{
	gsize size = 0;

	EACH (File, file, notebooks)
		size += notebooks->len > 1 && size <= MAX_CELLS_SIZE ? notebook_size(file->content) : 0;
	if (size > MAX_CELLS_SIZE)
		return fail(
			error, FAULT_SUBMISSION,
			"Your notebooks hold over 8 MiB, not counting their outputs. Send only those of this assignment.");
	return TRUE;
}

gboolean catalog_open_notebooks(Catalog *catalog, GError **error)
{
	g_autoptr(GPtrArray) notebooks = language_sources(catalog->all, LANGUAGE_PYTHON);
	g_autoptr(GPtrArray) asked = asked_paths(&catalog->brief);

	for (guint i = notebooks->len; i-- > 0;)
		if (!path_is_notebook(((File *)notebooks->pdata[i])->path))
			g_ptr_array_remove_index_fast(notebooks, i);
	if (!check_size(notebooks, error))
		return FALSE;
	EACH (char, path, asked)
		catalog->asks_for_notebook |= path_is_notebook(path);
	EACH (File, file, notebooks) {
		g_autoptr(Notebook) notebook = notebook_read(file->path, file->content, NULL);

		files_add(catalog->notebooks, file->path, file->mode, file->content);
		g_bytes_unref(file->content);
		file->content = notebook ? notebook_script(notebook) : g_bytes_new(NULL, 0);
		drop_export(catalog, file, asked);
	}
	return TRUE;
}

gboolean catalog_has_script_for(const Catalog *catalog, const char *path)
{
	g_autofree char *module = notebook_module_path(path);

	return path_is_notebook(path) && files_get(catalog->all, module);
}

Notebook *project_read_notebook(const Project *project, const File *file, GError **error)
{
	const File *sent = files_get(project->catalog->notebooks, file->path);

	return notebook_read(project_origin(project, file), sent->content, error);
}

static gboolean add_module(Project *project, const Candidate *candidate, GError **error)
{
	const Catalog *catalog = project->catalog;
	const File *file = candidate->file;
	/* One that is only handed in beside the work, or that a command looks at, may hold anything. */
	gboolean must_be_read = project->language == LANGUAGE_PYTHON && !catalog->brief.runs_anything;
	g_autoptr(Notebook) notebook = project_read_notebook(project, file, must_be_read ? error : NULL);
	g_autofree char *path = notebook_module_path(file->path);

	if (!notebook || path_is_taken(project->files, path))
		return notebook || !must_be_read;

	g_autoptr(GBytes) module = notebook_module(notebook, file->path);

	files_add(project->files, path, MODE_FILE, module);
	return TRUE;
}

gboolean project_add_notebooks(Project *project, GError **error)
{
	const Catalog *catalog = project->catalog;

	EACH (Candidate, candidate, catalog->candidates) {
		const File *sent = files_get(catalog->notebooks, candidate->file->path);

		if (!sent || !files_get(project->files, sent->path))
			continue;
		files_add(project->files, sent->path, sent->mode, sent->content);
		if (candidate->fate <= FATE_SPARE && !add_module(project, candidate, error))
			return FALSE;
	}
	return TRUE;
}
