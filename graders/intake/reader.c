/*
 * The throwaway process that libarchive runs in. It only decodes: the worker trusts nothing that it says
 * and checks every name and size again.
 */
#include "graders/intake/intake.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <time.h>

#define BLOCK (64 * KIB)
/* Litter is skipped, but skipping takes time too. */
#define MAX_ENTRIES (10 * FILES_MAX_COUNT)
#define MAX_DECODED (2 * GIB)

static gboolean fail_encrypted(GError **error)
{
	return fail(error, FAULT_SUBMISSION, "The archive is encrypted. Make a new zip with no password.");
}

static gboolean fail_damaged(struct archive *archive, GError **error)
{
	const char *cause = archive_error_string(archive);

	if (cause && strstr(cause, "encrypted"))
		return fail_encrypted(error);
	return fail(
		error, FAULT_SUBMISSION,
		"The archive cannot be read (%s). It may be cut short or damaged: make a new zip and upload that.",
		cause ? cause : "no reason given");
}

/* Sizes in headers are only claims, so this sends at most one byte more than the worker will take. */
static gboolean read_content(struct archive *archive, GString *content, guint64 room, GError **error)
{
	while (content->len <= room) {
		gsize before = content->len;
		la_ssize_t count = archive_read_data(
			archive, g_string_set_size(content, before + BLOCK)->str + before, BLOCK);

		if (count < 0)
			return fail_damaged(archive, error);
		g_string_truncate(content, before + count);
		if (count == 0)
			break;
	}
	return TRUE;
}

static gboolean send_entry(struct archive *archive, struct archive_entry *entry, int output, guint64 *room,
                           GError **error)
{
	const char *path = archive_entry_pathname(entry), *hard_link = archive_entry_hardlink(entry);
	g_autoptr(GString) content = g_string_new(hard_link ? hard_link : archive_entry_symlink(entry));
	WireFile file = {.mode = hard_link ? 0 : archive_entry_mode(entry)};

	if (!path)
		return fail(error, FAULT_SUBMISSION,
		            "A file's name in the archive cannot be read. Use plain names.");
	if (archive_entry_is_encrypted(entry))
		return fail_encrypted(error);
	if (path_is_litter(path))
		return TRUE;
	if (S_ISREG(file.mode) && !read_content(archive, content, *room, error))
		return FALSE;
	file.size = content->len;
	*room -= MIN(*room, file.size);
	if (!wire_send(output, FRAME_FILE, &file, sizeof file, path, MIN(strlen(path), 2 * FILES_MAX_PATH)) ||
	    !wire_write(output, content->str, content->len))
		_exit(0);
	return TRUE;
}

static gboolean send_entries(struct archive *archive, int output, guint64 room, GError **error)
{
	struct archive_entry *entry;

	for (int count = 0;; count++) {
		int status = archive_read_next_header(archive, &entry);

		if (status == ARCHIVE_EOF)
			return TRUE;
		if (status < ARCHIVE_WARN)
			return fail_damaged(archive, error);
		if (count > MAX_ENTRIES || (guint64)archive_filter_bytes(archive, 0) > MAX_DECODED)
			return fail(
				error, FAULT_SUBMISSION,
				"The archive holds too much. Leave out .git and other generated folders.");
		if (!send_entry(archive, entry, output, &room, error))
			return FALSE;
	}
}

/* The input is the most bytes that the worker will take, as a guint64, and then the archive. */
void intake_read_archive(int input, int output)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(input, FALSE, NULL);
	struct archive *archive = archive_read_new();
	guint64 room;

	if (!file)
		return;
	memcpy(&room, g_mapped_file_get_contents(file), sizeof room);
	/* The streaming zip reader would accept a zip that is cut short. */
	archive_read_support_format_zip_seekable(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_7zip(archive);
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_xz(archive);
	if (archive_read_open_memory(archive, g_mapped_file_get_contents(file) + sizeof room,
	                             g_mapped_file_get_length(file) - sizeof room) != ARCHIVE_OK)
		fail_damaged(archive, &error);
	else
		send_entries(archive, output, room, &error);
	if (error)
		wire_send(output, FRAME_FAILED, error->message, strlen(error->message), NULL, 0);
	else
		wire_send(output, FRAME_END, NULL, 0, NULL, 0);
	archive_read_free(archive);
}

GPtrArray *intake_open_sandboxes(guint count, SandboxOptions options, GError **error)
{
	/* The reader can open no file, so it inherits the time zone and the UTF-8 locale that libarchive
	 * needs. */
	tzset();
	options.reader = intake_read_archive;
	return sandboxes_open(count, &options, error);
}
