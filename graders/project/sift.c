/* Follows what the program and the tests need, and then decides about the rest. */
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
	gboolean loads_by_name;
} Sifting;

void candidate_set_aside(Candidate *candidate, Fate fate, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_free(candidate->reason);
	candidate->reason = g_strdup_vprintf(format, args);
	va_end(args);
	candidate->fate = fate;
}

static gboolean builds_anything(const Catalog *catalog)
{
	return catalog->brief.runs_program || catalog->brief.calls->len || catalog->brief.tests;
}

static const char *shown(const Sifting *sifting, const Candidate *candidate)
{
	return catalog_origin(sifting->catalog, candidate->file->path);
}

static void take_symbols(Sifting *sifting, Candidate *candidate)
{
	EACH_KEY (symbol, candidate->outline->symbols)
		if (!candidate->is_header && !g_hash_table_contains(sifting->symbols, symbol))
			g_hash_table_insert(sifting->symbols, (char *)symbol, candidate);
}

/* Or NULL. */
static const Candidate *built_rival(const Sifting *sifting, Candidate *candidate)
{
	if (candidate->rival || !candidate->outline || candidate->is_header)
		return candidate->rival;
	EACH_KEY (symbol, candidate->outline->symbols) {
		const Candidate *owner = g_hash_table_lookup(sifting->symbols, symbol);

		if (owner && owner != candidate)
			return candidate->rival = owner;
	}
	return NULL;
}

static void note_defined(Sifting *sifting, const Candidate *candidate)
{
	EACH_KEY (name, candidate->outline->defined)
		if (!candidate->is_header)
			g_hash_table_add(sifting->defined, (char *)name);
}

static void need(Sifting *sifting, Candidate *candidate)
{
	if (candidate->fate == FATE_NEEDED)
		return;
	catalog_read(sifting->catalog, candidate);
	candidate->fate = FATE_NEEDED;
	take_symbols(sifting, candidate);
	note_defined(sifting, candidate);
	sifting->loads_by_name |= candidate->outline->loads_by_name;
	g_queue_push_tail(&sifting->waiting, candidate);
}

static gboolean are_neighbours(const Candidate *one, const Candidate *other)
{
	g_autofree char *folder = path_folder(one->file->path), *others = path_folder(other->file->path);

	return g_str_equal(folder, others);
}

