/* `unit` with no `case`: one test for each case that the files hold. */
#include "graders/suite/frameworks/unit.h"

static gboolean expand(Suite *suite, void *data, Node *rest, GPtrArray *entries, GError **error)
{
	const UnitSpec *spec = data;
	const Unit *unit = suite_unit(suite, spec, rest, error);

	if (!unit)
		return FALSE;
	node_set(rest, "unit", node_ref(spec->node));
	EACH (char, name, unit->names) {
		Node *entry = node_new(NODE_MAP, rest);

		node_set(entry, "case", node_new_text(rest, name, -1));
		g_ptr_array_add(entries, entry);
	}
	return TRUE;
}

static const Field fields[] = {{"unit", &field_unit, 0, "A framework whose tests lie in `files`."}, {0}};

const TestSource source_unit = {"unit", fields, sizeof(UnitSpec), expand, .unless = "case"};
