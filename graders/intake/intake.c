/* Takes the wrapping off an upload, so that it is graded as the clean files would be. */
#include "graders/intake/intake.h"

#include <string.h>

#define MAX_NESTED_ARCHIVES 3

#define ARCHIVE_ENDINGS ".zip .tar .tgz .tar.gz .tar.bz2 .tar.xz .7z"
/* Archives inside, but what is handed in is the file itself. */
#define DOCUMENT_ENDINGS ".jar .apk .docx .xlsx .pptx .odt .ods .npz .pt .pth .keras .sb3 .csv.gz"
#define SOURCE_ENDINGS                                                                                               \
	".c .h .cc .cpp .cxx .hpp .hh .s .asm .ino .py .java .js .mjs .cjs .sh .mk .cmake .toml .rs .go .html .css " \
	"makefile cmakelists.txt package.json dockerfile run_autograder"

static gboolean has_magic(GBytes *content, gsize offset, const char *magic)
{
	gsize size, length = strlen(magic);
	const char *data = bytes_text(content, &size);

	return size >= offset + length && memcmp(data + offset, magic, length) == 0;
}

gboolean file_is_compiled(const File *file)
{
	GBytes *content = file->content;

	return S_ISREG(file->mode) &&
	       (has_magic(content, 0, "\177ELF") || has_magic(content, 0, "\xcf\xfa\xed\xfe") ||
	        has_magic(content, 0, "\xca\xfe\xba\xbe") || path_ends_in(file->path, ".o .exe .gch .pch"));
}

void stamp_stale(const File *file, WireFile *stamp)
{
	if (file_is_compiled(file))
		stamp->modified_at -= 3600;
}

static gboolean is_archive(const File *file)
{
	GBytes *content = file->content;

	return S_ISREG(file->mode) && !path_ends_in(file->path, DOCUMENT_ENDINGS) &&
	       (path_ends_in(file->path, ARCHIVE_ENDINGS) || has_magic(content, 0, "PK\3\4") ||
	        has_magic(content, 0, "\x1f\x8b") || has_magic(content, 257, "ustar"));
}

static gboolean fail_empty(GError **error)
{
	return fail(error, FAULT_SUBMISSION,
	            "The upload is empty. Check that your files are in it, and upload it again.");
}

/* The one name at the top, if all else lies below it or is an empty folder. */
static gboolean find_lone_entry(Files *files, char **name, GError **error)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all) {
		if (S_ISDIR(file->mode))
			continue;

		g_autofree char *top = g_strndup(file->path, strcspn(file->path, "/"));

		if (*name && !g_str_equal(*name, top)) {
			g_clear_pointer(name, g_free);
			return TRUE;
		}
		if (!*name)
			*name = g_steal_pointer(&top);
	}
	return *name || fail_empty(error);
}

static Files *open_archive(Sandbox *sandbox, const File *file, int depth, GError **error)
{
	if (has_magic(file->content, 0, "Rar!"))
		fail(error, FAULT_SUBMISSION, "RAR archives cannot be read. Upload a zip instead.");
	else if (has_magic(file->content, 0, "PK\5\6") || g_bytes_get_size(file->content) == 0)
		fail_empty(error);
	else if (depth > MAX_NESTED_ARCHIVES)
		fail(error, FAULT_SUBMISSION,
		     "The upload is an archive within archives. Zip your files just once.");
	else
		return intake_unpack(sandbox, file->content, INTAKE_MAX_UNPACKED, error);
	return NULL;
}

Files *intake_unix_text(Files *files)
{
	g_autoptr(GPtrArray) all = files_list(files);
	Files *plain = files_new();

	EACH (File, file, all) {
		gboolean regular = S_ISREG(file->mode);
		gboolean script = regular && (has_magic(file->content, 0, "#!") ||
		                              has_magic(file->content, 0, "\xef\xbb\xbf#!"));
		gboolean source = script || (regular && path_ends_in(file->path, SOURCE_ENDINGS));
		g_autoptr(GBytes) content =
			source ? bytes_unix_text(file->content) : g_bytes_ref(file->content);
		/* Many zips lose the mark of a program. */
		gboolean program =
			script ||
			(regular && (has_magic(content, 0, "\177ELF") || path_ends_in(file->path, ".sh")));

		files_add(plain, file->path, program ? MODE_PROGRAM : file->mode, content);
	}
	return plain;
}

Files *intake_tidy(Sandbox *sandbox, Files *wrapped, GError **error)
{
	g_autoptr(Files) files = wrapped;

	for (int archives = 0; files;) {
		g_autofree char *lone = NULL;

		if (!find_lone_entry(files, &lone, error))
			return NULL;

		const File *file = lone ? files_get(files, lone) : NULL;
		gboolean is_folder = lone && (!file || S_ISDIR(file->mode));

		if (!is_folder && !(file && (is_archive(file) || has_magic(file->content, 0, "Rar!"))))
			return intake_check_tree(files, error) ? intake_unix_text(files) : NULL;

		Files *inner =
			is_folder ? files_below(files, lone) : open_archive(sandbox, file, ++archives, error);

		g_tree_unref(files);
		files = inner;
	}
	return NULL;
}

Files *intake_submission(Sandbox *sandbox, const Upload *upload, GError **error)
{
	g_autofree char *slashed = g_strdelimit(g_strdup(upload->name), "\\", '/');
	g_autofree char *name = intake_clean_path(path_name(slashed), NULL);

	if (g_bytes_get_size(upload->content) == 0) {
		fail_empty(error);
		return NULL;
	}

	Files *files = files_new();

	files_add(files, name && *name ? name : "submission", MODE_FILE, upload->content);
	return intake_tidy(sandbox, files, error);
}
