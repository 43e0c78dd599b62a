/* The last line of a driver's output, which Autolab calls the autoresult. */
#include "config/lib/span.h"
#include "graders/formats/autolab/lab.h"

#include <math.h>
#include <string.h>

#define MAX_LINE (256 * KIB)
#define MAX_COLUMNS 20
#define MAX_VALUE 200

json_t *autoresult_parse(const GString *output)
{
	const char *end = output->str + output->len;

	while (end > output->str && (g_ascii_isspace(end[-1]) || end[-1] == '\0'))
		end--;

	const char *last_break = memrchr(output->str, '\n', end - output->str);
	Span line = {last_break ? last_break + 1 : output->str, end};

	if (span_size(line) > MAX_LINE)
		return NULL;

	g_autofree char *text = g_utf8_make_valid(line.start, (gssize)span_size(line));
	json_auto_t *parsed = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);

	/* Autolab puts quotes around bare keys. */
	if (!parsed) {
		g_autoptr(GRegex) bare_key = g_regex_new("(?<![[:alnum:]])([[:alnum:]]++):", 0, 0, NULL);
		g_autofree char *quoted = g_regex_replace(bare_key, text, -1, 0, "\"\\1\":", 0, NULL);

		parsed = quoted ? json_loads(quoted, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
	}
	return json_is_object(parsed) ? g_steal_pointer(&parsed) : NULL;
}

double autoresult_number(const json_t *value)
{
	const char *text = json_string_value(value);
	char *rest = NULL;
	double number = text ? g_ascii_strtod(text, &rest) : json_number_value(value);
	gboolean is_number = text ? rest > text && !*rest : json_is_number(value);

	return is_number && fabs(number) <= MAX_POINTS ? number : NAN;
}

gboolean autoresult_earns(const json_t *scores)
{
	const char *name;
	const json_t *value;

	json_object_foreach ((json_t *)scores, name, value)
		if (autoresult_number(value) > 0)
			return TRUE;
	return FALSE;
}

static gboolean check_scores(const Lab *lab, const json_t *scores, GError **error)
{
	const char *name;
	const json_t *value;

	json_object_foreach ((json_t *)scores, name, value) {
		if (lab->problems_are_declared && !json_object_get(lab->problems, name))
			return fail(
				error, FAULT_GRADER,
				"the driver scored '%.100s', which is none of the problems in the lab's .yml",
				name);
		if (isnan(autoresult_number(value)))
			return fail(error, FAULT_GRADER,
			            "the driver's score for '%.100s' is no number of points", name);
	}
	return TRUE;
}

/* `given` is NULL for a problem that the driver left out. Returns the score. */
static Points add_problem(json_t *tests, const Lab *lab, const char *name, const json_t *given)
{
	Points score = given ? points_from_double(autoresult_number(given)) : 0;
	Points most = points_from_double(json_get_number(lab->problems, name));
	gboolean passed = json_object_get(lab->problems, name) ? score >= most : score > 0;
	Verdict verdict = passed ? VERDICT_PASSED : VERDICT_WRONG_OUTPUT;
	json_t *entry =
		json_pack("{s:s, s:o, s:o}", "verdict", verdict_names[given ? verdict : VERDICT_SKIPPED],
	                  "score", points_json(score), "max_score", points_json(most));

	json_set_text(entry, "name", *name ? name : "problem", -1);
	if (!given)
		json_set_text(entry, "message",
		              "The autograder gave no score for this. Staff may grade it by hand.", -1);
	if (!lab->releases_score)
		json_set_text(entry, "visibility", visibility_names[VISIBLE_AFTER_PUBLISHED], -1);
	json_array_append_new(tests, entry);
	return score;
}

static json_t *describe_scoreboard(const Lab *lab, const json_t *scoreboard)
{
	json_t *board = json_array();

	for (gsize i = 0; i < MIN(json_array_size(scoreboard), MAX_COLUMNS); i++) {
		json_t *value = json_array_get(scoreboard, i);
		const json_t *column = json_array_get(lab->columns, i);
		const json_t *ascending = json_object_get(column, "asc");
		g_autofree char *numbered = g_strdup_printf("column %zu", i + 1);
		const char *heading = json_get_text(column, "hdr");
		/* As Ruby reads it, so 0 is true. */
		gboolean ascends = ascending && !json_is_false(ascending) && !json_is_null(ascending);
		json_t *row = json_pack("{s:s, s:s, s:O}", "name", heading ? heading : numbered, "order",
		                        ascends ? "asc" : "desc", "value",
		                        json_is_number(value) ? value : json_null());

		if (json_is_string(value)) {
			g_autofree char *text =
				text_excerpt(json_string_value(value), json_string_length(value), MAX_VALUE);

			json_object_set_new(row, "value", json_string(text));
		} else if (!json_is_number(value)) {
			json_object_set_new(row, "value", json_string(""));
		}
		json_array_append_new(board, row);
	}
	return board;
}

json_t *autoresult_report(const Lab *lab, const json_t *scores, const json_t *scoreboard, GError **error)
{
	const char *name;
	const json_t *value;
	Points score = 0;

	if (!check_scores(lab, scores, error))
		return NULL;

	json_t *tests = json_array();

	json_object_foreach (lab->problems, name, value)
		score += add_problem(tests, lab, name, json_object_get(scores, name));
	json_object_foreach ((json_t *)scores, name, value)
		if (!json_object_get(lab->problems, name))
			score += add_problem(tests, lab, name, value);

	json_t *report = report_new("shared_user", score, lab->max_score);

	json_object_set_new(report, "tests", tests);
	if (json_array_size(scoreboard) > 0)
		json_object_set_new(report, "leaderboard", describe_scoreboard(lab, scoreboard));
	return report;
}
