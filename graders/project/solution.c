/* Which of the solution's files starts its program. The student's file of that name is likely to. */
#include "graders/project/catalog.h"

/* A larger solution is taken to have no one program. */
#define MAX_SOLUTION_FILES 100

static gboolean is_used_by_other(const File *file, const Outline *own, const GPtrArray *programs)
{
	g_autofree char *stem = path_stem(file->path);

	EACH (Outline, program, programs)
		if (program != own && g_hash_table_contains(program->words, stem))
			return TRUE;
	return FALSE;
}

static gboolean may_start(const File *file, const Outline *outline)
{
	return outline->starts == STARTS_SURELY || (outline->has_code && path_usual_start(file->path));
}

static void read_sources(Files *solution, GPtrArray *files, GPtrArray *outlines)
{
	g_autoptr(GPtrArray) all = files_list(solution);

	EACH (File, file, all) {
		Language language = language_of_file(file->path);

		if (!S_ISREG(file->mode) || language == LANGUAGE_NONE ||
		    path_ends_in(file->path, HEADER_ENDINGS) || path_is_hidden(file->path) ||
		    path_is_notebook(file->path) || files->len == MAX_SOLUTION_FILES)
			continue;
		g_ptr_array_add(files, file);
		g_ptr_array_add(outlines, outline_read(file->content, language));
	}
}

void catalog_read_solution(Catalog *catalog)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new(), programs = g_ptr_array_new();
	g_autoptr(GPtrArray) outlines = g_ptr_array_new_with_free_func((GDestroyNotify)outline_free);
	/* Tests that want a file of their own run that, whatever else there is. */
	gboolean has_one_program = catalog->brief.wanted->len == 0;
	gboolean has_usual = FALSE;

	if (!catalog->brief.solution || !catalog->brief.runs_program || catalog->candidates->len < 2)
		return;
	read_sources(catalog->brief.solution, files, outlines);
	for (guint i = 0; i < files->len; i++) {
		const File *file = files->pdata[i];

		if (!may_start(file, outlines->pdata[i]) ||
		    (path_suggests_test(file->path) && files->len > 1))
			continue;
		g_ptr_array_add(programs, outlines->pdata[i]);
		has_usual |= path_usual_start(file->path) > 0;
	}
	for (guint i = 0; i < files->len; i++) {
		const File *file = files->pdata[i];
		gboolean starts = g_ptr_array_find(programs, outlines->pdata[i], NULL);

		if (starts && has_one_program)
			starts = has_usual ? path_usual_start(file->path) > 0
			                   : !is_used_by_other(file, outlines->pdata[i], programs);
		catalog->solution_starts |= starts;
		/* With no program that can be seen, the solution says nothing against any file. */
		EACH (Candidate, namesake, catalog_namesakes(catalog, file->path))
			if (programs->len && namesake->part_in_solution != SOLUTION_STARTS_THERE)
				namesake->part_in_solution =
					starts ? SOLUTION_STARTS_THERE : SOLUTION_STARTS_ELSEWHERE;
	}
}
