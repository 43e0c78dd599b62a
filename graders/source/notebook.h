/* A Jupyter notebook as Python source. Its stored outputs are never read. */
#pragma once

#include "config/lib/span.h"

#define NOTEBOOK_ENDING ".ipynb"

typedef struct {
	guint number; /* from 1, among the cells of all kinds */
	gboolean is_code;
	char *source;     /* as it was written, with any magics */
	json_t *metadata; /* or NULL */
} Cell;

/* Of Cell, which it owns. */
typedef GPtrArray Notebook;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notebook, g_ptr_array_unref)

gboolean path_is_notebook(const char *path);
/* Where the module that runs it lies: hw.py for hw.ipynb. Any other path comes back as it is. */
char *notebook_module_path(const char *path);

/* The bytes that `notebook_read` would parse: all but the outputs. */
gsize notebook_size(GBytes *content);
/* An empty file has no cells. What is wrong with any other is the submission's fault, and names `path`. */
Notebook *notebook_read(const char *path, GBytes *content, GError **error);
Notebook *notebook_new(void);
Cell *notebook_add(Notebook *notebook, guint number, gboolean is_code, const char *source);

/* The code of all cells as one script, for whatever reads code without running it. */
GBytes *notebook_script(const Notebook *notebook);
/* "cell 3, line 2" for a line of that script; or NULL. */
char *notebook_place(GBytes *script, guint64 line);
/* A module that needs no other file. It runs the cells when it is imported or started, as suite/cells.h says.
 */
GBytes *notebook_module(const Notebook *notebook, const char *path);

/* magics.c: a cell's source as plain Python, in which each line keeps its number. */
char *cell_python(const char *source);
/* What closes the string and the brackets that the code leaves open. */
char *python_closers(const char *code);
