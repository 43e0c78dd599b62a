/*
 * The choice of a submission's files. The input is a line of letters for the brief, and then each file after
 * a form feed, with its path on its first line. A sign before the path makes the file the staff's.
 */
#include "graders/intake/intake.h"
#include "graders/project/project.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

typedef struct {
	Brief brief;
	Files *upload;
} Input;

static void add_to(Files **files, const char *path, const char *text)
{
	if (!*files)
		*files = files_new();
	files_add_text(*files, path, text);
}

static void add_file(Input *input, const char *piece)
{
	g_auto(GStrv) parts = g_strsplit(piece, "\n", 2);
	int sign = *piece && strchr("?=!+%", *piece) ? *piece : '\0';
	g_autofree char *path = *piece ? intake_clean_path(parts[0] + (sign != '\0'), NULL) : NULL;
	Brief *brief = &input->brief;

	if (!path || !*path || !parts[1])
		return;
	if (sign == '?')
		g_ptr_array_add(brief->required, g_steal_pointer(&path));
	else if (sign == '=')
		add_to(&brief->solution, path, parts[1]);
	else if (sign == '!')
		add_to(&brief->tests, path, parts[1]);
	else if (sign == '+')
		add_to(&brief->provided, path, parts[1]);
	else if (sign == '%')
		add_to(&brief->starter, path, parts[1]);
	else
		add_to(&input->upload, path, parts[1]);
}

static void read_letters(Brief *brief, const char *letters)
{
	brief->is_built = TRUE;
	brief->runs_program = strchr(letters, 'r') != NULL;
	brief->runs_anything = strchr(letters, 'a') != NULL;
	brief->goes_by_path = strchr(letters, 'g') || brief->provided || brief->starter || brief->tests;
	brief->way = strchr(letters, 'm') ? BUILT_BY_MAKE : BUILT_AS_IT_ASKS;
	brief->language = strchr(letters, 'C')   ? LANGUAGE_C
	                  : strchr(letters, 'J') ? LANGUAGE_JAVA
	                                         : LANGUAGE_NONE;
	brief->main = strchr(letters, 'M') ? "Main" : NULL;
	if (strchr(letters, 'c'))
		g_ptr_array_add(brief->calls, g_strdup("twice(Maths.half(2))"));
	if (strchr(letters, 's'))
		g_ptr_array_add(brief->sources, g_strdup("*.c"));
}

/* A container takes only a tree, and a compiler only files that lie in it. */
static void check_project(Project *project)
{
	g_autoptr(GPtrArray) projects = g_ptr_array_new();
	g_autoptr(GPtrArray) used = project_sources(project);

	g_assert(intake_check_tree(project->files, NULL));
	g_ptr_array_extend_and_steal(used, project_graded(project));
	EACH (File, file, used)
		g_assert(files_get(project->files, file->path));
	project_has_second_main(project);
	project_tests_itself(project);
	project_target(project, "twice(Maths.half(2))");
	project_drop_unneeded(project, "maths.c:1: error", FALSE, &(gboolean){FALSE}, NULL);
	g_ptr_array_add(projects, project);
	json_decref(projects_describe(projects));
}

static gboolean is_tree(Files *files)
{
	return !files || intake_check_tree(files, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) pieces = g_strsplit(text ? text : "", "\f", -1);
	g_autoptr(GError) error = NULL;
	Input input = {.upload = files_new()};
	Brief *brief = &input.brief;

	brief_init(brief);
	for (guint i = 1; pieces[0] && pieces[i]; i++)
		add_file(&input, pieces[i]);
	read_letters(brief, pieces[0] ? pieces[0] : "");
	if (is_tree(input.upload) && is_tree(brief->provided) && is_tree(brief->starter)) {
		g_autoptr(Project) project = project_open(brief, input.upload, &error);

		g_assert(project ? !error : fault_of(error) == FAULT_SUBMISSION);
		if (project)
			check_project(project);
	}
	g_clear_pointer(&brief->solution, g_tree_unref);
	g_clear_pointer(&brief->tests, g_tree_unref);
	g_clear_pointer(&brief->provided, g_tree_unref);
	g_clear_pointer(&brief->starter, g_tree_unref);
	g_tree_unref(input.upload);
	brief_clear(brief);
	return 0;
}
