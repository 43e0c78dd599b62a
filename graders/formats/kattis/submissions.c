/* The solutions under submissions/, and the rules that their folders and submissions.yaml set for them. */
#include "graders/formats/kattis/package.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#define SCORE_SLACK 1e-6

/*
 * As submissions.yaml would have them. Judging may stop at a group's first failure, and problemtools holds a
 * legacy package only to that, so there the other verdicts are all permitted.
 */
static const char legacy_rules[] = "accepted: {permitted: [AC], use_for_time_limit: lower}\n"
				   "partially_accepted: {is_partial: true}\n"
				   "wrong_answer: {required: [WA]}\n"
				   "time_limit_exceeded: {required: [TLE]}\n"
				   "run_time_error: {required: [RTE]}\n"
				   "rejected: {required: [WA, TLE, RTE]}\n";
static const char current_rules[] = "accepted: {permitted: [AC], use_for_time_limit: lower}\n"
				    "partially_accepted: {is_partial: true}\n"
				    "wrong_answer: {permitted: [AC, WA], required: [WA]}\n"
				    "time_limit_exceeded: {permitted: [AC, TLE], required: [TLE]}\n"
				    "run_time_error: {permitted: [AC, RTE], required: [RTE]}\n"
				    "rejected: {required: [WA, TLE, RTE]}\n"
				    "brute_force: {permitted: [AC, TLE, RTE], required: [TLE, RTE]}\n";

/* Whether the pattern, in which {a,b} is either, names the path or a folder above it. */
static gboolean covers(const char *pattern, const char *path, int flags)
{
	g_autoptr(GString) extended = g_string_new(NULL);
	guint depth = 0;

	for (const char *at = pattern; *at; at++) {
		depth += *at == '{';
		if (*at == '{')
			g_string_append(extended, "@(");
		else if (depth > 0 && (*at == ',' || *at == '}'))
			g_string_append_c(extended, *at == ',' ? '|' : ')');
		else
			g_string_append_c(extended, *at);
		depth -= depth > 0 && *at == '}';
	}
	return fnmatch(extended->str, path, FNM_EXTMATCH | FNM_PATHNAME | flags) == 0;
}

/* The maps of rules whose patterns name the submission. */
static GPtrArray *rules_for(const Package *package, const char *name)
{
	const Yaml *const sources[] = {package->usual_rules, package->rules};
	GPtrArray *rules = g_ptr_array_new();

	for (gsize i = 0; i < G_N_ELEMENTS(sources); i++) {
		for (guint j = 0; sources[i] && sources[i]->kind == YAML_MAP && j < sources[i]->keys->len;
		     j++) {
			Yaml *rule = sources[i]->items->pdata[j];

			if (rule->kind == YAML_MAP &&
			    covers(yaml_key_at(sources[i], j), name, FNM_LEADING_DIR))
				g_ptr_array_add(rules, rule);
		}
	}
	return rules;
}

gboolean sample_bounds_time(const Package *package, const Sample *sample)
{
	g_autoptr(GPtrArray) rules = rules_for(package, sample->name);
	gboolean bounds = FALSE;

	/* Drafts let `false` take a submission out again. */
	EACH (Yaml, rule, rules) {
		const Yaml *use = setting(rule, "use_for_time_limit");

		if (use)
			bounds = g_strcmp0(use->text, "lower") == 0;
	}
	return bounds;
}

static gboolean is_for_python_2(const File *file)
{
	Span rest = span_of_bytes(file->content);
	Span line = span_next_line(&rest);

	return span_size(line) > 2 && memcmp(line.start, "#!", 2) == 0 &&
	       memmem(line.start, span_size(line), "python2", strlen("python2"));
}

static gboolean can_be_built(const Package *package, Files *files)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all)
		if (package_offer_for(package, file->path) && !is_for_python_2(file))
			return TRUE;
	return FALSE;
}

/* Returns FALSE if it is left out. */
static gboolean add_sample(Package *package, Assignment *assignment, const char *name)
{
	g_autofree char *path = g_build_filename("submissions", name, NULL);
	const File *file = files_get(package->files, path);
	g_autoptr(GPtrArray) rules = rules_for(package, name);
	g_autoptr(Files) files = files_below(package->files, path);

	if (S_ISREG(file->mode))
		files_add(files, path_name(path), file->mode, file->content);
	if (rules->len == 0 || !can_be_built(package, files))
		return FALSE;

	Files *tidied = intake_tidy(assignment->sandbox, g_steal_pointer(&files), NULL);

	if (tidied)
		assignment_add_sample(assignment, name, tidied, "its verdict");
	return tidied != NULL;
}

