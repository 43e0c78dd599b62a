#include "graders/source/outline.h"
#include "graders/suite/build.h"
#include "graders/suite/kinds/own_tests/own_tests.h"

#include <string.h>

#define TESTS_OBJECT BUILD_OUTPUT "/tests.o"
#define TESTS_PROGRAM BUILD_OUTPUT "/tests"
#define START_OBJECT BUILD_OUTPUT "/start.o"
#define TEST_CLASSES WORK_FOLDER "/" BUILD_OUTPUT "/tests"
#define VERSION_CLASSES WORK_FOLDER "/" VERSION_FOLDER

static const char python_shim[] = {
#embed "graders/suite/shims/python_own_tests.py" suffix(, 0)
};
static const char python_check[] = {
#embed "graders/suite/shims/python_build.py" suffix(, 0)
};
static const char java_runner[] = {
#embed "graders/suite/shims/GradespoolOwnTests.java" suffix(, 0)
};
static const char java_coverage[] = {
#embed "graders/suite/shims/GradespoolCoverage.java" suffix(, 0)
};

static void add_paths(Words *command, const GPtrArray *files)
{
	EACH (File, file, files)
		words_add_path(command, file->path);
}

static void add_flags(Words *command, const Subject *subject)
{
	if (subject->build->builder->language == subject->language)
		fields_add_words(command, subject->build->flags);
}

static void compile_python(const Subject *subject, Files *sources, gboolean covers, Words *command)
{
	g_autoptr(GPtrArray) modules = language_sources(sources, LANGUAGE_PYTHON);

	words_add(command, "python3", "-Bc", python_shim, "compile", NULL);
	add_paths(command, modules);
}

static void check_python(const Subject *subject, const GPtrArray *tests, Words *command)
{
	words_add(command, "sh", "-ec", "for file; do python3 -ISc \"$0\" \"$file\"; done", python_check,
	          NULL);
	add_paths(command, tests);
}

static void run_python(const Subject *subject, const GPtrArray *tests, gboolean covers, Words *command)
{
	words_add(command, "python3", "-Bc", python_shim, covers ? "cover" : "test", NULL);
	add_paths(command, tests);
}

static char *classpath_of(const Subject *subject)
{
	static const char *const coverage_jars[] = {"org.jacoco.core", "asm-all"};
	g_autoptr(Words) entries = words_new(VERSION_CLASSES, TEST_CLASSES, NULL);

	fields_add_words(entries, subject->build->libs);
	java_add_junit(entries);
	for (gsize i = 0; i < G_N_ELEMENTS(coverage_jars); i++)
		words_add_printf(entries, "/usr/share/java/%s.jar", coverage_jars[i]);
	return g_strjoinv(":", (char **)entries->pdata);
}

static void add_javac(Words *command, const Subject *subject, const char *output, const GPtrArray *sources)
{
	g_autofree char *classpath = classpath_of(subject);
	g_autoptr(Words) compiler = java_compiler(classpath, output);

	words_add_all(command, compiler);
	add_flags(command, subject);
	add_paths(command, sources);
}

/* The runners are compiled with the version, which spares each run that work. */
static void compile_java(const Subject *subject, Files *sources, gboolean covers, Words *command)
{
	files_add_text(sources, "GradespoolOwnTests.java", java_runner);
	if (covers)
		files_add_text(sources, "GradespoolCoverage.java", java_coverage);

	g_autoptr(GPtrArray) classes = language_sources(sources, LANGUAGE_JAVA);

	add_javac(command, subject, VERSION_CLASSES, classes);
}

static void build_java(const Subject *subject, const GPtrArray *tests, Words *command)
{
	g_autoptr(GString) roots = g_string_new(".");

	/* Helpers are compiled if the tests use them. Their packages start at some folder above a test. */
	EACH (File, file, tests)
		for (const char *slash = strchr(file->path, '/'); slash; slash = strchr(slash + 1, '/'))
			g_string_append_printf(roots, ":%.*s", (int)(slash - file->path), file->path);
	add_javac(command, subject, TEST_CLASSES, tests);
	words_add(command, "-sourcepath", roots->str, NULL);
}

static void run_java(const Subject *subject, const GPtrArray *tests, gboolean covers, Words *command)
{
	g_autofree char *classpath = classpath_of(subject);
	g_autoptr(Words) java = java_command(classpath, covers ? "gradespool.GradespoolCoverage"
	                                                       : "gradespool.GradespoolOwnTests");

	/* Most of so short a run would go on optimising JUnit. */
	g_ptr_array_insert(java, 1, g_strdup("-XX:TieredStopAtLevel=1"));
	/* As under Maven, Gradle and the IDEs. */
	g_ptr_array_insert(java, 1, g_strdup("-ea"));
	words_add_all(command, java);
	words_add(command, WORK_FOLDER "/" BUILD_OUTPUT, NULL);
}

