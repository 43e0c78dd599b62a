#include "graders/suite/python.h"

#include "graders/source/source.h"

#include <string.h>

/* Each takes longer to import than most tests take to run, and imports those that follow it. */
static const char *const libraries[] = {"pandas", "numpy"};

static const char importer_source[] = {
#embed "graders/suite/shims/python_libraries.py" suffix(, 0)
};

/* Whether the statement with that token is an import that starts at the margin, and so always runs. */
static gboolean is_unconditional(const Source *source, guint at)
{
	while (at > 0 && !source_token(source, at)->starts_line)
		at--;

	const Token *first = source_token(source, at);

	return first->column == 0 && token_is(first, "import from");
}

static gboolean imports(const File *file, const char *module)
{
	Span text = span_of_bytes(file->content);

	/* Most files are spared the lexer. */
	if (language_of_file(file->path) != LANGUAGE_PYTHON ||
	    !memmem(text.start, span_size(text), module, strlen(module)))
		return FALSE;

	g_autoptr(Source) source = source_read_text(file->content, LANGUAGE_PYTHON);
	g_autofree char *inner = g_strconcat(module, ".", NULL);

	EACH (Fact, fact, source->facts)
		if (fact->kind == FACT_IMPORT && is_unconditional(source, fact->name_at) &&
		    (g_str_equal(fact->name, module) || g_str_has_prefix(fact->name, inner)))
			return TRUE;
	return FALSE;
}

static gboolean is_reached(const Project *project, const File *loaded, const char *library)
{
	g_autoptr(GPtrArray) graded = project_graded(project);

	EACH (File, file, graded) {
		const char *name = path_name(file->path);
		g_autofree char *module = g_strndup(name, strcspn(name, "."));

		if (imports(file, library) && imports(loaded, module))
			return TRUE;
	}
	return imports(loaded, library);
}

static const char *find_library(const Project *project, const File *loaded)
{
	for (gsize i = 0; i < G_N_ELEMENTS(libraries); i++)
		if (is_reached(project, loaded, libraries[i]))
			return libraries[i];
	return NULL;
}

void python_share_start(Process *process, const char *preload, const File *loaded)
{
	const char *library = loaded ? find_library(process->run->project, loaded) : NULL;

	process->step.shared_arguments = SHIM_ARGUMENTS;
	process->step.preload = preload;
	if (!library)
		return;

	g_autofree char *longer_preload = g_strdup_printf(
		"exec(r'''%s''', {'LIBRARY': '%s', 'UNSUITED': %d, 'in_each_copy': in_each_copy})\n%s",
		importer_source, library, EXIT_COPY_UNSUITED, preload ? preload : "");

	process->step.preload = g_intern_string(longer_preload);
}
