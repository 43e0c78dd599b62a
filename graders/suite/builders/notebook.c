#include "graders/suite/builders/notebook.h"

#include "graders/report/report.h"
#include "graders/suite/cells.h"

#include <string.h>

/* Further ones still run, in each test that imports them. */
#define MAX_TRIED 4
#define MAX_TROUBLES 10
/* Coarse steps, so that the noise in a measurement seldom changes a limit. */
#define TIME_STEP_MS 1000
#define MEMORY_STEP (64 * MIB)

static void log_troubles(Program *program, const Notebook *notebook, const char *name, const CellsRun *run)
{
	guint count = 0;

	EACH (Cell, cell, notebook)
		if (cell_trouble(run, cell) && count++ < MAX_TROUBLES)
			g_string_append_printf(program->log, "Cell %u of %s %s\n", cell->number, name,
			                       cell_trouble(run, cell));
	if (count > MAX_TROUBLES)
		g_string_append_printf(program->log, "%u more cells failed.\n", count - MAX_TROUBLES);
}

static guint64 time_allowed(guint64 taken_ms)
{
	return (2 * taken_ms / TIME_STEP_MS + 1) * TIME_STEP_MS;
}

static gboolean try_notebook(Program *program, const File *file, json_t *stops, GError **error)
{
	const Project *project = program->project;
	g_autoptr(Notebook) notebook = project_read_notebook(project, file, error);
	g_auto(CellsRun) run = {};

	if (!notebook || !cells_run(program->container, program->layer, notebook, file->path,
	                            &program->spec->limits, &run, error))
		return FALSE;
	log_troubles(program, notebook, project_origin(project, file), &run);
	json_object_set(stops, file->path, run.stops);
	program->project->cells.cpu_ms += time_allowed(run.cpu_ms);
	program->project->cells.wall_ms += time_allowed(run.wall_ms);
	program->project->cells.memory += (run.peak_memory / MEMORY_STEP + 1) * MEMORY_STEP;
	return TRUE;
}

gboolean notebooks_try(Program *program, GError **error)
{
	g_autoptr(GPtrArray) graded = project_graded(program->project);
	json_auto_t *stops = json_object();

	/* A build for a memory check is of the same project. */
	if (program->project->cells.stops)
		return TRUE;
	EACH (File, file, graded)
		if (path_is_notebook(file->path) && json_object_size(stops) < MAX_TRIED &&
		    !try_notebook(program, file, stops, error))
			return FALSE;
	if (json_object_size(stops))
		program->project->cells.stops = json_to_text(stops);
	return TRUE;
}

void notebooks_prepare(Process *process)
{
	const Program *program = process->program;
	Limits *limits = &process->step.limits;

	if (!program->project->cells.stops)
		return;
	words_add_printf(process->variables, CELL_STOPS "=%s", program->project->cells.stops);
	limits->cpu_ms += program->project->cells.cpu_ms;
	limits->wall_ms += program->project->cells.wall_ms;
	limits->memory += program->project->cells.memory;
}

static gboolean write_place(const GMatchInfo *match, GString *text, gpointer data)
{
	const File *script = data;
	g_autofree char *whole = g_match_info_fetch(match, 0), *line = g_match_info_fetch(match, 1);
	g_autofree char *place = notebook_place(script->content, g_ascii_strtoull(line, NULL, 10));

	if (place)
		g_string_append_printf(text, "%s, %s", script->path, place);
	else
		g_string_append(text, whole);
	return FALSE;
}

static char *name_cells(const char *text, const File *script)
{
	g_autofree char *path = g_regex_escape_string(script->path, -1);
	g_autofree char *pattern = g_strconcat("(?<![\\w-])", path, ":(\\d+)(?::\\d+)?", NULL);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	char *named = g_regex_replace_eval(regex, text, -1, 0, 0, write_place, (File *)script, NULL);

	return named ? named : g_strdup(text);
}

static void name_cells_in(Result *result, const File *script)
{
	g_autofree char *message = g_steal_pointer(&result->message);
	json_t *detail;
	gsize i;

	result->message = name_cells(message, script);
	json_array_foreach (result->details, i, detail) {
		const char *text = json_get_text(detail, "text");
		g_autofree char *named = text ? name_cells(text, script) : NULL;

		json_set_text(detail, "text", named, -1);
	}
}

void notebooks_explain(const Run *run, const Test *test, Result *result)
{
	/* Kinds that run nothing have read the notebook as one script. */
	if (!test->kind->uses) {
		g_autoptr(GPtrArray) graded = project_graded(run->project);

		EACH (File, file, graded)
			if (path_is_notebook(file->path))
				name_cells_in(result, file);
	}
	if (test->kind->uses & USES_CODE && run->project->cells.stops)
		result_show(result, "Cells that failed", run->program->log->str, run->program->log->len);
}
