/* `tests`: a group, whose other keys pass on to the tests in it. */
#include "graders/suite/suite.h"

static gboolean expand(Suite *suite, void *spec, Node *rest, GPtrArray *entries, GError **error)
{
	const Node *tests = *(const Node **)spec;

	if (tests->kind != NODE_LIST)
		return node_fail(tests, error, "'tests' takes a list, with each test after a '-'");
	EACH (Node, entry, tests->items)
		g_ptr_array_add(entries, node_ref(entry));
	return TRUE;
}

static const Field fields[] = {{"tests", &field_tests, 0, "The tests of a group."}, {0}};

const TestSource source_group = {"tests", fields, sizeof(Node *), expand};