/* Whether a file that offers `name` has to be built because `user` uses that name. */
static gboolean supplies(const Sifting *sifting, Candidate *supplier, const char *name, const Candidate *user)
{
	if (supplier->fate == FATE_NEEDED || !languages_mix(supplier->language, user->language) ||
	    !catalog_is_among_sources(sifting->catalog, supplier))
		return FALSE;

	gboolean is_other_program =
		language_is_c(supplier->language) && supplier->outline->starts == STARTS_SURELY;
	gboolean is_at_hand = g_hash_table_contains(sifting->defined, name);
	/* A variable may happen to have the name of a function there. */
	gboolean is_meant = g_hash_table_contains(user->outline->called, name) ||
	                    g_hash_table_contains(user->outline->defined, name);

	if ((is_other_program && !is_meant) ||
	    (is_at_hand && (is_other_program || candidate_is_minor(supplier))))
		return FALSE;
	if (!built_rival(sifting, supplier))
		return TRUE;
	/* The staff's code does not get from an old version what the new one lacks. */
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

static gboolean choose_version(Sifting *sifting, Candidate **chosen, const GPtrArray *others,
                               const Candidate *user, GError **error)
{
	const Candidate *rival = NULL;

	EACH (Candidate, other, others) {
		if (other == *chosen || other->fate == FATE_NEEDED || !candidates_clash(*chosen, other) ||
		    !catalog_is_among_sources(sifting->catalog, other))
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
	if (!rival || (sifting->project->build_file && !user->is_staff_test) ||
	    !builds_anything(sifting->catalog))
		return TRUE;
	return catalog_fail_two(sifting->catalog, (*chosen)->file->path, rival->file->path,
	                        ", which define the same things", error);
}

static gboolean seek(Sifting *sifting, const char *name, const Candidate *user, GError **error)
{
	const GPtrArray *suppliers = index_get(sifting->catalog->offering, name);

	if (suppliers->len == 0 || !g_hash_table_add(sifting->sought, (char *)name))
		return TRUE;
	EACH (Candidate, supplier, suppliers) {
		Candidate *chosen = supplier;

		if (!supplies(sifting, supplier, name, user))
			continue;
		if (suppliers->len <= MAX_VERSIONS &&
		    !choose_version(sifting, &chosen, suppliers, user, error))
			return FALSE;
		need(sifting, chosen);
	}
	return TRUE;
}

/* All that is included or imported comes first, since it may define what would otherwise be sought. */
static gboolean follow(Sifting *sifting, GError **error)
{
	while (sifting->waiting.length) {
		g_autoptr(GPtrArray) users = g_ptr_array_new();

		for (Candidate *user; (user = g_queue_pop_head(&sifting->waiting));) {
			g_ptr_array_add(users, user);
			EACH (Candidate, used, user->referenced)
				need(sifting, used);
			/* What a test of the staff's includes is still compiled, for other tests. */
			EACH (Candidate, included, user->included)
				if (!user->is_staff_test && !included->includer &&
				    included != sifting->catalog->entry)
					included->includer = user;
		}
		EACH (Candidate, user, users)
			EACH_KEY (word, user->outline->words)
				if (!seek(sifting, word, user, error))
					return FALSE;
	}
	return TRUE;
}

static gboolean fits(const Sifting *sifting, const Candidate *candidate)
{
	const Brief *brief = &sifting->catalog->brief;
	Language language = sifting->project->language;

	if (brief->language == LANGUAGE_C && !brief->sources->len)
		return candidate->language == LANGUAGE_C || candidate->is_header;
	if (brief->language == LANGUAGE_NONE &&
	    (!builds_anything(sifting->catalog) || candidate->is_in_build))
		return TRUE;
	return languages_mix(candidate->language, language);
}

static void need_script(Sifting *sifting)
{
	const char *script = sifting->project->script;
	g_autofree char *module = g_strdelimit(g_strndup(script, strcspn(script, " :")), ".", '/');
	g_autofree char *path = g_strconcat(module, ".py", NULL);
	g_autofree char *package = g_strconcat(module, "/__init__.py", NULL);

	EACH (Candidate, candidate, sifting->catalog->candidates)
		if (!candidate_is_minor(candidate) && (path_ends_in_path(candidate->file->path, path) ||
		                                       path_ends_in_path(candidate->file->path, package)))
			need(sifting, candidate);
}

static gboolean need_anchored(Sifting *sifting, GError **error)
{
	Catalog *catalog = sifting->catalog;

	if (catalog->entry)
		need(sifting, catalog->entry);
	if (sifting->project->script)
		need_script(sifting);
	EACH (Candidate, candidate, catalog->candidates) {
		gboolean is_built = candidate->is_in_build && !candidate_is_minor(candidate) &&
		                    !built_rival(sifting, candidate);

		if ((candidate->is_named || candidate->is_provided || is_built) && fits(sifting, candidate))
			need(sifting, candidate);
	}
	return follow(sifting, error);
}

/* Beside a file that the staff expect, another that defines what a call is about is an old version of it. */
static void set_old_versions_aside(Sifting *sifting, const char *call)
{
	Target target = catalog_find_target(sifting->catalog, call, sifting->project->language);

	if (!target.file || target.rival || !(target.file->is_named || target.file->in_solution))
		return;
	if (language_is_c(target.file->language)) {
		need(sifting, target.file);
		return;
	}
	EACH (Candidate, other, index_get(sifting->catalog->defining, target.name))
		if (other != target.file && other->fate == FATE_OPEN &&
		    other->in_solution != SOLUTION_HAS_PATH &&
		    g_hash_table_contains(other->outline->defined, target.name))
			candidate_set_aside(other, FATE_UNUSED, "%s defines %s too",
			                    shown(sifting, target.file), target.name);
}

static gboolean need_target(Sifting *sifting, const char *call, GError **error)
{
	Catalog *catalog = sifting->catalog;
	Language language = sifting->project->language;

	if (!*call || g_hash_table_contains(catalog->targets, call))
		return TRUE;

	Target target = catalog_find_target(catalog, call, language);

	if (target.rival) {
		g_autofree char *trouble = g_strdup_printf(", and each defines %s", target.name);

		return catalog_fail_two(catalog, target.file->file->path, target.rival->file->path, trouble,
		                        error);
	}
	if (target.file && target.file->fate == FATE_OPEN && built_rival(sifting, target.file))
		target = (Target){(Candidate *)built_rival(sifting, target.file)};
	if (!target.file)
		target.file = catalog_guess_target(catalog, call, language);
	g_hash_table_insert(catalog->targets, (char *)call, target.file);
	if (!target.file)
		return TRUE;
	need(sifting, target.file);
	return follow(sifting, error);
}

/* A call may name more than its target defines: Java finds any class, and C++ what a header declares. */
static gboolean need_named_in_calls(Sifting *sifting, GError **error)
{
	g_autoptr(GString) code = g_string_new(NULL);

	EACH (char, call, sifting->catalog->brief.calls)
		g_string_append_printf(code, "%s\n", call);

	sifting->catalog->calls = (File){"", MODE_FILE, g_string_free_to_bytes(g_steal_pointer(&code))};

	Candidate *caller = candidate_new(&sifting->catalog->calls, sifting->project->language);

	caller->is_staff_test = TRUE;
	catalog_read(sifting->catalog, caller);
	g_ptr_array_add(sifting->catalog->tests, caller);
	EACH (Candidate, test, sifting->catalog->tests) {
		note_defined(sifting, test);
		g_queue_push_tail(&sifting->waiting, test);
	}
	return follow(sifting, error);
}

static void need_inspected(Sifting *sifting, const char *function)
{
	Candidate *definer = catalog_find_target(sifting->catalog, function, sifting->project->language).file;

	if (definer && definer->fate == FATE_OPEN && !candidate_is_minor(definer) &&
	    !built_rival(sifting, definer))
		need(sifting, definer);
}

static gboolean need_tested(Sifting *sifting, GError **error)
{
	const Brief *brief = &sifting->catalog->brief;

	if (sifting->project->language == LANGUAGE_NONE)
		return TRUE;
	EACH (char, call, brief->calls)
		set_old_versions_aside(sifting, call);
	EACH (char, call, brief->calls)
		if (!need_target(sifting, call, error))
			return FALSE;
	if (!need_named_in_calls(sifting, error))
		return FALSE;
	EACH (char, function, brief->inspected)
		need_inspected(sifting, function);
	return follow(sifting, error);
}

/* Whether a file that nothing can be seen to need may be needed all the same. */
static gboolean may_be_needed(const Sifting *sifting, const Candidate *candidate, gboolean any_is_needed)
{
	const Catalog *catalog = sifting->catalog;
	gboolean lead_is_minor = catalog->lead && candidate_is_minor(catalog->lead);

	if (candidate_is_minor(candidate) && !lead_is_minor)
		return FALSE;
	if (!any_is_needed || sifting->loads_by_name || catalog->brief.runs_anything)
		return TRUE;
	return candidate->in_solution == SOLUTION_HAS_PATH && candidate->outline->starts != STARTS_SURELY;
}

static void decide_about(Sifting *sifting, Candidate *candidate, gboolean any_is_needed)
{
	const Catalog *catalog = sifting->catalog;
	const Candidate *rival = built_rival(sifting, candidate);
	gboolean is_linked = language_is_c(candidate->language) && !candidate->is_header;
	gboolean is_program = candidate->outline && candidate->outline->starts == STARTS_SURELY;

	if (candidate->leftover)
		candidate_set_aside(candidate, FATE_ASIDE, "%s", candidate->leftover);
	else if (!fits(sifting, candidate))
		candidate_set_aside(candidate, FATE_ASIDE, "it is not in %s",
		                    language_name(sifting->project->language));
	else if (!catalog_is_among_sources(catalog, candidate))
		candidate_set_aside(candidate, FATE_ASIDE,
		                    "it is not among the sources that the course builds");
	else if (rival)
		candidate_set_aside(candidate, FATE_ASIDE, "%s defines the same things",
		                    shown(sifting, rival));
	else if (candidate->is_test && any_is_needed)
		candidate_set_aside(candidate, FATE_ASIDE, "it is a test");
	else if (candidate->is_outside)
		candidate_set_aside(candidate, FATE_ASIDE, "it lies outside your project's folder");
	else if (is_linked && is_program && catalog->entry)
		candidate_set_aside(candidate, FATE_ASIDE, "it is another program, and %s is the one to test",
		                    shown(sifting, catalog->entry));
	else if (may_be_needed(sifting, candidate, any_is_needed) || (is_linked && !is_program))
		candidate->fate = FATE_SPARE;
	else
		candidate_set_aside(candidate, is_linked ? FATE_ASIDE : FATE_UNUSED,
		                    "nothing that is graded uses it");
	if (candidate->fate != FATE_ASIDE)
		take_symbols(sifting, candidate);
}

/* A file that is built takes what it includes along, and that is then not compiled a second time. */
static void keep_included(Catalog *catalog)
{
	g_autoptr(GPtrArray) users = g_ptr_array_new();

	EACH (Candidate, candidate, catalog->candidates)
		if (candidate->fate == FATE_SPARE && !candidate->is_header)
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

static void decide_about_the_rest(Sifting *sifting)
{
	gboolean any_is_needed = FALSE;

	EACH (Candidate, candidate, sifting->catalog->candidates)
		any_is_needed |= candidate->fate == FATE_NEEDED && !candidate->is_provided;
	EACH (Candidate, candidate, sifting->catalog->candidates)
		if (candidate->fate == FATE_OPEN)
			decide_about(sifting, candidate, any_is_needed);
	keep_included(sifting->catalog);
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
	g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) sought = g_hash_table_new(g_str_hash, g_str_equal);
	Sifting sifting = {project, project->catalog, G_QUEUE_INIT, symbols, defined, sought};
	gboolean is_clear = need_anchored(&sifting, error) && need_tested(&sifting, error);

	g_queue_clear(&sifting.waiting);
	if (!is_clear)
		return FALSE;
	decide_about_the_rest(&sifting);
	settle_c_or_cpp(project);
	return TRUE;
}
