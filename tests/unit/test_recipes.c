/* Stored images are found by a digest of their inputs. These are the digests that release 0.9.0 gave. */
#include "graders/formats/format.h"
#include "graders/image.h"
#include "tests/unit/unit.h"

#define COPYING_DOCKERFILE "FROM debian:12\nCOPY . /app\n"

typedef struct {
	const char *files[10]; /* each path, and then its content */
	const char *digest;
} Recipe;

static const Recipe recipes[] = {
	{{"assignment.yaml", "tests: []", "setup.sh", "cp data/a /", "data/a", "1", "tests/1.in", "2"},
         "028534142792826e2c8fe0a8ce9b3e42fe1f5e3a70b90a858b708806c7228885"},
	{{"assignment.yaml", "image: python:3", "setup.sh", "true"},
         "7a306aac6f1147450cfe4ce09d960660b718374498ee3ca14388d542dd9c0a79"},
	{{"run_autograder", "true", "setup.sh", "true", "tests/test.py", "pass"},
         "fdb50b84618706545f51542e1d1fb7408645bfb9afe3f077cfd54963b52e770b"},
	{{"grader.py", "pass", "setup.sh", "true"},
         "fb3216ff12ec47e84b76e7bb1ea9894078b5bab4e497f47ad1e9937591141fb6"},
	{{"grader.py", "pass", "Dockerfile", COPYING_DOCKERFILE},
         "f016bb603d238de278bb79b55e2f341dac3f0995b1fd8ab99d981a6973f6085b"},
	{{"grader.py", "pass", "Dockerfile", COPYING_DOCKERFILE, ".context/main.py", "pass"},
         "856a249a8106561dc8e073150145a9adc70a9576df1e1c327372011c2b236901"},
	{{"Dockerfile", COPYING_DOCKERFILE, ".context/main.py", "pass"},
         "856a249a8106561dc8e073150145a9adc70a9576df1e1c327372011c2b236901"},
	{{"setup.sh", "true", "notes.txt", "none"},
         "fb3216ff12ec47e84b76e7bb1ea9894078b5bab4e497f47ad1e9937591141fb6"},
};

/* Ends the search at once, with the digest as its error. */
static gboolean tell_inputs(const Host *host, const char *inputs, json_t **image, GError **error)
{
	return fail(error, FAULT_SERVICE, "%s", inputs);
}

static void each_recipe_keeps_its_digest(void **state)
{
	for (gsize i = 0; i < G_N_ELEMENTS(recipes); i++) {
		g_autoptr(Files) files = files_new();
		g_autoptr(Files) prepared = files_new();
		g_autoptr(GError) error = NULL;
		Host host = {.find_image = tell_inputs};
		Assignment assignment = {.files = files, .prepared = prepared, .host = &host};
		const File *marker = NULL;

		for (const char *const *path = recipes[i].files; *path; path += 2)
			files_add_text(files, path[0], path[1]);
		assert_true(format_find_by_marker(files, &assignment.format, &marker, &error));
		assert_false(image_choose(&assignment, marker, NULL, &error));
		assert_string_equal(error->message, recipes[i].digest);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(each_recipe_keeps_its_digest)};

	program_begin("test_recipes");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
