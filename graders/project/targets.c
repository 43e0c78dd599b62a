/* The file that a call is run in: the one with the best claim among those that define what it names. */
#include "graders/project/catalog.h"

gboolean candidates_clash(const Candidate *one, const Candidate *other)
{
	EACH_KEY (symbol, one->outline->symbols)
		if (g_hash_table_contains(other->outline->symbols, symbol))
			return TRUE;
	return FALSE;
}

/* By each name, the candidates that define it, in the order of their claims. */
static GHashTable *definers_of(Catalog *catalog)
{
	if (catalog->defining)
		return catalog->defining;
	catalog->defining = index_new();
	EACH (Candidate, candidate, catalog->candidates) {
		if (!candidate->outline || candidate->leftover)
			continue;
		EACH_KEY (name, candidate->outline->defined)
			index_add(catalog->defining, name, candidate);
		EACH_KEY (name, candidate->outline->assigned)
			if (!g_hash_table_contains(candidate->outline->defined, name))
				index_add(catalog->defining, name, candidate);
	}
	return catalog->defining;
}

/* A test, a copy or an example does not make up for what the work lacks. */
static gboolean is_beside_the_work(const Catalog *catalog, const Candidate *candidate)
{
	g_autofree char *stem = path_stem(candidate->file->path);
	/* Beginners often call their only file "test". */
	gboolean may_be_all = g_ascii_strcasecmp(stem, "test") == 0 && candidate->referenced->len == 0;

	if (!candidate_is_minor(candidate))
		return FALSE;
	return catalog->has_required || (catalog->has_work[candidate->language] && !may_be_all);
}

/* Whether it is another exercise or an earlier attempt, which must not stand in for a required file. A Java
 * class that the call names is no such file, nor is C without a main. */
static gboolean is_beside_the_required(const Catalog *catalog, const Candidate *candidate, const char *name)
{
	if (!catalog->requires_by_name || candidate->is_named || candidate->is_provided ||
	    candidate->is_starter)
		return FALSE;
	if (catalog->brief.wanted->len)
		return TRUE;
	if (candidate->in_solution == SOLUTION_HAS_PATH)
		return FALSE;
	if (language_is_c(candidate->language))
		return candidate->outline->starts == STARTS_SURELY;
	return !name || !g_hash_table_contains(candidate->outline->offered, name);
}

/* `name` is what the call needs of it, or NULL. */
static gboolean may_be_target(const Catalog *catalog, const Candidate *candidate, Language language,
                              const char *name)
{
	if (candidate->fate >= FATE_UNUSED || candidate->leftover ||
	    !languages_mix(candidate->language, language))
		return FALSE;
	if (candidate->fate == FATE_NEEDED)
		return TRUE;
	return !is_beside_the_work(catalog, candidate) && !is_beside_the_required(catalog, candidate, name);
}

/* Negative if the first is the better target, and 0 if nothing tells them apart. */
static int compare_targets(const Candidate *one, const Candidate *other, const char *name)
{
	const gboolean marks[][2] = {
		{one->is_named && !one->is_header, other->is_named && !other->is_header},
		{one->fate == FATE_NEEDED, other->fate == FATE_NEEDED},
		{!candidate_is_minor(one), !candidate_is_minor(other)},
		{g_hash_table_contains(one->outline->defined, name),
	         g_hash_table_contains(other->outline->defined, name)},
		/* A source includes its header, so a call sees both there. */
		{!one->is_header, !other->is_header},
	};

	for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
		if (marks[i][0] != marks[i][1])
			return marks[i][0] ? -1 : 1;

	int order = candidate_compare(one, other);

	if (order == 0)
		order = other->is_used - one->is_used;
	return order ? order
	             : (int)path_usual_start(other->file->path) - (int)path_usual_start(one->file->path);
}

/* Two files that the program needs anyway are not two versions, nor are two that define overloads. */
static gboolean are_versions(const Candidate *one, const Candidate *other, const char *name)
{
	if (one->fate == FATE_NEEDED || !g_hash_table_contains(one->outline->defined, name) ||
	    g_bytes_equal(one->file->content, other->file->content))
		return FALSE;
	return !language_is_c(one->language) || one->is_header || candidates_clash(one, other);
}

static Candidate *best_definer(Catalog *catalog, const char *name, Language language, Candidate **rival)
{
	Candidate *best = NULL;

	*rival = NULL;
	EACH (Candidate, candidate, index_get(definers_of(catalog), name)) {
		if (!may_be_target(catalog, candidate, language, name))
			continue;

		int order = best ? compare_targets(candidate, best, name) : -1;

		if (order == 0 && !*rival && are_versions(best, candidate, name))
			*rival = candidate;
		if (order < 0) {
			best = candidate;
			*rival = NULL;
		}
	}
	return best;
}

/* Of the names in a call, the first is its subject, unless a later one is in a file with a better claim. */
static gboolean outweighs(const Candidate *later, const Candidate *first)
{
	if (later->is_provided || first->is_named || first->is_provided)
		return FALSE;
	return later->is_named || (candidate_is_minor(first) && !candidate_is_minor(later));
}

Target catalog_find_target(Catalog *catalog, const char *call, Language language)
{
	g_autoptr(GPtrArray) names = outline_names_used(call, language);
	Target target = {};

	EACH (char, name, names) {
		Candidate *rival;
		Candidate *definer = best_definer(catalog, name, language, &rival);

		if (definer &&
		    (!target.file || (target.file->fate != FATE_NEEDED && outweighs(definer, target.file))))
			target = (Target){definer, rival, g_intern_string(name)};
	}
	return target;
}

/* The higher, the likelier it is that the call is meant for it. `name` may be NULL. */
static guint fitness_of(const Candidate *candidate, const char *name)
{
	g_autofree char *stem = path_stem(candidate->file->path);
	gboolean is_the_module = g_strcmp0(stem, name) == 0;
	gboolean mentions = name && g_hash_table_contains(candidate->outline->words, name);

	/* Each term outweighs all that follow it, and the last keeps the sum above zero. */
	return is_the_module << 3 | mentions << 2 | !candidate->is_provided << 1 | 1;
}

Candidate *catalog_guess_target(const Catalog *catalog, const char *call, Language language)
{
	g_autoptr(GPtrArray) names = outline_names_used(call, language);
	Candidate *best = NULL;
	guint most = 0;

	EACH (Candidate, candidate, catalog->candidates) {
		if (!candidate->outline || !may_be_target(catalog, candidate, language, NULL))
			continue;

		guint fitness = fitness_of(candidate, names->len ? names->pdata[0] : NULL);

		if (fitness > most) {
			best = candidate;
			most = fitness;
		}
	}
	return best;
}
