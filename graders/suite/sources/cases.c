/* `cases`: one test for each input file, with the answer that lies beside it. */
#include "graders/suite/suite.h"

#include <string.h>

typedef struct {
	const Node *patterns;
} Cases;

static Node *file_value(const Node *origin, const char *path)
{
	Node *value = node_new(NODE_MAP, origin);

	node_set(value, "file", node_new_text(origin, path, -1));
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

static gboolean add_case(Suite *suite, const File *input, const Node *pattern, const Node *rest,
                         GPtrArray *entries, GError **error)
{
	const char *dot = strrchr(path_name(input->path), '.');
	g_autofree char *stem = dot ? g_strndup(input->path, dot - input->path) : g_strdup(input->path);
	const File *answer = find_answer(suite->assignment->files, stem);
	Node *entry = node_new(NODE_MAP, rest);

	g_ptr_array_add(entries, entry);
	node_set(entry, "name", node_new_text(pattern, stem, -1));
	node_set(entry, "stdin", file_value(pattern, input->path));
	if (answer)
		node_set(entry, "stdout", file_value(pattern, answer->path));
	return answer || node_get(rest, "stdout") || suite->compare.checker ||
	       node_get(node_get(rest, "compare"), "checker") ||
	       node_fail(pattern, error, "%s has no %s.out or %s.ans beside it", input->path, stem, stem);
}

static gboolean expand(Suite *suite, void *spec, Node *rest, GPtrArray *entries, GError **error)
{
	const Cases *cases = spec;

	for (guint i = 0; i < node_count(cases->patterns); i++) {
		const Node *pattern = node_at(cases->patterns, i);
		g_autofree char *slashed = g_strdelimit(g_strdup(pattern->text), "\\", '/');
		g_autoptr(GPtrArray) inputs = files_glob(suite->assignment->files, slashed);

		if (inputs->len == 0)
			return node_fail(pattern, error, "no file of the assignment matches '%s'",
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
	{0},
};

const TestSource source_cases = {"cases", fields, sizeof(Cases), expand};
