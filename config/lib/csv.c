#include "config/lib/csv.h"

#include <string.h>

static void add_cell(GString *table, const json_t *value)
{
	g_autofree char *text = json_is_null(value) ? g_strdup("") : json_describe(value);
	g_autoptr(GString) escaped = g_string_new(text);
	/* A spreadsheet would run a cell that starts as a formula does. */
	gboolean is_risky = *text && strchr("=+-@\t\r\n ", *text) && !g_str_equal(text, CSV_NO_GRADE);

	g_string_replace(escaped, "\"", "\"\"", 0);
	if (json_is_string(value))
		g_string_append_printf(table, "\"%s%s\"", is_risky ? "'" : "", escaped->str);
	else
		g_string_append(table, text);
}

GBytes *csv_write(const json_t *rows, gboolean with_byte_order_mark)
{
	GString *table = g_string_new(with_byte_order_mark ? "\xef\xbb\xbf" : "");
	const json_t *row;
	gsize i;

	json_array_foreach (rows, i, row) {
		for (gsize column = 0; column < json_array_size(json_array_get(rows, 0)); column++) {
			g_string_append(table, column ? "," : "");
			if (column < json_array_size(row))
				add_cell(table, json_array_get(row, column));
		}
		g_string_append(table, "\r\n");
	}
	return g_string_free_to_bytes(table);
}

static void row_free(gpointer data)
{
	CsvRow *row = data;

	g_ptr_array_unref(row->cells);
	g_free(row);
}

/* From its opening quote. Returns what follows the closing one, or NULL if there is none. */
static const char *read_quoted(const char *at, GString *cell)
{
	for (at++; *at; at++) {
		if (at[0] == '"' && at[1] != '"')
			return at + 1;
		if (at[0] == '"')
			at++;
		g_string_append_c(cell, *at);
	}
	return NULL;
}

/* Returns where the cell ends, or NULL if a quote does not. */
static const char *read_cell(const char *at, char separator, GString *cell)
{
	const char ends[] = {separator, '\r', '\n', '\0'};

	at += strspn(at, " ");
	if (*at == '"')
		at = read_quoted(at, cell);
	if (!at)
		return NULL;

	gsize length = strcspn(at, ends);

	g_string_append_len(cell, at, (gssize)length);
	return at + length;
}

/* Returns the start of the next row, or NULL. The row has no cells if all are blank. */
static const char *read_row(const char *at, char separator, GPtrArray *cells)
{
	g_autoptr(GString) cell = g_string_new(NULL);
	guint filled = 0;

	for (;; at++) {
		at = read_cell(at, separator, g_string_truncate(cell, 0));
		if (!at)
			return NULL;
		if (cells->len < CSV_MAX_COLUMNS) {
			g_ptr_array_add(cells, g_strdup(g_strstrip(cell->str)));
			filled = *cell->str ? cells->len : filled;
		}
		if (*at != separator)
			break;
	}
	g_ptr_array_set_size(cells, (int)filled);
	at += *at == '\r';
	return at + (*at == '\n');
}

GPtrArray *csv_read(const char *text, char separator, GError **error)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(row_free);

	for (guint number = 1; *text; number++) {
		g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);

		text = read_row(text, separator, cells);
		if (!text) {
			fail(error, FAULT_SUBMISSION, "Row %u has a quotation mark that is never closed",
			     number);
			return NULL;
		}
		if (cells->len == 0)
			continue;
		if (rows->len == CSV_MAX_ROWS) {
			fail(error, FAULT_SUBMISSION, "The file has more than %d rows", CSV_MAX_ROWS);
			return NULL;
		}

		CsvRow row = {.number = number, .cells = g_steal_pointer(&cells)};

		g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
	}
	return g_steal_pointer(&rows);
}

const char *csv_cell(const CsvRow *row, int column)
{
	return column >= 0 && (guint)column < row->cells->len ? row->cells->pdata[column] : "";
}
