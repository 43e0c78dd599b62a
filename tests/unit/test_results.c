/* What comes back from a student's process: values and JUnit XML. */
#include "graders/suite/junit.h"
#include "graders/suite/literal.h"
#include "tests/unit/unit.h"

static gboolean equal(const char *expected, const char *actual, gboolean typed)
{
	g_autoptr(Literal) a = literal_parse(expected, strlen(expected)),
			   b = literal_parse(actual, strlen(actual));

	assert_non_null(a);
	assert_non_null(b);
	return literal_equal(a, b, &(LiteralRules){1e-6, typed});
}

static void values_are_equal_however_they_are_spelt(void **state)
{
	static const char *const same[][2] = {
		{"16.09f", "16.0900001"},
		{"2", "2.0"},
		{"-0", "0"},
		{"0x10", "16"},
		{"NaN", "nan"},
		{"Infinity", "inf"},
		{"'\\u00e9\\n'", "\"é\\012\""},
		{"\"\\ud83d\\ude00\"", "'😀'"},
		{"{1, 2,}", "[1, 2]"},
		{"[2, 1]", "set(1, 2)"},
		{"{'a': 1, 'b': [2]}", "{\"b\": [2], \"a\": 1}"},
		{"None", "null"},
	};
	static const char *const different[][2] = {
		{"1000001", "1000002"}, {"9007199254740993", "9007199254740992"},
		{"1", "true"},          {"'1'", "1"},
		{"0.5", "0.50001"},     {"[1, 2]", "[2, 1]"},
		{"[1]", "[1, 1]"},      {"'a'", "b'a'"},
		{"1e308", "inf"},       {"0", "None"},
		{"[]", "''"},
	};

	for (gsize i = 0; i < G_N_ELEMENTS(same); i++)
		assert_true(equal(same[i][0], same[i][1], FALSE));
	for (gsize i = 0; i < G_N_ELEMENTS(different); i++)
		assert_false(equal(different[i][0], different[i][1], FALSE));
	assert_true(equal("{2, 1}", "{1, 2}", TRUE));
	assert_false(equal("[1]", "(1,)", TRUE));
}

static void whatever_is_read_equals_itself(void **state)
{
	static const char *const pieces[] = {"[", "]",   "{", "}",  "(", ")",    ",", ":",
	                                     "1", "nan", "'", "\\", "u", "set(", "b", NULL};
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	g_autofree char *deep = g_strnfill(100000, '[');
	int read = 0;

	assert_null(literal_parse(deep, strlen(deep)));
	for (int round = 0; round < 100000; round++) {
		g_autoptr(GString) text = random_text(random, pieces, 7);
		g_autofree char *exact = g_memdup2(text->str, text->len);
		g_autoptr(Literal) literal = text->len ? literal_parse(exact, text->len) : NULL;

		read += literal != NULL;
		assert_true(!literal || literal_equal(literal, literal, &(LiteralRules){0, round % 2}));
	}
	assert_true(read > 1000);
}

static GPtrArray *read_xml(const char *text)
{
	g_autoptr(GBytes) document = bytes_from_text(text);

	return junit_read(document);
}

static void junit_cases_fail_on_any_error_and_survive_colour(void **state)
{
	g_autoptr(GPtrArray) cases = read_xml(
		"<testsuites><testsuite><testcase classname='A' name='a'/><testcase name='b'><error/>"
		"</testcase><testcase name='c'><failure>\033[31mred&#27;[0m\xff</failure></testcase>"
		"<testcase name='d'><skipped message='why'/></testcase></testsuite></testsuites>");
	JunitCase **each = (JunitCase **)cases->pdata;

	assert_int_equal(cases->len, 4);
	assert_string_equal(each[0]->name, "A.a");
	assert_true(!each[0]->failed && each[1]->failed && each[2]->failed && each[3]->skipped);
	assert_string_equal(each[2]->message->str, "red\xef\xbf\xbd");
	assert_string_equal(each[3]->message->str, "why");
	assert_null(read_xml("<testsuite><testcase name='a'/>"));
	assert_null(read_xml("<!DOCTYPE a [<!ENTITY b 'c'>]><testsuite/>"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_are_equal_however_they_are_spelt),
		cmocka_unit_test(whatever_is_read_equals_itself),
		cmocka_unit_test(junit_cases_fail_on_any_error_and_survive_colour),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
