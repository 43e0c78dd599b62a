#include "graders/sandbox/toolchains.h"

#include "graders/sandbox/container.h"
#include "graders/sandbox/requests.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LOCAL_HEADERS "/usr/local/include"
#define MAX_SCRIPT (4 * KIB)

/* Only these, since /opt also holds applications, with their secrets. */
static const char *const tools[] = {"cc",   "c++",  "gcc",  "g++",   "clang",   "clang++",  "cmake",
                                    "make", "node", "java", "javac", "python3", "valgrind", NULL};

/* As a container's shell would find it. */
static char *find_on_path(const char *tool)
{
	g_auto(GStrv) folders = g_strsplit(CONTAINER_PATH, ":", -1);

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *path = g_build_filename(*folder, tool, NULL);

		if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* The program in /opt that a short script hands over to, or NULL. */
static char *find_wrapped(const char *path)
{
	g_autoptr(GRegex) handover = g_regex_new("\\A#!(?s:.*?)^\\s*exec\\s+[\"']?(/opt/[^\\s\"']+)",
	                                         G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *text = NULL;
	struct stat status;

	if (stat(path, &status) < 0 || (guint64)status.st_size > MAX_SCRIPT)
		return NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(handover, text, 0, &match))
		return NULL;
	return g_match_info_fetch(match, 1);
}

/* Every path on the way from each tool's name to its program. */
static GPtrArray *follow_tools(void)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (const char *const *tool = tools; *tool; tool++) {
		g_autofree char *command = find_on_path(*tool);

		if (!command)
			continue;

		g_autofree char *wrapped = find_wrapped(command);
		char *steps[] = {g_file_read_link(command, NULL), realpath(command, NULL), g_strdup(wrapped),
		                 wrapped ? realpath(wrapped, NULL) : NULL};

		for (gsize i = 0; i < G_N_ELEMENTS(steps); i++)
			if (steps[i])
				g_ptr_array_add(paths, steps[i]);
	}
	return paths;
}

/* /opt/gcc for /opt/gcc/bin/gcc. NULL unless the program lies in a bin, as in a folder that holds only a
 * tool. */
static char *toolchain_of(const char *path)
{
	g_autofree char *plain = g_canonicalize_filename(path, "/");
	const char *bin = g_strrstr(plain, "/bin/");

	if (!g_str_has_prefix(plain, "/opt/") || !bin || bin == plain + strlen("/opt"))
		return NULL;
	return g_strndup(plain, bin - plain);
}

GPtrArray *toolchains_find(void)
{
	g_autoptr(GPtrArray) paths = follow_tools();
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

	EACH (char, path, paths) {
		g_autofree char *folder = toolchain_of(path);

		if (folder && !g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
			g_ptr_array_add(folders, g_steal_pointer(&folder));
	}
	return folders;
}

void toolchains_add_to_fingerprint(GChecksum *fingerprint)
{
	g_autoptr(GPtrArray) paths = follow_tools();
	glob_t headers;

	if (glob(LOCAL_HEADERS "/*", 0, NULL, &headers) == 0) {
		for (char **header = headers.gl_pathv; *header; header++)
			g_checksum_update(fingerprint, (const guchar *)*header, -1);
		globfree(&headers);
	}
	EACH (char, path, paths) {
		struct stat status;

		if (!g_str_has_prefix(path, "/opt/") && !g_str_has_prefix(path, "/usr/local/"))
			continue;
		if (stat(path, &status) < 0)
			continue;

		g_autofree char *line = g_strdup_printf("%s %jd %jd\n", path, (intmax_t)status.st_size,
		                                        (intmax_t)status.st_mtime);

		g_checksum_update(fingerprint, (const guchar *)line, -1);
	}
}

gint64 toolchains_changed_at(void)
{
	static const char *const watched[] = {PACKAGE_LIST, "/usr/local/bin", LOCAL_HEADERS};
	gint64 latest = 0;

	for (gsize i = 0; i < G_N_ELEMENTS(watched); i++) {
		struct stat status;

		if (stat(watched[i], &status) == 0)
			latest = MAX(latest, status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec);
	}
	return latest;
}
