#include "graders/source/notebook.h"

#include "graders/report/report.h"
#include "graders/source/source.h"

#include <string.h>

#define CELL_MARK "# %% cell "
/* The members of a cell lie so many brackets deep, and those of the notebook's metadata less. */
#define CELL_DEPTH 3
#define MAX_CELLS 5000

static const char runner_source[] = {
#embed "graders/suite/shims/python_notebook.py" suffix(, 0)
};

gboolean path_is_notebook(const char *path)
{
	return path_ends_in(path, NOTEBOOK_ENDING);
}

char *notebook_module_path(const char *path)
{
	if (!path_is_notebook(path))
		return g_strdup(path);
	return g_strdup_printf("%.*s.py", (int)(strlen(path) - strlen(NOTEBOOK_ENDING)), path);
}

static void cell_free(gpointer data)
{
	Cell *cell = data;

	json_decref(cell->metadata);
	g_free(cell->source);
	g_free(cell);
}

Notebook *notebook_new(void)
{
	return g_ptr_array_new_with_free_func(cell_free);
}

Cell *notebook_add(Notebook *notebook, guint number, gboolean is_code, const char *source)
{
	Cell *cell = g_new(Cell, 1);

	*cell = (Cell){.number = number, .is_code = is_code, .source = g_strdup(source)};
	g_ptr_array_add(notebook, cell);
	return cell;
}

/* Takes a whole string, or else one character, off the front. */
static Span next_piece(Span *rest)
{
	Span piece = {rest->start, rest->start + 1};

	if (*piece.start == '"') {
		while (piece.end < rest->end && *piece.end != '"')
			piece.end += *piece.end == '\\' && piece.end + 1 < rest->end ? 2 : 1;
		piece.end += piece.end < rest->end;
	}
	rest->start = piece.end;
	return piece;
}

static gboolean is_key_of_results(Span piece)
{
	return span_equal(piece, span_of_text("\"outputs\"")) ||
	       span_equal(piece, span_of_text("\"attachments\"")) ||
	       span_equal(piece, span_of_text("\"widgets\""));
}

/* The same JSON with the outputs emptied. They are most of a file, and would take far more memory parsed. */
static GString *without_results(Span rest)
{
	GString *lean = g_string_new(NULL);
	gint64 depth = 0, skipped_depth = G_MAXINT64;
	gboolean follows_key = FALSE;

	while (span_size(rest) && lean->len <= SOURCE_MAX_SIZE) {
		Span piece = next_piece(&rest);
		char first = *piece.start;
		gboolean opens = first == '[' || first == '{';

		depth -= first == ']' || first == '}';
		if (depth <= skipped_depth) {
			g_string_append_len(lean, piece.start, (gssize)span_size(piece));
			skipped_depth = opens && follows_key ? depth : G_MAXINT64;
			if (first != ':' && !g_ascii_isspace(first))
				follows_key = depth <= CELL_DEPTH && is_key_of_results(piece);
		}
		depth += opens;
	}
	return lean;
}

gsize notebook_size(GBytes *content)
{
	g_autoptr(GBytes) plain = bytes_unix_text(content);
	g_autoptr(GString) lean = without_results(span_of_bytes(plain));

	return MIN(lean->len, SOURCE_MAX_SIZE);
}

static void append_text(GString *text, const json_t *string)
{
	if (json_is_string(string))
		g_string_append_len(text, json_string_value(string), (gssize)json_string_length(string));
}

/* Jupyter writes a list of lines, and other tools one string. */
static char *source_of(const json_t *cell)
{
	const json_t *source = json_object_get(cell, "source"), *line;
	g_autoptr(GString) text = g_string_new(NULL);
	gsize i;

	append_text(text, source);
	json_array_foreach (source, i, line)
		append_text(text, line);

	g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
	g_auto(GStrv) lines = g_strsplit(valid, "\r\n", -1);

	return g_strdelimit(g_strjoinv("\n", lines), "\r", '\n');
}

