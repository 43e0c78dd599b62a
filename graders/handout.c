/* The files of an assignment that its students may read. */
#include "graders/handout.h"

#include "graders/formats/format.h"

#include <string.h>

#define TASK "README.md"
#define FOLDER "handout"
#define MAX_TASK (256 * KIB)
#define MAX_FILES 500
#define MAX_SIZE (50 * MIB)

static void add_regular_files(Files *handout, Files *files)
{
	g_autoptr(GPtrArray) regular = files_glob(files, "**");

	EACH (File, file, regular)
		files_add(handout, file->path, MODE_FILE, file->content);
}

/* At the top, in any letter case. */
static const File *find_at_top(Files *files, const char *name)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all)
		if (g_ascii_strcasecmp(file->path, name) == 0)
			return file;
	return NULL;
}

static gboolean add_task(Files *handout, const File *task, GError **error)
{
	g_autoptr(GBytes) plain = bytes_unix_text(task->content);
	gsize size;
	const char *data = bytes_text(plain, &size);
	g_autofree char *text = text_printable(data, (gssize)size);

	if (size > MAX_TASK)
		return fail(error, FAULT_GRADER,
		            "%s is larger than %" G_GUINT64_FORMAT " KiB; put its pictures in " FOLDER "/",
		            task->path, MAX_TASK / KIB);
	files_add_text(handout, TASK, text);
	return TRUE;
}

static gboolean check_size(Files *handout, GError **error)
{
	g_autoptr(GPtrArray) all = files_list(handout);
	guint64 size = 0;

	EACH (File, file, all)
		size += g_bytes_get_size(file->content);
	if (all->len > MAX_FILES || size > MAX_SIZE)
		return fail(error, FAULT_GRADER,
		            "the handout has more than %d files or %" G_GUINT64_FORMAT
		            " MiB; zip it, or offer it elsewhere",
		            MAX_FILES, MAX_SIZE / MIB);
	return TRUE;
}

Files *handout_of(const Assignment *assignment, GError **error)
{
	const File *folder = find_at_top(assignment->files, FOLDER);
	g_autoptr(Files) given = folder ? files_below(assignment->files, folder->path) : files_new();
	const File *task = find_at_top(given, TASK);
	g_autoptr(Files) handout = files_new();

	if (assignment->starter)
		add_regular_files(handout, assignment->starter);
	add_regular_files(handout, given);
	g_tree_remove(handout, TASK);
	if (!task && assignment->format->readme_is_task)
		task = find_at_top(assignment->files, TASK);
	if (task && !add_task(handout, task, error))
		return NULL;
	return check_size(handout, error) ? g_steal_pointer(&handout) : NULL;
}
