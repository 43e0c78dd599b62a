#include "graders/formats/nbgrader/sheet.h"

#include <string.h>

static void sheet_cell_free(gpointer data)
{
	SheetCell *cell = data;

	g_free(cell->id);
	g_free(cell->shown.source);
	g_free(cell->whole.source);
	g_free(cell);
}

void sheet_free(Sheet *sheet)
{
	g_free(sheet->path);
	g_ptr_array_unref(sheet->cells);
	g_free(sheet);
}

const char *cell_grade_id(const Cell *cell)
{
	return json_get_text(json_object_get(cell->metadata, "nbgrader"), "grade_id");
}

static gboolean is_marked(const Cell *cell, const char *key)
{
	return json_is_true(json_object_get(json_object_get(cell->metadata, "nbgrader"), key));
}

/* NULL if the markers do not pair up. */
static char *without_hidden(const char *source)
{
	g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
	g_autoptr(GString) shown = g_string_new(NULL);
	gboolean is_hidden = FALSE;

	for (char **line = lines; *line; line++) {
		gboolean begins = strstr(*line, BEGIN_HIDDEN) != NULL;

		if (begins && is_hidden)
			return NULL;
		if (begins || strstr(*line, END_HIDDEN))
			is_hidden = begins;
		else if (!is_hidden)
			g_string_append_printf(shown, "%s\n", *line);
	}
	return is_hidden ? NULL : g_strchomp(g_string_free(g_steal_pointer(&shown), FALSE));
}

/* Whether that place lies in no string, bracket or comment of the code from `start` on. */
static gboolean is_at_top(const char *start, const char *place)
{
	/* A comment would swallow the bracket. */
	g_autofree char *before = g_strdup_printf("%.*s(", (int)(place - start), start);
	g_autofree char *closers = python_closers(before);

	return g_str_equal(g_strstrip(closers), ")");
}

/* The last one that is not indented; or NULL. */
static const char *find_last_statement(const char *source)
{
	for (const char *at = source + strlen(source); at-- > source;) {
		gboolean starts_line =
			at == source || (at[-1] == '\n' && (at - 1 == source || at[-2] != '\\'));

		if (starts_line && !g_ascii_isspace(*at) && *at != '#' && is_at_top(source, at))
			return at;
	}
	return NULL;
}

static gboolean is_expression(const char *statement)
{
	if (g_regex_match_simple("^([%!?@]|(assert|del|pass|import|from|raise|global|return|async)\\b)",
	                         statement, 0, 0))
		return FALSE;
	for (const char *at = strpbrk(statement, "=:;"); at; at = strpbrk(at + 1, "=:;")) {
		gboolean compares =
			*at == '=' && (at[1] == '=' || (at > statement && strchr("=!<>", at[-1])));

		if (!compares && is_at_top(statement, at))
			return FALSE;
	}
	return !strstr(statement, ">>=") && !strstr(statement, "<<=");
}

static StaffCode prepare_code(const char *source, gboolean is_test)
{
	const char *last = is_test ? find_last_statement(source) : NULL;

	if (!last || !is_expression(last))
		return (StaffCode){g_strdup(source), FALSE};
	return (StaffCode){
		g_strdup_printf("%.*s" CREDIT_VARIABLE " = %s", (int)(last - source), source, last), TRUE};
}

/* Magics that only set things up are left out without harm. Any other may be what judges the work. */
static gboolean loses_a_magic(const char *source)
{
	static const char pattern[] =
		"^\\h*\\K%(?!(matplotlib|config|(re)?load_ext|autoreload|precision|pip|conda)\\b)%?\\w.*";
	g_autoptr(GRegex) magic = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(magic, source, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *line = g_match_info_fetch(match, 0);
		g_autofree char *python = cell_python(line);
		gboolean is_lost = g_str_equal(python, "") || g_str_equal(python, "pass\n");
		int start;

		g_match_info_fetch_pos(match, 0, &start, NULL);
		if (is_lost && is_at_top(source, source + start))
			return TRUE;
	}
	return FALSE;
}

