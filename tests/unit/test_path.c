#include "cgi-bin/http/path.h"
#include "tests/unit/unit.h"

static void each_star_takes_one_name_however_many_there_are(void **state)
{
	g_auto(GStrv) names = path_match("/a/*/*/b/*/*", "/a/one//b/\xff/four");
	g_autofree char *joined = g_strjoinv("|", names);

	assert_string_equal(joined, "one||\uFFFD|four");
}

static void a_path_must_fit_to_its_end(void **state)
{
	g_auto(GStrv) none = path_match("/health", "/health");

	assert_null(none[0]);
	assert_null(path_match("/status/*", "/status/id/upload"));
	assert_null(path_match("/status/*/upload", "/status/id"));
	assert_null(path_match("/health", ""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_star_takes_one_name_however_many_there_are),
		cmocka_unit_test(a_path_must_fit_to_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
