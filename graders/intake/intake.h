/* From the bytes that were uploaded to the files that are graded. */
#pragma once

#include "graders/sandbox/sandbox.h"

#define INTAKE_MAX_UNPACKED (256 * MIB)

/* What a student sent: an archive or one file. */
typedef struct {
	const char *name;
	GBytes *content;
} Upload;

/* Opens sandboxes whose reader is the archive reader. */
GPtrArray *intake_open_sandboxes(guint count, SandboxOptions options, GError **error);

/* An archive's files, safe to write anywhere. What is wrong with it is the submission's fault. */
Files *intake_unpack(Sandbox *sandbox, GBytes *archive, guint64 max_size, GError **error);
/* The same for an upload, less its wrapping and with its text as Unix saves it. */
Files *intake_submission(Sandbox *sandbox, const Upload *upload, GError **error);
/* The tidying of `intake_submission`, for files that are at hand. Takes `files`. */
Files *intake_tidy(Sandbox *sandbox, Files *files, GError **error);
/* A copy in which sources, scripts and build files have no BOM or CRLF, and scripts can be run. */
Files *intake_unix_text(Files *files);

/* The path of an entry as it will be written: UTF-8, relative, with no `.` or `..`. Empty for the root. */
char *intake_clean_path(const char *raw, GError **error);
/* Whether the files form a tree in which every link stays. */
gboolean intake_check_tree(Files *files, GError **error);

/* Whether it is an object file or a program, for any system. */
gboolean file_is_compiled(const File *file);
/* A FileStamp that makes such files the oldest, so that make builds again what the student's machine built.
 */
void stamp_stale(const File *file, WireFile *stamp);
