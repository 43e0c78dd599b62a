/* Keeps the decoys that the solution fails, and tells staff of the files that are left with none. */
#include "graders/suite/decoys/decoys.h"

#include "graders/suite/solution.h"

static const Test *test_of(const Suite *suite, const Unit *unit, const char *case_name)
{
	EACH (Test, test, suite->tests)
		if (unit_of_test(test) == unit && g_str_equal(unit_case_of_test(test), case_name))
			return test;
	return NULL;
}

static gboolean prove(Suite *suite, const Unit *unit, const Decoy *decoy, gboolean *is_sound, GError **error)
{
	const Test *test = test_of(suite, unit, decoy->case_name);

	if (!test)
		return TRUE;

	Run *run = suite_solution(suite, test->part, test->yaml, error);

	if (!run)
		return FALSE;

	Layer layer = decoy_put(run->container, unit, decoy, decoy->ticket, error);
	Verdict verdict = VERDICT_PASSED;

	if (!layer || !unit_try_case(run, test, layer, FALSE, &verdict, error))
		return FALSE;
	container_drop(run->container, layer);
	/* A crash would not show that the changed assertion was reached. */
	*is_sound = verdict == VERDICT_WRONG_OUTPUT;
	return TRUE;
}

gboolean decoys_prove(Suite *suite, GError **error)
{
	EACH_KEY (memo, suite->units) {
		const Unit *unit = g_hash_table_lookup(suite->units, memo);
		Decoys *decoys = unit->decoys;

		if (!decoys || !decoys->drafted)
			continue;
		for (guint i = decoys->all->len; i-- > 0;) {
			gboolean is_sound = FALSE;

			if (!prove(suite, unit, decoys->all->pdata[i], &is_sound, error))
				return FALSE;
			if (!is_sound)
				g_ptr_array_remove_index(decoys->all, i);
		}
		g_clear_pointer(&decoys->drafted, g_ptr_array_unref);
		decoys_remember(suite, decoys);
	}
	return TRUE;
}

static gboolean has_decoy(const Decoys *decoys, const char *path)
{
	EACH (Decoy, decoy, decoys->all)
		if (g_str_equal(decoy->path, path))
			return TRUE;
	return FALSE;
}

/* Other files are helpers. Where no case was found in any, each may hold some. */
static gboolean may_hold_cases(const Decoys *decoys, const char *path)
{
	EACH_KEY (name, decoys->paths)
		if (g_str_equal(g_hash_table_lookup(decoys->paths, name), path))
			return TRUE;
	return g_hash_table_size(decoys->paths) == 0;
}

static void warn_of_unit(const Unit *unit, GString *log)
{
	const Yaml *place = unit->spec.yaml;
	g_autoptr(GPtrArray) sources = language_sources(unit->files, unit->spec.framework->language);

	EACH (File, file, sources)
		if (may_hold_cases(unit->decoys, file->path) && !has_decoy(unit->decoys, file->path))
			g_string_append_printf(
				log,
				"warning %s:%u: %s has no decoy, so a forged pass would go unnoticed; "
				"compare a result with a literal, outside any branch or loop\n",
				place->file, place->line, file->path);
}

void decoys_warn(const Suite *suite, GString *log)
{
	EACH (Test, test, suite->tests) {
		const Unit *unit = unit_of_test(test);

		if (!unit || unit->first_test != test || !unit->spec.wants_decoys)
			continue;
		if (unit->decoys)
			warn_of_unit(unit, log);
		else if (unit->spec.command)
			g_string_append_printf(
				log,
				"warning %s:%u: tests with a 'command' have no decoy, so a forged pass "
				"would go unnoticed\n",
				unit->spec.yaml->file, unit->spec.yaml->line);
	}
}
