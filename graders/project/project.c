/* The steps in their order, and the answers that builders and tests take. */
#include "graders/project/catalog.h"

#include <string.h>

static GHashTable *table_new(GDestroyNotify free_value)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

void brief_init(Brief *brief)
{
	*brief = (Brief){.language = LANGUAGE_NONE,
	                 .way = BUILT_AS_IT_ASKS,
	                 .required = g_ptr_array_new_with_free_func(g_free),
	                 .wanted = g_ptr_array_new_with_free_func(g_free),
	                 .others = g_ptr_array_new_with_free_func(g_free),
	                 .sources = g_ptr_array_new_with_free_func(g_free),
	                 .named = g_ptr_array_new_with_free_func(g_free),
	                 .mentioned = g_ptr_array_new_with_free_func(g_free),
	                 .calls = g_ptr_array_new_with_free_func(g_free),
	                 .inspected = g_ptr_array_new_with_free_func(g_free)};
}

void brief_clear(Brief *brief)
{
	g_clear_pointer(&brief->required, g_ptr_array_unref);
	g_clear_pointer(&brief->wanted, g_ptr_array_unref);
	g_clear_pointer(&brief->others, g_ptr_array_unref);
	g_clear_pointer(&brief->sources, g_ptr_array_unref);
	g_clear_pointer(&brief->named, g_ptr_array_unref);
	g_clear_pointer(&brief->mentioned, g_ptr_array_unref);
	g_clear_pointer(&brief->calls, g_ptr_array_unref);
	g_clear_pointer(&brief->inspected, g_ptr_array_unref);
}

static Catalog *catalog_new(const Brief *brief, Files *upload)
{
	Catalog *catalog = g_new(Catalog, 1);

	*catalog = (Catalog){.brief = *brief,
	                     .upload = g_tree_ref(upload),
	                     .all = files_new(),
	                     .notebooks = files_new(),
	                     .origins = table_new(g_free),
	                     .outside = table_new(NULL),
	                     .lost = table_new(NULL),
	                     .home = g_strdup(""),
	                     .candidates = g_ptr_array_new_with_free_func(candidate_free),
	                     .by_path = g_hash_table_new(g_str_hash, g_str_equal),
	                     .by_name = index_new(),
	                     .offering = index_new(),
	                     .tests = g_ptr_array_new_with_free_func(candidate_free),
	                     .miscased = table_new(g_free),
	                     .lost_packages = table_new(NULL),
	                     .targets = g_hash_table_new(g_str_hash, g_str_equal)};
	return catalog;
}

static void catalog_free(Catalog *catalog)
{
	g_hash_table_unref(catalog->targets);
	g_hash_table_unref(catalog->lost_packages);
	g_hash_table_unref(catalog->miscased);
	g_bytes_unref(catalog->calls.content);
	g_ptr_array_unref(catalog->tests);
	g_clear_pointer(&catalog->defining, g_hash_table_unref);
	g_hash_table_unref(catalog->offering);
	g_hash_table_unref(catalog->by_name);
	g_hash_table_unref(catalog->by_path);
	g_ptr_array_unref(catalog->candidates);
	g_free(catalog->moved_from);
	g_free(catalog->home);
	g_hash_table_unref(catalog->lost);
	g_hash_table_unref(catalog->outside);
	g_hash_table_unref(catalog->origins);
	g_tree_unref(catalog->notebooks);
	g_tree_unref(catalog->all);
	g_tree_unref(catalog->upload);
	g_free(catalog);
}

static gboolean sift_by_outlines(Project *project, GError **error)
{
	Catalog *catalog = project->catalog;

	catalog_read_all(catalog);
	catalog_read_solution(catalog);
	catalog_find_uses(catalog);
	if (!project_find_lead(project, error) || !project_sift(project, error))
		return FALSE;
	project_match_package(project);
	if (catalog->entry) {
		project->entry = catalog->entry->file;
		project->entry_outline = catalog->entry->outline;
		project->entry_is_certain = candidate_is_certain(catalog, catalog->entry);
	}
	return TRUE;
}

Project *project_open(const Brief *brief, Files *upload, GError **error)
{
	g_autoptr(Project) project = g_new(Project, 1);
	Catalog *catalog = catalog_new(brief, upload);

	*project = (Project){
		.files = files_new(), .own = files_new(), .is_built = brief->is_built, .catalog = catalog};
	/* Under `auto` too, the paths of its sources are anchors. */
	if (brief->runs_program)
		catalog->brief.toolchain = brief_toolchain(brief);
	if (!catalog_place(catalog, &project->missing, error))
		return NULL;
	if (project->missing)
		return g_steal_pointer(&project);
	catalog_mend_text(catalog);
	catalog_add_staffs(catalog);
	if (!catalog_open_notebooks(catalog, error))
		return NULL;
	project->toolchain = catalog_find_toolchain(catalog);
	catalog_list(catalog, project->toolchain);
	if (!(project->toolchain ? project_sift_by_toolchain(project, error)
	                         : sift_by_outlines(project, error)))
		return NULL;
	project_lay_out(project);
	return project_add_notebooks(project, error) ? g_steal_pointer(&project) : NULL;
}

void project_free(Project *project)
{
	g_tree_unref(project->files);
	g_tree_unref(project->own);
	g_free(project->missing);
	g_free(project->script);
	g_free(project->import_folder);
	g_free(project->module);
	g_free(project->cells.stops);
	g_clear_pointer(&project->jars, g_ptr_array_unref);
	g_clear_pointer(&project->missing_jars, g_ptr_array_unref);
	catalog_free(project->catalog);
	g_free(project);
}

