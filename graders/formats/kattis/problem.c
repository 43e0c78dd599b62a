/* problem.yaml, in the legacy format and in those since 2023. Keys that do not bear on judging are ignored.
 */
#include "graders/formats/kattis/package.h"

#include <math.h>
#include <string.h>

#define MAX_TIME_SECONDS 3600
#define MAX_MEBIBYTES (1024 * KIB)
#define MAX_PASSES 100

const Yaml *setting(const Yaml *map, const char *key)
{
	const Yaml *value = yaml_get(map, key);
	gboolean is_null = value && value->kind == YAML_SCALAR && !value->quoted &&
	                   g_strv_contains((const char *[]){"", "~", "null", NULL}, value->text);

	return is_null ? NULL : value;
}

void setting_add_words(Words *words, const Yaml *value)
{
	if (value && value->kind == YAML_LIST) {
		EACH (Yaml, item, value->items)
			if (item->text)
				words_add(words, item->text, NULL);
		return;
	}

	Span rest = span_of_text(value && value->text ? value->text : "");

	for (Span word = span_next_token(&rest); span_size(word) > 0; word = span_next_token(&rest))
		g_ptr_array_add(words, g_strndup(word.start, span_size(word)));
}

gboolean words_have(const Words *words, const char *word)
{
	return g_ptr_array_find_with_equal_func((GPtrArray *)words, word, g_str_equal, NULL);
}

static void fill(GString *text, const char *name, const char *variant, const Yaml *value)
{
	g_autofree char *sequence = g_strconcat("{{", name, variant, "}}", NULL);

	if (value && value->text)
		g_string_replace(text, sequence, value->text, 0);
}

GBytes *package_fill_constants(const Package *package, const File *file)
{
	const Yaml *constants = setting(package->settings, "constants");
	Span content = span_of_bytes(file->content);

	if (!constants || constants->kind != YAML_MAP || memchr(content.start, '\0', span_size(content)))
		return g_bytes_ref(file->content);

	GString *text = g_string_new_len(content.start, (gssize)span_size(content));

	for (guint i = 0; i < constants->keys->len; i++) {
		const char *name = yaml_key_at(constants, i);
		const Yaml *constant = constants->items->pdata[i];
		const Yaml *value = constant->kind == YAML_MAP ? yaml_get(constant, "value") : constant;

		fill(text, name, "", value);
		fill(text, name, ".value", value);
		for (guint j = 0; constant->kind == YAML_MAP && j < constant->keys->len; j++) {
			g_autofree char *variant = g_strconcat(".", yaml_key_at(constant, j), NULL);

			fill(text, name, variant, constant->items->pdata[j]);
		}
	}
	return g_string_free_to_bytes(text);
}

gboolean package_read_map(const Package *package, const char *path, Yaml **map, GError **error)
{
	const File *file = files_get(package->files, path);

	if (!file)
		return TRUE;

	g_autoptr(GBytes) content = package_fill_constants(package, file);

	*map = yaml_parse(path, content, error);
	if (!*map)
		return FALSE;
	if ((*map)->kind != YAML_MAP && ((*map)->kind == YAML_LIST || (*map)->size > 0))
		return yaml_fail(*map, error, "expected a map of keys");
	return TRUE;
}

static gboolean read_version(Package *package, GError **error)
{
	static const char *const versions[] = {
		"legacy", "legacy-icpc", "2023-07-draft", "2023-07", "2025-09-draft", "2025-09", NULL};
	const Yaml *version = setting(package->settings, "problem_format_version");
	int index = version ? fields_choose(version, "format version", versions, error) : 0;

	package->is_legacy = index >= 0 && g_str_has_prefix(versions[index], "legacy");
	return index >= 0;
}

