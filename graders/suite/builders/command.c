/* Any shell command builds it, and `run` runs it. */
#include "graders/suite/program.h"

static gboolean build(Program *program, GError **error)
{
	g_autoptr(Words) command = words_new("sh", "-ec", program->spec->command, NULL);

	if (program->uses & USES_PROGRAM)
		return yaml_fail(program->spec->yaml, error,
		                 "tests run the program, so this build needs 'run'");
	if (!program->spec->command)
		return TRUE;
	return program_run(program, command, error);
}

const Builder builder_command = {
	.name = "command",
	.language = LANGUAGE_NONE,
	.keys = "command libs",
	.usual_file = "main",
	.way = BUILT_PLAINLY,
	.build = build,
};
