/*
 * The working folder. A program runs at its top, wherever the student ran it, so links make the data files of
 * the folders that it may have been run in appear there too.
 */
#include "graders/project/catalog.h"

#include <string.h>

#define MAX_LINKS 1000

typedef struct {
	Project *project;
	guint links;
} Layout;

/* Most files that are set aside are only left out of the build. Some must go, or a pattern such as *.c in a
 * build file or a command would find them. */
static gboolean is_removed(const Project *project, const File *file)
{
	const Catalog *catalog = project->catalog;
	const Candidate *candidate = g_hash_table_lookup(catalog->by_path, file->path);

	if (!candidate || candidate->fate != FATE_ASIDE)
		return FALSE;
	if (candidate->is_in_the_way || (candidate->is_outside && catalog->moved_from))
		return TRUE;
	/* The student's own build file has worked with all that they put there themselves. */
	if (project->build_file && catalog_is_own(catalog, project->build_file->path))
		return candidate->leftover && !path_is_in_backup(file->path) && !candidate->is_in_build;
	if (!project->build_file && !catalog->brief.runs_anything)
		return FALSE;
	return candidate->leftover || (candidate->is_copy && !candidate->is_in_build);
}

static void add_link(Layout *layout, const char *path, const char *target)
{
	g_autoptr(GString) relative = g_string_new(NULL);

	if (layout->links == MAX_LINKS || g_str_equal(path, BUILD_OUTPUT) ||
	    path_is_taken(layout->project->files, path))
		return;
	for (guint i = 0; i < path_depth(path); i++)
		g_string_append(relative, "../");
	g_string_append(relative, target);

	g_autoptr(GBytes) content = bytes_from_text(relative->str);

	files_add(layout->project->files, path, MODE_LINK, content);
	layout->links++;
}

static gboolean is_data(const Catalog *catalog, const File *file, gboolean with_headers)
{
	return S_ISREG(file->mode) && catalog_is_own(catalog, file->path) &&
	       (language_of_file(file->path) == LANGUAGE_NONE ||
	        (with_headers && path_ends_in(file->path, HEADER_ENDINGS))) &&
	       !path_is_build_file(file->path) && !path_is_hidden(file->path);
}

/* Makes the data in the folder `from` appear in the folder `to`, but for what lies on the way to `start`. */
static void link_data(Layout *layout, const char *from, const char *to, const char *start)
{
	const Catalog *catalog = layout->project->catalog;
	g_autoptr(GPtrArray) all = files_list(catalog->all);

	EACH (File, file, all) {
		/* Where a folder was, an #include may still look for what it held. */
		if (!g_str_has_prefix(file->path, from) || !is_data(catalog, file, *to != '\0'))
			continue;

		const char *within = file->path + strlen(from);
		g_autofree char *name = g_strndup(within, strcspn(within, "/"));
		g_autofree char *target = g_strconcat(from, name, NULL);
		g_autofree char *as_folder = g_strconcat(target, "/", NULL);
		g_autofree char *path = g_strconcat(to, name, NULL);

		if (!g_str_has_prefix(start, as_folder))
			add_link(layout, path, target);
	}
}

/* The nearest folder first. */
static void link_data_on_the_way(Layout *layout, const char *start)
{
	for (gsize length = strlen(start); length > 0; length--) {
		g_autofree char *folder = start[length - 1] == '/' ? g_strndup(start, length) : NULL;

		if (folder)
			link_data(layout, folder, "", start);
	}
}

static void add_links(Project *project)
{
	const Catalog *catalog = project->catalog;
	const File *lead = catalog->lead ? catalog->lead->file : NULL;
	const File *start = project->build_file ? project->build_file : lead;
	g_autofree char *folder = start ? path_folder(start->path) : g_strdup(catalog->home);
	Layout layout = {project};

	EACH_KEY (package, catalog->lost_packages)
		add_link(&layout, package, ".");
	EACH_KEY (spelt, catalog->miscased)
		add_link(&layout, spelt, g_hash_table_lookup(catalog->miscased, spelt));
	link_data_on_the_way(&layout, folder);
	if (!catalog->moved_from || !*catalog->moved_from)
		return;
	link_data(&layout, "", catalog->moved_from, catalog->moved_from);
	link_data_on_the_way(&layout, catalog->moved_from);
}

