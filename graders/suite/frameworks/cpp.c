/* Catch2 and GoogleTest. Their main, which takes Catch2 a long time to compile, is built once. */
#include "graders/suite/frameworks/unit.h"

#define RUNNER BUILD_OUTPUT "/unit"
#define MAIN_SOURCE BUILD_OUTPUT "/main.cpp"
#define MAIN_OBJECT UNIT_SUPPORT "/main.o"
#define LIBRARIES UNIT_SUPPORT "/libraries"

EMBED(catch2_main, "graders/suite/shims/catch2_main.cpp")
EMBED(googletest_main, "graders/suite/shims/googletest_main.cpp")

/* A student's flags are for their own language, and a framework's header is not held to their warnings. */
static Words *compiler(const Unit *unit, const Program *program)
{
	Words *command = c_compiler(program, LANGUAGE_CPP);

	words_add(command, "-Wno-error", NULL);
	fields_add_words(command, unit->spec.flags);
	return command;
}

/* `libraries` is shell code that prints the options for linking with the framework. */
static Words *prepare(const Unit *unit, const Program *program, Files *files, GBytes *source,
                      const char *libraries)
{
	g_autoptr(Words) compile = compiler(unit, program);
	Words *command = words_new("sh", "-ec", NULL);

	files_add(files, MAIN_SOURCE, MODE_FILE, source);
	g_bytes_unref(source);
	words_add_printf(command, "\"$@\" -w -c -o " MAIN_OBJECT " " MAIN_SOURCE "; { %s; } >" LIBRARIES,
	                 libraries);
	words_add(command, "sh", NULL);
	words_add_all(command, compile);
	return command;
}

/* Version 2 is all in its header, and version 3 is a library. */
static Words *prepare_catch2(const Unit *unit, const Program *program, Files *files)
{
	return prepare(unit, program, files, catch2_main(),
	               "if nm -uC " MAIN_OBJECT " | grep -q Catch::Session; then echo -lCatch2; fi");
}

static Words *prepare_googletest(const Unit *unit, const Program *program, Files *files)
{
	return prepare(unit, program, files, googletest_main(), "echo -lgtest -pthread");
}

static Words *build(const Unit *unit, const Program *program)
{
	g_autoptr(GPtrArray) sources = language_sources(unit->files, LANGUAGE_CPP);
	Words *command = compiler(unit, program);

	words_add(command, "-Wl,--allow-multiple-definition", "-o", RUNNER, MAIN_OBJECT, NULL);
	EACH (File, file, sources)
		words_add_path(command, file->path);
	words_add(command, STUDENT_OBJECT, NULL);
	fields_add_words(command, unit->spec.libs);
	words_add(command, "@" LIBRARIES, NULL);
	c_add_libraries(command, program);
	return command;
}

static Words *runner(const Unit *unit, const Program *program)
{
	return words_new(WORK_FOLDER "/" RUNNER, WORK_FOLDER "/" UNIT_CASES, WORK_FOLDER "/" UNIT_REPORT,
	                 NULL);
}

const Framework framework_catch2 = {"catch2", "g++ catch2", prepare_catch2, build, runner};
const Framework framework_googletest = {"googletest", "g++ libgtest-dev", prepare_googletest, build, runner};
