/*
 * An nbgrader assignment: a folder of source notebooks, which are here called sheets.
 *
 *   sheet.c     reads a source notebook's cells, points and hidden tests
 *   merge.c     finds the student's notebook, and puts the staff's cells back into it
 *   nbgrader.c  has the suite's runner run that, and writes the report
 */
#pragma once

#include "graders/assignment.h"
#include "graders/source/notebook.h"

#define BEGIN_SOLUTION "BEGIN SOLUTION"
#define BEGIN_HIDDEN "BEGIN HIDDEN TESTS"
#define END_HIDDEN "END HIDDEN TESTS"

/* Is given the value of a test's last expression, which nbgrader takes for partial credit. */
#define CREDIT_VARIABLE "_nbgrader_credit"

typedef enum {
	ROLE_ANSWER,  /* the student's to fill in */
	ROLE_LOCKED,  /* the staff's, and worth nothing */
	ROLE_TEST,    /* the staff's, and worth its points if it runs to its end */
	ROLE_BY_HAND, /* worth points that only a person can give */
} CellRole;

typedef struct {
	char *source;
	gboolean sets_credit;
} StaffCode;

/* A cell that has a grade_id. */
typedef struct {
	char *id;
	CellRole role;
	Points points;
	gboolean is_restored; /* the staff's code runs, whatever the student's copy has */
	gboolean has_hidden, has_shown;
	StaffCode shown, whole; /* as it is run without its hidden tests, and with them */
} SheetCell;

typedef struct {
	char *path;
	GPtrArray *cells; /* of SheetCell */
} Sheet;

Sheet *sheet_read(const File *file, GError **error);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)
/* NULL if it has none. */
const char *cell_grade_id(const Cell *cell);

/* merge.c */

/* Sets `own` to the student's copy of the sheet, or to NULL if they sent none. */
gboolean sheet_find_copy(const Sheet *sheet, const GPtrArray *sheets, Files *submission, const File **own,
                         GError **error);

typedef struct {
	Notebook *notebook;
	guint last_own;    /* the student's cells keep their numbers, and the staff's have higher ones */
	GHashTable *tests; /* each SheetCell that was restored to its Cell */
	/* Each that sets CREDIT_VARIABLE to the Cell after it, which raises that value as an error. */
	GHashTable *credits;
} Merged;

void sheet_merge(const Sheet *sheet, const Notebook *own, gboolean with_hidden, Merged *merged);
void merged_clear(Merged *merged);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merged, merged_clear)
