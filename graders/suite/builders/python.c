/* A Python script, or the script that a pyproject.toml declares. */
#include "graders/suite/build.h"

#include <string.h>

EMBED(build_shim, "graders/suite/shims/python_build.py")

/* What an installed console script does, with the project's folder and its src in place of site-packages. */
static const char call_script[] =
	"import importlib, operator, sys\n"
	"folder, (module, _, function) = sys.argv.pop(1), sys.argv.pop(1).partition(':')\n"
	"sys.path[:0] = [folder, folder + '/src']\n"
	"sys.exit(operator.attrgetter(function.strip())(importlib.import_module(module.strip()))())";

static gboolean inspect(Program *program, const File *file, Outcome *outcome, GError **error)
{
	g_autoptr(GBytes) shim = build_shim();
	g_autoptr(Words) command =
		words_new("python3", "-ISc", g_bytes_get_data(shim, NULL), file->path, NULL);

	return program_step(program, command, &(Step){.flags = STEP_RESULT}, outcome, error);
}

/* With no script, it runs `call_script`. */
static void run_with(Program *program, const File *script)
{
	program->command = words_new("python3", "-B", NULL);
	fields_add_words(program->command, program->spec->flags);
	if (script)
		words_add_path(program->command, script->path);
	else
		words_add(program->command, "-c", call_script, NULL);
	program->shared_arguments = program->spec->flags ? 0 : program->command->len;
}

static gboolean use_project(Program *program, const File *project, GError **error)
{
	g_auto(Outcome) outcome = {0};
	g_autofree char *folder = g_path_get_dirname(project->path);

	if (!inspect(program, project, &outcome, error))
		return FALSE;
	if (outcome.result->len) {
		run_with(program, NULL);
		words_add(program->command, folder, outcome.result->str, NULL);
	}
	return TRUE;
}

static gboolean build(Program *program, GError **error)
{
	g_autoptr(GPtrArray) sources = program_sources(program, error);
	const File *project = NULL, *script = NULL;
	g_auto(Outcome) outcome = {0};

	if (!sources || (!program->spec->main && !program_find(program, "pyproject.toml", &project, error)) ||
	    (project && program->uses & USES_PROGRAM && !use_project(program, project, error)))
		return FALSE;
	if (program->command || !program->built)
		return TRUE;
	if (!program_find_main(program, (const char *[]){"main.py", "__main__.py", NULL}, &script, error))
		return FALSE;
	if (!script)
		return !(program->uses & USES_PROGRAM) || program_lacks(program, "main.py", error);
	run_with(program, script);
	return inspect(program, script, &outcome, error);
}

const Builder builder_python = {"python",         LANGUAGE_PYTHON, "flags main",         "main.py",
                                "pyproject.toml", build,           .packages = "python3"};
