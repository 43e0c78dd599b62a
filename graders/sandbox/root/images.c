/*
 * The node's copies of images: <state>/images/<digest>/rootfs. Their files belong to ids that nothing runs
 * as, and each container sees them as its own through a mount that maps those ids.
 */
#include "graders/sandbox/root/images.h"

#include "graders/sandbox/root/network.h"
#include "graders/sandbox/root/slot.h"
#include "graders/sandbox/root/tree.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>

#define UNUSED_DAYS 7

/* Returns the user namespace of `holder`, once it has given it that map of ids. */
static int map_ids(pid_t holder, const char *map)
{
	g_autofree char *path = g_strdup_printf("/proc/%d", holder);
	g_auto(Fd) folder = open(path, O_PATH | O_CLOEXEC);
	g_auto(Fd) users = openat(folder, "uid_map", O_WRONLY | O_CLOEXEC);
	g_auto(Fd) groups = openat(folder, "gid_map", O_WRONLY | O_CLOEXEC);

	if (!wire_write(users, map, strlen(map)) || !wire_write(groups, map, strlen(map)))
		return -1;
	return openat(folder, "ns/user", O_RDONLY | O_CLOEXEC);
}

/*
 * A user namespace in which the 65,536 ids from `inside` are those from `outside`; or -1, with errno set.
 * Only a process can make one, so a child does, and stands still until the namespace is mapped and open.
 */
static int make_user_namespace(uid_t inside, uid_t outside)
{
	g_autofree char *map = g_strdup_printf("%u %u %d", inside, outside, IDS_PER_SLOT);
	pid_t holder = fork();
	int status;

	if (holder < 0)
		return -1;
	if (holder == 0) {
		if (unshare(CLONE_NEWUSER) < 0)
			_exit(errno);
		raise(SIGSTOP);
		_exit(0);
	}
	if (waitpid(holder, &status, WUNTRACED) < 0)
		return -1;
	/* It has been reaped, so its pid must not be used again. */
	if (!WIFSTOPPED(status)) {
		errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
		return -1;
	}

	int namespace = map_ids(holder, map);

	kill(holder, SIGKILL);
	waitpid(holder, NULL, 0);
	return namespace;
}

gboolean become_mapped_root(uid_t first_id)
{
	g_auto(Fd) namespace = make_user_namespace(0, first_id);

	if (namespace < 0 || setns(namespace, CLONE_NEWUSER) < 0)
		return FALSE;
	/* Until these, the process still has the ids of the node's root. */
	if (setgroups(0, NULL) < 0 || setresgid(0, 0, 0) < 0)
		return FALSE;
	return setresuid(0, 0, 0) == 0;
}

char *images_new_folder(const char *state, GError **error)
{
	g_autofree char *all = g_build_filename(state, "images", NULL);
	g_autofree char *folder = g_strconcat(all, "/partial-XXXXXX", NULL);

	if (g_mkdir_with_parents(all, 0711) < 0 || !g_mkdtemp(folder)) {
		fail_errno(error, "cannot create a folder in %s", all);
		return NULL;
	}
	return g_steal_pointer(&folder);
}

typedef struct {
	int fd;
	off_t offset;
	GChecksum *checksum;
	char block[256 * KIB];
} Download;

/* What is unpacked is what is hashed, whatever the worker does to the file meanwhile. */
static la_ssize_t read_block(struct archive *archive, void *data, const void **block)
{
	Download *download = data;
	ssize_t count = pread(download->fd, download->block, sizeof download->block, download->offset);

	if (count > 0) {
		g_checksum_update(download->checksum, (guchar *)download->block, count);
		download->offset += count;
	}
	*block = download->block;
	return count;
}

static gboolean extract_entry(struct archive *archive, struct archive_entry *entry)
{
	const int flags = ARCHIVE_EXTRACT_OWNER | ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_TIME;

	if (archive_entry_filetype(entry) == AE_IFCHR || archive_entry_filetype(entry) == AE_IFBLK)
		return TRUE;
	/* Owners go by their numbers alone. */
	archive_entry_set_uname(entry, NULL);
	archive_entry_set_gname(entry, NULL);
	if (archive_read_extract(archive, entry, flags) == ARCHIVE_OK)
		return TRUE;
	/* A name that is not UTF-8 is no reason to refuse the image. */
	return archive_errno(archive) == EILSEQ;
}