static gboolean check_document(const char *path, const json_t *document, GError **error)
{
	const json_t *metadata = json_object_get(document, "metadata");
	const char *language = json_get_text(json_object_get(metadata, "kernelspec"), "language");

	if (!json_is_array(json_object_get(document, "cells")))
		return fail(error, FAULT_SUBMISSION,
		            "%s is damaged, or is no notebook despite its name. Open your notebook, save or "
		            "download it as .ipynb again, and send that file.",
		            path);
	if (json_array_size(json_object_get(document, "cells")) > MAX_CELLS)
		return fail(error, FAULT_SUBMISSION,
		            "%s has over %d cells, which is more than can be graded.", path, MAX_CELLS);
	if (language && *language && !strcasestr(language, "python"))
		return fail(error, FAULT_SUBMISSION,
		            "%s is a notebook in %.40s, and only those in Python can be graded.", path,
		            language);
	return TRUE;
}

Notebook *notebook_read(const char *path, GBytes *content, GError **error)
{
	g_autoptr(GBytes) plain = bytes_unix_text(content);
	g_autoptr(GString) lean = without_results(span_of_bytes(plain));

	if (lean->len == 0)
		return notebook_new();
	if (lean->len > SOURCE_MAX_SIZE) {
		fail(error, FAULT_SUBMISSION,
		     "The cells of %s hold over 4 MiB, not counting their outputs. Take out pasted data and "
		     "pictures.",
		     path);
		return NULL;
	}

	json_auto_t *document =
		json_loadb(lean->str, lean->len, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);

	if (!check_document(path, document, error))
		return NULL;

	Notebook *notebook = notebook_new();
	const json_t *written;
	gsize i;

	json_array_foreach (json_object_get(document, "cells"), i, written) {
		g_autofree char *source = source_of(written);
		Cell *cell = notebook_add(notebook, i + 1, json_says(written, "cell_type", "code"), source);

		cell->metadata = json_incref(json_object_get(written, "metadata"));
	}
	return notebook;
}

GBytes *notebook_script(const Notebook *notebook)
{
	GString *script = g_string_new(NULL);

	EACH (Cell, cell, notebook) {
		if (!cell->is_code)
			continue;

		g_autofree char *code = g_strchomp(cell_python(cell->source));
		/* Cells run apart, so a string that one leaves open must not hide the next. */
		g_autofree char *closers = python_closers(code);

		g_string_append_printf(script, "%s%s%u\n%s%s%s", script->len ? "\n\n" : "", CELL_MARK,
		                       cell->number, code, closers, *code ? "\n" : "");
	}
	return g_string_free_to_bytes(script);
}

char *notebook_place(GBytes *script, guint64 line)
{
	Span rest = span_of_bytes(script);
	guint64 cell = 0, marked_at = 0;

	for (guint64 at = 1; at <= line && span_size(rest); at++) {
		Span text = span_next_line(&rest);

		if (span_common(text, span_of_text(CELL_MARK)) < strlen(CELL_MARK))
			continue;
		/* Each line ends in a newline, which ends the number. */
		cell = g_ascii_strtoull(text.start + strlen(CELL_MARK), NULL, 10);
		marked_at = at;
	}
	return cell ? g_strdup_printf("cell %" G_GUINT64_FORMAT ", line %" G_GUINT64_FORMAT, cell,
	                              line - marked_at)
	            : NULL;
}

/* JSON's strings, numbers and lists are Python's too. */
GBytes *notebook_module(const Notebook *notebook, const char *path)
{
	json_auto_t *cells = json_array();

	EACH (Cell, cell, notebook) {
		g_autofree char *code = cell->is_code ? cell_python(cell->source) : NULL;

		if (code)
			json_array_append_new(cells, json_pack("[is]", cell->number, code));
	}

	json_auto_t *arguments = json_pack("[sO]", path, cells);
	json_auto_t *runner = json_pack("s+", runner_source, "Notebook(names, *arguments).run()");
	g_autofree char *arguments_text = json_to_text(arguments), *runner_text = json_to_text(runner);
	char *module = g_strdup_printf("exec(%s, {'names': globals(), 'arguments': %s})\n", runner_text,
	                               arguments_text);

	return g_bytes_new_take(module, strlen(module));
}
