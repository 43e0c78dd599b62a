/* Reads what dpkg and ucf have recorded about /etc. */
#include "graders/sandbox/requests.h"
#include "graders/sandbox/root/etc/etc.h"

#include <string.h>

#define PACKAGE_FILES "/var/lib/dpkg/info"
/* ucf installs the settings that a package's script makes, such as PHP's and R's. */
#define UCF_DIGESTS "/var/lib/ucf/hashfile"
#define MD5_LENGTH 32

/* The lines of a file that hold `mark`. They are few among very many, so the others are never split. */
static GPtrArray *lines_with(const char *path, const char *mark)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return lines;
	for (const char *found = strstr(text, mark); found;) {
		const char *newline = memrchr(text, '\n', found - text);
		const char *start = newline ? newline + 1 : text;
		const char *end = strchrnul(found, '\n');

		g_ptr_array_add(lines, g_strndup(start, end - start));
		found = strstr(end, mark);
	}
	return lines;
}

/* Lines of " /etc/PATH DIGEST", which a flag may follow. */
static void read_conffiles(Packages *packages)
{
	g_autoptr(GPtrArray) lines = lines_with(PACKAGE_LIST, " /etc/");

	EACH (char, line, lines) {
		if (!g_str_has_prefix(line, " /etc/"))
			continue;

		g_auto(GStrv) words = g_strsplit(line + 1, " ", 3);

		if (words[1] && strlen(words[1]) == MD5_LENGTH)
			g_hash_table_insert(packages->digests, g_strdup(words[0]), g_strdup(words[1]));
	}
}

/* Lines as md5sum writes them. dpkg's paths lack the first slash. */
static void read_digests(Packages *packages, const char *path)
{
	g_autoptr(GPtrArray) lines = lines_with(path, "etc/");

	EACH (char, line, lines) {
		if (strcspn(line, " ") != MD5_LENGTH)
			continue;

		const char *name = line + MD5_LENGTH + strspn(line + MD5_LENGTH, " /");

		if (g_str_has_prefix(name, "etc/"))
			g_hash_table_insert(packages->digests, g_strconcat("/", name, NULL),
			                    g_strndup(line, MD5_LENGTH));
	}
}

static void read_package(Packages *packages, const char *name)
{
	g_autofree char *list = g_strconcat(PACKAGE_FILES "/", name, ".list", NULL);
	g_autofree char *digests = g_strconcat(PACKAGE_FILES "/", name, ".md5sums", NULL);
	g_autoptr(GPtrArray) paths = lines_with(list, "/etc/");

	EACH (char, path, paths)
		if (g_str_has_prefix(path, "/etc/"))
			g_hash_table_add(packages->listed, g_strdup(path));
	/* Not every package declares its files in /etc as conffiles. */
	if (paths->len > 0)
		read_digests(packages, digests);
}

void packages_read(Packages *packages)
{
	g_autoptr(GDir) folder = g_dir_open(PACKAGE_FILES, 0, NULL);

	packages->listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	packages->digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	if (!folder)
		return;
	for (const char *file = g_dir_read_name(folder); file; file = g_dir_read_name(folder)) {
		if (!g_str_has_suffix(file, ".list"))
			continue;

		g_autofree char *name = g_strndup(file, strlen(file) - strlen(".list"));

		read_package(packages, name);
	}
	read_conffiles(packages);
	read_digests(packages, UCF_DIGESTS);
}

void packages_clear(Packages *packages)
{
	g_clear_pointer(&packages->listed, g_hash_table_unref);
	g_clear_pointer(&packages->digests, g_hash_table_unref);
}
