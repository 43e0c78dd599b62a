/* Picks the builder whose build file lies least deep, or else the one for the sources. */
#include "graders/suite/build.h"

static const Builder *pick(const Program *program)
{
	const Builder *best = NULL;
	guint least = G_MAXUINT;

	for (const Builder *const *builder = builders; *builder; builder++) {
		g_autoptr(GPtrArray) markers =
			(*builder)->marker ? files_shallowest(program->files, (*builder)->marker) : NULL;
		guint depth =
			markers && markers->len ? path_depth(((File *)markers->pdata[0])->path) : G_MAXUINT;

		if (depth < least) {
			least = depth;
			best = *builder;
		}
	}
	for (const Builder *const *builder = builders; !best && *builder; builder++)
		if (program->language != LANGUAGE_NONE && (*builder)->language == program->language)
			best = *builder;
	return best;
}

static gboolean build(Program *program, GError **error)
{
	const Builder *builder = pick(program);

	if (!builder)
		return !(program->uses & USES_PROGRAM) ||
		       program_lacks(program, "a source file in a known language", error);
	program->builder = builder;
	if (builder->language != LANGUAGE_NONE)
		program->language = builder->language;
	return builder->build(program, error);
}

const Builder builder_auto = {
	"auto",    LANGUAGE_NONE,  "main",
	"main.py", .build = build, .packages = "cmake make g++ python3 default-jdk-headless nodejs"};