static void add_c_compiler(Words *command, const Subject *subject, Language language)
{
	g_autoptr(GPtrArray) headers = files_list(subject->interface);

	words_add(command, language == LANGUAGE_C ? "gcc" : "g++", "-iquote.", NULL);
	if (language == subject->language)
		add_flags(command, subject);
	EACH (File, header, headers) {
		g_autofree char *folder = g_path_get_dirname(header->path);

		if (path_ends_in(header->path, HEADER_ENDINGS))
			words_add_printf(command, "-idirafter./%s", folder);
	}
}

/* Always so that lines are counted. A version then looks the same whatever it is run for. */
static void compile_c(const Subject *subject, Files *sources, gboolean covers, Words *command)
{
	g_autoptr(GPtrArray) units = language_sources(sources, subject->language);
	g_autoptr(GString) script = g_string_new(NULL);
	guint count = 0;

	EACH (File, unit, units) {
		g_autoptr(Words) line = words_new(NULL);

		add_c_compiler(line, subject, language_of_file(unit->path));
		words_add(line, "-O0", "-g0", "--coverage", "-c", "-o", NULL);
		words_add_printf(line, VERSION_FOLDER "/%u.o", count++);
		words_add_path(line, unit->path);

		g_autofree char *quoted = words_quote(line);

		g_string_append_printf(script, "%s\n", quoted);
	}
	/* The tests have a main of their own. */
	g_string_append(script, "for object in " VERSION_FOLDER
	                        "/*.o; do objcopy --localize-symbol=main $object; done");
	words_add(command, "sh", "-ec", script->str, NULL);
}

static Language language_of_tests(const GPtrArray *tests)
{
	EACH (File, file, tests)
		if (language_of_file(file->path) == LANGUAGE_CPP)
			return LANGUAGE_CPP;
	return LANGUAGE_C;
}

static gboolean use_googletest(const GPtrArray *tests)
{
	EACH (File, file, tests) {
		Span text = span_of_bytes(file->content);

		if (memmem(text.start, span_size(text), "gtest/gtest.h", strlen("gtest/gtest.h")))
			return TRUE;
	}
	return FALSE;
}

static void build_c(const Subject *subject, const GPtrArray *tests, Words *command)
{
	add_c_compiler(command, subject, language_of_tests(tests));
	words_add(command, "-UNDEBUG", "-r", "-nostdlib", "-o", TESTS_OBJECT, NULL);
	add_paths(command, tests);
}

static gboolean have_void_main(const GPtrArray *tests)
{
	EACH (File, file, tests) {
		g_autoptr(Outline) outline = outline_read(file->content, language_of_file(file->path));

		if (outline->main_is_void)
			return TRUE;
	}
	return FALSE;
}

/* A void main exits with whatever a register held, so this one calls it and then returns 0. */
static const char wrap_main[] =
	"echo 'void __real_main(int, char **);"
	" int __wrap_main(int count, char **words) { __real_main(count, words); return 0; }' |"
	" gcc -xc -c -o " START_OBJECT " -\n"
	"set -- -Wl,--wrap=main " START_OBJECT " \"$@\"\n";

static void run_c(const Subject *subject, const GPtrArray *tests, gboolean covers, Words *command)
{
	gboolean is_c = subject->language == LANGUAGE_C && language_of_tests(tests) == LANGUAGE_C;

	words_add(command, "sh", "-ec", NULL);
	words_add_printf(command,
	                 "%ssaid=$(%s --coverage -o " TESTS_PROGRAM " " TESTS_OBJECT " " VERSION_FOLDER
	                 "/*.o \"$@\" -lm 2>&1) || { echo \"$said\" >&3; exit 1; }\n"
	                 "exec 3>&-\n"
	                 "export GTEST_OUTPUT=xml:" OWN_REPORT "\n%s",
	                 have_void_main(tests) ? wrap_main : "", is_c ? "gcc" : "g++",
	                 covers ? TESTS_PROGRAM "\ngcov --json-format --stdout " VERSION_FOLDER
	                                        "/*.o >" OWN_COVERAGE
	                        : "exec " TESTS_PROGRAM);
	words_add(command, "sh", NULL);
	add_flags(command, subject);
	fields_add_words(command, subject->build->libs);
	if (use_googletest(tests))
		words_add(command, "-lgtest_main", "-lgtest", "-pthread", NULL);
}

const Tools *tools_for(Language language)
{
	static const Tools python = {.packages = "python3-pytest",
	                             .preload = "import pytest",
	                             .compile = compile_python,
	                             .build_tests = check_python,
	                             .run = run_python};
	static const Tools java = {.packages = "default-jdk-headless junit4 junit5",
	                           .coverage_packages = "libjacoco-java",
	                           .builds_on_version = TRUE,
	                           .compile = compile_java,
	                           .build_tests = build_java,
	                           .run = run_java};
	static const Tools c = {
		.packages = "g++ libgtest-dev", .compile = compile_c, .build_tests = build_c, .run = run_c};

	if (language_is_c(language))
		return &c;
	if (language == LANGUAGE_JAVA)
		return &java;
	return language == LANGUAGE_PYTHON ? &python : NULL;
}
