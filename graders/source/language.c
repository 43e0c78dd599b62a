#include "graders/source/language.h"

#include <string.h>

static const struct {
	const char *name, *endings;
} languages[] = {
	[LANGUAGE_C] = {"C", ".c"},
	[LANGUAGE_CPP] = {"C++", ".cc .cp .cpp .cxx .c++ " HEADER_ENDINGS},
	[LANGUAGE_PYTHON] = {"Python", ".py .ipynb"},
	[LANGUAGE_JAVA] = {"Java", ".java"},
	[LANGUAGE_JAVASCRIPT] = {"JavaScript", ".js .mjs .cjs"},
	[LANGUAGE_NONE] = {"source"},
};

const char *language_name(Language language)
{
	return languages[language].name;
}

Language language_of_file(const char *path)
{
	Language language = LANGUAGE_C;

	if (strstr(path, "node_modules/") || strstr(path, "site-packages/"))
		return LANGUAGE_NONE;
	while (language < LANGUAGE_NONE && !path_ends_in(path, languages[language].endings))
		language++;
	return language;
}

gboolean language_is_c(Language language)
{
	return language == LANGUAGE_C || language == LANGUAGE_CPP;
}

gboolean languages_mix(Language one, Language other)
{
	return one == other || (language_is_c(one) && language_is_c(other));
}

GPtrArray *language_sources(Files *files, Language language)
{
	g_autoptr(GPtrArray) all = files_list(files);
	GPtrArray *sources = g_ptr_array_new();

	EACH (File, file, all) {
		Language own = language_of_file(file->path);

		if (S_ISREG(file->mode) && !path_ends_in(file->path, HEADER_ENDINGS) &&
		    (own == language || (own == LANGUAGE_C && language == LANGUAGE_CPP)))
			g_ptr_array_add(sources, file);
	}
	return sources;
}
