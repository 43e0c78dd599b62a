/* `generate`: a staff program prints the tests. It runs once, when the suite is published. */
#include "graders/suite/expand.h"
#include "graders/suite/helper.h"
#include "graders/suite/values.h"

#include <string.h>

static const char shim_source[] = {
#embed "graders/suite/shims/python_generate.py" suffix(, 0)
};

/* It runs in the assignment's folder. */
static gboolean run_generator(Suite *suite, const Yaml *name, Outcome *outcome, GError **error)
{
	const char *colon = strrchr(name->text, ':');
	g_autoptr(Yaml) path = yaml_new_text(name, name->text, colon ? colon - name->text : -1);
	g_autoptr(Files) exists = value_tree(suite, path, error);
	const Helper *helper = exists && !colon ? suite_helper(suite, path, error) : NULL;
	Step step = {.arguments = (const char *[]){"python3", "-Bc", shim_source, path->text,
	                                           colon ? colon + 1 : NULL, NULL},
	             .limits = helper_limits};

	if (*error)
		return FALSE;
	step.layers[0] = container_put(suite->container, suite->assignment->files, NULL, error);
	if (!step.layers[0])
		return FALSE;
	if (helper) {
		step.arguments = words_vector(helper->command);
		step.layers[1] = container_put(suite->container, helper->files, NULL, error);
		if (!step.layers[1])
			return FALSE;
	}
	if (!container_run(suite->container, &step, outcome, error))
		return FALSE;
	container_drop(suite->container, step.layers[0]);
	if (!outcome_succeeded(outcome))
		return helper_fail(name, name->text, outcome, error);
	return TRUE;
}

/* JSON objects that come one on a line become a list, on the same lines. */
static GBytes *remember_as_list(Suite *suite, const char *memo, const GString *output)
{
	g_autoptr(GString) list = g_string_new("[");

	if (output->str[strspn(output->str, " \r\n")] != '{')
		return suite_remember(suite, memo, output->str, output->len);
	for (Span rest = span_of_string(output); span_size(rest);) {
		Span line = span_trim_end(span_next_line(&rest));

		g_string_append_len(list, line.start, (gssize)span_size(line));
		g_string_append(list, span_size(line) ? ",\n" : "\n");
	}
	g_string_append_c(list, ']');
	return suite_remember(suite, memo, list->str, list->len);
}

static gboolean expand(Suite *suite, void *spec, Yaml *rest, GPtrArray *entries, GError **error)
{
	const Yaml *name = *(const Yaml **)spec;
	g_autofree char *memo = g_strdup_printf("generated/%u", suite->sets->len);
	GBytes *output = suite_recall(suite, memo);
	g_auto(Outcome) outcome = {};
	const char *text;

	if (!field_text.read(name, &text, error))
		return FALSE;
	if (!output) {
		if (!run_generator(suite, name, &outcome, error))
			return FALSE;
		output = remember_as_list(suite, memo, outcome.out);
	}

	gboolean is_json = g_bytes_get_size(output) && *span_of_bytes(output).start == '[';
	g_autofree char *file = g_strdup_printf("output of %s.%s", text, is_json ? "json" : "yaml");
	g_autoptr(Yaml) tests = yaml_parse(file, output, error);

	if (!tests)
		return FALSE;
	if (tests->kind != YAML_LIST)
		return yaml_fail(name, error,
		                 "%s must print a list of tests, or one JSON object on each line", text);
	EACH (Yaml, entry, tests->items)
		g_ptr_array_add(entries, yaml_ref(entry));
	return TRUE;
}

static const Field fields[] = {
	{"generate", &field_path, 0, "A program that prints tests, or FILE.py:FUNCTION that yields them."},
	{},
};

const TestSource source_generate = {
	.key = "generate",
	.fields = fields,
	.spec_size = sizeof(Yaml *),
	.expand = expand,
};
