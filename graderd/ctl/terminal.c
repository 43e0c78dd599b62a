#include "config/lib/csv.h"
#include "graderd/ctl/ctl.h"

#include <stdio.h>

#define CLEAR_LINE "\r\033[K"

static gboolean is_terminal(int fd)
{
	return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

gboolean output_is_coloured(void)
{
	return is_terminal(STDOUT_FILENO) && !g_getenv("NO_COLOR");
}

void print_line(const char *text)
{
	g_autofree char *printable = text_printable(text, -1);

	progress_clear();
	puts(g_strchomp(printable));
}

void print_format(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	print_line(text);
}

char *describe_grade(const json_t *percentage)
{
	return json_is_number(percentage) ? g_strdup_printf("%.10g%%", json_number_value(percentage))
	                                  : g_strdup("no grade");
}

void print_report(const json_t *report, gboolean as_json)
{
	g_autofree char *text = as_json ? json_to_text(report) : report_render(report, output_is_coloured());

	progress_clear();
	puts(text);
	fflush(stdout);
}

void progress_show(guint done, guint total, const char *unit)
{
	if (is_terminal(STDERR_FILENO))
		fprintf(stderr, CLEAR_LINE "%u of %u %s", done, total, unit);
}

void progress_show_tests(guint done, guint total)
{
	progress_show(done, total, "tests");
}

void progress_clear(void)
{
	if (is_terminal(STDERR_FILENO))
		fputs(CLEAR_LINE, stderr);
}

void print_indented(const char *text)
{
	if (!text)
		return;

	g_autofree char *trimmed = g_strchomp(g_strdup(text));
	g_autoptr(GString) lines = g_string_new(trimmed);

	g_string_replace(lines, "\n", "\n    ", 0);
	print_format("    %s", lines->str);
}

gboolean table_save(const char *path, const json_t *rows, GError **error)
{
	gboolean to_output = g_str_equal(path, "-");
	g_autoptr(GBytes) csv = csv_write(rows, !to_output);
	gsize size;
	const char *text = bytes_text(csv, &size);

	progress_clear();
	if (to_output)
		return fwrite(text, 1, size, stdout) == size;
	return g_file_set_contents_full(path, text, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666, error);
}
