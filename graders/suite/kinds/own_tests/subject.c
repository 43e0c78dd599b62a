#include "graders/suite/explain/explain.h"
#include "graders/suite/helper.h"
#include "graders/suite/kinds/own_tests/own_tests.h"
#include "graders/suite/values.h"

#include <string.h>

static Files *own_files(Suite *suite)
{
	return suite_own(suite, files_new(), (GDestroyNotify)g_tree_unref);
}

static gboolean is_code(const char *path)
{
	return language_of_file(path) != LANGUAGE_NONE && !path_ends_in(path, HEADER_ENDINGS);
}

static gboolean is_among(Files *files, const File *file, const Yaml *patterns)
{
	for (guint i = 0; i < yaml_count(patterns); i++) {
		const char *pattern = yaml_at(patterns, i)->text;
		g_autofree char *anywhere = g_strconcat("**/", pattern, NULL);
		g_autoptr(GPtrArray) matches = files_glob(files, pattern);

		g_ptr_array_extend_and_steal(matches, files_glob(files, anywhere));
		if (g_ptr_array_find(matches, file, NULL))
			return TRUE;
	}
	return FALSE;
}

/* Provided code is compiled into each version. Only headers and provided data lie beside the tests. */
static void sort_files(Subject *subject, Files *files, const Yaml *of, gboolean is_secret)
{
	g_autoptr(GPtrArray) all = files_glob(files, "**");

	EACH (File, file, all) {
		if (is_among(files, file, subject->test_files))
			continue;
		if (is_code(file->path) && (!of || is_among(files, file, of)))
			files_add(subject->sources, file->path, file->mode, file->content);
		if (path_ends_in(file->path, HEADER_ENDINGS) || (!is_secret && !is_code(file->path)))
			files_add(subject->interface, file->path, file->mode, file->content);
	}
}

static Language language_of_sources(Files *sources)
{
	static const Language by_rank[] = {LANGUAGE_CPP, LANGUAGE_C, LANGUAGE_JAVA, LANGUAGE_PYTHON};
	g_autoptr(GPtrArray) all = files_list(sources);

	for (gsize i = 0; i < G_N_ELEMENTS(by_rank); i++)
		EACH (File, file, all)
			if (language_of_file(file->path) == by_rank[i])
				return by_rank[i];
	return LANGUAGE_NONE;
}

Subject *subject_load(Suite *suite, const Test *test, const Yaml *test_files, const Yaml *of, GError **error)
{
	Subject *subject = suite_own(suite, g_new(Subject, 1), g_free);

	*subject = (Subject){.test_files = test_files,
	                     .build = &suite->build,
	                     .sources = own_files(suite),
	                     .interface = own_files(suite),
	                     .first_test = test};
	if (suite->solution_files)
		sort_files(subject, suite->solution_files, of, TRUE);
	subject->language = language_of_sources(subject->sources);
	subject->tools = tools_for(subject->language);
	if (!subject->tools) {
		yaml_fail(
			test->yaml, error,
			"'own_tests' needs a 'solution' with the Python, Java, C or C++ to test, beside tests of it");
		return NULL;
	}
	if (suite->provided)
		sort_files(subject, suite->provided, NULL, FALSE);
	assignment_use_packages(suite->assignment, subject->tools->packages);
	return subject;
}

/* The path in the subject that a file of a version stands for. A lone file may have any name. */
static const char *replaced_path(const Subject *subject, const File *file, gboolean is_alone)
{
	g_autoptr(GPtrArray) namesakes = files_shallowest(subject->sources, path_name(file->path));
	g_autoptr(GPtrArray) all = files_list(subject->sources);

	if (files_get(subject->sources, file->path))
		return file->path;
	if (namesakes->len == 1)
		return ((const File *)namesakes->pdata[0])->path;
	return is_alone && all->len == 1 ? ((const File *)all->pdata[0])->path : NULL;
}

