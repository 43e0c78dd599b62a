/* The builder for the project's build file, or else for its language. */
#include "graders/suite/build.h"

static const Builder *pick(const Project *project)
{
	for (const Builder *const *builder = builders; *builder; builder++) {
		gboolean has_language =
			project->language != LANGUAGE_NONE && (*builder)->language == project->language;

		if (project->toolchain && g_str_equal((*builder)->name, project->toolchain->name))
			return *builder;
		if ((*builder)->way == project->way && (project->way != BUILT_PLAINLY || has_language))
			return *builder;
	}
	return NULL;
}

static gboolean build(Program *program, GError **error)
{
	const Builder *builder = pick(program->project);

	if (!builder && program->uses & USES_PROGRAM)
		return project_lacks(program->project, "a source file in a known language", error);
	if (!builder)
		return TRUE;
	program->builder = builder;
	return builder->build(program, error);
}

const Builder builder_auto = {
	.name = "auto",
	.language = LANGUAGE_NONE,
	.keys = "main",
	.usual_file = "main.py",
	.way = BUILT_AS_IT_ASKS,
	.build = build,
	.packages = "cmake make g++ python3 default-jdk-headless nodejs",
};
