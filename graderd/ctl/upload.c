#include "graderd/ctl/ctl.h"

GBytes *upload_read(const char *path, char **name, GError **error)
{
	struct stat status;
	char *content;
	gsize size;

	if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
		/* Links stay links: this may be root, reading a folder that a student made. */
		g_autoptr(Files) files =
			files_read_folder(path, FALSE, INTAKE_MAX_UNPACKED, FAULT_SUBMISSION, error);

		*name = g_strdup("submission.tar");
		return files ? files_pack(files, error) : NULL;
	}
	*name = g_path_get_basename(path);
	if (stat(path, &status) == 0 && (guint64)status.st_size > INTAKE_MAX_UNPACKED) {
		fail(error, FAULT_SUBMISSION, "%s is larger than %" G_GUINT64_FORMAT " MiB", path,
		     INTAKE_MAX_UNPACKED / MIB);
		return NULL;
	}
	if (!g_file_get_contents(path, &content, &size, error))
		return NULL;
	return g_bytes_new_take(content, size);
}
