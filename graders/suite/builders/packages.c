#include "graders/suite/builders/packages.h"

#include "graders/source/manifest.h"

#include <string.h>

/* The libraries that courses use most. Any other is for the assignment's setup.sh to install. */
static const struct {
	const char *name, *package;
} libraries[] = {
	{"numpy", "python3-numpy"},
	{"pandas", "python3-pandas"},
	{"matplotlib", "python3-matplotlib"},
	{"scipy", "python3-scipy"},
	{"sklearn", "python3-sklearn"},
	{"org.assertj:assertj-core:", "libassertj-core-java"},
	{"org.mockito:mockito-core:", "libmockito-java"},
	{"com.google.code.gson:gson:", "libgoogle-gson-java"},
	{"com.google.guava:guava:", "libguava-java"},
	{"org.apache.commons:commons-lang3:", "libcommons-lang3-java"},
};

static void use_library(Suite *suite, const char *name)
{
	for (gsize i = 0; i < G_N_ELEMENTS(libraries); i++) {
		const char *known = libraries[i].name;

		if (g_str_has_prefix(name, known) && (strchr(known, ':') || strchr(".", name[strlen(known)])))
			assignment_use_packages(suite->assignment, libraries[i].package);
	}
}

static void use_imports(Suite *suite, const File *file)
{
	g_autoptr(Notebook) notebook =
		path_is_notebook(file->path) ? notebook_read(file->path, file->content, NULL) : NULL;
	g_autoptr(GBytes) code = notebook ? notebook_script(notebook) : g_bytes_ref(file->content);
	g_autoptr(Source) source = source_read_text(code, LANGUAGE_PYTHON);

	EACH (Fact, fact, source->facts)
		if (fact->kind == FACT_IMPORT)
			use_library(suite, fact->name);
}

static void use_solutions(Suite *suite)
{
	g_autoptr(GPtrArray) all =
		suite->solution_files ? files_list(suite->solution_files) : g_ptr_array_new();

	EACH (File, file, all) {
		if (language_of_file(file->path) == LANGUAGE_PYTHON)
			use_imports(suite, file);
		if (!path_is_manifest(file->path))
			continue;

		g_autoptr(Manifest) manifest = manifest_read(file->path, file->content, FALSE);

		EACH (char, library, manifest->libraries)
			use_library(suite, library);
	}
}

void packages_use(Suite *suite, const Part *part)
{
	const Toolchain *toolchain = brief_toolchain(&part->brief);

	if (toolchain)
		assignment_use_packages(suite->assignment, toolchain->packages);
	if (part->index == 0)
		use_solutions(suite);
}
