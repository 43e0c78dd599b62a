/* What the report says was graded and set aside, by the paths that the student knows. */
#include "graders/project/catalog.h"
#include "graders/report/report.h"

#include <string.h>

#define MAX_LISTED 100

static int compare_paths(gconstpointer one, gconstpointer other)
{
	return strcmp(one, other);
}

static void add_graded(GTree *reasons, const Catalog *catalog, const File *file)
{
	if (file && catalog_is_own(catalog, file->path))
		g_tree_insert(reasons, (char *)catalog_origin(catalog, file->path), NULL);
}

/* What one part of the tests grades is graded, whatever another makes of it. */
static void add_set_aside(GTree *reasons, const char *path, const char *reason)
{
	if (!g_tree_lookup_node(reasons, path))
		g_tree_insert(reasons, (char *)path, (char *)reason);
}

static void add_project(GTree *reasons, const Project *project)
{
	const Catalog *catalog = project->catalog;
	g_autoptr(GPtrArray) named = brief_named_paths(&catalog->brief);

	g_ptr_array_extend(named, catalog->brief.required, NULL, NULL);
	EACH (Candidate, candidate, catalog->candidates) {
		if (candidate_is_graded(catalog, candidate))
			add_graded(reasons, catalog, candidate->file);
		else if (catalog_is_own(catalog, candidate->file->path))
			add_set_aside(reasons, catalog_origin(catalog, candidate->file->path),
			              candidate->reason);
	}
	EACH (char, pattern, named) {
		g_autoptr(GPtrArray) matches = project_match(project, pattern);

		EACH (File, file, matches)
			if (language_of_file(file->path) == LANGUAGE_NONE)
				add_graded(reasons, catalog, file);
	}
	add_graded(reasons, catalog, project->build_file);
	add_graded(reasons, catalog, project->manifest);
	EACH_KEY (path, catalog->lost)
		add_set_aside(reasons, path, g_hash_table_lookup(catalog->lost, path));
}

json_t *projects_describe(const GPtrArray *projects)
{
	/* Each path, to why it is set aside or to NULL. */
	g_autoptr(GTree) reasons = g_tree_new(compare_paths);
	json_t *graded = json_array(), *set_aside = json_array();
	guint unlisted = 0;

	EACH (Project, project, projects)
		add_project(reasons, project);
	for (GTreeNode *node = g_tree_node_first(reasons); node; node = g_tree_node_next(node)) {
		const char *reason = g_tree_node_value(node);
		json_auto_t *entry = json_object();

		json_set_text(entry, "path", g_tree_node_key(node), -1);
		json_set_text(entry, "reason", reason, -1);
		if (json_array_size(reason ? set_aside : graded) == MAX_LISTED)
			unlisted++;
		else if (reason)
			json_array_append(set_aside, entry);
		else
			json_array_append(graded, json_object_get(entry, "path"));
	}
	return json_pack("{s:o, s:o, s:o*}", "graded", graded, "set_aside", set_aside, "unlisted",
	                 count_or_null(unlisted));
}
