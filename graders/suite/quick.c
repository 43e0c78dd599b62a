#include "graders/suite/quick.h"

gboolean quick_suits(const Test *test)
{
	return test->pace.factor == 0 && !test->pace.growth;
}

/* What the solution gives is recorded, so it needs the plain way. */
static gboolean allows_quick_way(const Run *run, const Test *test)
{
	return !run->recording && quick_suits(test) && !run->quick_way_has_failed &&
	       container_may_reuse(run->container);
}

gboolean quick_or_plain(Run *run, const Test *test, TestAttempt attempt, gconstpointer data, Result *result,
                        GError **error)
{
	run->may_be_quick = allows_quick_way(run, test);

	gboolean ran = attempt(run, test, data, result, error);

	run->may_be_quick = FALSE;
	if (!ran || !result->was_quick || result->verdict == VERDICT_PASSED)
		return ran;
	result_clear(result);
	g_clear_pointer(&run->failed, process_free);
	if (!attempt(run, test, data, result, error))
		return FALSE;
	/* This code needs what the quick way lacks, or is slow. Its other tests should not run twice too. */
	if (result->verdict == VERDICT_PASSED || result->verdict == VERDICT_TIME_LIMIT)
		run->quick_way_has_failed = TRUE;
	return TRUE;
}
