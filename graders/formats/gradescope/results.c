#include "graders/formats/gradescope/results.h"

#include <math.h>
#include <string.h>

#define MAX_OUTPUT (256 * KIB)
#define MAX_TEST_OUTPUT (32 * KIB)
#define MAX_NAME KIB
#define MAX_TESTS 10000

/* Null and absent are the same. A number may come as a string. */
static gboolean read_points(const json_t *object, const char *key, Points *points, gboolean *given,
                            GError **error)
{
	const json_t *value = json_object_get(object, key);
	const char *text = json_string_value(value);
	char *rest = NULL;
	double number = text ? g_ascii_strtod(text, &rest) : json_number_value(value);

	*points = 0;
	*given = value && !json_is_null(value);
	if (*given &&
	    (!(text ? rest > text && !*rest : json_is_number(value)) || !(fabs(number) <= MAX_POINTS)))
		return fail(error, FAULT_GRADER, "results.json has a '%s' that is no number of points", key);
	*points = points_from_double(number);
	return TRUE;
}

static const char *text_or(const json_t *object, const char *key, const char *otherwise)
{
	return json_get_text(object, key) ? json_get_text(object, key) : otherwise;
}

/* A misspelt one must not show what was meant to be hidden. */
static const char *read_visibility(const json_t *object, const char *key, const char *otherwise,
                                   GError **error)
{
	const char *visibility = text_or(object, key, otherwise);

	if (!g_strv_contains(visibility_names, visibility) && !*error)
		fail(error, FAULT_GRADER, "results.json has the unknown %s '%.50s'", key, visibility);
	return visibility;
}

static void copy_text(json_t *to, const char *key, const char *text, const char *format, gsize most)
{
	g_autofree char *plain = text ? results_plain_text(text, format) : NULL;
	g_autofree char *excerpt = plain ? text_excerpt(plain, strlen(plain), most) : NULL;

	json_set_text(to, key, excerpt, -1);
}

typedef struct {
	Points score, max_score;
} Totals;

static json_t *read_test(const json_t *results, const json_t *test, gsize index, Totals *totals,
                         gboolean *scored, GError **error)
{
	const char *visibility =
		read_visibility(test, "visibility", text_or(results, "visibility", "visible"), error);
	g_autofree char *numbered = g_strdup_printf("test %zu", index + 1);
	gboolean has_score, has_maximum;
	Points score, most;

	if (*error ||
	    (!json_is_object(test) &&
	     !fail(error, FAULT_GRADER, "results.json has a test that is no object")) ||
	    !read_points(test, "score", &score, &has_score, error) ||
	    !read_points(test, "max_score", &most, &has_maximum, error))
		return NULL;

	gboolean passed = json_get_text(test, "status") ? json_says(test, "status", "passed") : score >= most;
	json_t *entry = json_pack("{s:s, s:s, s:o, s:o, s:s*}", "name", numbered, "verdict",
	                          passed ? "passed" : "wrong_output", "score", points_json(score),
	                          "max_score", points_json(most), "visibility",
	                          g_str_equal(visibility, "visible") ? NULL : visibility);

	copy_text(entry, "name", json_get_text(test, "name"),
	          text_or(test, "name_format", json_get_text(results, "test_name_format")), MAX_NAME);
	copy_text(entry, "number", json_get_text(test, "number"), NULL, MAX_NAME);
	copy_text(entry, "message", json_get_text(test, "output"),
	          text_or(test, "output_format", json_get_text(results, "test_output_format")),
	          MAX_TEST_OUTPUT);
	totals->score += score;
	totals->max_score += most;
	*scored |= has_score;
	return entry;
}

static json_t *read_leaderboard(const json_t *entries)
{
	json_t *board = json_array();
	const json_t *entry;
	gsize i;

	json_array_foreach (entries, i, entry) {
		json_t *value = json_object_get(entry, "value");
		json_t *row = json_pack("{s:O*, s:s}", "value", json_is_number(value) ? value : NULL, "order",
		                        json_says(entry, "order", "asc") ? "asc" : "desc");

		copy_text(row, "name", json_get_text(entry, "name"), NULL, MAX_NAME);
		copy_text(row, "value", json_string_value(value), NULL, MAX_NAME);
		if (json_object_size(row) == 3)
			json_array_append(board, row);
		json_decref(row);
	}
	return board;
}

static gboolean speaks_of_penalty(const json_t *object, const char *key)
{
	return g_regex_match_simple("\\b(late|lateness|penalt\\w+|deduct\\w*)\\b", text_or(object, key, ""),
	                            G_REGEX_CASELESS, 0);
}

static gboolean announces_penalty(const json_t *results)
{
	const json_t *test;
	gsize i;

	json_array_foreach (json_object_get(results, "tests"), i, test)
		if (speaks_of_penalty(test, "name"))
			return TRUE;
	return speaks_of_penalty(results, "output");
}

/*
 * Whether a top-level score is the tests' sum, but for what graders do to a sum without changing its scale.
 */