/* The folder above that one, on the way to the entry, whose name an import starts with; or NULL. */
static char *folder_above_package(const char *entry, const char *import)
{
	g_autofree char *package = g_strdup_printf("/%.*s/", (int)strcspn(import, "."), import);
	g_autofree char *rooted = g_strconcat("/", entry, NULL);
	const char *found = strstr(rooted, package);

	return found && strchr(import, '.') ? g_strndup(entry, found - rooted) : NULL;
}

static void run_as_module(Project *project)
{
	const char *path = project->entry->path;
	g_autofree char *module = g_strndup(path, strrchr(path, '.') - path);
	/* With its folder taken for a wrapper, the package is the working folder itself. */
	gboolean is_at_top = !strchr(module, '/');

	g_strdelimit(module, "/", '.');
	project->import_folder = g_strdup(is_at_top ? ".." : "");
	project->module = g_strconcat(is_at_top ? "work." : "", module, NULL);
}

/* An IDE lets a script import from the project's top, and runs one that is part of a package as a module. */
static void find_import_folder(Project *project)
{
	const Catalog *catalog = project->catalog;

	EACH (Reference, import, catalog->entry->outline->references) {
		if (*import->name == '.' && catalog->entry->referenced->len) {
			run_as_module(project);
			return;
		}
	}
	EACH (Candidate, candidate, catalog->candidates) {
		if (candidate->fate != FATE_NEEDED || !strchr(project->entry->path, '/'))
			continue;
		EACH (Reference, import, candidate->outline->references)
			if (!project->import_folder)
				project->import_folder =
					folder_above_package(project->entry->path, import->name);
		EACH (Candidate, used, candidate->referenced)
			if (!project->import_folder && !catalog_is_own(catalog, used->file->path))
				project->import_folder = g_strdup("");
	}
}

void project_lay_out(Project *project)
{
	const Catalog *catalog = project->catalog;
	g_autoptr(GPtrArray) all = files_list(catalog->all);

	EACH (File, file, all) {
		if (is_removed(project, file))
			continue;
		files_add(project->files, file->path, file->mode, file->content);
		if (catalog_is_own(catalog, file->path))
			files_add(project->own, file->path, file->mode, file->content);
	}
	add_links(project);
	if (project->entry && project->language == LANGUAGE_PYTHON)
		find_import_folder(project);
}

/* An IDE copies them from beside the sources, and Maven from a folder of their own. */
GPtrArray *project_resource_folders(const Project *project)
{
	const Catalog *catalog = project->catalog;
	const Candidate *lead = catalog->lead;
	const char *package = lead && lead->outline ? lead->outline->package : NULL;
	g_autofree char *package_folder =
		g_strdelimit(g_strconcat(package ? package : "", "/", NULL), ".", '/');
	g_autofree char *folder = path_folder(lead ? lead->file->path : "");
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

	if (package && g_str_has_suffix(folder, package_folder))
		folder[strlen(folder) - strlen(package_folder)] = '\0';

	g_autoptr(GPtrArray) all = files_list(project->files);
	gboolean has_data = FALSE;

	EACH (File, file, all) {
		const char *resources = strstr(file->path, "resources/");

		has_data |= is_data(catalog, file, FALSE) && g_str_has_prefix(file->path, folder);
		if (resources && folders->len == 0 && !path_is_on_the_side(file->path) &&
		    !path_suggests_test(file->path))
			g_ptr_array_add(folders,
			                g_strndup(file->path, resources + strlen("resources/") - file->path));
	}
	if (has_data)
		g_ptr_array_add(folders, g_steal_pointer(&folder));
	return folders;
}
