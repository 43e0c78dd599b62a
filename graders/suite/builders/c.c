/* C and C++ sources, with no build file. */
#include "graders/suite/build.h"

#define EXECUTABLE BUILD_OUTPUT "/program"

Words *c_compiler(const Program *program, Language language)
{
	Words *command = words_new(language == LANGUAGE_C ? "gcc" : "g++", NULL);
	g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) headers = project_headers(program->project);

	/* Only the builder of this very language has flags for this compiler. Others' are for make, CMake or
	 * C. */
	if (program->builder->language == language)
		fields_add_words(command, program->spec->flags);
	/* After the system's, so that a student's string.h or time.h does not replace the standard one. */
	words_add(command, "-iquote.", NULL);
	EACH (File, header, headers) {
		g_autofree char *folder = g_path_get_dirname(header->path);

		if (g_hash_table_add(folders, g_strdup(folder)))
			words_add_printf(command, "-idirafter./%s", folder);
	}
	/* From here, "../x.h" is found by a source whose folder has become the working folder. */
	words_add(command, "-idirafter" BUILD_OUTPUT, NULL);
	return command;
}

void c_add_libraries(Words *command, const Program *program)
{
	fields_add_words(command, program->spec->libs);
	words_add(command, "-lm", NULL);
}

/* gcc would go by the file's ending, but knows it only in lower case. */
static const char *language_option(const Program *program, const File *source)
{
	Language own = language_of_file(source->path);

	if (own > LANGUAGE_CPP)
		return "-xnone";
	return own == LANGUAGE_C && program->language == LANGUAGE_C ? "-xc" : "-xc++";
}

static void add_sources(Words *command, const Program *program, const GPtrArray *sources)
{
	EACH (File, file, sources) {
		words_add(command, language_option(program, file), NULL);
		words_add_path(command, file->path);
	}
	words_add(command, "-xnone", NULL);
}

static Words *object_command(const Program *program, const GPtrArray *sources)
{
	Words *command = c_compiler(program, program->language);

	/* A project may be all headers, or hold several programs. */
	if (!project_has_doubts(program->project))
		words_add(command, "-Wl,--allow-multiple-definition", NULL);
	words_add(command, "-r", "-nostdlib", "-o", STUDENT_OBJECT, NULL);
	if (sources->len == 0)
		words_add(command, "-xassembler", "-Wa,--noexecstack", "/dev/null", NULL);
	else
		add_sources(command, program, sources);
	return command;
}

gboolean c_build_object(Program *program, GError **error)
{
	if (program->spec->sources && !program_check_sources(program, error))
		return FALSE;
	return program_compile(program, object_command, error);
}

static Words *program_command(const Program *program, const GPtrArray *sources)
{
	Words *command = c_compiler(program, program->language);

	/* The entry comes first, so its main is the one that counts. */
	if (project_has_second_main(program->project))
		words_add(command, "-Wl,--allow-multiple-definition", NULL);
	words_add(command, "-o", EXECUTABLE, NULL);
	add_sources(command, program, sources);
	c_add_libraries(command, program);
	return command;
}

static gboolean asks_for_c89(Span text)
{
	g_autofree char *options = g_strndup(text.start, span_size(text));

	return g_regex_match_simple("-ansi\\b|-std=(c|gnu)(89|90)|-std=iso9899:199[04]|C_STANDARD\\s+90",
	                            options, G_REGEX_RAW, 0);
}

/* Only since C99 does a main that reaches its end return 0. */
gboolean c_status_is_undefined(const Program *program)
{
	const Project *project = program->project;
	const Outline *entry = project->entry_outline;

	if (!entry || !language_is_c(program->language))
		return FALSE;
	if (entry->main_is_void || !entry->main_ends_without_return || program->language == LANGUAGE_CPP)
		return entry->main_is_void;

	g_autoptr(Words) flags = words_new(NULL);

	fields_add_words(flags, program->spec->flags);

	g_autofree char *line = words_quote(flags);

	return asks_for_c89(span_of_text(line)) ||
	       (project->build_file && asks_for_c89(span_of_bytes(project->build_file->content)));
}

static gboolean build(Program *program, GError **error)
{
	/* Code that tests only call needs no main function. */
	if (program->uses & USES_CODE && !(program->uses & USES_PROGRAM) && !program->spec->run)
		return TRUE;
	if (!program_check_sources(program, error))
		return FALSE;
	program->command = words_new(WORK_FOLDER "/" EXECUTABLE, NULL);
	return program_compile(program, program_command, error);
}

const Builder builder_c = {
	.name = "c",
	.language = LANGUAGE_C,
	.keys = "flags libs sources",
	.usual_file = "main.c",
	.build = build,
	.packages = "gcc libc6-dev",
};
const Builder builder_cpp = {
	.name = "cpp",
	.language = LANGUAGE_CPP,
	.keys = "flags libs sources",
	.usual_file = "main.cpp",
	.build = build,
	.packages = "g++",
};