static gboolean is_on_tests_scale(Points score, Points sum, Points most, gboolean may_be_penalised)
{
	Points difference = ABS(score - sum);
	gboolean is_rounded = difference <= POINT / 20 || (difference < POINT && score % POINT == 0);
	gboolean is_capped = score == most && sum > most;
	/* Far below the sum, it is more likely out of a smaller maximum. */
	gboolean is_penalised = may_be_penalised && score < sum && score >= sum / 2;

	return score <= 0 || is_rounded || is_capped || is_penalised;
}

static gboolean settle_score(const json_t *results, double registered, gboolean is_late, gboolean scored,
                             Totals *totals, GError **error)
{
	gboolean has_score, has_maximum;
	Points score, most;

	if (!read_points(results, "score", &score, &has_score, error) ||
	    !read_points(results, "max_score", &most, &has_maximum, error))
		return FALSE;
	if (!has_score && !scored)
		return fail(error, FAULT_GRADER, "results.json has no score, and neither has any test in it");

	gboolean only_tests_have_maximum = most <= 0 && registered <= 0 && totals->max_score > 0;

	if (has_score && only_tests_have_maximum &&
	    !is_on_tests_scale(score, totals->score, totals->max_score,
	                       is_late || announces_penalty(results)))
		return fail(
			error, FAULT_GRADER,
			"results.json has a score of %g, but its tests add up to %g of %g, so the score's maximum is unknown; set max_score in the registry, or at the top of results.json",
			(double)score / POINT, (double)totals->score / POINT,
			(double)totals->max_score / POINT);
	if (has_score)
		totals->score = score;
	/* The tests' sum comes last, since a grader that stops early lists only some of them. */
	if (most > 0)
		totals->max_score = most;
	else if (registered > 0)
		totals->max_score = points_from_double(registered);
	/* A score of zero is 0% whatever the maximum, so any will do. */
	if (totals->max_score <= 0 && totals->score == 0)
		totals->max_score = 100 * POINT;
	if (totals->max_score <= 0)
		return fail(error, FAULT_GRADER,
		            "results.json has a score but no maximum; set max_score in the registry");
	return TRUE;
}

static json_t *read_results(json_t *results, double max_score, gboolean is_late, GError **error)
{
	const char *visibility = read_visibility(results, "visibility", "visible", error);
	const char *log_visibility = read_visibility(results, "stdout_visibility", "hidden", error);
	json_auto_t *tests = json_array();
	gboolean scored = FALSE;
	Totals totals = {};
	const json_t *test;
	gsize i;

	if (!*error && json_array_size(json_object_get(results, "tests")) > MAX_TESTS)
		fail(error, FAULT_GRADER, "results.json has more than %d tests", MAX_TESTS);
	json_array_foreach (json_object_get(results, "tests"), i, test)
		if (!*error)
			json_array_append_new(tests, read_test(results, test, i, &totals, &scored, error));
	if (*error || !settle_score(results, max_score, is_late, scored, &totals, error))
		return NULL;

	json_t *report = report_new("shared_user", totals.score, totals.max_score);

	json_object_set(report, "tests", tests);
	copy_text(report, "feedback", json_get_text(results, "output"),
	          text_or(results, "output_format", "simple_format"), MAX_OUTPUT);
	json_object_set_new(report, "leaderboard", read_leaderboard(json_object_get(results, "leaderboard")));
	json_object_set_new(report, "visibilities",
	                    json_pack("{s:s, s:s, s:s}", "feedback", visibility, "score", visibility, "log",
	                              log_visibility));
	json_object_set(report, "results", results);
	return report;
}

json_t *report_from_results(json_t *results, double max_score, GError **error)
{
	return read_results(results, max_score, FALSE, error);
}

json_t *report_from_late_results(json_t *results, double max_score, GError **error)
{
	return read_results(results, max_score, TRUE, error);
}

json_t *results_from_report(const json_t *report)
{
	const json_t *build = json_object_get(report, "build");
	json_t *tests = json_array(), *test;
	gsize i;

	if (report_is_our_fault(report)) {
		json_decref(tests);
		return NULL;
	}
	json_array_foreach (json_object_get(report, "tests"), i, test) {
		g_autofree char *output = report_render_test(test);

		json_array_append_new(
			tests,
			json_pack("{s:O, s:O, s:O, s:s, s:s, s:s}", "name", json_object_get(test, "name"),
		                  "score", json_object_get(test, "score"), "max_score",
		                  json_object_get(test, "max_score"), "status",
		                  json_says(test, "verdict", "passed") ? "passed" : "failed", "visibility",
		                  text_or(test, "visibility", "visible"), "output", output));
	}

	/* Gradescope has no submission that does not count. */
	g_autofree char *remarks = report_remarks(report);
	double score = json_get_text(report, "unmet") ? 0 : json_get_number(report, "score");
	g_autofree char *output = g_strjoin("\n", text_or(report, "error", ""), text_or(build, "log", ""),
	                                    text_or(report, "feedback", ""), remarks, NULL);

	return json_pack("{s:f, s:f, s:s, s:s, s:o}", "score", score, "max_score",
	                 json_get_number(report, "max_score"), "output", g_strstrip(output), "output_format",
	                 "text", "tests", tests);
}
