#include "graders/suite/cells.h"

#include "graders/report/report.h"
#include "graders/suite/words.h"

#include <signal.h>
#include <string.h>

#define CELLS_PER_LIMIT 6
/* So many cells can be stopped. At the next, the notebook ends. */
#define MAX_STOPS 3
#define MAX_QUOTED_LINE 100

typedef struct {
	const Limits *limits;
	CellsRun *run;
	GHashTable *cells; /* by number */
	/* From the journal of one run. */
	const Cell *cell;
	guint line;
	gboolean is_done;
} Trial;

void cells_run_clear(CellsRun *run)
{
	g_clear_pointer(&run->passed, g_hash_table_unref);
	g_clear_pointer(&run->troubles, g_hash_table_unref);
	g_clear_pointer(&run->stops, json_decref);
}

gboolean cell_passed(const CellsRun *run, const Cell *cell)
{
	return g_hash_table_contains(run->passed, GUINT_TO_POINTER(cell->number)) && !cell_trouble(run, cell);
}

const char *cell_trouble(const CellsRun *run, const Cell *cell)
{
	return g_hash_table_lookup(run->troubles, GUINT_TO_POINTER(cell->number));
}

static void note_trouble(const Trial *trial, const char *what)
{
	Span rest = span_of_text(trial->cell->source), line = {};

	for (guint at = 0; at < trial->line && span_size(rest); at++)
		line = span_next_line(&rest);

	g_autofree char *code =
		text_printable(line.start ? line.start : "", MIN(span_size(line), MAX_QUOTED_LINE));

	g_hash_table_insert(trial->run->troubles, GUINT_TO_POINTER(trial->cell->number),
	                    g_strdup_printf("%s\n  at line %u: %s", what, trial->line, g_strstrip(code)));
}

/* A line of the journal is EVENT CELL LINE TEXT. */
static void read_event(Trial *trial, Span line)
{
	g_autofree char *text = text_printable(line.start, (gssize)MIN(span_size(line), KIB));
	g_auto(GStrv) words = g_strsplit(text, " ", 4);

	if (g_strv_length(words) < 4)
		return;

	gpointer number = GUINT_TO_POINTER(g_ascii_strtoull(words[1], NULL, 10));
	const Cell *cell = g_hash_table_lookup(trial->cells, number);

	trial->is_done |= g_str_equal(words[0], "done");
	if (!cell)
		return;
	trial->cell = cell;
	if (g_str_equal(words[0], "ended")) {
		g_hash_table_add(trial->run->passed, number);
		return;
	}
	trial->line = g_ascii_strtoull(words[2], NULL, 10);
	if (g_str_equal(words[0], "raised") && !cell_trouble(trial->run, cell)) {
		g_autofree char *what = g_strconcat("raised ", words[3], NULL);

		note_trouble(trial, what);
	}
}

static double cell_seconds(const Limits *limits)
{
	return (double)limits->cpu_ms / CELLS_PER_LIMIT / 1000;
}

static void stop_cell(const Trial *trial, const Outcome *outcome, gboolean is_last)
{
	gboolean is_slow = outcome->end == END_SIGNALLED && outcome->code == SIGPROF;
	g_autofree char *end =
		is_slow ? g_strdup_printf("was stopped after %.3g s, and may be in an endless loop",
	                                  cell_seconds(trial->limits))
			: outcome_describe(outcome, trial->limits);
	g_autofree char *what = g_strconcat(end, is_last ? ", so no later cell was run" : "", NULL);
	g_autofree char *number = g_strdup_printf("%u", trial->cell->number);

	note_trouble(trial, what);
	json_object_set_new(trial->run->stops, number, json_integer(trial->line));
	if (is_last)
		json_object_set_new(trial->run->stops, "last", json_integer(trial->cell->number));
}

static gboolean run_once(Container *container, const Step *plain, const char *path, Trial *trial,
                         Outcome *outcome, GError **error)
{
	json_auto_t *stops = json_pack("{sO}", path, trial->run->stops);
	g_autofree char *stops_text = json_to_text(stops);
	g_autoptr(Words) variables = words_new(NULL);
	char seconds[G_ASCII_DTOSTR_BUF_SIZE];
	Step step = *plain;

	words_add_printf(variables, CELL_STOPS "=%s", stops_text);
	words_add_printf(variables, "GRADESPOOL_CELL_SECONDS=%s",
	                 g_ascii_dtostr(seconds, sizeof seconds, cell_seconds(trial->limits)));
	step.variables = words_vector(variables);

	gint64 start = g_get_monotonic_time();

	if (!container_run(container, &step, outcome, error))
		return FALSE;
	if (outcome->end == END_NOT_RUN)
		return outcome_fail_not_run(outcome, &step, error);
	trial->cell = NULL;
	g_hash_table_remove_all(trial->run->passed);
	for (Span rest = span_of_string(outcome->out); span_size(rest);)
		read_event(trial, span_next_line(&rest));
	trial->run->cpu_ms = outcome->cpu_us / 1000;
	trial->run->wall_ms = (g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND;
	trial->run->peak_memory = outcome->peak_memory;
	return TRUE;
}

static gboolean run_until_done(Container *container, const Step *step, const char *path, Trial *trial,
                               GError **error)
{
	gboolean has_timed_out = FALSE;

	for (guint stops = 0;; stops++) {
		g_auto(Outcome) outcome = {};

		if (!run_once(container, step, path, trial, &outcome, error))
			return FALSE;
		if (trial->is_done || !trial->cell)
			return TRUE;

		/* A cell that sleeps uses up the time on the clock, which is waited for twice at most. */
		gboolean is_last = stops == MAX_STOPS || outcome.end == END_CPU_LIMIT ||
		                   (has_timed_out && outcome.end == END_WALL_LIMIT);

		has_timed_out |= outcome.end == END_WALL_LIMIT;
		stop_cell(trial, &outcome, is_last);
		if (is_last)
			return TRUE;
	}
}

gboolean cells_run(Container *container, Layer files, const Notebook *notebook, const char *path,
                   const Limits *limits, CellsRun *run, GError **error)
{
	g_autofree char *module_path = notebook_module_path(path);
	g_autoptr(GBytes) module = notebook_module(notebook, path);
	g_autoptr(Files) top = files_new();
	g_autoptr(Words) command = words_new("python3", "-B", NULL);
	g_autoptr(GHashTable) cells = g_hash_table_new(NULL, NULL);
	Trial trial = {.limits = limits, .run = run, .cells = cells};

	*run = (CellsRun){.passed = g_hash_table_new(NULL, NULL),
	                  .troubles = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	                  .stops = json_object()};
	EACH (Cell, cell, notebook)
		g_hash_table_insert(cells, GUINT_TO_POINTER(cell->number), cell);
	files_add(top, module_path, MODE_FILE, module);
	words_add_path(command, module_path);

	Step step = {.arguments = words_vector(command),
	             .layers = {files, container_put(container, top, NULL, error)},
	             .limits = *limits};

	if (!step.layers[1] || !run_until_done(container, &step, path, &trial, error))
		return FALSE;
	container_drop(container, step.layers[1]);
	return TRUE;
}
