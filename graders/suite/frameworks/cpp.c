/* Catch2 and GoogleTest. Their main is built once, and so are the tests, for all who have the solution's
 * headers. */
#include "graders/suite/build.h"
#include "graders/suite/frameworks/unit.h"

#define RUNNER BUILD_OUTPUT "/unit"
#define MAIN_SOURCE BUILD_OUTPUT "/main.cpp"
#define TICKET_HEADER BUILD_OUTPUT "/ticket.hpp"
#define MAIN_OBJECT UNIT_SUPPORT "/main.o"
#define LIBRARIES UNIT_SUPPORT "/libraries"
#define TESTS_OBJECT UNIT_SUPPORT "/tests.o"
#define TESTS_HEADERS UNIT_SUPPORT "/headers"

static const guchar catch2_main[] = {
#embed "graders/suite/shims/catch2_main.cpp"
};
static const guchar catch2_header[] = {
#embed "graders/suite/shims/catch2_catch.hpp"
};
static const guchar googletest_main[] = {
#embed "graders/suite/shims/googletest_main.cpp"
};
static const guchar ticket_header[] = {
#embed "graders/suite/shims/ticket.hpp"
};

/* A student's flags are for their own language, and a framework's header is not held to their warnings. */
static Words *compiler(const Unit *unit, const Program *program)
{
	Words *command = c_compiler(program, LANGUAGE_CPP);

	words_add(command, "-Wno-error", "-idirafter" UNIT_SUPPORT, NULL);
	fields_add_words(command, unit->spec.flags);
	return command;
}

static char *digest_headers(const Program *program)
{
	g_autoptr(GPtrArray) all = files_list(program->project->files);
	g_autoptr(GString) listing = g_string_new(program->builder->name);

	EACH (File, file, all) {
		g_autofree char *digest =
			path_ends_in(file->path, HEADER_ENDINGS) || S_ISLNK(file->mode)
				? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file->content)
				: NULL;

		if (digest)
			g_string_append_printf(listing, "%s %s\n", digest, file->path);
	}
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, listing->str, -1);
}

static void add_test_sources(Words *command, const Unit *unit)
{
	g_autoptr(GPtrArray) sources = language_sources(unit->files, LANGUAGE_CPP);

	EACH (File, file, sources)
		words_add_path(command, file->path);
}

/* Shell code. It leaves no object if the tests include one of the solution's files that is no header. */
static char *precompile_tests(const Unit *unit)
{
	g_autoptr(Words) sources = words_new(NULL);

	add_test_sources(sources, unit);

	g_autofree char *quoted = words_quote(sources);

	return g_strdup_printf(
		"set -- \"$@\" %s; [ $(\"$@\" -M | tr -s ' \\\\' '\\n' | grep -cvE ':$|^$|^/(usr|opt)/|\\.(h|hh|hpp)$') != %u ] || "
		"\"$@\" -r -nostdlib -o " TESTS_OBJECT " || :",
		quoted, sources->len);
}

/* `libraries` is shell code that prints the options for linking with the framework. */
static Words *prepare(const Unit *unit, const Program *program, Files *files, GBytes *source,
                      const char *libraries)
{
	g_autoptr(Words) compile = compiler(unit, program);
	Words *command = words_new("sh", "-ec", NULL);
	g_autofree char *headers = digest_headers(program), *tests = precompile_tests(unit);
	g_autoptr(GBytes) ticket = EMBEDDED(ticket_header);

	unit_add_sources(unit, files);
	files_add(files, TICKET_HEADER, MODE_FILE, ticket);
	files_add_text(files, TESTS_HEADERS, headers);
	files_add(files, MAIN_SOURCE, MODE_FILE, source);
	g_bytes_unref(source);
	words_add_printf(command,
	                 "\"$@\" -w -c -o " MAIN_OBJECT " " MAIN_SOURCE "; { %s; } >" LIBRARIES "; %s",
	                 libraries, tests);
	words_add(command, "sh", NULL);
	words_add_all(command, compile);
	return command;
}

/* Version 2 is all in its header, and version 3 is a library. */
static Words *prepare_catch2(const Unit *unit, const Program *program, Files *files)
{
	g_autoptr(GBytes) header = EMBEDDED(catch2_header);

	files_add(files, UNIT_SUPPORT "/catch2/catch.hpp", MODE_FILE, header);
	return prepare(unit, program, files, EMBEDDED(catch2_main),
	               "if nm -uC " MAIN_OBJECT " | grep -q Catch::Session; then echo -lCatch2; fi");
}

static Words *prepare_googletest(const Unit *unit, const Program *program, Files *files)
{
	return prepare(unit, program, files, EMBEDDED(googletest_main), "echo -lgtest -pthread");
}

static char *text_of(const Unit *unit, const char *path)
{
	gsize size;
	const char *text = bytes_text(files_get(unit->support, path)->content, &size);

	return g_strstrip(g_strndup(text, size));
}

/* A Makefile may have made headers of its own. */
static gboolean can_reuse_tests(const Unit *unit, const Program *program)
{
	if (!container_may_reuse(program->container) || !files_get(unit->support, TESTS_OBJECT) ||
	    program->compilers || program->builder->language == LANGUAGE_NONE)
		return FALSE;

	g_autofree char *ours = digest_headers(program), *solutions = text_of(unit, TESTS_HEADERS);

	return g_str_equal(ours, solutions);
}

static Words *build(const Unit *unit, const Program *program)
{
	g_autofree char *line = text_of(unit, LIBRARIES);
	g_auto(GStrv) libraries = g_strsplit(line, " ", -1);
	Words *command = compiler(unit, program);

	words_add(command, "-Wl,--allow-multiple-definition", "-o", RUNNER, MAIN_OBJECT, NULL);
	if (can_reuse_tests(unit, program))
		words_add(command, TESTS_OBJECT, NULL);
	else
		add_test_sources(command, unit);
	words_add(command, STUDENT_OBJECT, NULL);
	fields_add_words(command, unit->spec.libs);
	for (char **library = libraries; *library; library++)
		words_add(command, *library, NULL);
	c_add_libraries(command, program);
	return command;
}

static Words *runner(const Unit *unit, const Program *program)
{
	return words_new(WORK_FOLDER "/" RUNNER, WORK_FOLDER "/" UNIT_CASES, WORK_FOLDER "/" UNIT_REPORT,
	                 NULL);
}

const Framework framework_catch2 = {
	.name = "catch2",
	.packages = "g++ catch2",
	.language = LANGUAGE_CPP,
	.prepare = prepare_catch2,
	.build = build,
	.runner = runner,
};
const Framework framework_googletest = {
	.name = "googletest",
	.packages = "g++ libgtest-dev",
	.language = LANGUAGE_CPP,
	.prepare = prepare_googletest,
	.build = build,
	.runner = runner,
};
