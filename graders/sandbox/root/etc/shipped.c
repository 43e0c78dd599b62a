/*
 * Decides what a container may see of the node's /etc. Of what anybody on the node can read, that is:
 *
 *   a file     whose content is what its package shipped
 *   a folder   that a package lists, or that holds such a file
 *   a link     that leads to something which is shown, and whose name no admin chose
 *
 * Files are copied, so that what was checked is what is shown, whatever an admin edits later.
 */
#include "graders/sandbox/requests.h"
#include "graders/sandbox/root/etc/etc.h"
#include "graders/sandbox/root/tree.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>

/* Tools fail without these, which are made on the node or often edited there. They show as they are. */
static const char *const indispensable[] = {
	"/etc/ld.so.cache",
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/ssl/certs/java/cacerts",
	"/etc/java-*-openjdk/security/java.security",
	"/etc/java-*-openjdk/security/*.policy",
	"/etc/java-*-openjdk/logging.properties",
	"/etc/fonts/fonts.conf",
	"/etc/fpc-*.cfg",
	NULL,
};

/* update-alternatives and update-ca-certificates name the links in these. */
static const char *const folders_of_links[] = {"/etc/alternatives", "/etc/ssl/certs", NULL};

/* The node's rules for logging in need its accounts and services. copy.c writes the container's own. */
#define LOGIN_RULES "/etc/pam.d"

typedef struct {
	const char *root;
	Packages packages;
	GHashTable *shown; /* paths */
	GPtrArray *links;  /* the paths of those that are not shown yet */
} Copy;

static void note_shown(Copy *copy, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (g_hash_table_add(copy->shown, g_strdup(path)))
		note_shown(copy, folder);
}

static gboolean is_indispensable(const char *path)
{
	for (const char *const *pattern = indispensable; *pattern; pattern++)
		if (fnmatch(*pattern, path, FNM_PATHNAME) == 0)
			return TRUE;
	return FALSE;
}

/* NULL unless the file may be shown. */
static GBytes *read_if_shipped(const Copy *copy, const char *path)
{
	const char *shipped = g_hash_table_lookup(copy->packages.digests, path);
	gboolean is_needed = is_indispensable(path);
	char *text;
	gsize size;

	if (!shipped && !is_needed)
		return NULL;
	if (!g_file_get_contents(path, &text, &size, NULL))
		return NULL;

	g_autoptr(GBytes) content = g_bytes_new_take(text, size);
	g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, content);

	return is_needed || g_str_equal(digest, shipped) ? g_steal_pointer(&content) : NULL;
}

static gboolean copy_file(Copy *copy, const char *path, const struct stat *status, GError **error)
{
	g_autoptr(GBytes) content = read_if_shipped(copy, path);
	g_autofree char *target = g_strconcat(copy->root, path, NULL);

	if (!content)
		return TRUE;
	if (!tree_add_file(copy->root, path, content, status->st_mode & S_IXOTH ? 0755 : 0644, error))
		return FALSE;
	/* Caches in /usr, such as Python's, know their source by its time. */
	utimensat(AT_FDCWD, target, (struct timespec[]){status->st_atim, status->st_mtim}, 0);
	note_shown(copy, path);
	return TRUE;
}

static gboolean copy_entry(Copy *copy, const char *path, GError **error);

static gboolean copy_folder(Copy *copy, const char *path, GError **error)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	if (!folder)
		return TRUE;
	if (g_hash_table_contains(copy->packages.listed, path) || g_strv_contains(folders_of_links, path)) {
		if (!tree_add_folder(copy->root, path, error))
			return FALSE;
		note_shown(copy, path);
	}
	for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder)) {
		g_autofree char *entry = g_build_filename(path, name, NULL);

		if (!copy_entry(copy, entry, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean copy_entry(Copy *copy, const char *path, GError **error)
{
	struct stat status;

	if (lstat(path, &status) < 0 || !(status.st_mode & S_IROTH) || g_str_equal(path, LOGIN_RULES))
		return TRUE;
	if (S_ISREG(status.st_mode))
		return copy_file(copy, path, &status, error);
	if (S_ISDIR(status.st_mode) && status.st_mode & S_IXOTH)
		return copy_folder(copy, path, error);
	if (S_ISLNK(status.st_mode))
		g_ptr_array_add(copy->links, g_strdup(path));
	return TRUE;
}

/* As a package's script switches a setting on: conf.d/20-mbstring.ini leads to mbstring.ini. */
static gboolean is_named_after(const char *path, const char *target)
{
	const char *name = path_name(path);
	const char *unnumbered = name + strspn(name, "0123456789-");

	return g_str_equal(name, path_name(target)) || g_str_equal(unnumbered, path_name(target));
}

static gboolean may_show_link(const Copy *copy, const char *path, const char *destination)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *target = g_canonicalize_filename(destination, folder);

	if (!g_hash_table_contains(copy->shown, folder))
		return FALSE;
	if (!g_hash_table_contains(copy->shown, target) && !rootfs_shows_of_host(target))
		return FALSE;
	return g_hash_table_contains(copy->packages.listed, path) ||
	       g_strv_contains(folders_of_links, folder) || is_named_after(path, target);
}

/* A link may lead to another, so this goes round until no more can be shown. */
static gboolean copy_links(Copy *copy, GError **error)
{
	guint waiting;

	do {
		waiting = copy->links->len;
		for (guint i = waiting; i-- > 0;) {
			const char *path = copy->links->pdata[i];
			g_autofree char *destination = g_file_read_link(path, NULL);

			if (!destination || !may_show_link(copy, path, destination))
				continue;
			if (!tree_add_link(copy->root, path, destination, error))
				return FALSE;
			note_shown(copy, path);
			g_ptr_array_remove_index_fast(copy->links, i);
		}
	} while (copy->links->len < waiting);
	return TRUE;
}

gboolean shipped_copy(const char *root, GError **error)
{
	g_auto(Packages) packages = {};
	g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);

	packages_read(&packages);

	Copy copy = {.root = root, .packages = packages, .shown = shown, .links = links};

	if (!copy_folder(&copy, "/etc", error))
		return FALSE;
	return copy_links(&copy, error);
}

static void add_change_time(GString *fingerprint, const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0)
		g_string_append_printf(fingerprint, "%s %jd.%09ld\n", path, (intmax_t)status.st_ctim.tv_sec,
		                       status.st_ctim.tv_nsec);
}

/* Other files need no watching: a copy of one stays what its package shipped. */
char *shipped_fingerprint(void)
{
	GString *fingerprint = g_string_new(GRADESPOOL_VERSION " " BUILD_COMMIT "\n");

	add_change_time(fingerprint, PACKAGE_LIST);
	add_change_time(fingerprint, "/etc");
	for (const char *const *folder = folders_of_links; *folder; folder++)
		add_change_time(fingerprint, *folder);
	for (const char *const *pattern = indispensable; *pattern; pattern++) {
		glob_t matches;

		if (glob(*pattern, 0, NULL, &matches) != 0)
			continue;
		for (char **path = matches.gl_pathv; *path; path++)
			add_change_time(fingerprint, *path);
		globfree(&matches);
	}
	return g_string_free(fingerprint, FALSE);
}
