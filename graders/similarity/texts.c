/* Which of a submission's files are compared, and as what text. */
#include "config/lib/json.h"
#include "graders/similarity/similarity.h"
#include "graders/source/language.h"
#include "graders/source/notebook.h"
#include "graders/source/toolchain.h"

#include <string.h>

/* Of one submission. What is past it is nearly always data, or a library. */
#define MAX_TEXT MIB
#define OTHER_SOURCE_ENDINGS ".s .asm .cs .kt .scala .swift .php .rb .m .v .sql .html .css"

Language similarity_language(const File *file)
{
	gsize length = strlen(file->path) - (path_ends_in(file->path, ".txt") ? strlen(".txt") : 0);
	g_autofree char *path = g_strndup(file->path, length);
	Span text = span_of_bytes(file->content), first_line = span_next_line(&text);
	gboolean is_script = span_common(first_line, span_of_text("#!")) == strlen("#!");

	if (path_ends_in(path, ".pyw") ||
	    (is_script && memmem(first_line.start, span_size(first_line), "python", strlen("python"))))
		return LANGUAGE_PYTHON;
	if (path_ends_in(path, ".inc .ino"))
		return LANGUAGE_CPP;
	return path_ends_in(path, ".jsx .ts .tsx") ? LANGUAGE_JAVASCRIPT : language_of_file(path);
}

/* Characters that an editor does not show would make a word another one. */
static GBytes *without_invisibles(const char *data, gsize size)
{
	GString *text = g_string_sized_new(size);

	for (const char *at = data, *end = data + size; at < end;) {
		gunichar character =
			(guchar)*at < 0x80 ? (guchar)*at : g_utf8_get_char_validated(at, end - at);
		gboolean is_wide = character >= 0x80 && character <= 0x10ffff;
		const char *next = is_wide ? g_utf8_next_char(at) : at + 1;

		if (character == '\r')
			g_string_append_c(text, '\n');
		else if (character == '\0' || (is_wide && g_unichar_isspace(character)))
			g_string_append_c(text, ' ');
		else if (!is_wide)
			g_string_append_c(text, *at);
		else if (g_unichar_type(character) != G_UNICODE_FORMAT)
			g_string_append_len(text, at, next - at);
		at = next;
	}
	return g_string_free_to_bytes(text);
}

/* bytes_unix_text, and also for big-endian UTF-16 and lines that end in a lone CR. NULL unless it is text. */
static GBytes *plain_text(GBytes *content, gboolean is_code)
{
	g_autoptr(GBytes) plain = bytes_unix_text(content);
	gsize size;
	const char *data = bytes_text(plain, &size);

	if (size >= 2 && memcmp(data, "\xfe\xff", 2) == 0) {
		gsize length = 0;
		char *narrow = g_convert(data, (gssize)size, "UTF-8", "UTF-16BE", NULL, &length, NULL);
		g_autoptr(GBytes) converted = g_bytes_new_take(narrow, narrow ? length : 0);

		return plain_text(converted, is_code);
	}
	if (!is_code && memchr(data, '\0', size))
		return NULL;
	return without_invisibles(data, size);
}

static GBytes *text_of_file(const File *file)
{
	if (!path_is_notebook(file->path))
		return plain_text(file->content, similarity_language(file) != LANGUAGE_NONE);

	g_autoptr(Notebook) notebook = notebook_read(file->path, file->content, NULL);

	return notebook ? notebook_script(notebook) : NULL;
}

static gboolean is_visible(const File *file, const json_t *listing)
{
	const char *path = file->path;

	return *path != '.' && !strstr(path, "/.") && !strstr(path, "node_modules/") &&
	       !strstr(path, "site-packages/");
}

static gboolean is_source(const File *file, const json_t *listing)
{
	return is_visible(file, listing) &&
	       (similarity_language(file) != LANGUAGE_NONE || toolchain_of_path(file->path) ||
	        path_ends_in(file->path, OTHER_SOURCE_ENDINGS));
}

/* Grading may have kept a wrapping folder that these files are without. */
static gboolean is_graded(const File *file, const json_t *listing)
{
	const char *path = file->path;
	g_autofree char *ending = g_strconcat("/", path, NULL);
	const json_t *graded;
	gsize i;

	/* A list that is cut short is of no use. */
	if (json_get_number(listing, "unlisted"))
		return FALSE;
	json_array_foreach (json_object_get(listing, "graded"), i, graded) {
		const char *listed = json_string_value(graded);

		if (listed && (g_str_equal(listed, path) || g_str_has_suffix(listed, ending)))
			return TRUE;
	}
	return FALSE;
}

static int compare_sizes(gconstpointer one, gconstpointer other)
{
	gsize a = g_bytes_get_size((*(File *const *)one)->content);
	gsize b = g_bytes_get_size((*(File *const *)other)->content);

	return (a > b) - (a < b);
}

static Files *texts_where(Files *files, gboolean (*is_wanted)(const File *file, const json_t *listing),
                          const json_t *listing)
{
	g_autoptr(GPtrArray) all = files_list(files);
	Files *texts = files_new();
	gsize room = MAX_TEXT;

	/* So that a large file crowds no other out. */
	g_ptr_array_sort(all, compare_sizes);
	EACH (File, file, all) {
		if (!room || !S_ISREG(file->mode) || !is_wanted(file, listing))
			continue;

		g_autoptr(GBytes) text = text_of_file(file);
		gsize size = text ? MIN(g_bytes_get_size(text), room) : 0;
		g_autoptr(GBytes) kept = size ? g_bytes_new_from_bytes(text, 0, size) : NULL;

		if (kept)
			files_add(texts, file->path, MODE_FILE, kept);
		room -= size;
	}
	return texts;
}

Files *similarity_texts(Files *files, const json_t *listing)
{
	g_autoptr(Files) graded = texts_where(files, is_graded, listing);

	if (g_tree_nnodes(graded))
		return g_steal_pointer(&graded);

	g_autoptr(Files) sources = texts_where(files, is_source, NULL);

	return g_tree_nnodes(sources) ? g_steal_pointer(&sources) : texts_where(files, is_visible, NULL);
}

Files *similarity_provided_texts(Files *files)
{
	return texts_where(files, is_visible, NULL);
}

static int compare_names(gconstpointer one, gconstpointer other, gpointer unused)
{
	return strcmp(one, other);
}

GTree *similarity_solutions(Files *folder)
{
	GTree *solutions = g_tree_new_full(compare_names, NULL, g_free, (GDestroyNotify)g_tree_unref);
	g_autoptr(GPtrArray) all = files_glob(folder, "**");

	EACH (File, file, all) {
		g_autofree char *name = g_strndup(file->path, strcspn(file->path, "/"));

		if (!g_tree_lookup(solutions, name))
			g_tree_insert(solutions, g_strdup(name), files_new());
		files_add(g_tree_lookup(solutions, name), file->path, file->mode, file->content);
	}
	return solutions;
}
