#include "graders/formats/mentions.h"

#include <string.h>

#define DOCUMENTS ".md .rst .pdf .html .log readme readme.txt"
/* Each is looked for in the staff's files, so a hostile upload must not have many. */
#define MAX_EXCUSES 200
#define MAX_FILES 5

typedef struct {
	const char *start;
	gsize size;
} Line;

typedef struct {
	GPtrArray *staffs;
	guint excuses; /* how many mentions were the staff's own */
} Search;

const File *mentions_staffs_copy(Files *staffs, const File *file)
{
	g_autoptr(GPtrArray) all = files_list(staffs);
	const File *found = NULL;

	EACH (File, other, all) {
		if (!S_ISREG(other->mode) || !g_str_equal(path_name(other->path), path_name(file->path)))
			continue;
		if (g_bytes_equal(other->content, file->content))
			return other;
		if (!found)
			found = other;
	}
	return found;
}

/* Without the space at its ends. */
static Line line_around(const char *text, gsize size, const char *at)
{
	const char *before = memrchr(text, '\n', at - text);
	const char *start = before ? before + 1 : text;
	const char *end = memchr(at, '\n', text + size - at);

	if (!end)
		end = text + size;
	while (g_ascii_isspace(*start))
		start++;
	while (g_ascii_isspace(end[-1]))
		end--;
	return (Line){start, end - start};
}

static gboolean is_comment(Line line)
{
	static const char *const marks[] = {"# ", "##", "//", "/*", "* ", "-- ", "; ", ";;", "% "};

	for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
		if (line.size >= strlen(marks[i]) && memcmp(line.start, marks[i], strlen(marks[i])) == 0)
			return TRUE;
	return FALSE;
}

static gboolean is_staffs(Search *search, const File *file, Line line)
{
	if (search->excuses == MAX_EXCUSES)
		return FALSE;
	EACH (File, other, search->staffs) {
		gsize size;
		const char *text = bytes_text(other->content, &size);
		gboolean is_same_file = g_str_equal(path_name(other->path), path_name(file->path)) ||
		                        g_bytes_equal(other->content, file->content);

		if (is_same_file && memmem(text, size, line.start, line.size)) {
			search->excuses++;
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean names(Search *search, const File *file, const char *path)
{
	gsize size;
	const char *text = bytes_text(file->content, &size);
	const char *rest = text;

	for (;;) {
		const char *at = memmem(rest, text + size - rest, path, strlen(path));

		if (!at)
			return FALSE;
		rest = at + 1;
		/* The end of a longer name, as grader.py is of autograder.py. */
		if (at > text && g_ascii_isalpha(*path) && (g_ascii_isalnum(at[-1]) || at[-1] == '_'))
			continue;

		Line line = line_around(text, size, at);

		if (!is_comment(line) && !is_staffs(search, file, line))
			return TRUE;
		rest = line.start + line.size;
	}
}

GPtrArray *mentions_find(Files *submission, Files *staffs, const char *const *paths)
{
	g_autoptr(GPtrArray) all = files_list(submission);
	g_autoptr(GPtrArray) all_staffs = files_list(staffs);
	Search search = {.staffs = all_staffs};
	GPtrArray *mentions = g_ptr_array_new_with_free_func(g_free);

	EACH (File, file, all) {
		if (mentions->len == MAX_FILES || path_ends_in(file->path, DOCUMENTS))
			continue;
		for (const char *const *path = paths; *path; path++) {
			if (names(&search, file, *path)) {
				g_ptr_array_add(mentions, g_strdup_printf("%s names %s", file->path, *path));
				break;
			}
		}
	}
	return mentions;
}

void mentions_flag(json_t *report, const GPtrArray *mentions)
{
	EACH (char, mention, mentions)
		report_add_flag(report, "grader_paths", mention);
}