static gboolean extract_entries(struct archive *archive)
{
	for (;;) {
		struct archive_entry *entry;
		int status = archive_read_next_header(archive, &entry);

		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return status == ARCHIVE_EOF;
		if (!extract_entry(archive, entry))
			return FALSE;
	}
}

static gboolean extract(int fd, const char *digest, GError **error)
{
	static Download download;
	struct archive *archive = archive_read_new();
	const void *rest;

	download = (Download){.fd = fd, .checksum = g_checksum_new(G_CHECKSUM_SHA256)};
	archive_read_support_format_tar(archive);
	archive_read_open(archive, &download, NULL, read_block, NULL);
	if (!extract_entries(archive))
		return fail(error, FAULT_SERVICE, "cannot unpack the image: %s",
		            archive_error_string(archive));
	/* This gives folders their modes and times. */
	archive_read_free(archive);
	/* The digest covers the padding after the last entry too. */
	while (read_block(NULL, &download, &rest) > 0)
		continue;
	if (!g_str_equal(g_checksum_get_string(download.checksum), digest))
		return fail(error, FAULT_SERVICE, "the image does not have the digest %s", digest);
	return TRUE;
}

/* Unless the file holds `mark` already. */
static void append_line(const char *path, const char *mark, const char *line)
{
	g_autofree char *text = NULL;

	if (g_file_get_contents(path, &text, NULL, NULL) && strstr(text, mark))
		return;

	FILE *file = fopen(path, "ae");

	if (file) {
		fputs(line, file);
		fclose(file);
	}
}

/* What every container needs. ByteGrader's images hold graders in two folders, which only root may enter. */
static gboolean adapt(GError **error)
{
	static const char *const fresh[] = {"/proc",   "/dev", AGENT_HOME, "/etc/hosts", "/etc/resolv.conf",
	                                    "/var/tmp"};
	static const struct {
		const char *path;
		mode_t mode;
	} folders[] = {{"/", 0755},        {"/etc", 0755},       {"/var", 0755},          {"/proc", 0755},
	               {"/dev", 0755},     {"/sys", 0755},       {"/tmp", 01777},         {WORK_FOLDER, 0755},
	               {AGENT_HOME, 0700}, {ASIDE_FOLDER, 0700}, {ASIDE_FOLDER "s", 0700}};

	for (gsize i = 0; i < G_N_ELEMENTS(fresh); i++)
		tree_remove(fresh[i]);
	for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
		const char *path = folders[i].path;

		if (mkdir(path, 0) < 0 && errno != EEXIST)
			return fail_errno(error, "cannot make %s in the image", path);
		if (chown(path, 0, 0) < 0 || chmod(path, folders[i].mode) < 0)
			return fail_errno(error, "cannot give %s in the image to root", path);
	}
	append_line("/etc/passwd", ":x:1000:", "student:x:1000:1000::/tmp:/bin/sh\n");
	append_line("/etc/passwd", ":x:1001:", "examiner:x:1001:1001::/tmp:/bin/sh\n");
	append_line("/etc/group", ":x:1000:", "student:x:1000:\n");
	append_line("/etc/hosts", "gradespool", CONTAINER_HOSTS);
	append_line("/etc/resolv.conf", "nameserver", RELAY_RESOLVER);
	if (symlink("/tmp", "/var/tmp") < 0)
		return fail_errno(error, "cannot make /var/tmp in the image");
	return TRUE;
}

/* The archive is the staff's, so this process gives up its rights on the node, and its view of it, for good.
 */
static gboolean unpack_confined(const char *folder, int archive, const char *digest, GError **error)
{
	/* First, since only the node's root can reach the folder. */
	if (chdir(folder) < 0)
		return fail_errno(error, "cannot enter %s", folder);
	if (!become_mapped_root(IMAGE_FIRST_ID) || chroot(".") < 0)
		return fail_errno(error, "cannot confine the unpacking of an image");
	if (!extract(archive, digest, error))
		return FALSE;
	return adapt(error);
}

[[noreturn]] static void become_unpacker(const char *folder, int archive, const char *digest, int complaints)
{
	g_autoptr(GError) error = NULL;

	if (unpack_confined(folder, archive, digest, &error))
		_exit(0);
	dprintf(complaints, "%s", error->message);
	_exit(1);
}

