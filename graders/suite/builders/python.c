/* A Python script, or the script that a pyproject.toml declares. */
#include "graders/suite/builders/notebook.h"

#include <string.h>

static const char build_shim[] = {
#embed "graders/suite/shims/python_build.py" suffix(, 0)
};

/* What an installed console script does, with the project's folder and its src in place of site-packages. */
static const char call_script[] =
	"import importlib, operator, sys\n"
	"folder, (module, _, function) = sys.argv.pop(1), sys.argv.pop(1).partition(':')\n"
	"sys.path[:0] = [folder, folder + '/src']\n"
	"sys.exit(operator.attrgetter(function.strip())(importlib.import_module(module.strip()))())";

static gboolean check_syntax(Program *program, const File *file, GError **error)
{
	g_autoptr(Words) command = words_new("python3", "-Bc", build_shim, file->path, NULL);
	g_auto(Outcome) outcome = {};

	/* A cell that does not compile costs only what depends on it. */
	if (path_is_notebook(file->path))
		return TRUE;
	return program_step(program, command, &(Step){.shared_arguments = SHIM_ARGUMENTS}, &outcome, error);
}

static void set_command(Program *program)
{
	const Project *project = program->project;
	g_autofree char *script = project->entry ? notebook_module_path(project->entry->path) : NULL;
	Words *command = words_new(NULL);

	program->command = command;
	if (project->import_folder) {
		words_add(command, "env", NULL);
		words_add_printf(command, "PYTHONPATH=" WORK_FOLDER "/%s", project->import_folder);
	}
	words_add(command, "python3", "-B", NULL);
	fields_add_words(command, program->spec->flags);
	if (project->script)
		words_add(command, "-c", call_script, NULL);
	else if (project->module)
		words_add(command, "-m", project->module, NULL);
	else
		words_add_path(command, script);
	program->shared_arguments = program->spec->flags || project->import_folder ? 0 : command->len;
	if (!project->script)
		return;
	g_ptr_array_add(command, g_path_get_dirname(project->manifest->path));
	words_add(command, project->script, NULL);
}

static gboolean build(Program *program, GError **error)
{
	const Project *project = program->project;
	g_autoptr(GPtrArray) graded = project_graded(project);

	if (!program_check_sources(program, error))
		return FALSE;
	if (project->script || project->entry)
		set_command(program);
	else if (program->uses & USES_PROGRAM)
		return project_lacks(project, "main.py", error);
	if (program->uses & USES_CODE && !notebooks_try(program, error))
		return FALSE;
	if (project->entry && program->uses & USES_PROGRAM)
		return check_syntax(program, project->entry, error);
	/* Of several files, one that does not compile costs only the tests that load it. */
	if (graded->len == 1 && language_of_file(((File *)graded->pdata[0])->path) == LANGUAGE_PYTHON)
		return check_syntax(program, graded->pdata[0], error);
	return TRUE;
}

const Builder builder_python = {
	.name = "python",
	.language = LANGUAGE_PYTHON,
	.keys = "flags main",
	.usual_file = "main.py",
	.way = BUILT_PLAINLY,
	.build = build,
	.packages = "python3",
};
