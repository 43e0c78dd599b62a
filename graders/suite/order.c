/*
 * The order in which tests run: each after those that it needs, and all that a student sees before any
 * that is withheld, so that nothing of a withheld test can show in another's output or timing.
 */
#include "graders/suite/order.h"

typedef enum { UNSEEN, OPEN, PLACED } Mark;

typedef struct {
	Suite *suite;
	Mark *marks;
	GHashTable *placed_sets; /* each to the most withheld of its tests */
} Walk;

static gboolean index_names(const Suite *suite, GHashTable *by_name, GError **error)
{
	EACH (TestSet, set, suite->sets) {
		const TestSet *other = set->name ? g_hash_table_lookup(by_name, set->name) : NULL;

		if (other)
			return yaml_fail(set->yaml, error, "the name '%s' is taken by line %u", set->name,
			                 other->yaml->line);
		if (set->name)
			g_hash_table_insert(by_name, (char *)set->name, set);
	}
	return TRUE;
}

static gboolean resolve_needs(Suite *suite, GError **error)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	if (!index_names(suite, by_name, error))
		return FALSE;
	EACH (TestSet, set, suite->sets) {
		set->needed = suite_own(suite, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
		for (guint i = 0; i < yaml_count(set->needs); i++) {
			TestSet *needed = g_hash_table_lookup(by_name, yaml_at(set->needs, i)->text);

			if (!needed) {
				g_autofree gpointer *names = g_hash_table_get_keys_as_array(by_name, NULL);

				fields_choose(yaml_at(set->needs, i), "test", (const char *const *)names,
				              error);
				return FALSE;
			}
			g_ptr_array_add(set->needed, needed);
		}
	}
	return TRUE;
}

static gboolean place_test(Walk *walk, Test *test, GError **error);

static const Test *place_set(Walk *walk, const TestSet *set, GError **error)
{
	Test *most_withheld = g_hash_table_lookup(walk->placed_sets, set);

	if (most_withheld)
		return most_withheld;
	for (guint i = 0; i < set->count; i++) {
		Test *test = walk->suite->tests->pdata[set->first + i];

		if (!place_test(walk, test, error))
			return NULL;
		if (!most_withheld || test->visibility > most_withheld->visibility)
			most_withheld = test;
	}
	g_hash_table_insert(walk->placed_sets, (TestSet *)set, most_withheld);
	return most_withheld;
}

static gboolean place_test(Walk *walk, Test *test, GError **error)
{
	if (walk->marks[test->index] == PLACED)
		return TRUE;
	if (walk->marks[test->index] == OPEN)
		return yaml_fail(test->yaml, error, "the needs of '%s' form a cycle that leads back to it",
		                 test->name);
	walk->marks[test->index] = OPEN;
	for (const TestSet *set = test->set; set; set = set->parent) {
		const Test *first = walk->suite->tests->pdata[set->first];

		if (set->all_or_nothing && first->visibility != test->visibility)
			return yaml_fail(
				test->yaml, error,
				"tests that are all or nothing need one visibility, or the score would give "
				"the withheld ones away");
		EACH (TestSet, needed, set->needed) {
			const Test *precursor = place_set(walk, needed, error);

			if (!precursor)
				return FALSE;
			if (precursor->visibility > test->visibility)
				return yaml_fail(
					set->needs, error,
					"'%s' is shown sooner than '%s', so it cannot need it without giving its "
					"verdict away",
					test->name, precursor->name);
		}
	}
	walk->marks[test->index] = PLACED;
	g_ptr_array_add(walk->suite->order, test);
	return TRUE;
}

gboolean suite_order(Suite *suite, GError **error)
{
	g_autofree Mark *marks = g_new0(Mark, suite->tests->len);
	g_autoptr(GHashTable) placed_sets = g_hash_table_new(NULL, NULL);
	Walk walk = {.suite = suite, .marks = marks, .placed_sets = placed_sets};

	if (!resolve_needs(suite, error))
		return FALSE;
	for (Visibility visibility = VISIBLE; visibility < VISIBILITIES; visibility++)
		EACH (Test, test, suite->tests)
			if (test->visibility == visibility && !place_test(&walk, test, error))
				return FALSE;
	return TRUE;
}
