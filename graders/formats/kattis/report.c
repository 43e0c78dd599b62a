/*
 * As on Kattis, a student sees each sample in full, and of each secret group its score and its first failure.
 * Nothing that the program printed there is shown, since that could be the input.
 */
#include "graders/formats/kattis/package.h"
#include "graders/suite/explain/explain.h"
#include "graders/suite/run.h"

#include <math.h>
#include <string.h>

#define MAX_BUILD_LOG (16 * KIB)
#define MAX_LOG (32 * KIB)
/* Failures beyond so many are reported without their texts. */
#define MAX_DETAILED 20

static const Item *child_named(const Item *group, const char *name)
{
	EACH (Item, child, group->children)
		if (g_str_equal(child->name, name))
			return child;
	return NULL;
}

GPtrArray *package_scored_groups(const Package *package)
{
	const Item *secret = child_named(package->root, "secret");
	GPtrArray *groups = g_ptr_array_new();

	if (!secret)
		return groups;
	EACH (Item, child, secret->children)
		if (child->children && package->is_scoring)
			g_ptr_array_add(groups, child);
	if (groups->len < secret->children->len) {
		g_ptr_array_set_size(groups, 0);
		g_ptr_array_add(groups, (Item *)secret);
	}
	return groups;
}

static const Finding *finding_of(const Judging *judging, const Item *item)
{
	return &judging->findings[item->trial->index];
}

static Points points_of(double score)
{
	return points_from_double(CLAMP(score, -MAX_POINTS, MAX_POINTS));
}

/* For a case whose texts are secret. A message about a limit has nothing of the program's in it. */
static char *describe_secretly(const Judging *judging, const Result *result)
{
	switch (result->verdict) {
	case VERDICT_TIME_LIMIT:
		if (judging->package->is_interactive)
			return g_strdup(result->message);
		return g_strconcat(
			result->message,
			" Try it on the largest input that the problem allows: it may need a faster method.",
			NULL);
	case VERDICT_MEMORY_LIMIT:
		return g_strconcat(result->message, " Look for a huge array, or a recursion that never ends.",
		                   NULL);
	case VERDICT_OUTPUT_LIMIT:
		return g_strconcat(result->message,
		                   " Look for a loop that never ends, and remove debugging output.", NULL);
	case VERDICT_RUNTIME_ERROR:
		return g_strdup(
			"Your program crashed, or ended with a status other than 0. Look for an index out of "
			"range, a division by zero, or input that you did not expect.");
	default:
		return g_strdup(
			"Your answer is wrong. Try the smallest and the largest input that the problem allows, "
			"and print nothing but the answer.");
	}
}

static void describe_failure(const Judging *judging, const Item *item, const char *lead, guint *detailed,
                             json_t *entry)
{
	const Finding *finding = finding_of(judging, item);
	const Result *result = &finding->result;
	g_autofree char *cause =
		item->is_shown ? g_strdup(result->message) : describe_secretly(judging, result);
	g_autoptr(GString) message = g_string_new(lead);

	g_string_append(message, cause);
	if (finding->team_message && !strstr(cause, finding->team_message))
		g_string_append_printf(message, "\nThe judge says: %s", finding->team_message);
	json_set_text(entry, "verdict", verdict_names[result->verdict], -1);
	json_set_text(entry, "message", message->str, -1);
	json_set_text(entry, "hint", item->hint, -1);
	if (item->is_shown && result->details && ++*detailed <= MAX_DETAILED)
		json_object_set(entry, "details", result->details);
}

/* Adds the most that any of its cases took. */
static void add_measures(const Judging *judging, const GPtrArray *cases, json_t *entry)
{
	guint64 cpu_us = 0, memory = 0;

	EACH (Item, item, cases) {
		if (!judging_standing(judging, item))
			continue;
		cpu_us = MAX(cpu_us, finding_of(judging, item)->result.cpu_us);
		memory = MAX(memory, finding_of(judging, item)->result.peak_memory);
	}
	json_object_set_new(entry, "cpu_ms", json_integer((json_int_t)(cpu_us / 1000)));
	json_object_set_new(entry, "memory_kib", json_integer((json_int_t)(memory / KIB)));
}

static json_t *describe_skipped(const Judging *judging, const char *unmet, json_t *entry)
{
	const Item *secret = child_named(judging->package->root, "secret");
	const Standing *outer = secret ? judging_standing(judging, secret) : NULL;
	const char *needed = !unmet && outer ? outer->unmet : unmet;
	g_autofree char *message = needed ? g_strdup_printf("Make '%s' pass first.", needed)
	                                  : g_strdup("This was not run, since an earlier test failed.");

	json_set_text(entry, "verdict", verdict_names[VERDICT_SKIPPED], -1);
	json_set_text(entry, "message", message, -1);
	return entry;
}

