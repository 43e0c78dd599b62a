/* Holds an assignment to what its own solutions should score, before any student meets it. */
#include "graders/formats/format.h"
#include "graders/sandbox/speedups/cache/cache.h"

#include <math.h>
#include <string.h>

/* An expected score may be rounded to two decimals, as 33.33 is for a third. */
#define SCORE_SLACK 0.00501

static gboolean meets(const json_t *report, const char *expectation)
{
	double score = json_get_number(report, "score"), most = json_get_number(report, "max_score");
	gboolean all_passed = json_says(report, "status", "completed");
	const json_t *test;
	gsize i;

	json_array_foreach (json_object_get(report, "tests"), i, test) {
		if (json_says(test, "verdict", expectation) && !g_str_equal(expectation, "passed"))
			return TRUE;
		all_passed &= json_says(test, "verdict", "passed") || json_get_number(test, "max_score") == 0;
	}
	if (g_str_equal(expectation, "passed") || g_str_equal(expectation, "100%"))
		return all_passed && score >= most;
	if (!g_ascii_isdigit(*expectation) || !json_is_number(json_object_get(report, "score")))
		return FALSE;
	if (g_str_has_suffix(expectation, "%"))
		score = most > 0 ? 100 * score / most : 0;
	return fabs(score - g_ascii_strtod(expectation, NULL)) < SCORE_SLACK;
}

/* What was expected and is not so, or NULL. */
static char *find_surprise(const Assignment *assignment, const Sample *sample, const json_t *report,
                           GString *log)
{
	if (assignment->format->find_surprise)
		return assignment->format->find_surprise(assignment, sample, report, log);
	return meets(report, sample->expectation) ? NULL : g_strdup(sample->expectation);
}

static gboolean service_worked(const json_t *report, GError **error)
{
	if (json_says(report, "fault", "service"))
		return fail(error, FAULT_SERVICE, "%s", json_get_text(report, "log"));
	return TRUE;
}

static void log_sample(GString *log, gboolean met, const char *name, const json_t *report,
                       const char *expectation)
{
	g_string_append_printf(log, "%s  %s: ", met ? "ok    " : "WRONG ", name);
	if (json_is_number(json_object_get(report, "score")))
		g_string_append_printf(log, "%.10g/%.10g", json_get_number(report, "score"),
		                       json_get_number(report, "max_score"));
	else
		g_string_append(log, "no score");
	if (met) {
		g_string_append_c(log, '\n');
		return;
	}

	g_autofree char *text = report_render(report, FALSE);
	g_autofree char *excerpt = text_excerpt(text, strlen(text), 16 * KIB);
	g_autoptr(GString) indented = g_string_new(excerpt);

	g_string_replace(indented, "\n", "\n        ", 0);
	g_string_append_printf(log, ", but expected %s\n        %s\n", expectation, indented->str);
}

static Files *empty_submission(const Assignment *assignment)
{
	Files *empty = files_new();

	files_add_all(empty, assignment->empty);
	if (assignment->samples->len) {
		g_autoptr(GPtrArray) all = files_list(((Sample *)assignment->samples->pdata[0])->files);

		EACH (File, file, all)
			if (S_ISREG(file->mode))
				files_add(empty, file->path, file->mode, NULL);
	}
	return empty;
}

static gboolean check_empty(const Assignment *assignment, const Job *job, GString *log, guint *wrong,
                            GError **error)
{
	if (assignment->empty_score == ANY_SCORE)
		return TRUE;

	g_autoptr(Files) empty = empty_submission(assignment);
	json_auto_t *report = assignment_grade_files(assignment, job, empty);
	gboolean met = !json_says(report, "fault", "grader") &&
	               points_from_double(json_get_number(report, "score")) <= assignment->empty_score;
	g_autofree char *expectation = g_strdup_printf(
		"%g at most; make the tests that it passes need one that it fails, or set empty_score",
		(double)assignment->empty_score / (double)POINT);

	if (!service_worked(report, error))
		return FALSE;
	log_sample(log, met, "an empty submission", report, expectation);
	*wrong += !met;
	return TRUE;
}

gboolean assignment_check(const Assignment *assignment, const Job *job, GString *log, GError **error)
{
	guint wrong = 0;

	if (assignment->format->warn)
		assignment->format->warn(assignment, log);
	cache_tend(assignment->sandbox);
	EACH (Sample, sample, assignment->samples) {
		json_auto_t *report = assignment_grade_files(assignment, job, sample->files);
		g_autofree char *surprise = find_surprise(assignment, sample, report, log);

		if (!service_worked(report, error))
			return FALSE;
		log_sample(log, !surprise, sample->name, report, surprise);
		wrong += surprise != NULL;
	}
	if (!check_empty(assignment, job, log, &wrong, error))
		return FALSE;
	if (wrong > 0)
		return fail(error, FAULT_GRADER, "%u of the sample submissions did not score as expected",
		            wrong);
	return TRUE;
}