static gboolean unpack_in_child(const char *folder, int archive, const char *digest, GError **error)
{
	g_autofree char *rootfs = g_build_filename(folder, "rootfs", NULL);
	char complaint[500] = "";
	int ends[2];
	int status;

	if (mkdir(rootfs, 0755) < 0 || chown(rootfs, IMAGE_FIRST_ID, IMAGE_FIRST_ID) < 0)
		return fail_errno(error, "cannot create %s", rootfs);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(error, "cannot make a pipe");

	g_auto(Fd) complaints = ends[0];
	g_auto(Fd) childs_end = ends[1];
	pid_t child = fork();

	if (child < 0)
		return fail_errno(error, "cannot fork");
	if (child == 0)
		become_unpacker(rootfs, archive, digest, childs_end);
	close(g_steal_fd(&childs_end));
	/* This returns when the child ends, or has said as much as is kept. */
	wire_read(complaints, complaint, sizeof complaint - 1);
	/* So that the child never waits to say more. */
	close(g_steal_fd(&complaints));
	if (waitpid(child, &status, 0) < 0)
		return fail_errno(error, "cannot wait for the unpacking");
	if (status != 0)
		return fail(error, FAULT_SERVICE, "%s",
		            complaint[0] ? complaint : "the unpacking was killed");
	return TRUE;
}

static gboolean sync_folder(const char *path, GError **error)
{
	g_auto(Fd) folder = open(path, O_RDONLY | O_CLOEXEC);

	if (syncfs(folder) < 0)
		return fail_errno(error, "cannot write %s to the disk", path);
	return TRUE;
}

gboolean images_install(const char *state, const char *digest, int archive, GError **error)
{
	g_autofree char *final = g_build_filename(state, "images", digest, NULL);
	g_autofree char *partial = images_new_folder(state, error);

	if (!partial)
		return FALSE;
	/* A crash must not leave a name that promises files which never reached the disk. */
	if (!unpack_in_child(partial, archive, digest, error) || !sync_folder(partial, error)) {
		tree_remove(partial);
		g_prefix_error(error, "cannot install an image in %s: ", state);
		return FALSE;
	}
	/* Another launcher may have been first. */
	if (rename(partial, final) < 0)
		tree_remove(partial);
	return TRUE;
}

void images_prune(const char *state)
{
	g_autofree char *all = g_build_filename(state, "images", NULL);
	g_autoptr(GDir) folder = g_dir_open(all, 0, NULL);

	if (!folder)
		return;
	for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder)) {
		g_autofree char *path = g_build_filename(all, name, NULL);
		g_autofree char *doomed = g_strconcat(all, "/old-", name, NULL);
		struct stat status;

		/* images_mount sets this time. */
		if (lstat(path, &status) < 0 || time(NULL) - status.st_mtime <= UNUSED_DAYS * 86400)
			continue;
		/* It loses its name first, so that no run meets half of it. */
		if (rename(path, doomed) == 0)
			tree_remove(doomed);
	}
}

gboolean images_mount(const char *state, const char *digest, uid_t container_root, const char *target,
                      GError **error)
{
	g_autofree char *folder = g_build_filename(state, "images", digest, NULL);
	g_autofree char *rootfs = g_build_filename(folder, "rootfs", NULL);
	g_auto(Fd) namespace = make_user_namespace(IMAGE_FIRST_ID, container_root);

	if (namespace < 0)
		return fail_errno(error, "cannot make a user namespace for the image %s", folder);

	g_auto(Fd) tree = open_tree(AT_FDCWD, rootfs, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
	struct mount_attr attributes = {.attr_set = MOUNT_ATTR_IDMAP | MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID |
	                                            MOUNT_ATTR_NODEV,
	                                .userns_fd = namespace};

	if (tree < 0 || utimensat(AT_FDCWD, folder, NULL, 0) < 0)
		return fail_errno(error, "cannot open the image %s", folder);
	if (mount_setattr(tree, "", AT_EMPTY_PATH, &attributes, sizeof attributes) < 0 ||
	    move_mount(tree, "", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return fail_errno(error,
		                  "cannot map the ids of %s, which takes Linux 5.19 and ext4, XFS or Btrfs",
		                  rootfs);
	return TRUE;
}
