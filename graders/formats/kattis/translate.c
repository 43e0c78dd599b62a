/* Writes the assignment.json that the package stands for, and loads that as a suite. */
#include "graders/formats/format.h"
#include "graders/formats/kattis/package.h"

#include <string.h>

extern const Format format_suite;

/* The suite would build it without optimising, which is slow on large outputs. */
static const char build_script[] =
	"#!/bin/sh\nexec g++ -O2 -std=gnu++20 -include cassert -o run $(find . -name '*.cc' -o -name '*.cpp' -o -name '*.cxx')\n";
static const char module_script[] = "#!/bin/sh\nexec python3 \"$(dirname \"$0\")\" \"$@\"\n";

static gboolean holds_cpp(Files *sources)
{
	g_autoptr(GPtrArray) all = files_list(sources);

	EACH (File, file, all)
		if (path_ends_in(file->path, ".cc .cpp .cxx"))
			return TRUE;
	return FALSE;
}

/* Makes the program at `path` a folder that the suite builds as Kattis would. */
static void prepare_program(Package *package, const char *path)
{
	const File *single = files_get(package->files, path);
	g_autoptr(Files) originals = files_below(package->files, path);
	g_autoptr(Files) sources = files_new();

	if (S_ISREG(single->mode))
		files_add(originals, path_name(path), single->mode, single->content);

	g_autoptr(GPtrArray) all = files_list(originals);

	EACH (File, file, all) {
		g_autoptr(GBytes) content = package_fill_constants(package, file);

		files_add(sources, file->path, file->mode, content);
	}

	gboolean has_scripts = files_get(sources, "build") || files_get(sources, "run");
	const File *only = all->len == 1 ? all->pdata[0] : NULL;

	if (!has_scripts && holds_cpp(sources))
		files_add_text(sources, "build", build_script);
	else if (!has_scripts && files_get(sources, "__main__.py"))
		files_add_text(sources, "run", module_script);
	else if (!has_scripts && only && only->mode == MODE_PROGRAM &&
	         language_of_file(only->path) == LANGUAGE_NONE)
		files_add(sources, "run", MODE_PROGRAM, files_get(sources, only->path)->content);
	files_add_below(package->files, path, sources);
}

/* In the legacy format `plural` holds the program. Since then `singular` is the program. */
static Yaml *find_program(Package *package, const char *singular, const char *plural, GError **error)
{
	const char *folder = files_get(package->files, singular) ? singular : plural;
	g_autoptr(GPtrArray) names = package_list(package, folder);
	guint folder_count = 0;

	if (names->len == 0) {
		fail(error, FAULT_GRADER, "the problem needs a program in %s/, and has none",
		     package->is_legacy ? plural : singular);
		return NULL;
	}
	EACH (char, name, names) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		folder_count += S_ISDIR(files_get(package->files, path)->mode);
	}
	if (folder == plural && folder_count > 1) {
		fail(error, FAULT_GRADER, "%s/ holds several programs; keep one", folder);
		return NULL;
	}

	g_autofree char *path = g_build_filename(folder, names->len == 1 ? names->pdata[0] : NULL, NULL);

	prepare_program(package, path);
	return yaml_new_text(package->settings, path, -1);
}

static json_t *list_words(const Words *words)
{
	json_t *list = json_array();

	EACH (char, word, words)
		json_array_append_new(list, json_string(word));
	return list;
}

static json_t *describe_test(const Package *package, const Trial *trial)
{
	json_t *test = json_pack("{s:s, s:{s:s}, s:o}", "name", trial->input->path, "stdin", "file",
	                         trial->input->path, "args", list_words(trial->args));

	if (trial->answer)
		json_object_set_new(test, "stdout", json_pack("{s:s}", "file", trial->answer->path));
	if (trial->files)
		json_object_set_new(test, "files", json_pack("{s:{s:s}}", ".", "file", trial->files));
	if (!package->is_interactive)
		return test;
	json_object_set_new(test, "judge",
	                    json_pack("{s:s, s:o}", "program", package->validator_path->text, "args",
	                              list_words(trial->validator_args)));
	/* A judge may give a test no more than its points. What its score is worth is for the groups to say.
	 */
	json_object_set_new(test, "points", json_real(MAX_POINTS));
	return test;
}

static GBytes *describe_suite(const Package *package, const Assignment *assignment)
{
	json_t *tests = json_array();

	EACH (Trial, trial, package->trials)
		json_array_append_new(tests, describe_test(package, trial));

	json_auto_t *document = json_pack("{s:{s:o}, s:o}", "limits", "memory",
	                                  json_sprintf("%" G_GUINT64_FORMAT "KiB",
	                                               assignment_memory(assignment, package->memory) / KIB),
	                                  "tests", tests);
	g_autofree char *text = json_to_text(document);

	return bytes_from_text(text);
}

static gboolean build_programs(Package *package, Container *container, GError **error)
{
	Suite *suite = package->suite;

	suite->container = container;
	if (package->validator_path)
		package->validator = suite_validator(suite, package->validator_path, error);
	if (package->grader_path && !*error)
		package->grader = suite_validator(suite, package->grader_path, error);
	suite->container = NULL;
	return !*error;
}

gboolean package_translate(Package *package, Assignment *assignment, Container *container, GError **error)
{
	if (package->has_validator)
		package->validator_path =
			find_program(package, "output_validator", "output_validators", error);
	if (package->has_grader && !*error)
		package->grader_path = find_program(package, "grader", "graders", error);
	if (*error)
		return FALSE;

	g_autoptr(GBytes) document = describe_suite(package, assignment);
	File marker = {.path = (char *)package->settings->file, .mode = MODE_FILE, .content = document};
	Files *stored = assignment->files;

	/* The suite reads the assignment's files, and leaves itself as its state. */
	assignment->files = package->files;

	gboolean loaded = format_suite.load(assignment, &marker, container, error);

	package->suite = assignment->state;
	assignment->state = package;
	loaded = loaded && build_programs(package, container, error);
	assignment->files = stored;
	/* Kattis has no rule for it, and the empty answer may be the right one. */
	assignment->empty_score = ANY_SCORE;
	return loaded;
}
