/* `tests`: a group, whose other keys pass on to the tests in it. */
#include "graders/suite/expand.h"
#include "graders/suite/values.h"

static gboolean expand(Suite *suite, void *spec, Yaml *rest, GPtrArray *entries, GError **error)
{
	const Yaml *tests = *(const Yaml **)spec;

	if (tests->kind != YAML_LIST)
		return yaml_fail(tests, error, "'tests' takes a list, with each test after a '-'");
	EACH (Yaml, entry, tests->items)
		g_ptr_array_add(entries, yaml_ref(entry));
	return TRUE;
}

static const Field fields[] = {{"tests", &field_tests, 0, "The tests of a group."}, {0}};

const TestSource source_group = {
	.key = "tests",
	.fields = fields,
	.spec_size = sizeof(Yaml *),
	.expand = expand,
};