static gboolean replace_sources(const Suite *suite, const Subject *subject, const Yaml *path, Files *sources,
                                GError **error)
{
	g_autoptr(Files) tree = value_tree(suite, path, error);

	if (!tree)
		return FALSE;

	g_autoptr(GPtrArray) all = files_glob(tree, "**");
	guint count = 0;

	EACH (File, file, all) {
		const File *header = files_get(subject->interface, file->path);
		const char *replaced =
			is_code(file->path) ? replaced_path(subject, file, all->len == 1) : NULL;

		if (path_ends_in(file->path, HEADER_ENDINGS) &&
		    !(header && g_bytes_equal(header->content, file->content)))
			return yaml_fail(path, error,
			                 "a version cannot change %s, since students' tests can read headers",
			                 file->path);
		if (replaced)
			files_add(sources, replaced, file->mode, file->content);
		count += replaced != NULL;
	}
	if (count == 0)
		return yaml_fail(
			path, error,
			"%s replaces none of the solution's files; put it in a folder, under the name of one",
			path->text);
	return TRUE;
}

static Files *compile(const Subject *subject, const Version *version, Container *container, GError **error)
{
	g_autoptr(Files) files = files_new();
	g_autoptr(Words) command = words_new(NULL);
	g_auto(Outcome) outcome = {};

	files_add_all(files, version->sources);
	subject->tools->compile(subject, files, version->covers, command);
	files_add_all(files, subject->interface);
	files_add(files, VERSION_FOLDER, MODE_FOLDER, NULL);

	Step step = {.arguments = words_vector(command),
	             .layers = {container_put(container, files, NULL, error)},
	             .limits = helper_limits,
	             .collect = (const char *[]){VERSION_FOLDER, NULL}};

	if (!step.layers[0] || !container_run(container, &step, &outcome, error))
		return NULL;
	container_drop(container, step.layers[0]);
	if (!outcome_succeeded(&outcome)) {
		helper_fail(version->origin, "this code does not build; the compiler", &outcome, error);
		return NULL;
	}
	return g_tree_ref(outcome.files);
}

/* All that decides what is compiled. Bytecode and counts of lines suit only the tools of one image. */
static char *memo_of(const Suite *suite, const Subject *subject, const Version *version)
{
	g_autoptr(Files) files = files_new();
	g_autoptr(Words) words = words_new(NULL);

	files_add_all(files, version->sources);
	subject->tools->compile(subject, files, version->covers, words);
	words_add(words, suite_image(suite), NULL);

	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all)
		g_ptr_array_add(words, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file->content));

	g_autofree char *line = words_quote(words);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, line, -1);

	return g_strdup_printf("versions/%.16s", digest);
}

const Version *subject_version(Suite *suite, const Subject *subject, const Yaml *path, gboolean covers,
                               GError **error)
{
	Version *version = suite_own(suite, g_new0(Version, 1), g_free);

	version->covers = covers;
	version->origin = path ? path : suite->solution;
	version->sources = own_files(suite);
	files_add_all(version->sources, subject->sources);
	if (path && !replace_sources(suite, subject, path, version->sources, error))
		return NULL;
	version->name = suite_own(suite, memo_of(suite, subject, version), g_free);
	if (!suite_recall(suite, version->name)) {
		g_autoptr(Files) compiled = compile(subject, version, suite->container, error);

		if (!compiled)
			return NULL;
		suite_remember_files(suite, version->name, compiled);
	}
	version->compiled =
		suite_own(suite, suite_recall_files(suite, version->name), (GDestroyNotify)g_tree_unref);
	return version;
}

GPtrArray *subject_tests(const Subject *subject, const Run *run)
{
	g_autoptr(GPtrArray) matches = run_own_sources(run, subject->test_files);
	GPtrArray *tests = g_ptr_array_new();

	EACH (File, file, matches)
		if (is_code(file->path) && !g_ptr_array_find(tests, file, NULL))
			g_ptr_array_add(tests, file);
	return tests;
}

/* Beginners include sign.c itself. That code is linked in, so its header is all that they need. */
static void add_stand_ins(const Subject *subject, Files *files)
{
	g_autoptr(GPtrArray) sources = files_list(subject->sources);

	EACH (File, source, sources) {
		g_autofree char *stem = g_strndup(source->path, strrchr(source->path, '.') - source->path);
		g_autofree char *header = g_strconcat(stem, ".h", NULL);
		g_autofree char *line = g_strdup_printf("#include \"%s\"\n", path_name(header));

		if (files_get(subject->interface, header))
			files_add_text(files, source->path, line);
	}
}