gboolean package_add_samples(Package *package, Assignment *assignment, GError **error)
{
	g_autoptr(GBytes) usual = bytes_from_text(package->is_legacy ? legacy_rules : current_rules);
	g_autoptr(GPtrArray) folders = package_list(package, "submissions");
	g_autoptr(Words) left_out = words_new(NULL);

	package->usual_rules = yaml_parse("the usual rules", usual, error);
	if (!package->usual_rules ||
	    !package_read_map(package, "submissions/submissions.yaml", &package->rules, error))
		return FALSE;
	EACH (char, folder, folders) {
		g_autofree char *path = g_build_filename("submissions", folder, NULL);
		g_autoptr(GPtrArray) entries = package_list(package, path);

		EACH (char, entry, entries) {
			g_autofree char *name = g_build_filename(folder, entry, NULL);

			if (!add_sample(package, assignment, name))
				words_add(left_out, name, NULL);
		}
	}
	if (left_out->len > 0) {
		g_autofree char *names = g_strjoinv(", ", (char **)words_vector(left_out));
		g_autofree char *languages = package_list_languages(package);

		g_string_append_printf(package->notes,
		                       "note    not tried, being in no known folder or not in %s: %s\n",
		                       languages, names);
	}
	return TRUE;
}

/* `scope` is a pattern for groups and cases, or NULL for all. Each returns what was expected, or NULL. */

static char *check_verdicts(const Yaml *rule, const char *scope, const json_t *cases)
{
	const Yaml *message = setting(rule, "judge_message");
	g_autoptr(Words) permitted = words_new(NULL);
	g_autoptr(Words) required = words_new(NULL);
	gboolean has_any = FALSE, has_required = FALSE, has_message = FALSE;
	const char *name;
	const json_t *result;

	setting_add_words(permitted, setting(rule, "permitted"));
	setting_add_words(required, setting(rule, "required"));

	g_autofree char *permitted_list = g_strjoinv(" or ", (char **)words_vector(permitted));
	g_autofree char *required_list = g_strjoinv(" or ", (char **)words_vector(required));

	json_object_foreach ((json_t *)cases, name, result) {
		const char *verdict = json_get_text(result, "verdict");
		const char *said = json_get_text(result, "judge_message");

		if (scope && !covers(scope, name, FNM_LEADING_DIR))
			continue;
		if (permitted->len > 0 && !words_have(permitted, verdict))
			return g_strdup_printf("%s on %s, not %s", permitted_list, name, verdict);
		has_any = TRUE;
		has_required |= words_have(required, verdict);
		has_message |= message && message->text && said && strstr(said, message->text);
	}
	if (has_any && required->len > 0 && !has_required)
		return g_strdup_printf("%s on some case of %s", required_list, scope ? scope : "data");
	if (has_any && message && message->text && !has_message)
		return g_strdup_printf("the validator to say '%s'", message->text);
	return NULL;
}

static char *check_score(const Yaml *rule, const char *scope, const json_t *report)
{
	g_autoptr(Words) bounds = words_new(NULL);
	const char *name;
	const json_t *result;

	setting_add_words(bounds, setting(rule, "score"));
	if (bounds->len == 0)
		return NULL;

	double least = g_ascii_strtod(bounds->pdata[0], NULL);
	double most = g_ascii_strtod(bounds->pdata[bounds->len - 1], NULL);
	g_autofree char *range = g_strjoinv(" to ", (char **)words_vector(bounds));

	json_object_foreach (json_object_get(json_object_get(report, "results"), "groups"), name, result) {
		double score = json_get_number(scope ? result : report, "score");

		if ((scope ? covers(scope, name, 0) : !*name) &&
		    (score < least - SCORE_SLACK || score > most + SCORE_SLACK))
			return g_strdup_printf("a score of %s%s%s", range, scope ? " in " : "", name);
	}
	return NULL;
}

static char *check_rule(const Yaml *rule, const char *scope, const json_t *report)
{
	const json_t *results = json_object_get(report, "results");
	const json_t *whole = json_object_get(json_object_get(results, "groups"), "");

	if (setting(rule, "is_partial") && !json_says(whole, "verdict", ruling_names[RULING_AC]))
		return g_strdup("to be accepted in part");

	char *surprise = check_verdicts(rule, scope, json_object_get(results, "cases"));

	if (!surprise)
		surprise = check_score(rule, scope, report);
	/* Any map within a rule is a rule for some of the data, but for the one that names an author. */
	for (guint i = 0; !surprise && !scope && i < rule->keys->len; i++) {
		const Yaml *inner = rule->items->pdata[i];

		if (inner->kind == YAML_MAP && !g_str_equal(yaml_key_at(rule, i), "authors"))
			surprise = check_rule(inner, yaml_key_at(rule, i), report);
	}
	return surprise;
}

char *sample_find_surprise(const Assignment *assignment, const Sample *sample, const json_t *report,
                           GString *log)
{
	g_autoptr(GPtrArray) rules = rules_for(assignment->state, sample->name);

	if (!json_is_true(json_object_get(json_object_get(report, "build"), "ok")))
		return g_strdup("to be built and judged");
	EACH (Yaml, rule, rules) {
		char *surprise = check_rule(rule, NULL, report);

		if (surprise)
			return surprise;
		/* As in problemtools, since it often depends on the machine's speed. */
		if (setting(rule, "is_partial") &&
		    json_get_number(report, "score") >= json_get_number(report, "max_score"))
			g_string_append_printf(log, "warning %s gets the full score\n", sample->name);
	}
	return NULL;
}
