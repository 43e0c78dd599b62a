/*
 * IPython's additions to Python. Those that run the student's code become that code, so that source rules
 * read what runs. The rest, such as plots, installations and help, have no bearing on a result, and become
 * `pass`.
 */
#include "graders/report/report.h"
#include "graders/source/notebook.h"

#include <string.h>

/* Where a line ends. */
typedef struct {
	const char *quote; /* that ends the open string, or NULL */
	gsize depth;       /* of brackets */
	gboolean goes_on;  /* by a backslash */
} Scan;

typedef struct {
	const char *pattern, *replacement;
	GRegex *regex;
} Rewrite;

/* For a line that starts a statement. The first that matches is applied. */
static Rewrite line_magics[] = {
	{"^(\\s*+(?:[\\w., ]++=\\s*+)?)%time\\s++(\\S.*)", "\\1\\2"},
	{"^(\\s*+)%run\\s++(?:-i\\s++)?[\"']?(?:\\./)?([A-Za-z_]\\w*)(?:\\.py|\\.ipynb)?[\"']?\\s*$",
         "\\1from \\2 import *"},
	{"^(\\s*+)(?:[%!?]|(?:pip3?|conda) install |[\\w.*]++\\?\\??\\s*$).*", "\\1pass"},
	{"^(\\s*+[\\w., ]++=\\s*+)[%!].*", "\\1None"},
};

static const char *quote_at(const char *text)
{
	static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'"};

	for (gsize i = 0; (*text == '"' || *text == '\'') && i < G_N_ELEMENTS(quotes); i++)
		if (strncmp(text, quotes[i], strlen(quotes[i])) == 0)
			return quotes[i];
	return NULL;
}

static void scan_line(Scan *scan, const char *line)
{
	scan->goes_on = FALSE;
	for (const char *at = line; *at && (scan->quote || *at != '#'); at++) {
		if (*at == '\\') {
			scan->goes_on = !at[1];
			at += !scan->goes_on;
		} else if (!scan->quote) {
			scan->depth += strchr("([{", *at) != NULL;
			scan->depth -= scan->depth && strchr(")]}", *at);
			scan->quote = quote_at(at);
			at += scan->quote ? strlen(scan->quote) - 1 : 0;
		} else if (strncmp(at, scan->quote, strlen(scan->quote)) == 0) {
			at += strlen(scan->quote) - 1;
			scan->quote = NULL;
		}
	}
	if (scan->quote && strlen(scan->quote) == 1 && !scan->goes_on)
		scan->quote = NULL;
}

char *python_closers(const char *code)
{
	g_auto(GStrv) lines = g_strsplit(code, "\n", -1);
	Scan scan = {};

	for (char **line = lines; *line; line++)
		scan_line(&scan, *line);

	g_autofree char *brackets = g_strnfill(scan.depth, ')');

	if (!scan.quote && !scan.depth && !scan.goes_on)
		return g_strdup("");
	return g_strconcat("\n", scan.quote ? scan.quote : "", brackets, NULL);
}

/* NULL if the line is plain Python. */
static char *rewrite_magic(const char *line)
{
	if (!strpbrk(line, "%!?") && !strstr(line, " install "))
		return NULL;
	for (gsize i = 0; i < G_N_ELEMENTS(line_magics); i++) {
		Rewrite *magic = &line_magics[i];
		g_autoptr(GMatchInfo) match = NULL;

		if (!magic->regex)
			magic->regex = g_regex_new(magic->pattern, G_REGEX_RAW, 0, NULL);
		if (g_regex_match(magic->regex, line, 0, &match))
			return g_match_info_expand_references(match, magic->replacement, NULL);
	}
	return NULL;
}

/* As IPython does, it takes the first line's indentation off every line. */
static char *rewrite_lines(char **lines)
{
	GString *code = g_string_new(NULL);
	g_autofree char *margin = NULL;
	gboolean is_in_magic = FALSE;
	Scan scan = {};

	for (; *lines; lines++) {
		const char *line = *lines;

		if (!margin && line[strspn(line, " \t")])
			margin = g_strndup(line, strspn(line, " \t"));
		if (margin && strncmp(line, margin, strlen(margin)) == 0)
			line += strlen(margin);

		gboolean starts_statement = !scan.quote && !scan.depth && !scan.goes_on;
		g_autofree char *rewritten = starts_statement ? rewrite_magic(line) : NULL;
		const char *kept = is_in_magic ? "" : rewritten ? rewritten : line;

		/* A command that is dropped takes its further lines along. */
		is_in_magic = g_str_has_suffix(line, "\\") && !g_str_has_suffix(kept, "\\");
		scan_line(&scan, kept);
		g_string_append_printf(code, "%s\n", kept);
	}
	return g_string_free(code, FALSE);
}

static char *write_file(char **words, char **body)
{
	gboolean appends = g_strv_contains((const char *const *)words, "-a");
	g_autofree char *text = g_strjoinv("\n", body);
	json_auto_t *arguments = json_pack("[sss+]", words[g_strv_length(words) - 1], appends ? "a" : "w",
	                                   text, g_str_has_suffix(text, "\n") ? "" : "\n");
	g_autofree char *listed = json_to_text(arguments);

	return g_strdup_printf("_write_file(*%s)\n", listed);
}

char *cell_python(const char *source)
{
	g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
	char **first = lines;

	while (*first && !(*first)[strspn(*first, " \t")])
		first++;
	if (!*first || !g_str_has_prefix(*first + strspn(*first, " \t"), "%%"))
		return rewrite_lines(lines);

	g_auto(GStrv) words = NULL;

	if (!g_shell_parse_argv(*first, NULL, &words, NULL))
		return g_strdup("");
	if (g_strv_contains((const char *[]){"%%writefile", "%%file", NULL}, words[0]))
		return write_file(words, first + 1);
	/* Any other holds another language, or keeps none of its results. */
	if (!g_strv_contains((const char *[]){"%%time", "%%capture", "%%prun", NULL}, words[0]))
		return g_strdup("");
	**first = '\0';
	return rewrite_lines(lines);
}
