/* As nbgrader does, this goes by each cell's grade_id, and takes nothing else from the student's metadata. */
#include "graders/formats/nbgrader/sheet.h"

#include <string.h>

/* A notebook of 4 MiB has fewer cells. */
#define FIRST_STAFF_NUMBER 10000000
#define MAX_CANDIDATES 50

/* A copied cell keeps its original's id. As in nbgrader, each grade_id goes to the last cell that has it. */
static GHashTable *index_cells(const Notebook *notebook)
{
	GHashTable *cells = g_hash_table_new(g_str_hash, g_str_equal);

	EACH (Cell, cell, notebook)
		if (cell_grade_id(cell))
			g_hash_table_insert(cells, (char *)cell_grade_id(cell), cell);
	return cells;
}

static gboolean shares_cells(const Sheet *sheet, const File *file)
{
	g_autoptr(Notebook) notebook = notebook_read(file->path, file->content, NULL);
	g_autoptr(GHashTable) cells = notebook ? index_cells(notebook) : NULL;
	guint count = 0;

	EACH (SheetCell, cell, sheet->cells)
		count += cells && g_hash_table_contains(cells, cell->id);
	return 2 * count > sheet->cells->len;
}

static gboolean is_named_as_sheet(const File *file, const GPtrArray *sheets)
{
	EACH (Sheet, sheet, sheets)
		if (g_ascii_strcasecmp(path_name(file->path), sheet->path) == 0)
			return TRUE;
	return FALSE;
}

/* By its name; else by having most of the sheet's cells; else because nothing else can be meant. */
static GPtrArray *find_candidates(const Sheet *sheet, const GPtrArray *sheets, Files *submission)
{
	GPtrArray *candidates = files_shallowest(submission, sheet->path);
	g_autoptr(GPtrArray) all = files_glob(submission, "**");
	g_autoptr(GPtrArray) others = g_ptr_array_new();

	if (candidates->len > 0)
		return candidates;
	/* A browser may have saved a lone one as .json or .txt. */
	EACH (File, file, all)
		if ((path_is_notebook(file->path) || all->len == 1) && !is_named_as_sheet(file, sheets) &&
		    others->len < MAX_CANDIDATES)
			g_ptr_array_add(others, file);
	EACH (File, file, others)
		if (shares_cells(sheet, file))
			g_ptr_array_add(candidates, file);
	EACH (File, file, others)
		if (candidates->len == 0 && sheets->len == 1 && others->len == 1 &&
		    path_is_notebook(file->path))
			g_ptr_array_add(candidates, file);
	return candidates;
}

gboolean sheet_find_copy(const Sheet *sheet, const GPtrArray *sheets, Files *submission, const File **own,
                         GError **error)
{
	g_autoptr(GPtrArray) candidates = find_candidates(sheet, sheets, submission);

	*own = candidates->len > 0 ? candidates->pdata[0] : NULL;
	if (candidates->len > 1)
		return fail(error, FAULT_SUBMISSION,
		            "Both %s and %s could be your %s. Upload only the one to grade.", (*own)->path,
		            ((const File *)candidates->pdata[1])->path, sheet->path);
	return TRUE;
}

void merged_clear(Merged *merged)
{
	g_clear_pointer(&merged->notebook, g_ptr_array_unref);
	g_clear_pointer(&merged->tests, g_hash_table_unref);
	g_clear_pointer(&merged->credits, g_hash_table_unref);
}

typedef struct {
	Merged *merged;
	gboolean with_hidden;
	guint next_number;
} Merging;

static Cell *add_staffs(Merging *merging, const char *source)
{
	return notebook_add(merging->merged->notebook, merging->next_number++, TRUE, source);
}

static void restore(Merging *merging, const SheetCell *cell)
{
	const StaffCode *code = merging->with_hidden ? &cell->whole : &cell->shown;
	Merged *merged = merging->merged;

	if (!cell->is_restored || g_hash_table_contains(merged->tests, cell))
		return;
	g_hash_table_insert(merged->tests, (SheetCell *)cell, add_staffs(merging, code->source));
	if (code->sets_credit)
		g_hash_table_insert(merged->credits, (SheetCell *)cell,
		                    add_staffs(merging, "raise StopIteration(repr(" CREDIT_VARIABLE "))"));
}

/*
 * A cell that the student deleted comes back as late as it can, just before the next one that they kept. So
 * the tests of a notebook that has lost all of its metadata follow the student's code.
 */
void sheet_merge(const Sheet *sheet, const Notebook *own, gboolean with_hidden, Merged *merged)
{
	g_autoptr(GHashTable) kept = index_cells(own);
	g_autoptr(GHashTable) places =
		g_hash_table_new(NULL, NULL); /* a kept Cell to its place in the sheet */
	const SheetCell *const *cells = (const SheetCell *const *)sheet->cells->pdata;
	/* Code that reports on the cells shares their process, so their numbers should not be known
	 * beforehand. */
	Merging merging = {merged, with_hidden, g_random_int_range(FIRST_STAFF_NUMBER, G_MAXINT32 / 2)};
	guint passed = 0;

	*merged = (Merged){notebook_new(), own->len, g_hash_table_new(NULL, NULL),
	                   g_hash_table_new(NULL, NULL)};
	for (guint i = 0; i < sheet->cells->len; i++)
		g_hash_table_insert(places, g_hash_table_lookup(kept, cells[i]->id), GUINT_TO_POINTER(i + 1));
	/* As in Jupyter, where a test may lie under `if __name__ == "__main__":`. */
	add_staffs(&merging, "__name__ = '__main__'");
	/* What comes before the first answer sets things up for it. */
	for (; passed < sheet->cells->len && cells[passed]->role == ROLE_LOCKED; passed++)
		if (!g_hash_table_contains(kept, cells[passed]->id))
			restore(&merging, cells[passed]);
	EACH (Cell, cell, own) {
		guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, cell));

		for (; passed < place; passed++)
			if (!g_hash_table_contains(kept, cells[passed]->id))
				restore(&merging, cells[passed]);
		if (place && cells[place - 1]->is_restored)
			restore(&merging, cells[place - 1]);
		else
			notebook_add(merged->notebook, cell->number, cell->is_code, cell->source);
	}
	for (; passed < sheet->cells->len; passed++)
		restore(&merging, cells[passed]);
}
