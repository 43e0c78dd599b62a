/* Tables for and from a spreadsheet. */
#pragma once

#include "config/lib/json.h"

#define CSV_NO_GRADE "-"
#define CSV_MAX_ROWS 20000
/* Those further right are left out. */
#define CSV_MAX_COLUMNS 64

/* `rows` is a list of lists, the first of which is the heading. Without the mark, Excel reads a file in the
 * system's code page. */
GBytes *csv_write(const json_t *rows, gboolean with_byte_order_mark);

typedef struct {
	guint number;     /* as a spreadsheet counts */
	GPtrArray *cells; /* without the spaces around them */
} CsvRow;

/* The rows that are not blank, of UTF-8 text. Errors quote none of it. */
GPtrArray *csv_read(const char *text, char separator, GError **error);
/* "" for a column that the row lacks. */
const char *csv_cell(const CsvRow *row, int column);
