#include "cgi-bin/http/form.h"
#include "tests/unit/unit.h"

#define TYPE "multipart/form-data; boundary=\"b1\""

static GPtrArray *parse(const char *text, gsize size, GError **error)
{
	g_autoptr(GBytes) body = g_bytes_new(text, size);

	return form_parse(TYPE, body, error);
}

static void contents_come_back_whole_and_a_cut_body_is_refused(void **state)
{
	static const char *const pieces[] = {"\r",        "\n",   "\r\n", "-", "--", "\r\n--b",
	                                     "\r\n--b1x", "\xff", " ",    "a", NULL};
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < 5000; round++) {
		g_autoptr(GString) first = random_text(random, pieces, 12),
				   second = random_text(random, pieces, 12);
		g_autofree char *body = g_strdup_printf(
			"--b1\r\nContent-Disposition: form-data; name=a\r\n\r\n%s\r\n"
			"--b1\r\ncontent-disposition: form-data; name=\"b\"\r\n\r\n%s\r\n--b1--",
			first->str, second->str);
		g_autoptr(GPtrArray) parts = parse(body, strlen(body), NULL);
		g_autoptr(GBytes) a = bytes_from_text(first->str), b = bytes_from_text(second->str);

		assert_int_equal(parts->len, 2);
		assert_true(g_bytes_equal(form_get(parts, "a")->content, a));
		assert_true(g_bytes_equal(form_get(parts, "b")->content, b));
		assert_null(parse(body, g_rand_int_range(random, 0, (int)strlen(body)), NULL));
	}
}

static void file_names_are_read_as_clients_write_them(void **state)
{
	static const char *const cases[][2] = {
		{"name=\"file\"; filename=\"a;b.zip\"", "a;b.zip"},
		{"name=\"file\"; filename=\"my \"best\" work.zip\"", "my \"best\" work.zip"},
		{"filename=\"C:\\new\\é.c\"; name=\"file\"", "C:\\new\\é.c"},
		{"name=file; filename=a.zip; filename*=utf-8''a.zip", "a.zip"},
		{"name=file; filename=\"", ""},
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *body = g_strdup_printf(
			"--b1\r\nContent-Disposition: form-data; %s\r\n\r\nx\r\n--b1--\r\n", cases[i][0]);
		g_autoptr(GPtrArray) parts = parse(body, strlen(body), NULL);

		assert_string_equal(form_get(parts, "file")->filename, cases[i][1]);
	}
}

static void too_many_parts_are_refused(void **state)
{
	g_autoptr(GString) body = g_string_new(NULL);
	g_autoptr(GError) error = NULL;

	for (int i = 0; i <= FORM_MAX_PARTS; i++)
		g_string_append(body, "--b1\r\nContent-Disposition: form-data; name=a\r\n\r\n\r\n");
	g_string_append(body, "--b1--");
	assert_null(parse(body->str, body->len, &error));
	assert_contains(error->message, "more than 1000 parts");
}

static void any_body_gives_parts_or_an_error(void **state)
{
	static const char *const pieces[] = {"--b1",
	                                     "\r\n",
	                                     "\r\n--b1\r\n",
	                                     "--",
	                                     "Content-Disposition:",
	                                     ";",
	                                     "name=",
	                                     "\"",
	                                     "filename=",
	                                     " ",
	                                     "\r\n\r\n",
	                                     "\r\n--b1--",
	                                     NULL};
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < 50000; round++) {
		g_autoptr(GString) body = random_text(random, pieces, 14);
		g_autoptr(GError) error = NULL;
		g_autoptr(GPtrArray) parts = parse(body->str, body->len, &error);

		assert_true(!parts != !error);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(contents_come_back_whole_and_a_cut_body_is_refused),
		cmocka_unit_test(file_names_are_read_as_clients_write_them),
		cmocka_unit_test(too_many_parts_are_refused),
		cmocka_unit_test(any_body_gives_parts_or_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
