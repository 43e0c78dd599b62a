/* Follows what the program and the tests need, through includes, imports and the names that they use. */
#include "graders/project/catalog.h"

#include <string.h>

/* Past so many files that offer one name, the one with the best claim is taken without asking. */
#define MAX_VERSIONS 64

typedef struct {
	Project *project;
	Catalog *catalog;
	GQueue waiting;      /* needed, and not yet followed */
	GHashTable *symbols; /* each to the candidate that is built with it */
	GHashTable *defined; /* names that a needed file or a test of the staff's defines */
	GHashTable *sought;  /* names that have been looked for */
} Search;

static gboolean builds_anything(const Catalog *catalog)
{
	return catalog->brief.runs_program || catalog->brief.calls->len || catalog->brief.tests;
}

void candidate_add_symbols(Candidate *candidate, GHashTable *built)
{
	EACH_KEY (symbol, candidate->outline->symbols)
		if (!candidate->is_header && !g_hash_table_contains(built, symbol))
			g_hash_table_insert(built, (char *)symbol, candidate);
}

const Candidate *candidate_find_rival(Candidate *candidate, GHashTable *built)
{
	if (candidate->rival || !candidate->outline || candidate->is_header)
		return candidate->rival;
	EACH_KEY (symbol, candidate->outline->symbols) {
		const Candidate *owner = g_hash_table_lookup(built, symbol);

		if (owner && owner != candidate) {
			candidate->rival = owner;
			return owner;
		}
	}
	return NULL;
}

/* What a C++ function's name stands for depends on types, macros and using lines, which an outline lacks. */
gboolean linker_decides(const Project *project, const Candidate *candidate)
{
	return candidate->language == LANGUAGE_CPP && project->is_built && !project->build_file &&
	       !candidate_is_minor(candidate) && candidate->outline->starts != STARTS_SURELY;
}

gboolean catalog_fail_versions(const Catalog *catalog, const Candidate *one, const Candidate *other,
                               GError **error)
{
	return catalog_fail_two(catalog, one->file->path, other->file->path, ", which define the same things",
	                        error);
}

static void note_defined(Search *search, const Candidate *candidate)
{
	EACH_KEY (name, candidate->outline->defined)
		if (!candidate->is_header)
			g_hash_table_add(search->defined, (char *)name);
}

static void need(Search *search, Candidate *candidate)
{
	if (candidate->fate == FATE_NEEDED)
		return;
	catalog_read(search->catalog, candidate);
	candidate->fate = FATE_NEEDED;
	candidate_add_symbols(candidate, search->symbols);
	note_defined(search, candidate);
	g_queue_push_tail(&search->waiting, candidate);
}

static gboolean are_neighbours(const Candidate *one, const Candidate *other)
{
	g_autofree char *folder = path_folder(one->file->path), *others = path_folder(other->file->path);

	return g_str_equal(folder, others);
}

/* Whether a file that offers `name` has to be built because `user` uses that name. */
static gboolean supplies(const Search *search, Candidate *supplier, const char *name, const Candidate *user)
{
	if (supplier->fate == FATE_NEEDED || !languages_mix(supplier->language, user->language) ||
	    !catalog_is_among_sources(search->catalog, supplier))
		return FALSE;

	gboolean is_other_program =
		language_is_c(supplier->language) && supplier->outline->starts == STARTS_SURELY;
	gboolean is_at_hand = g_hash_table_contains(search->defined, name);
	/* A variable may happen to have the name of a function there. */
	gboolean is_meant = g_hash_table_contains(user->outline->called, name) ||
	                    g_hash_table_contains(user->outline->defined, name);

	if ((is_other_program && !is_meant) ||
	    (is_at_hand && (is_other_program || candidate_is_minor(supplier))))
		return FALSE;
	if (!candidate_find_rival(supplier, search->symbols))
		return TRUE;
	/* An old version must not supply the staff's code with what the new one lacks. */
	return !is_at_hand && !user->is_provided && !user->is_staff_test && !supplier->is_copy;
}

/* Negative if the first is the one that `user` means, and 0 if nothing tells. */
static int compare_versions(const Candidate *one, const Candidate *other, const Candidate *user)
{
	gboolean is_near = are_neighbours(one, user);

	if (candidate_claim(one) == candidate_claim(other) && is_near != are_neighbours(other, user))
		return is_near ? -1 : 1;
	return candidate_compare(one, other);
}

