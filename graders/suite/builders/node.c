/* JavaScript under Node.js. */
#include "graders/suite/program.h"

static gboolean build(Program *program, GError **error)
{
	const File *script = program->project->entry;

	if (!program_check_sources(program, error))
		return FALSE;
	/* A call loads its file itself, as a module or not, and reports a syntax error then. */
	if (!(program->uses & USES_PROGRAM))
		return TRUE;
	if (!script)
		return project_lacks(program->project, "main.js", error);

	g_autoptr(Words) check = words_new("node", "--check", NULL);

	program->command = words_new("node", NULL);
	fields_add_words(program->command, program->spec->flags);
	words_add_path(program->command, script->path);
	words_add_path(check, script->path);
	return program_run(program, check, error);
}

const Builder builder_node = {
	.name = "node",
	.language = LANGUAGE_JAVASCRIPT,
	.keys = "flags main",
	.usual_file = "main.js",
	.way = BUILT_PLAINLY,
	.build = build,
	.packages = "nodejs",
};
