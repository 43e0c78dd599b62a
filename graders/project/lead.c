/* The file that the work starts from, which settles its language and its build file. */
#include "graders/project/catalog.h"

#include <string.h>

typedef struct {
	Catalog *catalog;
	Language language; /* that the lead must be in, or LANGUAGE_NONE */
	/* The evidence that each language is the submission's. It decides where nothing else tells two files
	 * apart. */
	guint weights[LANGUAGE_NONE];
} Search;

typedef struct {
	Candidate *best, *rival;
	Role role;
} Choice;

static gboolean has_language(const Search *search, const Candidate *candidate)
{
	if (search->language == LANGUAGE_C)
		return candidate->language == LANGUAGE_C || candidate->is_header;
	return search->language == LANGUAGE_NONE || languages_mix(search->language, candidate->language);
}

/*
 * The solution's language first, and then a compiled one with the most sources. Scripts are often just tools.
 */
static void weigh_languages(Search *search)
{
	Files *solution = search->catalog->brief.solution;

	for (Language language = 0; language < LANGUAGE_NONE; language++) {
		Language family = language_is_c(language) ? LANGUAGE_CPP : language;
		g_autoptr(GPtrArray) solutions =
			solution ? language_sources(solution, family) : g_ptr_array_new();

		guint count = catalog_count(search->catalog, language);
		gboolean is_compiled = language_is_c(language) || language == LANGUAGE_JAVA;

		search->weights[language] = is_compiled ? count : MIN(count, 1);
		if (solutions->len)
			search->weights[language] += 2 * FILES_MAX_COUNT;
	}
}

/* Of two in the same role. Negative if the first is the likelier start, and 0 if nothing tells them apart. */
static int compare_leads(const Search *search, const Candidate *one, const Candidate *other)
{
	const Catalog *catalog = search->catalog;
	gboolean are_namesakes = path_has_name(one->file->path, path_name(other->file->path));
	int order = candidate_compare(one, other);

	if (order || are_namesakes)
		return order;
	if (candidate_usualness(catalog, one) != candidate_usualness(catalog, other))
		return candidate_usualness(catalog, one) > candidate_usualness(catalog, other) ? -1 : 1;
	if (one->language != other->language && catalog->brief.language != LANGUAGE_NONE)
		return one->language == catalog->brief.language ? -1 : 1;
	return (int)search->weights[other->language] - (int)search->weights[one->language];
}

static gboolean are_same_program(const Candidate *one, const Candidate *other, Role role)
{
	return role != ROLE_SCRIPT && g_bytes_equal(one->file->content, other->file->content);
}

static void consider(const Search *search, Choice *choice, Candidate *candidate, Role role)
{
	int order = choice->best ? (int)role - (int)choice->role : -1;

	if (order == 0)
		order = compare_leads(search, candidate, choice->best);
	if (order < 0)
		*choice = (Choice){candidate, NULL, role};
	else if (order == 0 && !choice->rival && !are_same_program(candidate, choice->best, role))
		choice->rival = candidate;
}

static Choice choose_entry(const Search *search)
{
	const Catalog *catalog = search->catalog;
	Choice choice = {.role = ROLE_NONE};

	EACH (Candidate, candidate, catalog->candidates) {
		Role role = has_language(search, candidate) ? candidate_role(catalog, candidate) : ROLE_NONE;

		if (role != ROLE_NONE && catalog_is_among_sources(catalog, candidate))
			consider(search, &choice, candidate, role);
	}
	return choice;
}

