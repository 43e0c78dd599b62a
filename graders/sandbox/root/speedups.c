#include "graders/sandbox/root/speedups.h"

#include "graders/sandbox/root/rootfs.h"
#include "graders/sandbox/root/tree.h"
#include "graders/sandbox/toolchains.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#define MAX_TOTAL (2 * GIB)
#define LEAST_FREE (2 * GIB)

static const guchar tools_program[] = {
#embed "tools"
};
static const guchar python_module[] = {
#embed "resume.so"
};
static const char python_start[] = {
#embed "graders/sandbox/speedups/interpreters/sitecustomize.py" suffix(, 0)
};

typedef struct {
	char name[CACHE_NAME_SIZE];
	struct stat status;
} Entry;

/*
 * A GCC in /opt looks in its own folder before COMPILER_PATH. There the two change places: the stand-in
 * covers the real program, which lies at the same path below SPEEDUPS.
 */
static gboolean cover_with_stand_ins(const char *toolchain, GError **error)
{
	g_autofree char *pattern = g_strconcat(toolchain, "/libexec/gcc/*/*/{cc1plus,collect2}", NULL);
	g_autofree char *libraries = g_strconcat(toolchain, "/lib", NULL);
	g_autofree char *moved_libraries = g_strconcat(SPEEDUPS, libraries, NULL);
	glob_t real;

	if (glob(pattern, GLOB_BRACE, NULL, &real) != 0)
		return TRUE;

	/* The real ones may seek libraries by their own place. */
	gboolean done = tree_add_link(ROOTFS, moved_libraries, libraries, error);

	for (char **path = real.gl_pathv; done && *path; path++) {
		g_autofree char *moved = g_strconcat(SPEEDUPS, *path, NULL);

		done = rootfs_bind(*path, moved, error) &&
		       rootfs_bind(ROOTFS SPEEDUPS "/tools", *path, error);
	}
	globfree(&real);
	return done;
}

gboolean speedups_add_to_rootfs(const char *state, GError **error)
{
	g_autoptr(GBytes) tools = EMBEDDED(tools_program);
	g_autoptr(GBytes) module = EMBEDDED(python_module);
	g_autoptr(GPtrArray) toolchains = toolchains_find();
	g_autofree char *cache = g_build_filename(state, "cache", NULL);

	g_mkdir_with_parents(state, 0711);
	mkdir(cache, 0755);
	if (!tree_add_file(ROOTFS, SPEEDUPS "/tools", tools, 0555, error))
		return FALSE;
	if (!tree_add_file(ROOTFS, SPEEDUPS_PYTHON "/resume.so", module, 0444, error))
		return FALSE;
	if (!tree_add_text(ROOTFS, SPEEDUPS_PYTHON "/sitecustomize.py", python_start, error))
		return FALSE;
	EACH (char, toolchain, toolchains)
		if (!cover_with_stand_ins(toolchain, error))
			return FALSE;
	/* A node whose disk is read-only does without the cache. */
	if (access(cache, F_OK) < 0)
		return TRUE;
	return rootfs_bind(cache, SPEEDUPS_CACHE, error);
}

static int newest_first(const void *first, const void *second)
{
	time_t a = ((const Entry *)first)->status.st_mtime;
	time_t b = ((const Entry *)second)->status.st_mtime;

	return (a < b) - (a > b);
}

/* For `size` more bytes. The oldest entries go, and one that is still wanted is soon made again. */
static void make_room(const char *path, int folder, guint64 size)
{
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	guint64 total = size;

	if (!listing)
		return;
	for (const char *name = g_dir_read_name(listing); name; name = g_dir_read_name(listing)) {
		Entry entry;

		g_strlcpy(entry.name, name, sizeof entry.name);
		if (fstatat(folder, name, &entry.status, AT_SYMLINK_NOFOLLOW) == 0)
			g_array_append_val(entries, entry);
	}
	g_array_sort(entries, newest_first);
	for (guint i = 0; i < entries->len; i++) {
		const Entry *entry = &g_array_index(entries, Entry, i);

		total += entry->status.st_size;
		if (total > MAX_TOTAL)
			unlinkat(folder, entry->name, 0);
	}
}

static gboolean has_room(int folder, guint64 size)
{
	struct statvfs disk;

	if (size > CACHE_MAX_ENTRY || fstatvfs(folder, &disk) < 0)
		return FALSE;
	return (guint64)disk.f_bavail * disk.f_frsize >= LEAST_FREE + size;
}

static gboolean write_entry(const char *draft, int content, off_t size, GError **error)
{
	g_auto(Fd) file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	off_t offset = 0;

	if (file < 0 || sendfile(file, content, &offset, size) != size || fsync(file) < 0)
		return fail_errno(error, "cannot write %s", draft);
	return TRUE;
}

gboolean cache_store(const char *state, const char *name, int content, GError **error)
{
	g_autofree char *path = g_build_filename(state, "cache", NULL);
	g_autofree char *unique = g_uuid_string_random();
	/* One that a crash leaves behind grows old like any entry. */
	g_autofree char *draft = g_build_filename(path, unique, NULL);
	g_auto(Fd) folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	off_t size = lseek(content, 0, SEEK_END);

	if (folder < 0)
		return fail_errno(error, "cannot add to %s", path);
	if (strchr(name, '/'))
		return fail(error, FAULT_SERVICE, "this is no name of an entry of the cache");
	if (!has_room(folder, size))
		return fail(error, FAULT_SERVICE, "%s has no room for the entry", path);
	make_room(path, folder, size);

	/* It gets its name only once all of it is on the disk. Another launcher may have been first. */
	gboolean is_stored = write_entry(draft, content, size, error);

	if (is_stored && linkat(AT_FDCWD, draft, folder, name, 0) < 0 && errno != EEXIST)
		is_stored = fail_errno(error, "cannot add to %s", path);
	unlink(draft);
	return is_stored;
}