static gboolean read_type(Package *package, GError **error)
{
	static const char *const known[] = {"pass-fail", "scoring", "interactive", "multi-pass",
	                                    "default",   "custom",  "score",       NULL};
	const Yaml *settings = package->settings;
	const Yaml *objective = setting(setting(settings, "scoring"), "objective");
	g_autoptr(Words) traits = words_new(NULL);

	setting_add_words(traits, setting(settings, "type"));
	setting_add_words(traits, setting(settings, "validation"));
	EACH (char, trait, traits)
		if (!g_strv_contains(known, trait))
			return yaml_fail(settings, error, "a problem of the type '%s' cannot be graded here",
			                 trait);
	package->is_scoring = words_have(traits, "scoring");
	package->is_interactive = words_have(traits, "interactive");
	package->passes = words_have(traits, "multi-pass") ? 2 : 1;
	package->has_validator =
		words_have(traits, "custom") || package->is_interactive || package->passes > 1;
	if (!package->is_legacy)
		package->has_validator |= files_get(package->files, "output_validator") ||
		                          files_get(package->files, "output_validators");
	if (package->is_interactive && package->passes > 1)
		return yaml_fail(settings, error,
		                 "a problem that is both interactive and multi-pass cannot be graded here");
	if (!objective)
		objective = setting(setting(settings, "grading"), "objective");
	if (objective && g_strcmp0(objective->text, "max") != 0)
		return yaml_fail(objective, error,
		                 "a grade must rise with the score, so the objective must be max");
	return TRUE;
}

/* Leaves `number` alone if there is no such key. */
static gboolean read_limit(const Yaml *limits, const char *key, double most, double *number, GError **error)
{
	const Yaml *value = setting(limits, key);

	if (!value)
		return TRUE;
	if (!field_number.read(value, number, error))
		return FALSE;
	if (*number <= 0 || *number > most)
		return yaml_fail(value, error, "'%s' must be above 0 and %g at most", key, most);
	return TRUE;
}

/* DOMjudge and BAPCtools keep the limit in files of their own. 0 if they have none. */
static double time_limit_beside(const Package *package)
{
	static const struct {
		const char *path, *pattern;
	} places[] = {{".timelimit", "^\\s*([\\d.]+)"},
	              {"domjudge-problem.ini", "^\\s*timelimit\\s*=\\W*([\\d.]+)"}};

	for (gsize i = 0; i < G_N_ELEMENTS(places); i++) {
		const File *file = files_get(package->files, places[i].path);

		if (!file)
			continue;

		g_autoptr(GBytes) content = bytes_unix_text(file->content);
		Span text = span_of_bytes(content);
		g_autoptr(GRegex) regex =
			g_regex_new(places[i].pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
		g_autoptr(GMatchInfo) match = NULL;

		if (!g_regex_match_full(regex, text.start, (gssize)span_size(text), 0, 0, &match, NULL))
			continue;

		g_autofree char *seconds = g_match_info_fetch(match, 1);

		return MIN(g_ascii_strtod(seconds, NULL), MAX_TIME_SECONDS);
	}
	return 0;
}

static gboolean read_limits(Package *package, GError **error)
{
	const Yaml *limits = setting(package->settings, "limits");
	const Yaml *multipliers = setting(limits, "time_multipliers");
	double seconds = time_limit_beside(package);
	/* The defaults are those of problemtools. */
	double memory = 1024, output = 8, code = 0, passes = (double)package->passes;

	package->time_multiplier = package->is_legacy ? 5 : 2;
	package->time_resolution = 1;
	if (!read_limit(limits, "time_limit", MAX_TIME_SECONDS, &seconds, error) ||
	    !read_limit(limits, "time_multiplier", 100, &package->time_multiplier, error) ||
	    !read_limit(multipliers, "ac_to_time_limit", 100, &package->time_multiplier, error) ||
	    !read_limit(limits, "time_resolution", MAX_TIME_SECONDS, &package->time_resolution, error) ||
	    !read_limit(limits, "memory", MAX_MEBIBYTES, &memory, error) ||
	    !read_limit(limits, "output", 1024, &output, error) ||
	    !read_limit(limits, "code", MAX_MEBIBYTES, &code, error) ||
	    !read_limit(limits, "validation_passes", MAX_PASSES, &passes, error))
		return FALSE;
	package->fixed_time_ms = (guint64)ceil(seconds * 1000);
	package->memory = (guint64)(memory * MIB);
	package->output = (guint64)(output * MIB);
	package->code_size = (guint64)(code * KIB);
	if (package->passes > 1)
		package->passes = MAX((guint64)passes, 2);
	return TRUE;
}

gboolean package_read_problem(Package *package, const File *marker, GError **error)
{
	return package_read_map(package, marker->path, &package->settings, error) &&
	       read_version(package, error) && read_type(package, error) && read_limits(package, error);
}
