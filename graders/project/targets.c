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

static gboolean may_be_target(const Catalog *catalog, const Candidate *candidate, Language language)
{
	if (candidate->fate >= FATE_UNUSED || candidate->leftover ||
	    !languages_mix(candidate->language, language))
		return FALSE;
	/* A backup does not make up for what a required file lacks. */
	return candidate->fate == FATE_NEEDED || !candidate_is_minor(candidate) || !catalog->has_named;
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
		if (!may_be_target(catalog, candidate, language))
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
	Target target = {0};

	EACH (char, name, names) {
		Candidate *rival;
		Candidate *definer = best_definer(catalog, name, language, &rival);

		if (definer &&
		    (!target.file || (target.file->fate != FATE_NEEDED && outweighs(definer, target.file))))
			target = (Target){definer, rival, g_intern_string(name)};
	}
	return target;
}

Candidate *catalog_guess_target(const Catalog *catalog, const char *call, Language language)
{
	g_autoptr(GPtrArray) names = outline_names_used(call, language);
	Candidate *first = NULL;

	EACH (Candidate, candidate, catalog->candidates) {
		if (!candidate->outline || !may_be_target(catalog, candidate, language))
			continue;
		if (names->len && g_hash_table_contains(candidate->outline->words, names->pdata[0]))
			return candidate;
		if (!first || (first->is_provided && !candidate->is_provided))
			first = candidate;
	}
	return first;
}
