#include "config/lib/fields.h"
#include "tests/unit/unit.h"

static Yaml *parse(const char *file, const char *text, GError **error)
{
	g_autoptr(GBytes) source = bytes_from_text(text);

	return yaml_parse(file, source, error);
}

static void assert_refused(const char *text, const char *message)
{
	g_autoptr(GError) error = NULL;

	assert_null(parse("f.yaml", text, &error));
	assert_contains(error->message, message);
}

static void merges_keep_the_maps_own_keys(void **state)
{
	g_autoptr(Yaml) root = parse("f.yaml", "a: &a {x: 1, y: 2}\nb:\n  <<: *a\n  y: 010\n", NULL);
	const Yaml *merged = yaml_get(root, "b");

	assert_int_equal(merged->keys->len, 2);
	assert_string_equal(yaml_get(merged, "x")->text, "1");
	assert_string_equal(yaml_get(merged, "y")->text, "010");
	assert_int_equal(yaml_get(merged, "y")->line, 4);
}

static void json_may_have_tabs_and_surrogates(void **state)
{
	g_autoptr(Yaml) root =
		parse("f.json", "{\n\t\"a\":\"\\ud83d\\uDE00 \\\\ud83d\\\\ude00 \\/\"\n}", NULL);

	assert_string_equal(yaml_get(root, "a")->text, "😀 \\ud83d\\ude00 /");
}

static void ambiguous_documents_are_refused(void **state)
{
	assert_refused("a: 1\nb: 2\na: 3", "f.yaml:3: the key 'a' appears twice");
	assert_refused("a: 1\n---\nb: 2", "f.yaml:3: a second document");
	assert_refused("a: &a [*a]", "no earlier anchor");
	assert_refused("a: 1\nb: caf\xe9\n", "f.yaml:2: ");
}

static void hostile_documents_are_refused(void **state)
{
	g_autofree char *brackets = g_strnfill(100000, '[');
	g_autoptr(GString) laughs = g_string_new("a0: &a0 [x]\n");

	for (int i = 1; i < 40; i++)
		g_string_append_printf(laughs, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
	assert_refused(brackets, "nested more than 64 deep");
	assert_refused(laughs->str, "larger than 256 MiB");
}

static void quantities_need_their_units(void **state)
{
	static const struct {
		const FieldType *type;
		const char *text;
		guint64 value;
	} cases[] = {
		{&field_size, "256MiB", 256 * MIB},
		{&field_size, "1.5 gb", 1536 * MIB},
		{&field_size, "256"},
		{&field_size, "-1MiB"},
		{&field_duration, "0.25s", 250},
		{&field_duration, "2m", 120000},
		{&field_duration, "0s"},
		{&field_duration, "1e99s"},
		{&field_duration, "1,5s"},
		{&field_count, "010", 10},
		{&field_count, "10s"},
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Yaml) yaml = parse("f.yaml", cases[i].text, NULL);
		guint64 value = 0;

		assert_int_equal(cases[i].type->read(yaml, &value, NULL), cases[i].value != 0);
		assert_int_equal(value, cases[i].value);
	}
}

static void any_text_gives_a_tree_or_an_error_with_its_line(void **state)
{
	static const char *const pieces[] = {"a",   ": ",  "- ", "\n", "  ",    "[",  "]",   "{", "}", ", ",
	                                     "&x ", "*x ", "<<", "'",  "---\n", "? ", "|\n", "#", NULL};
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < 20000; round++) {
		g_autoptr(GString) text = random_text(random, pieces, 14);
		g_autoptr(GError) error = NULL;
		g_autoptr(Yaml) root = parse("f.yaml", text->str, &error);

		assert_true(root ? !error : g_str_has_prefix(error->message, "f.yaml:"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merges_keep_the_maps_own_keys),
		cmocka_unit_test(json_may_have_tabs_and_surrogates),
		cmocka_unit_test(ambiguous_documents_are_refused),
		cmocka_unit_test(hostile_documents_are_refused),
		cmocka_unit_test(quantities_need_their_units),
		cmocka_unit_test(any_text_gives_a_tree_or_an_error_with_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
