/* gradectl new and gradectl schema: help with writing an assignment. */
#include "graderd/ctl/ctl.h"
#include "graders/suite/schema.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

static const guchar examples_archive[] = {
#embed "examples.tar"
};

/* Our own archive, so it needs no sandbox. */
static Files *read_examples(void)
{
	g_autoptr(GBytes) tar = EMBEDDED(examples_archive);
	struct archive *archive = archive_read_new();
	struct archive_entry *entry;
	Files *files = files_new();

	archive_read_support_format_tar(archive);
	archive_read_open_memory(archive, g_bytes_get_data(tar, NULL), g_bytes_get_size(tar));
	while (archive_read_next_header(archive, &entry) == ARCHIVE_OK) {
		gsize size = archive_entry_size(entry);
		g_autoptr(GBytes) content = g_bytes_new_take(g_malloc(size), size);

		if (size)
			archive_read_data(archive, (void *)g_bytes_get_data(content, NULL), size);
		files_add(files, archive_entry_pathname(entry), archive_entry_mode(entry), content);
	}
	archive_read_free(archive);
	return files;
}

static gboolean fail_kind(Files *examples, const char *kind, GError **error)
{
	g_autoptr(GPtrArray) all = files_list(examples);
	g_autoptr(GString) kinds = g_string_new(NULL);

	EACH (File, file, all)
		if (S_ISDIR(file->mode) && path_depth(file->path) == 1)
			g_string_append_printf(kinds, "%s%.*s", kinds->len ? ", " : "",
			                       (int)strlen(file->path) - 1, file->path);
	return fail(error, FAULT_SERVICE, "there is no kind '%s'; the kinds are %s", kind, kinds->str);
}

static gboolean new_assignment(char **operands, GError **error)
{
	const char *kind = operands[0];
	const char *folder = operands[1] ? operands[1] : kind;
	g_autoptr(Files) examples = read_examples();
	g_autoptr(Files) chosen = files_below(examples, kind);
	g_autoptr(GPtrArray) all = files_list(chosen);

	if (all->len == 0 || path_depth(kind) > 0)
		return fail_kind(examples, kind, error);
	if (mkdir(folder, 0777) < 0)
		return fail_errno(error, "cannot create %s", folder);
	EACH (File, file, all) {
		g_autofree char *path = g_build_filename(folder, file->path, NULL);
		gsize size;
		const char *content = bytes_text(file->content, &size);

		if (S_ISDIR(file->mode)) {
			if (g_mkdir_with_parents(path, 0777) < 0)
				return fail_errno(error, "cannot create %s", path);
		} else if (!g_file_set_contents_full(path, content, (gssize)size, G_FILE_SET_CONTENTS_NONE,
		                                     file->mode & S_IXUSR ? 0777 : 0666, error)) {
			return FALSE;
		}
	}

	g_autofree char *quoted = g_shell_quote(folder);
	g_autofree char *advice =
		g_strdup_printf("Wrote a working assignment. Try: sudo gradectl check %s", quoted);

	print_line(advice);
	return TRUE;
}

static gboolean print_schema(char **operands, GError **error)
{
	json_auto_t *schema = suite_schema();

	if (json_dumpf(schema, stdout, JSON_INDENT(1)) < 0)
		return FALSE;
	return puts("") >= 0;
}

const Command command_new = {
	.name = "new",
	.operands = "KIND [FOLDER]",
	.summary = "Write a working assignment to start from",
	.least = 1,
	.most = 2,
	.run = new_assignment,
};

const Command command_schema = {
	.name = "schema",
	.operands = "",
	.summary = "Print the JSON Schema of assignment.yaml",
	.run = print_schema,
};
