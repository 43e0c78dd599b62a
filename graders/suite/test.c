/* Reads one test. */
#include "graders/suite/build.h"
#include "graders/suite/compare.h"

#define LEAST_OUTPUT_LIMIT (8 * MIB)

extern const TestKind kind_io;

/* A test is of the first kind whose key it has. The last kind needs none. */
const TestKind *const test_kinds[] = {&kind_io, NULL};

/* A test while it is read, with the values that take the suite to resolve. */
typedef struct {
	Test test;
	double points;
	const Node *files, *input, *output, *errors, *writes;
} TestKeys;

static gboolean read_visibility(const Node *node, void *out, GError **error)
{
	int index = fields_choose(node, "visibility", visibility_names, error);

	*(Visibility *)out = MAX(index, 0);
	return index >= 0;
}

static gboolean read_exit(const Node *node, void *out, GError **error)
{
	guint64 status = 0;
	gboolean any = g_strcmp0(node->text, "any") == 0;

	if (!any && !(node->text && g_ascii_string_to_unsigned(node->text, 10, 0, 255, &status, NULL)))
		return node_fail(node, error, "expected an exit status from 0 to 255, or 'any'");
	*(int *)out = any ? EXIT_ANY : (int)status;
	return TRUE;
}

static const FieldType field_visibility = {
	read_visibility, "{'enum':['visible','after_due_date','after_published','hidden']}"};
static const FieldType field_exit = {
	read_exit, "{'anyOf':[{'type':'integer','minimum':0,'maximum':255},{'const':'any'}]}"};

const Field test_fields[] = {
	{"name", &field_text, offsetof(TestKeys, test.name), "What the report calls it, and `needs` too."},
	{"description", &field_text, offsetof(TestKeys, test.description), "What it checks."},
	{"hint", &field_text, offsetof(TestKeys, test.hint), "Shown when it fails."},
	{"points", &field_points, offsetof(TestKeys, points), "What each test is worth; 1 by default."},
	{"extra_credit", &field_flag, offsetof(TestKeys, test.extra_credit),
         "Its points are not in the maximum."},
	{"visibility", &field_visibility, offsetof(TestKeys, test.visibility), "When students see it."},
	{"limits", &field_limits, offsetof(TestKeys, test.limits),
         "Limits that differ from the assignment's."},
	{"files", &field_files, offsetof(TestKeys, files),
         "Staff files for the working folder of this test alone."},
	{0},
};

const Field process_fields[] = {
	{"args", &field_words, offsetof(TestKeys, test.args), "The program's arguments."},
	{"exit", &field_exit, offsetof(TestKeys, test.exit), "The expected exit status; 0 by default."},
	{0},
};

const Field text_fields[] = {
	{"stdin", &field_content, offsetof(TestKeys, input), "Standard input."},
	{"stdout", &field_expected, offsetof(TestKeys, output), "The expected standard output."},
	{"stderr", &field_expected, offsetof(TestKeys, errors), "The expected standard error."},
	{"writes", &field_map, offsetof(TestKeys, writes),
         "Files that the program must write, with their contents."},
	{"compare", &field_compare, offsetof(TestKeys, test.compare), "How these texts are compared."},
	{0},
};

static gboolean expect(Suite *suite, Test *test, const Node *node, const char *label, Expected **out,
                       GError **error)
{
	if (!node)
		return TRUE;
	*out = value_expected(suite, test, node, label, error);
	return *out && compare_prepare(suite, &test->compare, *out, node, error);
}

static gboolean resolve_values(Suite *suite, Test *test, const TestKeys *keys, GError **error)
{
	test->points = points_from_double(keys->points);
	test->writes = suite_own(suite, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
	for (guint i = 0; keys->writes && i < keys->writes->keys->len; i++) {
		Expected *written = NULL;

		if (!expect(suite, test, keys->writes->items->pdata[i], node_key_at(keys->writes, i),
		            &written, error))
			return FALSE;
		g_ptr_array_add(test->writes, written);
	}
	return (!keys->files || (test->files = value_files(suite, keys->files, error))) &&
	       (!keys->input || (test->input = value_content(suite, keys->input, error))) &&
	       expect(suite, test, keys->output, "output", &test->output, error) &&
	       expect(suite, test, keys->errors, "error output", &test->errors, error);
}

static guint64 expected_size(const Expected *expected)
{
	if (!expected)
		return 0;
	return expected->content ? g_bytes_get_size(expected->content) : ASSIGNMENT_MAX_SIZE / 2;
}

/* No default limit stands in the way of the expected answer. */
static void settle_limits(Test *test)
{
	guint64 expected = MAX(expected_size(test->output), expected_size(test->errors));

	EACH (Expected, written, test->writes)
		expected += expected_size(written);
	if (!test->limits.output)
		test->limits.output = MAX(LEAST_OUTPUT_LIMIT, 2 * expected);
	limits_settle_wall(&test->limits);
}

static void add_keys(GPtrArray *keys, const Field *fields)
{
	for (; fields && fields->key; fields++)
		g_ptr_array_add(keys, (char *)fields->key);
}

/* Against the keys of every kind and source, since a misspelt key may be the one that picks the kind. */
static gboolean check_spelling(const Node *node, GError **error)
{
	g_autoptr(GPtrArray) keys = g_ptr_array_new();

	add_keys(keys, test_fields);
	add_keys(keys, process_fields);
	add_keys(keys, text_fields);
	add_keys(keys, set_fields);
	for (const TestKind *const *kind = test_kinds; *kind; kind++)
		add_keys(keys, (*kind)->fields);
	for (const TestSource *const *source = test_sources; *source; source++)
		add_keys(keys, (*source)->fields);
	g_ptr_array_add(keys, NULL);
	EACH (Node, key, node->keys)
		if (fields_choose(key, "key", (const char *const *)keys->pdata, error) < 0)
			return FALSE;
	return TRUE;
}

gboolean suite_add_test(Suite *suite, const Node *node, const TestSet *set, GError **error)
{
	const TestKind *const *kind = test_kinds;

	if (suite->tests->len == SUITE_MAX_TESTS)
		return node_fail(node, error, "a suite can have %d tests at most", SUITE_MAX_TESTS);
	while (kind[1] && !node_get(node, (*kind)->key))
		kind++;

	TestKeys keys = {.test = {.node = node,
	                          .set = set,
	                          .index = suite->tests->len,
	                          .kind = *kind,
	                          .spec = suite_own(suite, g_malloc0((*kind)->spec_size), g_free),
	                          .limits = suite->limits,
	                          .compare = suite->compare},
	                 .points = 1};
	const FieldGroup groups[] = {
		{test_fields, &keys},
		{(*kind)->fields, keys.test.spec},
		{(*kind)->takes & TAKES_PROCESS_KEYS ? process_fields : NULL, &keys},
		{(*kind)->takes & TAKES_TEXT_KEYS ? text_fields : NULL, &keys},
	};

	if (!check_spelling(node, error) || !fields_read_groups(node, groups, G_N_ELEMENTS(groups), error))
		return FALSE;

	Test *test = suite_own(suite, g_memdup2(&keys.test, sizeof keys.test), g_free);

	g_ptr_array_add(suite->tests, test);
	suite->uses |= (*kind)->uses;
	if (!resolve_values(suite, test, &keys, error) ||
	    ((*kind)->load && !(*kind)->load(suite, test, error)))
		return FALSE;
	if (!test->name)
		test->name = suite_own(suite, g_strdup_printf("test %u", test->index + 1), g_free);
	settle_limits(test);
	return TRUE;
}
