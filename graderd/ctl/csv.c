/* Tables for a spreadsheet. */
#include "graderd/ctl/ctl.h"

#include <stdio.h>
#include <string.h>

static void add_cell(GString *table, const json_t *value)
{
	g_autofree char *text = json_is_null(value) ? g_strdup("") : describe_value(value);
	g_autoptr(GString) escaped = g_string_new(text);
	/* A spreadsheet would run a cell that starts as a formula does. */
	gboolean is_risky = *text && strchr("=+-@\t\n ", *text) && !g_str_equal(text, CSV_NO_GRADE);

	g_string_replace(escaped, "\"", "\"\"", 0);
	if (json_is_string(value))
		g_string_append_printf(table, "\"%s%s\"", is_risky ? "'" : "", escaped->str);
	else
		g_string_append(table, text);
}

gboolean csv_write(const char *path, const json_t *rows, GError **error)
{
	gboolean to_output = g_str_equal(path, "-");
	/* Without the mark, Excel reads a file in the system's code page. */
	g_autoptr(GString) table = g_string_new(to_output ? "" : "\xef\xbb\xbf");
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
	progress_clear();
	if (to_output)
		return fputs(table->str, stdout) >= 0;
	return g_file_set_contents_full(path, table->str, (gssize)table->len, G_FILE_SET_CONTENTS_NONE, 0666,
	                                error);
}