/* `item` is a sample case or a secret group. */
static json_t *describe_item(const Judging *judging, const Item *item, Points score, Points most,
                             guint *detailed)
{
	const Standing *standing = judging_standing(judging, item);
	json_t *entry = json_pack("{s:s, s:s, s:o, s:o}", "name", item->name, "verdict", "passed", "score",
	                          points_json(score), "max_score", points_json(most));
	g_autoptr(GPtrArray) cases = g_ptr_array_new();
	guint place = 0;

	if (!judging->program->built) {
		json_set_text(entry, "verdict", verdict_names[VERDICT_BUILD_FAILED], -1);
		return entry;
	}
	if (!standing || standing->unmet)
		return describe_skipped(judging, standing ? standing->unmet : NULL, entry);
	item_list_cases(item, cases);
	add_measures(judging, cases, entry);
	if (standing->rejected) {
		g_ptr_array_find(cases, standing->rejected, &place);

		g_autofree char *lead = g_strdup_printf("Test %u of %u: ", place + 1, cases->len);

		describe_failure(judging, standing->rejected, item->children ? lead : "", detailed, entry);
	} else if (score < most) {
		json_set_text(entry, "verdict", verdict_names[VERDICT_WRONG_OUTPUT], -1);
		json_set_text(entry, "message",
		              "Your answers are accepted, but better ones would score more.", -1);
	}
	return entry;
}

static Points final_score(const Judging *judging)
{
	const Package *package = judging->package;
	const Standing *standing = judging_standing(judging, package->root);

	if (!standing || standing->ruling != RULING_AC)
		return 0;
	return points_of(package->is_scoring ? MAX(standing->score, 0) : package->root->max_score);
}

static json_t *describe_tests(const Judging *judging)
{
	const Package *package = judging->package;
	const Item *sample = child_named(package->root, "sample");
	g_autoptr(GPtrArray) samples = g_ptr_array_new();
	g_autoptr(GPtrArray) groups = package_scored_groups(package);
	json_t *tests = json_array();
	guint detailed = 0;

	if (sample)
		item_list_cases(sample, samples);
	EACH (Item, item, samples)
		json_array_append_new(tests, describe_item(judging, item, 0, 0, &detailed));
	EACH (Item, group, groups) {
		const Standing *standing = judging_standing(judging, group);
		Points score = package->is_scoring ? points_of(standing ? standing->score : 0)
		                                   : final_score(judging);
		Points most = points_of(package->is_scoring ? group->max_score : package->root->max_score);

		json_array_append_new(tests, describe_item(judging, group, score, most, &detailed));
	}
	return tests;
}

/* For the staff, and for holding the package's own solutions to their verdicts. */
static void add_results(const Judging *judging, const Item *item, json_t *results, GString *log)
{
	const Standing *standing = judging_standing(judging, item);

	if (!standing)
		return;

	json_t *entry = json_pack("{s:s}", "verdict", ruling_names[standing->ruling]);

	if (judging->package->is_scoring)
		json_object_set_new(entry, "score", json_real(standing->score));
	json_object_set_new(json_object_get(results, item->children ? "groups" : "cases"), item->name, entry);
	if (item->children) {
		EACH (Item, child, item->children)
			add_results(judging, child, results, log);
		return;
	}

	const Finding *finding = finding_of(judging, item);

	json_set_text(entry, "judge_message", finding->judge_message, -1);
	if (standing->rejected && log->len < MAX_LOG)
		g_string_append_printf(log, "%s: %s %s\n", item->name, finding->result.message,
		                       finding->judge_message ? finding->judge_message : "");
}

/* Says so where the score is not what the groups seem to add up to. */
static void explain_total(json_t *report)
{
	const json_t *test;
	double sum = 0;
	gsize i;

	json_array_foreach (json_object_get(report, "tests"), i, test)
		sum += json_get_number(test, "score");
	if (fabs(sum - json_get_number(report, "score")) > 0.001)
		json_set_text(report, "feedback",
		              "The score follows this problem's own rule, and is not the sum of its groups.",
		              -1);
}

json_t *judging_report(const Judging *judging)
{
	json_t *report = report_new("outside_container", final_score(judging),
	                            points_of(judging->package->root->max_score));
	json_t *build = json_pack("{s:b}", "ok", judging->program->built);
	json_t *results = json_pack("{s:I, s:{}, s:{}}", "time_limit_ms", (json_int_t)judging->time_ms,
	                            "groups", "cases");
	g_autoptr(GString) explained = explain_build(judging->run, judging->program);
	g_autofree char *build_log = text_excerpt(explained->str, explained->len, MAX_BUILD_LOG);
	g_autoptr(GPtrArray) projects = g_ptr_array_new();
	g_autoptr(GString) log = g_string_new(NULL);

	g_ptr_array_add(projects, judging->run->project);
	json_set_text(build, "log", build_log, -1);
	json_object_set_new(report, "build", build);
	json_object_set_new(report, "files", projects_describe(projects));
	json_object_set_new(report, "tests", describe_tests(judging));
	add_results(judging, judging->package->root, results, log);
	json_object_set_new(report, "results", results);
	json_set_text(report, "log", log->str, -1);
	explain_total(report);
	return report;
}
