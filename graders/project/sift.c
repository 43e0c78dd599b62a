/* Decides about the files that nothing can be seen to need. */
#include "graders/project/catalog.h"

#include <string.h>

typedef struct {
	Project *project;
	GHashTable *built;           /* each symbol, to the candidate that is built with it */
	GHashTable *program_folders; /* those that hold another program, and nothing that is needed */
	gboolean any_is_needed;
	gboolean needs_are_hidden; /* any file may be loaded or run */
} Sifting;

void candidate_set_aside_as_rival(const Catalog *catalog, Candidate *candidate)
{
	candidate_set_aside(candidate, FATE_ASIDE, "%s defines the same things",
	                    catalog_origin(catalog, candidate->rival->file->path));
}

static gboolean is_linked(const Candidate *candidate)
{
	return language_is_c(candidate->language) && !candidate->is_header;
}

static gboolean is_linked_program(const Candidate *candidate)
{
	return is_linked(candidate) && candidate->outline && candidate->outline->starts == STARTS_SURELY;
}

static void survey(Sifting *sifting)
{
	const Catalog *catalog = sifting->project->catalog;

	sifting->needs_are_hidden = catalog->brief.runs_anything;
	EACH (Candidate, candidate, catalog->candidates)
		if (candidate->fate == FATE_OPEN && is_linked_program(candidate) &&
		    strchr(candidate->file->path, '/'))
			g_hash_table_add(sifting->program_folders, path_folder(candidate->file->path));
	EACH (Candidate, candidate, catalog->candidates) {
		g_autofree char *folder = path_folder(candidate->file->path);

		if (candidate->fate != FATE_NEEDED)
			continue;
		g_hash_table_remove(sifting->program_folders, folder);
		sifting->any_is_needed |= !candidate->is_provided;
		sifting->needs_are_hidden |= candidate->outline->loads_by_name;
	}
}

static gboolean may_be_needed(const Sifting *sifting, const Candidate *candidate)
{
	const Catalog *catalog = sifting->project->catalog;
	const Outline *outline = candidate->outline;
	gboolean lead_is_minor = catalog->lead && candidate_is_minor(catalog->lead);
	/* A file that offers no name must be there for its side effects. */
	gboolean acts_by_itself = outline->may_run_unasked || g_hash_table_size(outline->offered) == 0;

	if (is_linked(candidate) && !is_linked_program(candidate) && (acts_by_itself || candidate->is_listed))
		return TRUE;
	if (candidate_is_minor(candidate) && !lead_is_minor)
		return FALSE;
	if (!sifting->any_is_needed || sifting->needs_are_hidden)
		return TRUE;
	return candidate->in_solution == SOLUTION_HAS_PATH && outline->starts != STARTS_SURELY &&
	       catalog->brief.wanted->len == 0;
}

/* Sets it aside if its language, its place or its role rules it out. Returns whether it did. */
static gboolean set_aside_by_kind(const Sifting *sifting, Candidate *candidate)
{
	const Project *project = sifting->project;
	const Catalog *catalog = project->catalog;
	g_autofree char *folder = path_folder(candidate->file->path);

	if (candidate->leftover)
		candidate_set_aside(candidate, FATE_ASIDE, "%s", candidate->leftover);
	else if (!candidate_fits(project, candidate))
		candidate_set_aside(candidate, FATE_ASIDE, "it is not in %s",
		                    language_name(project->language));
	else if (!catalog_is_among_sources(catalog, candidate))
		candidate_set_aside(candidate, FATE_ASIDE,
		                    "it is not among the sources that the course builds");
	else if (candidate_find_rival(candidate, sifting->built) && !linker_decides(project, candidate))
		candidate_set_aside_as_rival(catalog, candidate);
	else if (candidate->is_test && sifting->any_is_needed)
		candidate_set_aside(candidate, FATE_ASIDE, "it is a test");
	else if (candidate->is_outside)
		candidate_set_aside(candidate, FATE_ASIDE, "it lies outside your project's folder");
	else if (is_linked_program(candidate) && catalog->entry)
		candidate_set_aside(candidate, FATE_ASIDE, "it is another program, and %s is the one to test",
		                    catalog_origin(catalog, catalog->entry->file->path));
	else if (sifting->any_is_needed && !candidate->is_tied &&
	         g_hash_table_contains(sifting->program_folders, folder))
		candidate_set_aside(candidate, FATE_ASIDE, "it belongs to another program");
	return candidate->fate == FATE_ASIDE;
}

static void decide_about(Sifting *sifting, Candidate *candidate)
{
	if (set_aside_by_kind(sifting, candidate))
		return;
	if (candidate->rival || may_be_needed(sifting, candidate))
		candidate->fate = FATE_SPARE;
	else
		candidate_set_aside(candidate, is_linked_program(candidate) ? FATE_ASIDE : FATE_UNUSED,
		                    NOTHING_USES_IT);
	if (candidate->fate != FATE_ASIDE)
		candidate_add_symbols(candidate, sifting->built);
}

/* A file that is built takes what it includes along, and that is then not compiled a second time. */
static void keep_included(Catalog *catalog)
{
	g_autoptr(GPtrArray) users = g_ptr_array_new();

	EACH (Candidate, candidate, catalog->candidates)
		if (candidate->fate == FATE_SPARE && !candidate->is_header && !candidate->rival)
			g_ptr_array_add(users, candidate);
	for (guint i = 0; i < users->len; i++) {
		Candidate *user = users->pdata[i];

		catalog_read(catalog, user);
		EACH (Candidate, included, user->included) {
			if (included->fate == FATE_NEEDED || included->includer)
				continue;
			included->includer = user;
			included->fate = FATE_SPARE;
			g_ptr_array_add(users, included);
		}
	}
}

/* C beside C++ is C++. A header alone may be either, and C++ reads both. */
static void settle_c_or_cpp(Project *project)
{
	gboolean has_c = FALSE, has_cpp = FALSE;

	if (project->catalog->brief.language != LANGUAGE_NONE || !language_is_c(project->language))
		return;
	for (Fate fate = FATE_NEEDED; fate <= FATE_SPARE && !has_c && !has_cpp; fate++) {
		EACH (Candidate, candidate, project->catalog->candidates) {
			if (candidate->fate != fate || path_ends_in(candidate->file->path, ".h") ||
			    language_of_file(candidate->file->path) == LANGUAGE_NONE)
				continue;
			has_c |= candidate->language == LANGUAGE_C;
			has_cpp |= candidate->language == LANGUAGE_CPP;
		}
	}
	project->language = has_c && !has_cpp ? LANGUAGE_C : LANGUAGE_CPP;
}

gboolean project_sift(Project *project, GError **error)
{
	g_autoptr(GHashTable) built = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) program_folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Sifting sifting = {project, built, program_folders};

	if (!project_find_needs(project, built, error))
		return FALSE;
	survey(&sifting);
	EACH (Candidate, candidate, project->catalog->candidates)
		if (candidate->fate == FATE_OPEN)
			decide_about(&sifting, candidate);
	keep_included(project->catalog);
	settle_c_or_cpp(project);
	return TRUE;
}
