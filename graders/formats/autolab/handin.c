/* Intake has unpacked and tidied the upload. Autolab's Makefile expects one file, by the hand-in's name. */
#include "graders/formats/autolab/lab.h"
#include "graders/intake/clues.h"

#include <string.h>

static gboolean is_archive(const Lab *lab)
{
	return path_ends_in(lab->handin, ARCHIVE_ENDINGS);
}

/* By its name, else by its ending, else because there is no other. */
static GPtrArray *find_candidates(const Lab *lab, Files *submission)
{
	g_autoptr(GPtrArray) named = files_shallowest(submission, lab->handin);
	g_autoptr(GPtrArray) all = files_glob(submission, "**");
	const char *ending = strrchr(lab->handin, '.');

	if (named->len > 0)
		return g_steal_pointer(&named);
	if (all->len == 1)
		return g_steal_pointer(&all);

	GPtrArray *alike = g_ptr_array_new();

	EACH (File, file, all)
		if (ending && path_ends_in(file->path, ending))
			g_ptr_array_add(alike, file);
	return alike;
}

Files *handin_choose(const Lab *lab, Files *submission, GError **error)
{
	if (is_archive(lab))
		return g_tree_ref(submission);

	g_autoptr(GPtrArray) candidates = find_candidates(lab, submission);

	if (candidates->len != 1) {
		g_autofree char *held = files_describe(submission);

		fail(error, FAULT_SUBMISSION,
		     "This lab takes one file, %s, but your upload holds %s. Upload just that file.",
		     lab->handin, held);
		return NULL;
	}

	const File *file = candidates->pdata[0];
	Files *chosen = files_new();

	files_add(chosen, file->path, file->mode, file->content);
	return chosen;
}

/* So that make builds the work again, whatever the lab's archive or the student's has that is built. */
static gint64 modified_at(const File *file)
{
	gint64 now = g_get_real_time() / G_USEC_PER_SEC;

	return file_is_compiled(file) ? 0 : now;
}

GBytes *handin_make(const Lab *lab, Files *chosen, GError **error)
{
	if (is_archive(lab))
		return files_pack_by_name(chosen, lab->handin, modified_at, error);

	const File *file = g_tree_node_value(g_tree_node_first(chosen));

	return g_bytes_ref(file->content);
}
