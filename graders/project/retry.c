/* What a compiler or the linker has shown about the sources, where their outlines could not tell. */
#include "graders/project/catalog.h"

#include <string.h>

/* The names of the files that the log has before a colon, as compilers and the linker write them. */
static GHashTable *blamed_names(const char *log)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) lines = g_strsplit(log, "\n", -1);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) parts = strstr(*line, ": warning: ") ? NULL : g_strsplit(*line, ":", 4);

		for (char **part = parts; part && *part && part[1]; part++) {
			char *included_from = strstr(*part, "from ");
			char *path = included_from ? included_from + strlen("from ") : *part;

			g_hash_table_add(names, g_strdup(path_name(g_strstrip(path))));
		}
	}
	return names;
}

static gboolean is_doubted(const Project *project, const Candidate *candidate)
{
	return candidate->rival && candidate->fate != FATE_NEEDED &&
	       candidate_is_compiled(project, candidate);
}

gboolean project_has_doubts(const Project *project)
{
	EACH (Candidate, candidate, project->catalog->candidates)
		if (is_doubted(project, candidate))
			return TRUE;
	return FALSE;
}

static gboolean drop(const Catalog *catalog, Candidate *candidate, gboolean is_blamed, GError **error)
{
	/* Which of two versions builds must not decide which is graded. */
	if (candidate->is_tied)
		return catalog_fail_versions(catalog, candidate->rival, candidate, error);
	if (candidate->rival)
		candidate_set_aside_as_rival(catalog, candidate);
	else
		candidate_set_aside(candidate, FATE_ASIDE, "%s",
		                    is_blamed ? "it does not build, and nothing needs it" : NOTHING_USES_IT);
	return TRUE;
}

gboolean project_drop_unneeded(Project *project, const char *log, gboolean all, gboolean *dropped_any,
                               GError **error)
{
	g_autoptr(GHashTable) blamed = blamed_names(log);
	g_autoptr(GPtrArray) at_fault = g_ptr_array_new(), others = g_ptr_array_new();
	gboolean has_clash = strstr(log, "multiple definition") != NULL;
	gboolean any_is_needed = FALSE;

	EACH (Candidate, candidate, project->catalog->candidates) {
		any_is_needed |= candidate->fate == FATE_NEEDED;
		if (candidate->fate == FATE_NEEDED || !candidate_is_compiled(project, candidate))
			continue;

		gboolean is_at_fault = g_hash_table_contains(blamed, path_name(candidate->file->path)) ||
		                       (has_clash && candidate->rival);

		g_ptr_array_add(is_at_fault ? at_fault : others, candidate);
	}
	*dropped_any = FALSE;
	if (!any_is_needed)
		return TRUE;
	if (at_fault->len && !all)
		g_ptr_array_set_size(others, 0);
	EACH (Candidate, candidate, at_fault)
		if (!drop(project->catalog, candidate, TRUE, error))
			return FALSE;
	EACH (Candidate, candidate, others)
		if (!drop(project->catalog, candidate, FALSE, error))
			return FALSE;
	*dropped_any = at_fault->len + others->len > 0;
	return TRUE;
}
