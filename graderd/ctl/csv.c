/* A class's scores, for a spreadsheet. */
#include "graderd/ctl/ctl.h"

#include <stdio.h>
#include <string.h>

/* Keeps only what the table needs, since a class's whole reports can be large. */
void csv_add_report(json_t *rows, const char *submission, const json_t *report)
{
	json_t *row =
		json_pack("{s:O, s:O, s:O, s:O*, s:[]}", "status", json_object_get(report, "status"), "score",
	                  json_object_get(report, "score"), "max_score", json_object_get(report, "max_score"),
	                  "error", json_object_get(report, "error"), "tests");
	const json_t *test;
	gsize i;

	report_set_text(row, "submission", submission, -1);
	json_array_foreach (json_object_get(report, "tests"), i, test)
		json_array_append_new(
			json_object_get(row, "tests"),
			json_pack("[O?, O]", json_object_get(test, "name"), json_object_get(test, "score")));
	json_array_append_new(rows, row);
}

static void add_text(GString *table, const char *text)
{
	g_autoptr(GString) escaped = g_string_new(text);

	g_string_replace(escaped, "\"", "\"\"", 0);
	/* A spreadsheet would run a cell that starts as a formula does. */
	g_string_append_printf(table, "\"%s%s\",",
	                       escaped->len && strchr("=+-@\t\n ", *escaped->str) ? "'" : "", escaped->str);
}

static void add_cell(GString *table, const json_t *value)
{
	g_autofree char *number = json_is_number(value) ? report_dump(value) : NULL;

	if (json_is_string(value))
		add_text(table, json_string_value(value));
	else
		g_string_append_printf(table, "%s,", number ? number : "");
}

/* With no row, the heading. */
static void add_row(GString *table, const json_t *row, const json_t *all_tests)
{
	static const char *const columns[] = {"submission", "status", "score", "max_score", "error"};

	for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
		row ? add_cell(table, json_object_get(row, columns[i])) : add_text(table, columns[i]);
	for (gsize i = 0; i < json_array_size(all_tests); i++)
		add_cell(table,
		         json_array_get(json_array_get(row ? json_object_get(row, "tests") : all_tests, i),
		                        row != NULL));
	g_string_append(g_string_truncate(table, table->len - 1), "\r\n");
}

gboolean csv_write(const char *path, const json_t *rows, GError **error)
{
	gboolean to_output = g_str_equal(path, "-");
	/* Without the mark, Excel reads a file in the system's code page. */
	g_autoptr(GString) table = g_string_new(to_output ? "" : "\xef\xbb\xbf");
	const json_t *row, *all_tests = NULL;
	gsize i;

	json_array_foreach (rows, i, row)
		if (json_array_size(all_tests) == 0)
			all_tests = json_object_get(row, "tests");
	add_row(table, NULL, all_tests);
	json_array_foreach (rows, i, row)
		add_row(table, row, all_tests);
	progress_clear();
	return to_output ? fputs(table->str, stdout) >= 0
	                 : g_file_set_contents_full(path, table->str, (gssize)table->len,
	                                            G_FILE_SET_CONTENTS_NONE, 0666, error);
}
