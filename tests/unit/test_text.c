/* Paths from archives, and text for reports. */
#include "graders/intake/intake.h"
#include "graders/report/report.h"
#include "tests/unit/unit.h"

static void a_clean_path_stays_inside_and_is_final(void **state)
{
	static const char *const pieces[] = {"/", "\\", ".", "..", "a", "C:", "\x82", "é", " ", NULL};
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < 20000; round++) {
		g_autoptr(GString) raw = random_text(random, pieces, 8);
		g_autofree char *path = intake_clean_path(raw->str, NULL);

		if (!path || !*path)
			continue;

		g_autofree char *joined = g_strconcat("/root/", path, NULL);
		g_autofree char *resolved = g_canonicalize_filename(joined, NULL),
				*again = intake_clean_path(path, NULL);

		assert_string_equal(resolved, joined);
		assert_non_null(again);
		assert_string_equal(again, path);
	}
}

static void printable_text_is_valid_and_has_no_controls(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < 20000; round++) {
		char raw[12];

		for (gsize i = 0; i < sizeof raw; i++)
			raw[i] = (char)g_rand_int(random);

		g_autofree char *text = round % 2 ? text_excerpt(raw, sizeof raw, round % 16)
		                                  : text_ending(raw, sizeof raw, round % 16 + 1);

		assert_true(g_utf8_validate(text, -1, NULL));
		for (const char *at = text; *at; at = g_utf8_next_char(at))
			assert_true(!g_unichar_iscntrl(g_utf8_get_char(at)) || *at == '\n' || *at == '\t');
	}
}

static void points_add_up_exactly(void **state)
{
	Points sum = 0;

	for (int i = 0; i < 10; i++)
		sum += points_from_double(0.1);

	json_auto_t *values = json_pack("[o, o]", points_json(sum), points_json(points_from_double(85.7)));
	g_autofree char *text = json_to_text(values);

	assert_string_equal(text, "[1,85.7]");
}

static void a_short_percentage_is_100_only_for_full_marks(void **state)
{
	g_autofree char *text = g_strdup_printf("%.4g %.4g %.4g", report_short_percentage(99.9999),
	                                        report_short_percentage(100), report_short_percentage(62.5));

	assert_string_equal(text, "99.99 100 62.5");
}

static void patterns_match_in_natural_order(void **state)
{
	static const char *const paths[] = {"t/10.in", "t/2.in", "t/deep/1.in", "0.in"};
	static const char *const cases[][2] = {
		{"t/*.in", "t/2.in t/10.in "},
		{"t/**/*.in", "t/2.in t/10.in t/deep/1.in "},
		{"./*.in", "0.in "},
	};
	g_autoptr(Files) files = files_new();

	for (gsize i = 0; i < G_N_ELEMENTS(paths); i++)
		files_add_text(files, paths[i], "");
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GPtrArray) matches = files_glob(files, cases[i][0]);
		g_autoptr(GString) names = g_string_new(NULL);

		EACH (File, file, matches)
			g_string_append_printf(names, "%s ", file->path);
		assert_string_equal(names->str, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_clean_path_stays_inside_and_is_final),
		cmocka_unit_test(printable_text_is_valid_and_has_no_controls),
		cmocka_unit_test(points_add_up_exactly),
		cmocka_unit_test(a_short_percentage_is_100_only_for_full_marks),
		cmocka_unit_test(patterns_match_in_natural_order),
	};

	program_begin("test_text");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