static CellRole role_of(const Cell *cell)
{
	gboolean is_graded = is_marked(cell, "grade");

	if (is_marked(cell, "task") || (is_graded && (is_marked(cell, "solution") || !cell->is_code)))
		return ROLE_BY_HAND;
	if (is_graded)
		return ROLE_TEST;
	return is_marked(cell, "locked") && !is_marked(cell, "solution") ? ROLE_LOCKED : ROLE_ANSWER;
}

static gboolean read_points(const Cell *cell, Points *points)
{
	const json_t *value = json_object_get(json_object_get(cell->metadata, "nbgrader"), "points");
	/* Old versions of nbgrader wrote a string. */
	double number = json_is_string(value) ? g_ascii_strtod(json_string_value(value), NULL)
	                                      : json_number_value(value);

	if (!(number >= 0 && number <= MAX_POINTS))
		return FALSE;
	*points = points_from_double(number);
	return TRUE;
}

/* Returns what is wrong with the cell, to follow "cell 3"; or NULL. */
static const char *add_cell(Sheet *sheet, const Cell *cell)
{
	const char *id = cell_grade_id(cell);
	CellRole role = role_of(cell);
	gboolean has_hidden = cell->is_code && strstr(cell->source, BEGIN_HIDDEN);

	if (cell->is_code &&
	    g_regex_match_simple("^\\s*#+\\s*(HASHED\\s+)?AUTOTEST\\b", cell->source, G_REGEX_MULTILINE, 0))
		return "has an AUTOTEST, which only nbgrader can write out; replace it by the tests that it gives";
	if (role == ROLE_TEST && loses_a_magic(cell->source))
		return "is a test with a %magic that is not run here, so wrong work could pass; write it in plain Python";
	if (has_hidden && role != ROLE_TEST)
		return "has hidden tests, but is not marked as autograder tests";
	if (!id)
		return role == ROLE_ANSWER ? NULL : "has no grade_id";
	EACH (SheetCell, other, sheet->cells)
		if (g_str_equal(other->id, id))
			return "has the grade_id of an earlier cell";

	g_autofree char *handed_out = has_hidden ? without_hidden(cell->source) : g_strdup(cell->source);
	SheetCell *added = g_new(SheetCell, 1);

	*added = (SheetCell){.id = g_strdup(id),
	                     .role = role,
	                     .is_restored = cell->is_code && (role == ROLE_TEST || role == ROLE_LOCKED),
	                     .has_hidden = has_hidden};
	g_ptr_array_add(sheet->cells, added);
	if (!handed_out)
		return "has a " BEGIN_HIDDEN " with no " END_HIDDEN;
	if ((role == ROLE_TEST || role == ROLE_BY_HAND) && !read_points(cell, &added->points))
		return "has points that are no number from 0 to 1000000";
	added->has_shown = !has_hidden || g_regex_match_simple("^\\h*(?!\"\"\".*\"\"\"\\h*$)[^#\\s]",
	                                                       handed_out, G_REGEX_MULTILINE, 0);
	added->shown = prepare_code(handed_out, role == ROLE_TEST && !has_hidden);
	added->whole = prepare_code(cell->source, role == ROLE_TEST);
	return NULL;
}

Sheet *sheet_read(const File *file, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(Notebook) notebook = notebook_read(file->path, file->content, &cause);
	g_autoptr(Sheet) sheet = g_new(Sheet, 1);

	*sheet = (Sheet){g_strdup(file->path), g_ptr_array_new_with_free_func(sheet_cell_free)};
	if (!notebook) {
		fail(error, FAULT_GRADER, "%s", cause->message);
		return NULL;
	}
	EACH (Cell, cell, notebook) {
		const char *objection = add_cell(sheet, cell);

		if (objection) {
			fail(error, FAULT_GRADER, "%s: cell %u %s", file->path, cell->number, objection);
			return NULL;
		}
	}
	return g_steal_pointer(&sheet);
}
