/* `unit` with no `case`: one test for each case that the files hold. */
#include "graders/suite/frameworks/unit.h"
#include "graders/suite/expand.h"

static gboolean expand(Suite *suite, void *data, Yaml *rest, GPtrArray *entries, GError **error)
{
	const UnitSpec *spec = data;
	const Unit *unit = suite_unit(suite, spec, rest, error);

	if (!unit)
		return FALSE;
	yaml_set(rest, "unit", yaml_ref(spec->yaml));
	EACH (char, name, unit->names) {
		Yaml *entry = yaml_new(YAML_MAP, rest);

		yaml_set(entry, "case", yaml_new_text(rest, name, -1));
		g_ptr_array_add(entries, entry);
	}
	return TRUE;
}

static const Field fields[] = {{"unit", &field_unit, 0, "A framework whose tests lie in `files`."}, {0}};

const TestSource source_unit = {
	.key = "unit",
	.fields = fields,
	.spec_size = sizeof(UnitSpec),
	.expand = expand,
	.unless = "case",
};
