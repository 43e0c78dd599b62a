#include "graders/formats/format.h"

extern const Format format_suite, format_gradescope, format_bytegrader, format_autolab, format_kattis,
	format_nbgrader;

/* The first that fits wins, so a suite may have a grader.py among its files. */
const Format *const formats[] = {&format_suite,
                                 &format_gradescope,
                                 &format_autolab,
                                 &format_bytegrader,
                                 &format_kattis,
                                 &format_nbgrader,
                                 NULL};

gboolean format_find_by_marker(Files *files, const Format **format, const File **marker, GError **error)
{
	g_autoptr(GPtrArray) all = files_list(files);

	for (gsize i = 0; !*marker && formats[i]; i++) {
		EACH (File, file, all) {
			g_autofree char *name = g_ascii_strdown(file->path, -1);

			if (S_ISREG(file->mode) && !*marker && formats[i]->is_marker &&
			    formats[i]->is_marker(file)) {
				*marker = file;
				*format = formats[i];
			}
			if (!S_ISREG(file->mode) || !g_strv_contains(formats[i]->markers, name))
				continue;
			if (*marker)
				return fail(error, FAULT_GRADER, "the folder holds both %s and %s; keep one",
				            (*marker)->path, file->path);
			*marker = file;
			*format = formats[i];
		}
	}
	return TRUE;
}

const Format *format_find_in_image(Files *in_image)
{
	for (gsize i = 0; formats[i]; i++) {
		for (const char *const *path = formats[i]->image_paths; *path; path++) {
			g_autoptr(Files) below = files_below(in_image, *path);

			if (files_get(in_image, *path) || g_tree_nnodes(below))
				return formats[i];
		}
	}
	return NULL;
}

char *format_list_markers(void)
{
	GString *list = g_string_new(formats[0]->named_markers);

	for (gsize i = 1; formats[i]; i++) {
		g_string_append(list, formats[i + 1] ? ", " : " or ");
		g_string_append(list, formats[i]->named_markers);
	}
	return g_string_free(list, FALSE);
}
