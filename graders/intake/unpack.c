/* The worker's side of reading an archive. */
#include "graders/intake/intake.h"
#include "graders/sandbox/container.h"

#include <errno.h>
#include <sys/mman.h>

typedef struct {
	Files *files;
	guint64 max_size, room;
	guint count;
} Unpacking;

static gboolean fail_too_large(const Unpacking *unpacking, GError **error)
{
	return fail(error, FAULT_SUBMISSION,
	            "The archive unpacks to more than %" G_GUINT64_FORMAT
	            " MiB. Leave out build output and data.",
	            unpacking->max_size / MIB);
}

static gboolean add_file(Unpacking *unpacking, const char *path, guint mode, GBytes *content, GError **error)
{
	const File *earlier = files_get(unpacking->files, path);

	if (earlier && (earlier->mode & S_IFMT) != (mode & S_IFMT))
		return fail(error, FAULT_SUBMISSION, "'%s' is both a file and a folder. Rename one of them.",
		            path);
	if (earlier && content && !g_bytes_equal(earlier->content, content))
		return fail(error, FAULT_SUBMISSION,
		            "The archive holds two different files named '%s'. Keep one.", path);
	files_add(unpacking->files, path, mode, content);
	return TRUE;
}

static gboolean add_hard_link(Unpacking *unpacking, const char *path, GBytes *target, GError **error)
{
	gsize size;
	const char *data = bytes_text(target, &size);
	g_autofree char *raw = g_strndup(data, size), *other = intake_clean_path(raw, NULL);
	const File *original = other && !g_str_equal(other, path) ? files_get(unpacking->files, other) : NULL;

	if (!original || !S_ISREG(original->mode))
		return fail(error, FAULT_SUBMISSION,
		            "The link '%s' points to no file in the archive. Remove it.", path);
	if (g_bytes_get_size(original->content) > unpacking->room)
		return fail_too_large(unpacking, error);
	unpacking->room -= g_bytes_get_size(original->content);
	return add_file(unpacking, path, original->mode, original->content, error);
}

static gboolean receive_entry(Unpacking *unpacking, int reader, const char *frame, GError **error)
{
	const WireFile *file = (const WireFile *)frame;
	const char *raw = frame + sizeof *file;
	g_autoptr(GBytes) content = receive_file_content(reader, file, &unpacking->room);

	if (!content)
		return errno == EFBIG ? fail_too_large(unpacking, error)
		                      : fail_errno(error, "lost the archive reader");
	if (++unpacking->count > FILES_MAX_COUNT)
		return fail(error, FAULT_SUBMISSION,
		            "The archive holds more than %d files. Leave out generated folders.",
		            FILES_MAX_COUNT);

	g_autofree char *path = intake_clean_path(raw, error);

	if (!path || !*path)
		return path != NULL;
	if (S_ISDIR(file->mode) || g_str_has_suffix(raw, "\\"))
		return add_file(unpacking, path, MODE_FOLDER, NULL, error);
	if (S_ISREG(file->mode))
		return add_file(unpacking, path, file->mode & S_IXUSR ? MODE_PROGRAM : MODE_FILE, content,
		                error);
	if (S_ISLNK(file->mode))
		return add_file(unpacking, path, MODE_LINK, content, error);
	if (file->mode == 0)
		return add_hard_link(unpacking, path, content, error);
	return fail(error, FAULT_SUBMISSION, "'%s' is a device or a pipe, not a file. Remove it.", path);
}

static gboolean receive_entries(Unpacking *unpacking, int reader, GError **error)
{
	g_autofree char *frame = g_malloc(WIRE_MAX_FRAME + 1);
	FrameHeader header;

	while (wire_receive(reader, &header, frame)) {
		if (header.type == FRAME_END)
			return TRUE;
		if (header.type != FRAME_FILE || header.size < sizeof(WireFile))
			return fail(error, FAULT_SUBMISSION, "%.500s", frame);
		if (!receive_entry(unpacking, reader, frame, error))
			return FALSE;
	}
	return fail(error, FAULT_SERVICE, "the archive reader ended early");
}

Files *intake_unpack(Sandbox *sandbox, GBytes *archive, guint64 max_size, GError **error)
{
	g_auto(Fd) input = memfd_create("archive", MFD_CLOEXEC);
	gsize size;
	const char *data = bytes_text(archive, &size);

	if (input < 0 || !wire_write(input, &max_size, sizeof max_size) || !wire_write(input, data, size)) {
		fail_errno(error, "cannot hand an archive to its reader");
		return NULL;
	}

	g_auto(OwnReader) own = 0;
	g_auto(Fd) reader =
		sandbox ? sandbox_start_reader(sandbox, input, error) : own_reader_start(&own, input, error);
	g_autoptr(Files) files = files_new();
	Unpacking unpacking = {.files = files, .max_size = max_size, .room = max_size};

	if (reader < 0 || !receive_entries(&unpacking, reader, error))
		return NULL;
	return g_steal_pointer(&files);
}
