/* C and C++ sources, with no build file. */
#include "graders/suite/build.h"

#define EXECUTABLE BUILD_OUTPUT "/program"

Words *c_compiler(const Program *program, Language language)
{
	Words *command = words_new(language == LANGUAGE_C ? "gcc" : "g++", NULL);
	g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) all = files_list(program->files);

	/* Those of make or CMake are not the compiler's, nor are those for C any good for C++. */
	if (program->builder->language == language)
		fields_add_words(command, program->spec->flags);
	/* After the system's, so that a student's string.h or time.h does not replace the standard one. */
	words_add(command, "-iquote.", NULL);
	EACH (File, file, all) {
		char *folder = g_path_get_dirname(file->path);

		if (!path_ends_in(file->path, HEADER_ENDINGS) || g_hash_table_contains(folders, folder)) {
			g_free(folder);
			continue;
		}
		g_hash_table_add(folders, folder);
		words_add_printf(command, "-idirafter./%s", folder);
	}
	return command;
}

void c_add_libraries(Words *command, const Program *program)
{
	fields_add_words(command, program->spec->libs);
	words_add(command, "-lm", NULL);
}

/* gcc goes by the ending, but only in lower case. */
static void add_sources(Words *command, const Program *program, const GPtrArray *sources)
{
	EACH (File, file, sources) {
		Language own = language_of_file(file->path);
		gboolean as_c = own == LANGUAGE_C && program->language == LANGUAGE_C;

		words_add(command, own > LANGUAGE_CPP ? "-xnone" : as_c ? "-xc" : "-xc++", NULL);
		words_add_path(command, file->path);
	}
	words_add(command, "-xnone", NULL);
}

gboolean c_build_object(Program *program, GError **error)
{
	g_autoptr(GPtrArray) sources = program->spec->sources
	                                       ? program_sources(program, error)
	                                       : language_sources(program->files, program->language);
	g_autoptr(Words) command = c_compiler(program, program->language);

	if (!sources)
		return FALSE;
	/* A project may be all headers, or hold several programs. */
	words_add(command, "-r", "-nostdlib", "-Wl,--allow-multiple-definition", "-o", STUDENT_OBJECT, NULL);
	if (sources->len == 0)
		words_add(command, "-xassembler", "-Wa,--noexecstack", "/dev/null", NULL);
	else
		add_sources(command, program, sources);
	return program_run(program, command, error);
}

static gboolean build(Program *program, GError **error)
{
	/* Code that tests only call needs no main function. */
	if (program->uses & USES_CODE && !(program->uses & USES_PROGRAM) && !program->spec->run)
		return TRUE;

	g_autoptr(GPtrArray) sources = program_sources(program, error);
	g_autoptr(Words) command = c_compiler(program, program->language);

	if (!sources)
		return FALSE;
	words_add(command, "-o", EXECUTABLE, NULL);
	add_sources(command, program, sources);
	c_add_libraries(command, program);
	program->command = words_new(WORK_FOLDER "/" EXECUTABLE, NULL);
	return program_run(program, command, error);
}

const Builder builder_c = {"c",      LANGUAGE_C,     "flags libs sources",
                           "main.c", .build = build, .packages = "gcc libc6-dev"};
const Builder builder_cpp = {"cpp",      LANGUAGE_CPP,   "flags libs sources",
                             "main.cpp", .build = build, .packages = "g++"};
