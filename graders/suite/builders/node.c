/* JavaScript under Node.js. */
#include "graders/suite/build.h"

static const File *declared_main(const Program *program, const File *manifest)
{
	json_auto_t *package = report_parse(manifest->content, 0);
	g_autofree char *folder = g_path_get_dirname(manifest->path);
	g_autofree char *joined = g_build_filename(folder, report_text(package, "main"), NULL);
	g_autofree char *path = intake_clean_path(joined, NULL);
	const File *file = path ? files_get(program->files, path) : NULL;

	return file && S_ISREG(file->mode) ? file : NULL;
}

static gboolean build(Program *program, GError **error)
{
	static const char *const usual[] = {"main.js", "index.js", "main.mjs", "index.mjs", NULL};
	g_autoptr(GPtrArray) sources = program_sources(program, error);
	const File *manifest = NULL;

	if (!sources || (!program->spec->main && !program_find(program, "package.json", &manifest, error)))
		return FALSE;

	const File *script = manifest ? declared_main(program, manifest) : NULL;

	if (!script && !program_find_main(program, usual, &script, error))
		return FALSE;
	/* A call loads its file itself, as a module or not, and reports a syntax error then. */
	if (!(program->uses & USES_PROGRAM))
		return TRUE;
	if (!script)
		return program_lacks(program, "main.js", error);

	g_autoptr(Words) check = words_new("node", "--check", NULL);

	program->command = words_new("node", NULL);
	fields_add_words(program->command, program->spec->flags);
	words_add_path(program->command, script->path);
	words_add_path(check, script->path);
	return program_run(program, check, error);
}

const Builder builder_node = {"node", LANGUAGE_JAVASCRIPT, "flags main", "main.js", "package.json",
                              build,  .packages = "nodejs"};