static gboolean is_version_of(const Subject *subject, const File *file)
{
	g_autoptr(GPtrArray) namesakes = files_shallowest(subject->sources, path_name(file->path));

	return namesakes->len > 0;
}

/* The student's data, headers and helpers come along. Their own version of the code does not. */
static Files *files_to_build(const Subject *subject, const Run *run, const GPtrArray *tests)
{
	g_autoptr(GPtrArray) all = files_glob(run->project->files, "**");
	Files *files = files_new();

	EACH (File, file, all)
		if (!is_version_of(subject, file) && !g_str_has_prefix(file->path, BUILD_OUTPUT "/"))
			files_add(files, file->path, file->mode, file->content);
	EACH (File, file, tests)
		files_add(files, file->path, file->mode, file->content);
	if (language_is_c(subject->language))
		add_stand_ins(subject, files);
	files_add_all(files, subject->interface);
	files_add(files, BUILD_OUTPUT, MODE_FOLDER, NULL);
	return files;
}

static char *package_of(const File *file)
{
	g_autoptr(Source) source = source_read(file);
	const Fact *package = source_find(source, FACT_PACKAGE, NULL);

	return g_strdup(package ? package->name : "");
}

/* An IDE puts a new class in a package, from which none of the unnamed package can be seen. */
static void blame_package(const Subject *subject, const GPtrArray *tests, Result *result)
{
	g_autoptr(GPtrArray) classes = language_sources(subject->sources, LANGUAGE_JAVA);

	EACH (File, file, classes) {
		g_autofree char *package = package_of(file);

		if (*package)
			return;
	}
	EACH (File, file, tests) {
		g_autofree char *package = package_of(file);

		if (*package)
			result_fail(
				result, VERDICT_BUILD_FAILED,
				"Your tests do not build. The code that they test is in no package, so remove the line "
				"\"package %.200s;\" from %s.",
				package, path_name(file->path));
	}
}

gboolean subject_build_tests(const Subject *subject, const Version *correct, Run *run, Layer *layer,
                             Result *result, GError **error)
{
	g_autoptr(GPtrArray) tests = subject_tests(subject, run);
	g_autoptr(Files) files = files_to_build(subject, run, tests);
	g_autoptr(Words) command = words_new(NULL);
	Program base = *run->program;

	if (tests->len == 0) {
		result_fail(result, VERDICT_BUILD_FAILED, "Your submission has no tests in %s.",
		            language_name(subject->language));
		return TRUE;
	}
	base.language = subject->language;
	base.layer = container_put(run->container,
	                           subject->tools->builds_on_version ? correct->compiled : NULL, NULL, error);

	g_autoptr(Program) program = base.layer ? program_extend(&base, files, error) : NULL;

	subject->tools->build_tests(subject, tests, command);
	if (!program || !program_run(program, command, error))
		return FALSE;
	if (program->built) {
		*layer = program->layer;
		return TRUE;
	}

	g_autoptr(GString) log = explain_build(run, program);

	result_fail(result, VERDICT_BUILD_FAILED, "Your tests do not build.");
	if (strstr(log->str, "error: cannot find symbol"))
		blame_package(subject, tests, result);
	result_show(result, "The compiler said", log->str, log->len);
	return TRUE;
}

gboolean subject_run_tests(const Subject *subject, const Version *version, Layer tests, gboolean covers,
                           Process *process, GError **error)
{
	Container *container = process->run->container;
	g_autoptr(GPtrArray) files = subject_tests(subject, process->run);
	Step *step = &process->step;
	g_auto(Result) measured = {};

	process->subject = "Your tests";
	subject->tools->run(subject, files, covers, process->command);
	words_add(process->collect, OWN_REPORT, OWN_COVERAGE, NULL);
	step->flags |= STEP_DROP_EXCESS | (language_is_c(subject->language) ? STEP_RESULT : 0);
	step->keep = 64 * KIB;
	step->preload = subject->tools->preload;
	step->shared_arguments = step->preload ? SHIM_ARGUMENTS : 0;
	step->layers[0] = tests;
	step->layers[1] = container_put(container, version->compiled, NULL, error);
	if (!step->layers[1] || !process_run(process, &measured, error))
		return FALSE;
	container_drop(container, step->layers[1]);
	return TRUE;
}
