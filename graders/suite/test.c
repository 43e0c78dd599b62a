#include "graders/suite/test.h"

#include "graders/suite/compare.h"
#include "graders/suite/memcheck.h"
#include "graders/suite/pace.h"
#include "graders/suite/part.h"
#include "graders/suite/services.h"
#include "graders/suite/values.h"
#include "graders/suite/words.h"

#define LEAST_OUTPUT_LIMIT (8 * MIB)

extern const TestKind kind_dialogue, kind_call, kind_unit, kind_command, kind_source, kind_lint, kind_page,
	kind_judge, kind_sql, kind_own_tests, kind_io;

/* A test is of the first kind whose key it has. The last kind needs none. */
static const TestKind *const test_kinds[] = {&kind_dialogue, &kind_call,      &kind_unit, &kind_command,
                                             &kind_source,   &kind_lint,      &kind_page, &kind_judge,
                                             &kind_sql,      &kind_own_tests, &kind_io,   NULL};

/* A test while it is read, with the values that take the suite to resolve. */
typedef struct {
	Test test;
	double points;
	const Yaml *limits, *require, *files, *input, *output, *errors, *writes, *services;
} TestKeys;

static gboolean read_visibility(const Yaml *yaml, void *out, GError **error)
{
	int index = fields_choose(yaml, "visibility", visibility_names, error);

	*(Visibility *)out = MAX(index, 0);
	return index >= 0;
}

static gboolean read_exit(const Yaml *yaml, void *out, GError **error)
{
	guint64 status = 0;
	gboolean any = g_strcmp0(yaml->text, "any") == 0;

	if (!any && !(yaml->text && g_ascii_string_to_unsigned(yaml->text, 10, 0, 255, &status, NULL)))
		return yaml_fail(yaml, error, "expected an exit status from 0 to 255, or 'any'");
	*(int *)out = any ? EXIT_ANY : (int)status;
	return TRUE;
}

static const FieldType field_visibility = {
	read_visibility, "{'enum':['visible','after_due_date','after_published','hidden']}"};
static const FieldType field_exit = {
	read_exit, "{'anyOf':[{'type':'integer','minimum':0,'maximum':255},{'const':'any'}]}"};

static const Field test_fields[] = {
	{"name", &field_text, offsetof(TestKeys, test.name), "What the report calls it, and `needs` too."},
	{"description", &field_text, offsetof(TestKeys, test.description), "What it checks."},
	{"hint", &field_text, offsetof(TestKeys, test.hint), "Shown when it fails."},
	{"points", &field_points, offsetof(TestKeys, points), "What each test is worth; 1 by default."},
	{"extra_credit", &field_flag, offsetof(TestKeys, test.extra_credit),
         "Its points are not in the maximum."},
	{"required", &field_flag, offsetof(TestKeys, test.required),
         "A submission that fails it is no grade."},
	{"visibility", &field_visibility, offsetof(TestKeys, test.visibility), "When students see it."},
	{"limits", &field_paced_limits, offsetof(TestKeys, limits),
         "Limits that differ from the assignment's."},
	{"growth", &field_growth, offsetof(TestKeys, test.pace),
         "How fast its time may grow with `size`, from the test before it."},
	{"size", &field_count, offsetof(TestKeys, test.pace.size), "The n of its input, for `growth`."},
	{"require", &field_texts, offsetof(TestKeys, require),
         "The student's files that it is about. Without one, only such tests fail."},
	{"files", &field_files, offsetof(TestKeys, files),
         "Staff files for the working folder of this test alone."},
	{},
};

static const Field process_fields[] = {
	{"args", &field_words, offsetof(TestKeys, test.args), "The program's arguments."},
	{"exit", &field_exit, offsetof(TestKeys, test.exit), "The expected exit status; 0 by default."},
	{"services", &field_services, offsetof(TestKeys, services), "Staff programs that run beside it."},
	{"memcheck", &field_memcheck, offsetof(TestKeys, test.memcheck),
         "Also fail for a memory error or a leak."},
	{},
};

static const Field text_fields[] = {
	{"stdin", &field_content, offsetof(TestKeys, input), "Standard input."},
	{"stdout", &field_expected, offsetof(TestKeys, output), "The expected standard output."},
	{"stderr", &field_expected, offsetof(TestKeys, errors), "The expected standard error."},
	{"writes", &field_map, offsetof(TestKeys, writes),
         "Files that the program must write, with their contents."},
	{"compare", &field_compare, offsetof(TestKeys, test.compare), "How these texts are compared."},
	{},
};