static gboolean choose_version(Search *search, Candidate **chosen, const GPtrArray *others,
                               const Candidate *user, GError **error)
{
	Candidate *rival = NULL;

	EACH (Candidate, other, others) {
		if (other == *chosen || other->fate == FATE_NEEDED || !candidates_clash(*chosen, other) ||
		    !catalog_is_among_sources(search->catalog, other))
			continue;

		int order = compare_versions(other, *chosen, user);

		if (order == 0 && !g_bytes_equal(other->file->content, (*chosen)->file->content))
			rival = other;
		if (order < 0) {
			*chosen = other;
			rival = NULL;
		}
	}
	/* A build file may choose for itself, and a program that is not ours to build may need neither. */
	if (!rival || (search->project->build_file && !user->is_staff_test) ||
	    !builds_anything(search->catalog))
		return TRUE;
	if (!linker_decides(search->project, rival))
		return catalog_fail_versions(search->catalog, *chosen, rival, error);
	rival->rival = *chosen;
	rival->is_tied = TRUE;
	return TRUE;
}

static gboolean seek(Search *search, const char *name, const Candidate *user, GError **error)
{
	const GPtrArray *suppliers = index_get(search->catalog->offering, name);

	if (suppliers->len == 0 || !g_hash_table_add(search->sought, (char *)name))
		return TRUE;
	EACH (Candidate, supplier, suppliers) {
		Candidate *chosen = supplier;

		if (!supplies(search, supplier, name, user))
			continue;
		if (suppliers->len <= MAX_VERSIONS &&
		    !choose_version(search, &chosen, suppliers, user, error))
			return FALSE;
		need(search, chosen);
	}
	return TRUE;
}

/* All that is included or imported comes first, since it may define what would otherwise be sought. */
static gboolean follow(Search *search, GError **error)
{
	while (search->waiting.length) {
		g_autoptr(GPtrArray) users = g_ptr_array_new();

		while (search->waiting.length) {
			Candidate *user = g_queue_pop_head(&search->waiting);

			g_ptr_array_add(users, user);
			EACH (Candidate, used, user->referenced)
				need(search, used);
			EACH (Candidate, other, user->spoken_of)
				if (!user->is_staff_test && !user->is_provided)
					need(search, other);
			/* What a test of the staff's includes is still compiled, for other tests. */
			EACH (Candidate, included, user->included)
				if (!user->is_staff_test && !included->includer &&
				    included != search->catalog->entry)
					included->includer = user;
		}
		EACH (Candidate, user, users)
			EACH_KEY (word, user->outline->words)
				if (!seek(search, word, user, error))
					return FALSE;
	}
	return TRUE;
}

gboolean candidate_fits(const Project *project, const Candidate *candidate)
{
	const Brief *brief = &project->catalog->brief;

	if (brief->language == LANGUAGE_C && !brief->sources->len)
		return candidate->language == LANGUAGE_C || candidate->is_header;
	if (brief->language == LANGUAGE_NONE &&
	    (!builds_anything(project->catalog) || candidate->is_in_build))
		return TRUE;
	return languages_mix(candidate->language, project->language);
}

static void need_script(Search *search)
{
	const char *script = search->project->script;
	g_autofree char *module = g_strdelimit(g_strndup(script, strcspn(script, " :")), ".", '/');
	g_autofree char *path = g_strconcat(module, ".py", NULL);
	g_autofree char *package = g_strconcat(module, "/__init__.py", NULL);

	EACH (Candidate, candidate, search->catalog->candidates)
		if (!candidate_is_minor(candidate) && (path_ends_in_path(candidate->file->path, path) ||
		                                       path_ends_in_path(candidate->file->path, package)))
			need(search, candidate);
}

static gboolean need_anchored(Search *search, GError **error)
{
	Catalog *catalog = search->catalog;

	if (catalog->entry)
		need(search, catalog->entry);
	if (search->project->script)
		need_script(search);
	EACH (Candidate, candidate, catalog->candidates) {
		gboolean is_other_program =
			catalog->entry && candidate->outline && candidate->outline->starts == STARTS_SURELY;
		gboolean is_built = candidate->is_in_build && !candidate_is_minor(candidate) &&
		                    !is_other_program && !candidate_find_rival(candidate, search->symbols);

		if ((candidate->is_named || candidate->is_provided || is_built) &&
		    candidate_fits(search->project, candidate))
			need(search, candidate);
	}
	return follow(search, error);
}