gboolean project_lacks(const Project *project, const char *wanted, GError **error)
{
	return catalog_lacks(project->catalog, wanted, error);
}

gboolean candidate_is_compiled(const Project *project, const Candidate *candidate)
{
	gboolean has_language = candidate->language == project->language || candidate->is_listed ||
	                        (candidate->language == LANGUAGE_C && project->language == LANGUAGE_CPP);
	/* Only a whole program's link shows that such a file is broken, and the build is then tried without
	 * it. */
	gboolean is_risk = candidate->fate == FATE_UNUSED && language_is_c(candidate->language) &&
	                   !project->catalog->brief.runs_program && !candidate->rival;

	return has_language && !is_risk && !candidate->is_header && !candidate->includer &&
	       candidate->fate != FATE_ASIDE && catalog_is_among_sources(project->catalog, candidate);
}

GPtrArray *project_sources(const Project *project)
{
	const Catalog *catalog = project->catalog;
	GPtrArray *sources = g_ptr_array_new();

	if (catalog->entry)
		g_ptr_array_add(sources, catalog->entry->file);
	EACH (Candidate, candidate, catalog->candidates)
		if (candidate != catalog->entry && candidate_is_compiled(project, candidate))
			g_ptr_array_add(sources, candidate->file);
	/* Such as assembly, which only the compiler reads. */
	EACH (char, pattern, catalog->brief.sources) {
		g_autoptr(GPtrArray) matches = files_glob(catalog->all, pattern);

		EACH (File, file, matches)
			if (language_of_file(file->path) == LANGUAGE_NONE &&
			    !g_ptr_array_find(sources, file, NULL))
				g_ptr_array_add(sources, file);
	}
	return sources;
}

GPtrArray *project_headers(const Project *project)
{
	GPtrArray *headers = g_ptr_array_new();

	EACH (Candidate, candidate, project->catalog->candidates)
		if ((candidate->is_header || candidate->includer) &&
		    files_get(project->files, candidate->file->path))
			g_ptr_array_add(headers, candidate->file);
	return headers;
}

gboolean candidate_is_graded(const Catalog *catalog, const Candidate *candidate)
{
	return candidate->fate <= FATE_SPARE && catalog_is_own(catalog, candidate->file->path);
}

GPtrArray *project_graded(const Project *project)
{
	GPtrArray *graded = g_ptr_array_new();

	EACH (Candidate, candidate, project->catalog->candidates)
		if (candidate_is_graded(project->catalog, candidate))
			g_ptr_array_add(graded, candidate->file);
	return graded;
}

GPtrArray *project_match(const Project *project, const char *pattern)
{
	const Catalog *catalog = project->catalog;
	g_autofree char *at_home = g_strconcat(catalog->home, pattern, NULL);
	g_autoptr(GPtrArray) all =
		path_is_pattern(pattern) ? files_glob(project->own, at_home) : catalog_find(catalog, pattern);
	g_autoptr(GPtrArray) graded = g_ptr_array_new(), others = g_ptr_array_new();

	EACH (File, file, all) {
		const Candidate *candidate = g_hash_table_lookup(catalog->by_path, file->path);

		if (catalog_is_own(catalog, file->path))
			g_ptr_array_add(!candidate || candidate_is_graded(catalog, candidate) ? graded
			                                                                      : others,
			                file);
	}
	/* A pattern that matches none of the work is about other files, such as the student's own tests. */
	return graded->len ? g_steal_pointer(&graded) : g_steal_pointer(&others);
}

const File *project_find(const Project *project, const char *path)
{
	g_autoptr(GPtrArray) found = catalog_find(project->catalog, path);

	return found->len ? found->pdata[0] : NULL;
}

gboolean project_holds_unasked(const Project *project, const char *path)
{
	const File *file = files_get(project->files, path);

	if (!file || brief_requires_name(&project->catalog->brief, path))
		return FALSE;
	return file->mode == MODE_LINK || (S_ISREG(file->mode) && catalog_is_own(project->catalog, path));
}

const char *project_origin(const Project *project, const File *file)
{
	return catalog_origin(project->catalog, file->path);
}

const File *project_target(const Project *project, const char *call)
{
	const Candidate *target = g_hash_table_lookup(project->catalog->targets, call);

	/* A source that is included may count on what comes before it there. A header stands on its own. */
	for (int steps = 0; target && target->includer && steps < FILES_MAX_DEPTH; steps++) {
		if (target->is_header && !path_ends_in(target->file->path, BODY_ENDINGS))
			break;
		target = target->includer;
	}
	return target ? target->file : NULL;
}

gboolean project_tests_itself(const Project *project)
{
	EACH (Candidate, candidate, project->catalog->candidates)
		if (candidate_is_compiled(project, candidate) && candidate->outline->uses_test_framework)
			return TRUE;
	return FALSE;
}

gboolean project_has_second_main(const Project *project)
{
	const Catalog *catalog = project->catalog;

	EACH (Candidate, candidate, catalog->candidates)
		if (catalog->entry && candidate != catalog->entry &&
		    candidate_is_compiled(project, candidate) && candidate->outline->starts == STARTS_SURELY)
			return TRUE;
	return FALSE;
}
