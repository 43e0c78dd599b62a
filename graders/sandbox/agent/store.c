/* The layers, which are folders of the store, and the files that go in and out. */
#include "graders/sandbox/agent/agent.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_COLLECTED_PATH 1024
/* What a collected file costs beside its content, so that their number is bounded too. */
#define ENTRY_COST 64

static void copy(int from, int to, uint64_t size, const char *name)
{
	static char buffer[64 * 1024];

	while (size) {
		size_t count = size < sizeof buffer ? size : sizeof buffer;

		if (!wire_read(from, buffer, count) || !wire_write(to, buffer, count))
			die("copy %s", name);
		size -= count;
	}
}

int store_lock(void)
{
	int lock = open(STORE, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	MUST(flock(lock, LOCK_EX));
	return lock;
}

const char *store_layer(uint32_t layer)
{
	static char path[sizeof STORE + 16];

	snprintf(path, sizeof path, STORE "/%" PRIu32, layer);
	if (mkdir(path, 0755) == 0)
		MUST(chown(path, USER_STUDENT, USER_STUDENT));
	return path;
}

/* Makes the folders on the way to `*path` and moves that on to the last name. Never follows a link. */
static int open_parent(const WireFile *file, char **path)
{
	int folder = open(store_layer(file->layer), O_PATH | O_DIRECTORY | O_CLOEXEC);

	for (char *slash = strchr(*path, '/'); slash && folder >= 0; slash = strchr(*path, '/')) {
		*slash = '\0';
		if (mkdirat(folder, *path, 0755) == 0)
			MUST(fchownat(folder, *path, file->user, file->group, AT_SYMLINK_NOFOLLOW));

		int inner = openat(folder, *path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

		close(folder);
		folder = inner;
		*path = slash + 1;
	}
	if (folder < 0)
		die("make the folders of %s", *path);
	return folder;
}

void store_put(const WireFile *file, char *path)
{
	int folder = open_parent(file, &path);
	const struct timespec times[] = {{file->modified_at, 0}, {file->modified_at, 0}};

	if (S_ISDIR(file->mode)) {
		if (mkdirat(folder, path, file->mode & 0777) < 0 && errno != EEXIST)
			die("make the folder %s", path);
	} else if (S_ISLNK(file->mode)) {
		char target[PATH_MAX] = "";

		if (file->size >= sizeof target || !wire_read(CHANNEL_IN, target, file->size))
			die("read the link %s", path);
		if (symlinkat(target, folder, path) < 0)
			die("make the link %s", path);
	} else {
		int fd = openat(folder, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode & 0777);

		if (fd < 0)
			die("create %s", path);
		copy(CHANNEL_IN, fd, file->size, path);
		close(fd);
	}
	MUST(fchownat(folder, path, file->user, file->group, AT_SYMLINK_NOFOLLOW));
	MUST(utimensat(folder, path, times, AT_SYMLINK_NOFOLLOW));
	close(folder);
}

int store_input(const WireFile *file)
{
	int fd = memfd_create("stdin", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	MUST(fd);
	copy(CHANNEL_IN, fd, file->size, "standard input");
	MUST(lseek(fd, 0, SEEK_SET));
	MUST(fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK));
	return fd;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

void store_drop(uint32_t layer)
{
	int lock = store_lock();

	MUST(nftw(store_layer(layer), remove_entry, 16, FTW_DEPTH | FTW_PHYS));
	close(lock);
}

/* Takes `fd`. */
static bool collect_folder(int root, int fd, const char *path, bool names_only, uint64_t *budget)
{
	DIR *folder = fdopendir(fd);
	bool fits = true;

	if (!folder)
		die("list %s", path);
	for (struct dirent *entry = readdir(folder); entry && fits; entry = readdir(folder)) {
		char inner[MAX_COLLECTED_PATH];

		if (entry->d_type == DT_LNK || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;
		if (snprintf(inner, sizeof inner, "%s/%s", path, entry->d_name) >= (int)sizeof inner)
			continue;

		const char *without_dot = strcmp(path, ".") == 0 ? inner + strlen("./") : inner;

		fits = store_collect(root, without_dot, names_only, budget);
	}
	closedir(folder);
	return fits;
}

bool store_collect(int folder, const char *path, bool names_only, uint64_t *budget)
{
	int fd = isolation_open_file(folder, path);
	struct stat status;

	if (fd < 0)
		return true;
	MUST(fstat(fd, &status));
	if (S_ISDIR(status.st_mode))
		return collect_folder(folder, fd, path, names_only, budget);

	WireFile file = {.size = names_only ? 0 : status.st_size, .mode = status.st_mode};
	bool fits = file.size + ENTRY_COST <= *budget;

	if (fits && S_ISREG(status.st_mode)) {
		*budget -= file.size + ENTRY_COST;
		if (!wire_send(CHANNEL_OUT, FRAME_FILE, &file, sizeof file, path, strlen(path)))
			die("send %s", path);
		copy(fd, CHANNEL_OUT, file.size, path);
	}
	close(fd);
	return fits;
}
