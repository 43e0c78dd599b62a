/* The policy of a registry as JSON, and the shapes that the server takes. */
#include "config/policy.h"
#include "tests/unit/unit.h"

/* With single quotes. */
static json_t *parse_json(const char *text)
{
	g_autofree char *proper = g_strdelimit(g_strdup(text), "'", '"');
	json_t *value = json_loads(proper, JSON_DECODE_ANY, NULL);

	assert_non_null(value);
	return value;
}

static json_t *read_policy(const char *text, GError **error)
{
	g_autoptr(GBytes) source = bytes_from_text(text);
	g_autoptr(Yaml) map = yaml_parse("registry.yaml", source, NULL);
	json_auto_t *course = course_policy_read(map, NULL);

	return policy_read(map, course, error);
}

static void each_key_becomes_its_json(void **state)
{
	static const char *const cases[][2] = {
		{"{}", "{'grace_minutes': 0, 'leaderboard': false}"},
		{"late_penalty: {percent: 0}", "{'grace_minutes': 0, 'leaderboard': false}"},
		{"{late_penalty: {percent: 5%}, checks: no}",
	         "{'grace_minutes': 0, 'leaderboard': false, 'checks': false, 'late_penalty': {'percent': 5.0, 'most': 100.0}}"},
		{"{time_zone: UTC, open: a, due: b, close: c, grace_minutes: 3, attempts: 2, cooldown: 2s, checks: yes,"
	         " counts: best, leaderboard: yes, late_penalty: {percent: 2.5, per: hour, most: 50}}",
	         "{'open': 'a', 'due': 'b', 'close': 'c', 'grace_minutes': 3, 'attempts': 2, 'cooldown_ms': 2000,"
	         " 'checks': true, 'counts': 'best', 'leaderboard': true,"
	         " 'late_penalty': {'percent': 2.5, 'per': 'hour', 'most': 50.0}}"},
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		json_auto_t *policy = read_policy(cases[i][0], NULL);
		json_auto_t *expected = parse_json(cases[i][1]);

		assert_true(json_equal(policy, expected));
		assert_true(policy_json_is_valid(policy, NULL));
	}
}

static void a_mistake_is_named(void **state)
{
	static const char *const cases[][2] = {
		{"due: 2027-01-01", "dates need the course's zone"},
		{"late_penalty: {per: day}", "the key 'percent' is missing"},
		{"late_penalty: {percnt: 5}", "did you mean 'percent'"},
		{"late_penalty: {percent: 101}", "expected a percentage"},
		{"late_penalty: 5", "expected a map"},
		{"attempts: 0", "above 0"},
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(read_policy(cases[i][0], &error));
		assert_contains(error->message, cases[i][1]);
	}
}

static void json_of_another_shape_is_refused(void **state)
{
	static const char *const shapes[] = {"[]",
	                                     "null",
	                                     "{'cooldown': 1}",
	                                     "{'due': null}",
	                                     "{'attempts': 1.5}",
	                                     "{'checks': 1}",
	                                     "{'late_days': '1'}",
	                                     "{'late_penalty': {}}",
	                                     "{'late_penalty': {'percent': 1, 'other': 1}}"};
	json_auto_t *whole_percent = parse_json("{'late_penalty': {'percent': 1}}");

	assert_true(policy_json_is_valid(whole_percent, NULL));
	for (gsize i = 0; i < G_N_ELEMENTS(shapes); i++) {
		json_auto_t *value = parse_json(shapes[i]);

		assert_false(policy_json_is_valid(value, NULL));
		assert_false(policy_json_is_valid(NULL, value));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_key_becomes_its_json),
		cmocka_unit_test(a_mistake_is_named),
		cmocka_unit_test(json_of_another_shape_is_refused),
	};

	program_begin("test_policy");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