static gboolean expect(Suite *suite, Test *test, const Yaml *yaml, const char *label, Expected **out,
                       GError **error)
{
	if (!yaml)
		return TRUE;
	*out = value_expected(suite, test, yaml, label, error);
	if (!*out)
		return FALSE;
	return compare_prepare(suite, &test->compare, *out, yaml, error);
}

static gboolean resolve_values(Suite *suite, Test *test, const TestKeys *keys, GError **error)
{
	const Yaml *output = keys->output;
	/* A dialogue's turns are checks enough, so only a `compare` of its own asks for more. */
	gboolean wants_checker =
		test->kind == &kind_io || (test->kind == &kind_dialogue && yaml_get(test->yaml, "compare"));

	/* A checker can tell a right answer without an example of one. */
	if (!output && test->compare.checker && wants_checker && !keys->errors && !keys->writes)
		output = suite_own(suite, yaml_new_text(test->yaml, "", 0), (GDestroyNotify)yaml_unref);
	test->points = points_from_double(keys->points);
	test->writes = suite_own(suite, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
	for (guint i = 0; keys->writes && i < keys->writes->keys->len; i++) {
		Expected *written = NULL;

		if (!expect(suite, test, keys->writes->items->pdata[i], yaml_key_at(keys->writes, i),
		            &written, error))
			return FALSE;
		g_ptr_array_add(test->writes, written);
	}
	if (test->memcheck)
		assignment_use_packages(suite->assignment, test->memcheck->packages);
	if (keys->services && !services_load(suite, test, keys->services, error))
		return FALSE;
	if (keys->files) {
		test->files = value_files(suite, keys->files, error);
		if (!test->files)
			return FALSE;
	}
	if (keys->input) {
		test->input = value_content(suite, keys->input, error);
		if (!test->input)
			return FALSE;
	}
	if (!expect(suite, test, output, "output", &test->output, error))
		return FALSE;
	return expect(suite, test, keys->errors, "error output", &test->errors, error);
}

static guint64 expected_size(const Expected *expected)
{
	if (!expected)
		return 0;
	return expected->content ? g_bytes_get_size(expected->content) : ASSIGNMENT_MAX_SIZE / 2;
}

void test_fit_output(Test *test)
{
	guint64 expected = MAX(expected_size(test->output), expected_size(test->errors));

	EACH (Expected, written, test->writes)
		expected += expected_size(written);
	if (!test->has_output_limit)
		test->limits.output = MAX(LEAST_OUTPUT_LIMIT, 2 * expected);
}

/* Fills in the limits that are not set, and adds what the test's tools need. */
static void settle_limits(Test *test)
{
	const Limits *allowance = &test->kind->allowance;

	test->has_output_limit = test->limits.output != 0;
	test_fit_output(test);
	if (test->memcheck)
		memcheck_widen(test->memcheck, &test->limits);
	test->limits.cpu_ms += allowance->cpu_ms;
	test->limits.wall_ms += test->limits.wall_ms ? allowance->cpu_ms : 0;
	test->limits.memory += allowance->memory;
	test->limits.processes += allowance->processes;
	test->limits.disk += allowance->disk;
	limits_settle_wall(&test->limits);
}

GPtrArray *test_key_tables(void)
{
	GPtrArray *tables = g_ptr_array_new();

	g_ptr_array_add(tables, (Field *)test_fields);
	g_ptr_array_add(tables, (Field *)process_fields);
	g_ptr_array_add(tables, (Field *)text_fields);
	for (const TestKind *const *kind = test_kinds; kind[1]; kind++)
		g_ptr_array_add(tables, (Field *)(*kind)->fields);
	return tables;
}

static gboolean has_key(const Field *fields, const char *key)
{
	while (fields && fields->key && !g_str_equal(fields->key, key))
		fields++;
	return fields && fields->key;
}

/* Against the keys of every kind and source, since a misspelt key may be the one that picks the kind. */
static gboolean fail_key(const Yaml *key, const TestKind *kind, const GPtrArray *tables, GError **error)
{
	g_autoptr(Words) keys = words_new(NULL);

	EACH (Field, table, tables)
		for (const Field *field = table; field->key; field++)
			if (!g_ptr_array_find_with_equal_func(keys, field->key, g_str_equal, NULL))
				words_add(keys, field->key, NULL);
	if (fields_choose(key, "key", words_vector(keys), error) < 0)
		return FALSE;
	if (!kind->key)
		return yaml_fail(key, error, "'%s' belongs to another kind of test, whose own key is missing",
		                 key->text);
	return yaml_fail(key, error, "a '%s' test takes no '%s'", kind->key, key->text);
}

static gboolean check_keys(const Yaml *yaml, const TestKind *kind, const FieldGroup *groups, gsize count,
                           const GPtrArray *all_tables, GError **error)
{
	EACH (Yaml, key, yaml->keys) {
		gsize group = 0;

		while (group < count && !has_key(groups[group].fields, key->text))
			group++;
		if (group == count)
			return fail_key(key, kind, all_tables, error);
	}
	return TRUE;
}

static gboolean expects_no_greeting(const Test *test)
{
	if (!test->output || !test->output->content)
		return test->writes->len > 0;

	Span text = span_of_bytes(test->output->content);
	g_autofree char *start = g_strndup(text.start, MIN(span_size(text), KIB));

	return !g_regex_match_simple("hello|hi,", start, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static const TestKind *kind_of(const Yaml *yaml)
{
	const TestKind *const *kind = test_kinds;

	while (kind[1] && !yaml_get(yaml, (*kind)->key))
		kind++;
	return *kind;
}

gboolean suite_add_test(Suite *suite, const Yaml *yaml, const TestSet *set, const GPtrArray *all_tables,
                        GError **error)
{
	const TestKind *kind = kind_of(yaml);

	if (suite->tests->len == SUITE_MAX_TESTS)
		return yaml_fail(yaml, error, "a suite can have %d tests at most", SUITE_MAX_TESTS);

	TestKeys keys = {.test = {.yaml = yaml,
	                          .set = set,
	                          .index = suite->tests->len,
	                          .kind = kind,
	                          .spec = suite_own(suite, g_malloc0(kind->spec_size), g_free),
	                          .limits = suite->limits,
	                          .pace.factor = suite->time_factor,
	                          .compare = suite->compare},
	                 .points = 1,
	                 .services = kind->takes & TAKES_PROCESS_KEYS ? suite->services : NULL};
	const FieldGroup groups[] = {
		{test_fields, &keys},
		{kind->fields, keys.test.spec},
		{kind->takes & TAKES_PROCESS_KEYS ? process_fields : NULL, &keys},
		{kind->takes & TAKES_TEXT_KEYS ? text_fields : NULL, &keys},
	};

	if (!check_keys(yaml, kind, groups, G_N_ELEMENTS(groups), all_tables, error) ||
	    !fields_read_groups(yaml, groups, G_N_ELEMENTS(groups), error))
		return FALSE;
	if (!pace_read_limits(keys.limits, &keys.test.limits, &keys.test.pace.factor, error))
		return FALSE;
	if (keys.test.required && keys.test.visibility != VISIBLE)
		return yaml_fail(yaml, error,
		                 "a required test must be visible, or students cannot tell what to fix");

	Test *test = suite_own(suite, g_memdup2(&keys.test, sizeof keys.test), g_free);

	g_ptr_array_add(suite->tests, test);
	if (kind->stands_alone && !keys.require)
		keys.require = yaml_get(yaml, kind->key);
	test->part = suite_part(suite, keys.require);
	if (suite->parts->len > SUITE_MAX_PARTS + 1)
		return yaml_fail(yaml, error, "tests can have %d different values of 'require' at most",
		                 SUITE_MAX_PARTS);
	test->part->test_count++;
	test->part->takes_build |= !kind->stands_alone;
	test->part->brief.goes_by_path |= keys.files || keys.writes;
	test->part->brief.gives_input |= keys.input || test->args || kind == &kind_dialogue;
	part_use(test->part, kind->uses);
	if (!resolve_values(suite, test, &keys, error))
		return FALSE;
	if (kind->load && !kind->load(suite, test, error))
		return FALSE;
	test->part->brief.expects_no_greeting |= expects_no_greeting(test);
	if (!test->name)
		test->name = test->usual_name;
	if (!test->name)
		test->name = suite_own(suite, g_strdup_printf("test %u", test->index + 1), g_free);
	if (!pace_load(suite, test, error))
		return FALSE;
	settle_limits(test);
	return TRUE;
}
