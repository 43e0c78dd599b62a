/*
 * Runs a notebook's cells in order, and says how each ended. A cell that raises is left there. One that hangs
 * or ends the process is stopped at that statement, and the notebook is run anew without the rest of that
 * cell.
 *
 * To run cells of the staff's among the student's, take `notebook_read` and `notebook_add` to put one
 * Notebook together, in which each cell has a number of its own, and give it to `cells_run`. The cells share
 * a process with what reports on them, as unit tests do.
 */
#pragma once

#include "graders/sandbox/container.h"
#include "graders/source/notebook.h"

typedef struct {
	GHashTable *passed;   /* the numbers of the cells that ran to their end without an error */
	GHashTable *troubles; /* for any other that was started, a sentence */
	json_t *stops;        /* for CELL_STOPS: where the cells that hang must stop */
	guint64 cpu_ms, wall_ms, peak_memory; /* of the last run */
} CellsRun;

/* The variable that holds a JSON object with the `stops` of each notebook, by its path. */
#define CELL_STOPS "GRADESPOOL_CELL_STOPS"

/*
 * `files` is the layer of the working folder, which stays as it is. `limits` are for the whole notebook, and
 * a cell gets a sixth of their time. It fails only for a fault that is not the student's.
 */
gboolean cells_run(Container *container, Layer files, const Notebook *notebook, const char *path,
                   const Limits *limits, CellsRun *run, GError **error);
void cells_run_clear(CellsRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CellsRun, cells_run_clear)

gboolean cell_passed(const CellsRun *run, const Cell *cell);
/* What went wrong, to follow "Cell 3": "raised NameError: … at line 2: …". NULL if nothing did. */
const char *cell_trouble(const CellsRun *run, const Cell *cell);