/* Beside a file that the staff expect, another that defines what a call is about is an old version of it. */
static void set_old_versions_aside(Search *search, const char *call)
{
	Target target = catalog_find_target(search->catalog, call, search->project->language);

	if (!target.file || target.rival || !(target.file->is_named || target.file->in_solution))
		return;
	if (language_is_c(target.file->language)) {
		need(search, target.file);
		return;
	}
	EACH (Candidate, other, index_get(search->catalog->defining, target.name))
		if (other != target.file && other->fate == FATE_OPEN &&
		    other->in_solution != SOLUTION_HAS_PATH &&
		    g_hash_table_contains(other->outline->defined, target.name))
			candidate_set_aside(other, FATE_UNUSED, "%s defines %s too",
			                    catalog_origin(search->catalog, target.file->file->path),
			                    target.name);
}

static gboolean need_target(Search *search, const char *call, GError **error)
{
	Catalog *catalog = search->catalog;
	Language language = search->project->language;

	if (!*call || g_hash_table_contains(catalog->targets, call))
		return TRUE;

	Target target = catalog_find_target(catalog, call, language);

	if (target.rival && linker_decides(search->project, target.rival) && !target.rival->is_header) {
		target.rival->rival = target.file;
		target.rival->is_tied = TRUE;
	} else if (target.rival) {
		g_autofree char *trouble = g_strdup_printf(", and each defines %s", target.name);

		return catalog_fail_two(catalog, target.file->file->path, target.rival->file->path, trouble,
		                        error);
	}
	if (target.file && target.file->fate == FATE_OPEN &&
	    candidate_find_rival(target.file, search->symbols))
		target = (Target){(Candidate *)candidate_find_rival(target.file, search->symbols)};
	if (!target.file)
		target.file = catalog_guess_target(catalog, call, language);
	g_hash_table_insert(catalog->targets, (char *)call, target.file);
	if (!target.file)
		return TRUE;
	need(search, target.file);
	return follow(search, error);
}

/* A call may name more than its target defines: Java finds any class, and C++ what a header declares. */
static gboolean need_named_in_calls(Search *search, GError **error)
{
	g_autoptr(GString) code = g_string_new(NULL);

	EACH (char, call, search->catalog->brief.calls)
		g_string_append_printf(code, "%s\n", call);

	search->catalog->calls = (File){"", MODE_FILE, g_string_free_to_bytes(g_steal_pointer(&code))};

	Candidate *caller = candidate_new(&search->catalog->calls, search->project->language);

	caller->is_staff_test = TRUE;
	catalog_read(search->catalog, caller);
	g_ptr_array_add(search->catalog->tests, caller);
	EACH (Candidate, test, search->catalog->tests) {
		note_defined(search, test);
		g_queue_push_tail(&search->waiting, test);
	}
	return follow(search, error);
}

static void need_inspected(Search *search, const char *function)
{
	Candidate *definer = catalog_find_target(search->catalog, function, search->project->language).file;

	if (definer && definer->fate == FATE_OPEN && !candidate_is_minor(definer) &&
	    !candidate_find_rival(definer, search->symbols))
		need(search, definer);
}

static gboolean need_tested(Search *search, GError **error)
{
	const Brief *brief = &search->catalog->brief;

	if (search->project->language == LANGUAGE_NONE)
		return TRUE;
	EACH (char, call, brief->calls)
		set_old_versions_aside(search, call);
	EACH (char, call, brief->calls)
		if (!need_target(search, call, error))
			return FALSE;
	if (!need_named_in_calls(search, error))
		return FALSE;
	EACH (char, function, brief->inspected)
		need_inspected(search, function);
	return follow(search, error);
}

gboolean project_find_needs(Project *project, GHashTable *built, GError **error)
{
	g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) sought = g_hash_table_new(g_str_hash, g_str_equal);
	Search search = {.project = project,
	                 .catalog = project->catalog,
	                 .waiting = G_QUEUE_INIT,
	                 .symbols = built,
	                 .defined = defined,
	                 .sought = sought};
	gboolean is_clear = need_anchored(&search, error) && need_tested(&search, error);

	g_queue_clear(&search.waiting);
	return is_clear;
}
