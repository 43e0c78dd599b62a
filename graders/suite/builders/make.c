/* The project's Makefile, and the program that it makes. */
#include "graders/project/names.h"
#include "graders/suite/program.h"

#include <string.h>

/* The programs that the build made, but not the scripts that came with it, nor libraries. */
static GPtrArray *new_programs(const Program *program, Files *after)
{
	g_autoptr(GPtrArray) all = files_list(after);
	GPtrArray *programs = g_ptr_array_new();

	EACH (File, file, all)
		if (file->mode == MODE_PROGRAM && !files_get(program->project->files, file->path) &&
		    !path_ends_in(file->path, ".so .o") && !strstr(file->path, ".so."))
			g_ptr_array_add(programs, file);
	return programs;
}

static const File *find_named(const GPtrArray *programs, const char *name)
{
	EACH (File, file, programs)
		if (g_str_equal(path_name(file->path), name))
			return file;
	return NULL;
}

static const File *only_one_that_is_no_test(const GPtrArray *programs)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();

	EACH (File, file, programs)
		if (!path_suggests_test(file->path))
			g_ptr_array_add(others, file);
	return others->len == 1 ? others->pdata[0] : NULL;
}

/* Of several, the one that is named after the target, or after the source that starts the work, or `main`. */
static const File *choose_program(const Program *program, const GPtrArray *programs)
{
	const Project *project = program->project;
	g_autofree char *stem = project->entry ? path_stem(project->entry->path) : g_strdup("main");
	const File *own = find_named(programs, stem), *usual = find_named(programs, "main");

	if (programs->len == 1)
		return programs->pdata[0];
	if (program->spec->target)
		return find_named(programs, path_name(program->spec->target));
	if (own && (project->entry_is_certain || !usual))
		return own;
	return usual ? usual : only_one_that_is_no_test(programs);
}

static void find_command(Program *program, const File *makefile, const Words *make, Files *after)
{
	g_autoptr(GPtrArray) programs = new_programs(program, after);
	const File *chosen = choose_program(program, programs);

	if (chosen) {
		program->command = words_new(NULL);
		words_add_printf(program->command, WORK_FOLDER "/%s", chosen->path);
	} else if (makefile_has_run_target(makefile)) {
		program->command = words_new(NULL);
		words_add_all(program->command, make);
		words_add(program->command, "-s", "run", NULL);
		program->arguments_variable = "ARGS";
	} else if (programs->len == 0) {
		program_fail(program, "make built no program. The Makefile's first target must build it.");
	} else {
		program_fail(program,
		             "make built several programs, such as %s and %s. Name the one to test 'main'.",
		             ((File *)programs->pdata[0])->path, ((File *)programs->pdata[1])->path);
	}
}

static gboolean build(Program *program, GError **error)
{
	const File *makefile = program->project->build_file;

	if (!makefile)
		return project_lacks(program->project, "a Makefile", error);

	g_autofree char *folder = g_path_get_dirname(makefile->path);
	g_autoptr(Words) make =
		words_new("make", "--no-print-directory", "-f", path_name(makefile->path), NULL);
	g_autofree char *its_target = project_make_target(program->project);
	g_autoptr(Words) command = words_new(NULL);
	Step listing = {.flags = STEP_NAMES_ONLY, .collect = (const char *[]){".", NULL}};
	g_auto(Outcome) outcome = {};

	words_add_printf(make, "--directory=./%s", folder);
	fields_add_words(make, program->spec->flags);
	words_add_all(command, make);
	words_add(command, "-s", program->spec->target ? program->spec->target : its_target, NULL);
	if (!program_step(program, command, &listing, &outcome, error))
		return FALSE;
	if (program->built && program->uses & USES_PROGRAM)
		find_command(program, makefile, make, outcome.files);
	return TRUE;
}

const Builder builder_make = {
	.name = "make",
	.language = LANGUAGE_NONE,
	.keys = "flags target libs",
	.usual_file = "Makefile",
	.way = BUILT_BY_MAKE,
	.build = build,
	.packages = "make g++",
};
