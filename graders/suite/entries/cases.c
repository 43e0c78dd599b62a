/* `cases`: one test for each input file, with the answer that lies beside it. */
#include "graders/suite/expand.h"

#include <string.h>

typedef struct {
	const Yaml *patterns;
} Cases;

static Yaml *file_value(const Yaml *origin, const char *path)
{
	Yaml *value = yaml_new(YAML_MAP, origin);

	yaml_set(value, "file", yaml_new_text(origin, path, -1));
	return value;
}

static const File *find_answer(Files *files, const char *stem)
{
	static const char *const endings[] = {".out", ".ans", ".OUT", ".ANS"};
	const File *answer = NULL;

	for (gsize i = 0; !answer && i < G_N_ELEMENTS(endings); i++) {
		g_autofree char *path = g_strconcat(stem, endings[i], NULL);

		answer = files_get(files, path);
	}
	return answer;
}

/* The entry has an expected output of its own, or a program that judges. */
static gboolean needs_no_answer(const Suite *suite, const Yaml *entry)
{
	return yaml_get(entry, "stdout") || yaml_get(entry, "judge") || suite->compare.checker ||
	       yaml_get(yaml_get(entry, "compare"), "checker");
}

static gboolean add_case(Suite *suite, const File *input, const Yaml *pattern, const Yaml *rest,
                         GPtrArray *entries, GError **error)
{
	const char *dot = strrchr(path_name(input->path), '.');
	g_autofree char *stem = dot ? g_strndup(input->path, dot - input->path) : g_strdup(input->path);
	const File *answer = find_answer(suite->assignment->files, stem);
	Yaml *entry = yaml_new(YAML_MAP, rest);

	g_ptr_array_add(entries, entry);
	yaml_set(entry, "name", yaml_new_text(pattern, stem, -1));
	yaml_set(entry, "stdin", file_value(pattern, input->path));
	if (answer)
		yaml_set(entry, "stdout", file_value(pattern, answer->path));
	if (!answer && !needs_no_answer(suite, rest))
		return yaml_fail(pattern, error, "%s has no %s.out or %s.ans beside it", input->path, stem,
		                 stem);
	return TRUE;
}

static gboolean expand(Suite *suite, void *spec, Yaml *rest, GPtrArray *entries, GError **error)
{
	const Cases *cases = spec;

	for (guint i = 0; i < yaml_count(cases->patterns); i++) {
		const Yaml *pattern = yaml_at(cases->patterns, i);
		g_autofree char *slashed = g_strdelimit(g_strdup(pattern->text), "\\", '/');
		g_autoptr(GPtrArray) inputs = files_glob(suite->assignment->files, slashed);

		if (inputs->len == 0)
			return yaml_fail(pattern, error, "no file of the assignment matches '%s'",
			                 pattern->text);
		EACH (File, input, inputs)
			if (!add_case(suite, input, pattern, rest, entries, error))
				return FALSE;
	}
	return TRUE;
}

static const Field fields[] = {
	{"cases", &field_texts, offsetof(Cases, patterns),
         "Input files, each with its .out or .ans beside it."},
	{},
};

const TestSource source_cases = {
	.key = "cases",
	.fields = fields,
	.spec_size = sizeof(Cases),
	.expand = expand,
};