/* Where no program is run, the work starts from what the tests call or import, or else from any source. */
static Choice choose_used(const Search *search)
{
	Catalog *catalog = search->catalog;
	Choice choice = {.role = ROLE_NONE};
	const GPtrArray *calls = catalog->brief.calls;

	for (Language language = 0; calls->len && language < LANGUAGE_NONE; language++) {
		Candidate *target = catalog_find_target(catalog, calls->pdata[0], language).file;

		if (target && has_language(search, target))
			consider(search, &choice, target, ROLE_CALLED);
	}
	EACH (Candidate, candidate, catalog->candidates) {
		gboolean is_tested = FALSE;

		if (candidate->leftover || !has_language(search, candidate))
			continue;
		EACH (Candidate, test, catalog->tests)
			is_tested |= languages_mix(test->language, candidate->language);
		consider(search, &choice, candidate, is_tested ? ROLE_TESTED : ROLE_SOURCE);
	}
	return choice;
}

static gboolean fail_two_programs(const Catalog *catalog, const Choice *choice, GError **error)
{
	const char *one = choice->best->file->path, *other = choice->rival->file->path;

	if (choice->role == ROLE_SCRIPT)
		return catalog_lacks(
			catalog, choice->best->language == LANGUAGE_PYTHON ? "main.py" : "main.js", error);
	return catalog_fail_two(catalog, one, other, ", and each could be the program to test", error);
}

static gboolean settle_entry(Project *project, const Choice *choice, GError **error)
{
	Catalog *catalog = project->catalog;
	const char *main = catalog->brief.main;

	if (main && choice->role != ROLE_MAIN && language_of_file(main) != LANGUAGE_NONE)
		return catalog_lacks(catalog, main, error);
	if (project->script || !choice->best)
		return TRUE;
	/* A build file says for itself which program it makes. */
	if (choice->rival && (project->build_file || !catalog->brief.runs_program))
		return TRUE;
	if (choice->rival)
		return fail_two_programs(catalog, choice, error);
	catalog->entry = choice->best;
	return TRUE;
}

/* Code that tests only call is not started, so a program beside it says nothing. */
static gboolean may_start(const Catalog *catalog)
{
	return catalog->brief.runs_program || (catalog->brief.calls->len == 0 && catalog->tests->len == 0);
}

static const Candidate *choose_lead(const Search *search, Choice *entry)
{
	*entry = may_start(search->catalog) ? choose_entry(search) : (Choice){.role = ROLE_NONE};

	/* If the sources that the staff ask for lack a main, a stray script must not become the program. */
	const Candidate *used = choose_used(search).best;
	gboolean is_doubtful =
		entry->role > ROLE_PROGRAM || (used && used->is_named && entry->role > ROLE_ASKED_FOR);

	if (!entry->best || (is_doubtful && used && !languages_mix(used->language, entry->best->language))) {
		*entry = (Choice){.role = ROLE_NONE};
		return used;
	}
	return entry->best;
}

gboolean project_find_lead(Project *project, GError **error)
{
	Catalog *catalog = project->catalog;
	Search search = {catalog, catalog->brief.language};
	Choice entry;

	weigh_languages(&search);
	catalog_survey(catalog);
	catalog->declared = catalog_declared_main(catalog);
	if (!catalog->declared)
		catalog->declared = catalog_declared_class(catalog);
	catalog->lead = choose_lead(&search, &entry);
	if (!project_find_build_file(project, catalog->lead, error))
		return FALSE;
	/* A build file suggests C or C++, and shows which sources count, so the lead is chosen again. */
	if (project->build_file) {
		gboolean is_settled = search.language != LANGUAGE_NONE || !may_start(catalog) ||
		                      (catalog->lead && catalog->lead->is_named);

		if (!is_settled && catalog_count(catalog, LANGUAGE_C))
			search.language = LANGUAGE_CPP;
		catalog->lead = choose_lead(&search, &entry);
	}
	project->language = catalog->brief.language;
	if (project->language == LANGUAGE_NONE && catalog->lead)
		project->language = catalog->lead->language;
	if (!may_start(catalog))
		return TRUE;
	if (project->language == LANGUAGE_PYTHON && catalog->brief.runs_program && entry.role != ROLE_MAIN)
		project_find_script(project, entry.role <= ROLE_ASKED_FOR ? entry.best : NULL);
	return settle_entry(project, &entry, error);
}
