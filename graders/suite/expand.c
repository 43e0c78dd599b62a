#include "graders/suite/expand.h"

#include "graders/suite/test.h"
#include "graders/suite/values.h"

#define MAX_NESTING 16

extern const TestSource source_each, source_group, source_generate, source_cases, source_unit;

/* An entry with the keys of several is expanded by each in this order. */
static const TestSource *const test_sources[] = {&source_each,  &source_group, &source_generate,
                                                 &source_cases, &source_unit,  NULL};

static const Field set_fields[] = {
	{"needs", &field_texts, offsetof(TestSet, needs), "Tests or groups that must pass first."},
	{"all_or_nothing", &field_flag, offsetof(TestSet, all_or_nothing),
         "These tests score only if all pass."},
	{"total", &field_points, offsetof(TestSet, total), "Points to share among these tests."},
	{},
};

GPtrArray *entry_tables(void)
{
	GPtrArray *tables = test_key_tables();

	/* The schema lists keys in this order. */
	g_ptr_array_insert(tables, 1, (Field *)set_fields);
	for (const TestSource *const *source = test_sources; *source; source++)
		g_ptr_array_add(tables, (Field *)(*source)->fields);
	return tables;
}

/* Reads the keys that `fields` has, and removes them from `entry`. */
static gboolean take_fields(Suite *suite, Yaml *entry, const Field *fields, void *target, GError **error)
{
	Yaml *taken = suite_own(suite, yaml_new(YAML_MAP, entry), (GDestroyNotify)yaml_unref);

	for (const Field *field = fields; field->key; field++) {
		const Yaml *value = yaml_get(entry, field->key);

		if (value)
			yaml_set(taken, field->key, yaml_ref(value));
		yaml_remove(entry, field->key);
	}
	return fields_read(taken, fields, target, error);
}

static Yaml *inherit(const Yaml *entry, const Yaml *outer)
{
	const Yaml *limits = yaml_get(entry, "limits"), *outer_limits = yaml_get(outer, "limits");
	Yaml *merged = yaml_new(YAML_MAP, entry);

	yaml_inherit(merged, entry);
	if (outer)
		yaml_inherit(merged, outer);
	if (limits && outer_limits && limits->kind == YAML_MAP && outer_limits->kind == YAML_MAP) {
		Yaml *both = yaml_new(YAML_MAP, limits);

		yaml_inherit(both, limits);
		yaml_inherit(both, outer_limits);
		yaml_set(merged, "limits", both);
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
		return yaml_fail(set->yaml, error,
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

static gboolean add_entry(Suite *suite, const Yaml *written, const Yaml *outer, const TestSet *parent,
                          guint depth, GError **error);

/* NULL for an entry that is one test. */
static const TestSource *source_of(const Yaml *entry)
{
	for (const TestSource *const *each = test_sources; *each; each++) {
		const TestSource *source = *each;
		gboolean is_one_test = source->unless && yaml_get(entry, source->unless);

		if (yaml_get(entry, source->key) && !is_one_test)
			return source;
	}
	return NULL;
}

static gboolean add_one_test(Suite *suite, const Yaml *entry, TestSet *set, GError **error)
{
	g_autoptr(GPtrArray) tables = entry_tables();

	if (!suite_add_test(suite, entry, set, tables, error))
		return FALSE;

	const Test *test = suite->tests->pdata[set->first];

	/* A set's name must be unique, and the same call or case may appear twice. So only a given name
	 * counts. */
	set->name = test->name == test->usual_name ? NULL : test->name;
	return TRUE;
}

static gboolean expand_source(Suite *suite, const TestSource *source, Yaml *entry, TestSet *set, guint depth,
                              GError **error)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_unref);
	g_autofree void *spec = g_malloc0(source->spec_size);

	if (!take_fields(suite, entry, source->fields, spec, error) ||
	    !source->expand(suite, spec, entry, entries, error))
		return FALSE;

	const Yaml *name = yaml_get(entry, "name");

	/* If the source did not use the name for its tests, it names the set. */
	if (name) {
		suite_own(suite, yaml_ref(name), (GDestroyNotify)yaml_unref);
		if (!field_text.read(name, &set->name, error))
			return FALSE;
		yaml_remove(entry, "name");
	}
	EACH (Yaml, inner, entries)
		if (!add_entry(suite, inner, entry, set, depth + 1, error))
			return FALSE;
	if (entries->len == 0)
		return yaml_fail(entry, error, "this '%s' gives no tests", source->key);
	return TRUE;
}

static gboolean add_entry(Suite *suite, const Yaml *written, const Yaml *outer, const TestSet *parent,
                          guint depth, GError **error)
{
	if (written->kind != YAML_MAP)
		return yaml_fail(written, error,
		                 "a test is a map of keys, such as {name: adds, stdout: \"5\"}");
	if (depth > MAX_NESTING)
		return yaml_fail(written, error, "tests are nested more than %d deep", MAX_NESTING);

	Yaml *entry = suite_own(suite, inherit(written, outer), (GDestroyNotify)yaml_unref);
	TestSet *set = suite_own(suite, g_new0(TestSet, 1), g_free);

	*set = (TestSet){.parent = parent, .yaml = entry, .total = -1, .first = suite->tests->len};
	g_ptr_array_add(suite->sets, set);
	if (!take_fields(suite, entry, set_fields, set, error))
		return FALSE;

	const TestSource *source = source_of(entry);

	if (source && !expand_source(suite, source, entry, set, depth, error))
		return FALSE;
	if (!source && !add_one_test(suite, entry, set, error))
		return FALSE;
	set->count = suite->tests->len - set->first;
	if (set->total < 0)
		return TRUE;
	return share_total(suite, set, error);
}

gboolean suite_expand(Suite *suite, const Yaml *entries, GError **error)
{
	if (entries->kind != YAML_LIST || entries->items->len == 0)
		return yaml_fail(entries, error,
		                 "'tests' takes a list of one test or more, each after a '-'");
	EACH (Yaml, entry, entries->items)
		if (!add_entry(suite, entry, NULL, NULL, 0, error))
			return FALSE;
	return TRUE;
}
