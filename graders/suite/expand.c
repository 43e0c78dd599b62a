/* Turns the entries of `tests` into tests. An entry's keys pass on to every test that it stands for. */
#include "graders/suite/suite.h"

#define MAX_NESTING 16

extern const TestSource source_each, source_group, source_generate, source_cases, source_unit;

/* An entry with the keys of several is expanded by each in this order. */
const TestSource *const test_sources[] = {&source_each,  &source_group, &source_generate,
                                          &source_cases, &source_unit,  NULL};

const Field set_fields[] = {
	{"needs", &field_texts, offsetof(TestSet, needs), "Tests or groups that must pass first."},
	{"all_or_nothing", &field_flag, offsetof(TestSet, all_or_nothing),
         "These tests score only if all pass."},
	{"total", &field_points, offsetof(TestSet, total), "Points to share among these tests."},
	{0},
};

/* Reads the keys that `fields` has, and removes them from `entry`. */
static gboolean take_fields(Suite *suite, Node *entry, const Field *fields, void *target, GError **error)
{
	Node *taken = suite_own(suite, node_new(NODE_MAP, entry), (GDestroyNotify)node_unref);

	for (const Field *field = fields; field->key; field++) {
		const Node *value = node_get(entry, field->key);

		if (value)
			node_set(taken, field->key, node_ref(value));
		node_remove(entry, field->key);
	}
	return fields_read(taken, fields, target, error);
}

static Node *inherit(const Node *entry, const Node *outer)
{
	const Node *limits = node_get(entry, "limits"), *outer_limits = node_get(outer, "limits");
	Node *merged = node_new(NODE_MAP, entry);

	node_inherit(merged, entry);
	if (outer)
		node_inherit(merged, outer);
	if (limits && outer_limits && limits->kind == NODE_MAP && outer_limits->kind == NODE_MAP) {
		Node *both = node_new(NODE_MAP, limits);

		node_inherit(both, limits);
		node_inherit(both, outer_limits);
		node_set(merged, "limits", both);
	}
	return merged;
}

/* In proportion to their points, and so that the shares add up exactly. */
static gboolean share_total(Suite *suite, const TestSet *set, GError **error)
{
	Test **tests = (Test **)suite->tests->pdata + set->first;
	double weight = 0, weight_so_far = 0;
	Points given = 0;

	for (guint i = 0; i < set->count; i++)
		weight += tests[i]->extra_credit ? 0 : (double)tests[i]->points;
	if (weight == 0)
		return node_fail(set->node, error,
		                 "no test here has points, so none can get a share of the total");
	for (guint i = 0; i < set->count; i++) {
		if (tests[i]->extra_credit)
			continue;
		weight_so_far += (double)tests[i]->points;
		tests[i]->points = points_from_double(set->total * weight_so_far / weight) - given;
		given += tests[i]->points;
	}
	return TRUE;
}

static gboolean add_entry(Suite *suite, const Node *written, const Node *outer, const TestSet *parent,
                          guint depth, GError **error);

static gboolean expand_source(Suite *suite, const TestSource *source, Node *entry, TestSet *set, guint depth,
                              GError **error)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)node_unref);
	g_autofree void *spec = g_malloc0(source->spec_size);

	if (!take_fields(suite, entry, source->fields, spec, error) ||
	    !source->expand(suite, spec, entry, entries, error))
		return FALSE;

	const Node *name = node_get(entry, "name");

	/* A name that the source left is the name of the whole. */
	if (name) {
		suite_own(suite, node_ref(name), (GDestroyNotify)node_unref);
		if (!field_text.read(name, &set->name, error))
			return FALSE;
		node_remove(entry, "name");
	}
	EACH (Node, inner, entries)
		if (!add_entry(suite, inner, entry, set, depth + 1, error))
			return FALSE;
	return entries->len || node_fail(entry, error, "this '%s' gives no tests", source->key);
}

static gboolean add_entry(Suite *suite, const Node *written, const Node *outer, const TestSet *parent,
                          guint depth, GError **error)
{
	const TestSource *const *source = test_sources;

	if (written->kind != NODE_MAP)
		return node_fail(written, error,
		                 "a test is a map of keys, such as {name: adds, stdout: \"5\"}");
	if (depth > MAX_NESTING)
		return node_fail(written, error, "tests are nested more than %d deep", MAX_NESTING);

	Node *entry = suite_own(suite, inherit(written, outer), (GDestroyNotify)node_unref);
	TestSet *set = suite_own(suite, g_new0(TestSet, 1), g_free);

	*set = (TestSet){.parent = parent, .node = entry, .total = -1, .first = suite->tests->len};
	g_ptr_array_add(suite->sets, set);
	if (!take_fields(suite, entry, set_fields, set, error))
		return FALSE;
	while (*source && (!node_get(entry, (*source)->key) ||
	                   ((*source)->unless && node_get(entry, (*source)->unless))))
		source++;
	if (*source ? !expand_source(suite, *source, entry, set, depth, error)
	            : !suite_add_test(suite, entry, set, error))
		return FALSE;
	if (!*source) {
		const Test *test = suite->tests->pdata[set->first];

		/* The same call or case may well appear twice, and has a name of its own only if it is given
		 * one. */
		set->name = test->name == test->usual_name ? NULL : test->name;
	}
	set->count = suite->tests->len - set->first;
	return set->total < 0 || share_total(suite, set, error);
}

gboolean suite_expand(Suite *suite, const Node *entries, GError **error)
{
	if (entries->kind != NODE_LIST || entries->items->len == 0)
		return node_fail(entries, error,
		                 "'tests' takes a list of one test or more, each after a '-'");
	EACH (Node, entry, entries->items)
		if (!add_entry(suite, entry, NULL, NULL, 0, error))
			return FALSE;
	return TRUE;
}
