/*
 * A test cannot change the layers, but it can make them larger. The store is a tmpfs, where a hole in a
 * sparse file gets a page of zeros once it is read through mmap. That page counts against the test that read
 * it, and would go on counting against all later tests. So pages of zeros are turned back into holes, which
 * changes no file's content.
 */
#include "graders/sandbox/agent/confined/confined.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The largest that Linux has on the machines that we run on. */
#define MAX_PAGE_SIZE (64 * 1024)
/* A linker leaves smaller ones. */
#define LARGE_HOLE (256L * 1024)

/* The end of a file counts as zeros. */
static bool is_page_of_zeros(int fd, off_t offset, size_t page_size)
{
	static char zeros[MAX_PAGE_SIZE];
	static char page[MAX_PAGE_SIZE];
	ssize_t size = pread(fd, page, page_size, offset);

	return size > 0 && memcmp(page, zeros, size) == 0;
}

static void restore_in_file(int folder, const char *name)
{
	const off_t page_size = sysconf(_SC_PAGESIZE);
	int fd = openat(folder, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return;
	MUST(fstat(fd, &status));
	/* Only its pages are looked at, since the holes may span terabytes. */
	for (off_t offset = lseek(fd, 0, SEEK_DATA); offset >= 0;) {
		if (is_page_of_zeros(fd, offset, page_size))
			fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, page_size);
		if (status.st_size - offset <= page_size)
			break;
		offset = lseek(fd, offset + page_size, SEEK_DATA);
	}
	/* Or else make would take it for new. */
	futimens(fd, (struct timespec[]){status.st_atim, status.st_mtim});
	close(fd);
}

/* Closes `from`. */
static DIR *move_to(DIR *from, const char *name)
{
	DIR *to = fdopendir(openat(dirfd(from), name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));

	if (!to)
		die("open a folder of the store");
	closedir(from);
	return to;
}

static bool is_subfolder(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* A build may nest folders deeper than a path, the stack or the open files can reach, so none of those is
 * used. */
static void walk_store(void (*visit)(int folder, const char *name))
{
	int lock = store_lock();
	DIR *folder = opendir(STORE);
	long *places = NULL; /* where to go on in each folder above this one */
	size_t depth = 0;

	if (!folder)
		die("open the store");
	for (;;) {
		const struct dirent *entry = readdir(folder);

		if (!entry && depth == 0)
			break;
		if (!entry) {
			depth--;
			folder = move_to(folder, "..");
			seekdir(folder, places[depth]);
		} else if (entry->d_type == DT_REG) {
			visit(dirfd(folder), entry->d_name);
		} else if (is_subfolder(entry)) {
			places = reallocarray(places, depth + 1, sizeof *places);
			if (!places)
				die("walk the store");
			places[depth] = telldir(folder);
			depth++;
			folder = move_to(folder, entry->d_name);
		}
	}
	closedir(folder);
	free(places);
	close(lock);
}

void holes_restore(void)
{
	walk_store(restore_in_file);
}

static bool has_found_large;

static void look_for_large(int folder, const char *name)
{
	struct stat status;

	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		has_found_large |= status.st_size - status.st_blocks * S_BLKSIZE > LARGE_HOLE;
}

bool holes_are_large(void)
{
	has_found_large = false;
	walk_store(look_for_large);
	return has_found_large;
}
