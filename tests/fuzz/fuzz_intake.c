/* A file's name, and then its content. */
#include "tests/fuzz/fuzz.h"

/* Of a grader that wants some folders and archives left as they are. */
static const Clues *some_clues(void)
{
	static Clues *clues;

	if (!clues) {
		g_autoptr(Files) grader = files_new();

		files_add_text(grader, "run_autograder", "cd src; cd a; tar xf *.tgz; gcc *.c");
		clues = clues_of_grader(grader, NULL);
	}
	return clues;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) content = g_bytes_new(data, size);
	g_autofree char *name = fuzz_take_line(&content);
	g_autoptr(GError) error = NULL;
	g_autoptr(Files) files =
		intake_submission(fuzz_sandbox(), &(Upload){name, content}, some_clues(), &error);

	g_assert(files ? !error : fault_of(error) == FAULT_SUBMISSION);
	if (!files)
		return 0;

	g_autoptr(Files) respelt = intake_respell(files, NULL);
	g_autoptr(GPtrArray) all = files_list(respelt);

	g_assert(intake_check_tree(respelt, NULL));
	EACH (File, file, all) {
		g_autofree char *bounded = g_strconcat("/", file->path, "/", NULL);

		g_assert(g_utf8_validate(bounded, -1, NULL) && !strstr(bounded, "/../") &&
		         !strstr(bounded, "//"));
	}
	return 0;
}
