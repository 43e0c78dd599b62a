/*
 * Gets an image from Podman, as one archive of its files. Root only copies images out of the node's own
 * stores. All that the staff wrote is handled by a Podman in a user namespace, with a store that is thrown
 * away, so a build has no rights on the node and leaves nothing for the next.
 */
#include "graders/sandbox/root/images.h"
#include "graders/sandbox/root/network.h"
#include "graders/sandbox/root/slot.h"
#include "graders/sandbox/root/tree.h"

#include <fcntl.h>
#include <fts.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define WORKSHOP "/var/lib/workshop"
#define EXPORTED (WORKSHOP "/files.tar")
#define TAG "localhost/gradespool-image"
#define DISK_POLL_MS 200
/* A build never takes the last of a disk. */
#define SPARE_DISK (512 * MIB)

/* How the process that makes the image exits, if not with 0. The first blames the recipe, the second the
 * node. */
enum { EXIT_NOT_MADE = 1, EXIT_NODE_FAILED };

#define COMMAND(...)                                                                                         \
	(const char *[])                                                                                     \
	{                                                                                                    \
		__VA_ARGS__, NULL                                                                            \
	}
#define PODMAN(...)                                                                                          \
	COMMAND("podman", "--root", (WORKSHOP "/store"), "--runroot=/run/podman",                            \
	        "--storage-driver=overlay", "--runtime=crun", "--runtime-flag=cgroup-manager=disabled",      \
	        "--cgroup-manager=cgroupfs", "--events-backend=none", __VA_ARGS__)

typedef struct {
	const ImageRecipe *recipe;
	const ImageFiles *files;
	int saved[IMAGE_MAX_NAMES]; /* for each name, the node's image of that name, or -1 */
	GError *node_fault; /* why a command could not be started, which is no fault of the recipe's */
} Build;

/* Returns whether it succeeded. A descriptor of -1 is /dev/null. */
static gboolean run(Build *build, int input, int output, int log, const char *const *arguments)
{
	GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD;
	g_autoptr(GError) error = NULL;
	int status = 1;
	GPid child;

	if (build->node_fault)
		return FALSE;
	if (input >= 0)
		lseek(input, 0, SEEK_SET);
	if (output < 0)
		flags |= G_SPAWN_STDOUT_TO_DEV_NULL;
	if (log < 0)
		flags |= G_SPAWN_STDERR_TO_DEV_NULL;
	if (!g_spawn_async_with_fds("/", (char **)arguments, NULL, flags, NULL, NULL, &child, input, output,
	                            log, &error)) {
		/* A node need not have Docker. */
		if (error->code != G_SPAWN_ERROR_NOENT)
			fail(&build->node_fault, FAULT_SERVICE, "cannot start %s: %s", arguments[0],
			     error->message);
		return FALSE;
	}
	waitpid(child, &status, 0);
	return status == 0;
}

/* Returns the image of that name in the node's own stores, as an archive; or -1. */
static int save_from_node(Build *build, const char *name, const char *folder)
{
	g_auto(Fd) saved = open_nameless(folder);

	if (run(build, -1, saved, -1, COMMAND("podman", "--events-backend=none", "save", "--quiet", name)))
		return g_steal_fd(&saved);
	if (run(build, -1, saved, -1, COMMAND("docker", "save", name)))
		return g_steal_fd(&saved);
	return -1;
}

/* For a command that has no input, and of whose output only the errors matter. */
static gboolean run_logged(Build *build, const char *const *arguments)
{
	return run(build, -1, -1, build->files->log, arguments);
}

/* Gives what it loads our tag. An archive that is no image may still be the files of one. */
static gboolean load(Build *build, int archive)
{
	g_auto(Fd) said = open(WORKSHOP "/loaded", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	g_autofree char *text = NULL;

	if (run(build, archive, said, -1, PODMAN("load", "--quiet")))
		g_file_get_contents(WORKSHOP "/loaded", &text, NULL, NULL);

	/* Podman says "Loaded image: NAME". */
	char *last_space = text ? strrchr(text, ' ') : NULL;

	if (!last_space)
		return run(build, archive, -1, build->files->log, PODMAN("import", "--quiet", "-", TAG));
	return run_logged(build, PODMAN("tag", g_strchomp(last_space + 1), TAG));
}

/* Gives our tag to one of the recipe's names. A name with no registry is Docker Hub's, as it is for Docker.
 */
static gboolean obtain(Build *build, int index)
{
	const char *name = build->recipe->names[index];
	gsize first = strcspn(name, "/");
	gboolean has_registry =
		name[first] && (strcspn(name, ".:") < first || g_str_has_prefix(name, "localhost/"));
	g_autofree char *full = g_strconcat(has_registry ? "" : "docker.io/", name, NULL);
	g_autofree char *source = g_strconcat("docker://", full, NULL);

	if (build->saved[index] >= 0)
		return load(build, build->saved[index]);
	if (!run_logged(build, PODMAN("pull", source)))
		return FALSE;
	return run_logged(build, PODMAN("tag", full, TAG));
}

static gboolean build_context(Build *build, gboolean from_tag)
{
	int log = build->files->log;

	for (int i = 1; !from_tag && i < IMAGE_MAX_NAMES; i++)
		if (build->recipe->names[i][0] && !obtain(build, i))
			return FALSE;
	return run(build, build->files->context, log, log,
	           PODMAN("build", "--network=host", "--layers=false", "--format=docker",
	                  "--http-proxy=false", "--from", from_tag ? TAG : "", "--tag", TAG, "-"));
}

/* Writes out the settings and the files of the image that has our tag. */
static gboolean export_image(Build *build)
{
	const ImageFiles *files = build->files;

	/* The same file brought an archive in, if there was one. */
	if (ftruncate(files->archive, 0) < 0 || lseek(files->archive, 0, SEEK_SET) < 0)
		return FALSE;
	if (!run(build, -1, files->config, files->log, PODMAN("image", "inspect", TAG)))
		return FALSE;
	if (!run_logged(build, PODMAN("create", "--network=none", "--name=export", TAG, "none")))
		return FALSE;
	if (!run_logged(build, PODMAN("export", "--output", EXPORTED, "export")))
		return FALSE;
	return run(build, -1, files->archive, files->log, COMMAND("cat", EXPORTED));
}

static gboolean make(Build *build)
{
	const ImageRecipe *recipe = build->recipe;
	gboolean is_made = recipe->source == IMAGE_FROM_NODE_OR_CONTEXT && build->saved[0] >= 0;
	gboolean has_base = recipe->source == IMAGE_FROM_ARCHIVE || recipe->source == IMAGE_FROM_NAME;

	if (recipe->source == IMAGE_FROM_ARCHIVE && !load(build, build->files->archive))
		return FALSE;
	if ((recipe->source == IMAGE_FROM_NAME || is_made) && !obtain(build, 0))
		return FALSE;
	if (recipe->has_context && !is_made && !build_context(build, has_base))
		return FALSE;
	return export_image(build);
}

/* `resolver` is the file that /etc/resolv.conf leads to. It may have lain in a folder that is covered now. */
static gboolean use_relays_resolver(const char *resolver, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(resolver);

	if (!g_file_set_contents("/run/resolv.conf", RELAY_RESOLVER, -1, error))
		return FALSE;
	if (g_mkdir_with_parents(folder, 0755) < 0)
		return fail_errno(error, "cannot create %s for the build", folder);

	g_auto(Fd) mount_point = open(resolver, O_RDONLY | O_CREAT | O_CLOEXEC, 0644);

	if (mount_point < 0 || mount("/run/resolv.conf", resolver, NULL, MS_BIND, NULL) < 0)
		return fail_errno(error, "cannot replace %s for the build", resolver);
	return TRUE;
}

/* Podman's usual folders become empty ones of its own, and `folder` becomes WORKSHOP. */
static gboolean prepare_mounts(const char *folder, GError **error)
{
	static const char *const covered[] = {"/run", "/var/lib", "/var/cache", "/dev/shm"};
	g_autofree char *resolver = realpath("/etc/resolv.conf", NULL);

	if (!resolver)
		return fail_errno(error, "cannot find /etc/resolv.conf");
	if (unshare(CLONE_NEWNS) < 0)
		return fail_errno(error, "cannot make a mount namespace for the build");

	/* Opened first, since it usually lies in /var/lib. */
	g_auto(Fd) workshop = open_tree(AT_FDCWD, folder, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

	for (gsize i = 0; i < G_N_ELEMENTS(covered); i++)
		if (mount("tmpfs", covered[i], "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") < 0)
			return fail_errno(error, "cannot cover %s for the build", covered[i]);
	if (mkdir(WORKSHOP, 0700) < 0 ||
	    move_mount(workshop, "", AT_FDCWD, WORKSHOP, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return fail_errno(error, "cannot mount %s for the build", folder);
	if (chown(WORKSHOP, BUILD_FIRST_ID, BUILD_FIRST_ID) < 0)
		return fail_errno(error, "cannot give %s to the build", folder);
	return use_relays_resolver(resolver, error);
}

/* Leaves this process with no rights on the node. */
static gboolean confine(const char *folder, GError **error)
{
	g_unsetenv("CONTAINERS_STORAGE_CONF");
	g_unsetenv("DOCKER_HOST");
	g_setenv("HOME", WORKSHOP, TRUE);
	g_setenv("TMPDIR", WORKSHOP, TRUE);
	if (!network_enter(error))
		return FALSE;
	if (!prepare_mounts(folder, error))
		return FALSE;
	if (!become_mapped_root(BUILD_FIRST_ID))
		return fail_errno(error, "cannot make a user namespace for the build");
	/* Podman can only mount in a namespace that its own user namespace owns. */
	if (unshare(CLONE_NEWNS) < 0)
		return fail_errno(error, "cannot make a mount namespace for Podman");
	return TRUE;
}

[[noreturn]] static void make_confined(Build *build, const char *folder)
{
	GError *error = NULL;

	if (confine(folder, &error)) {
		if (make(build))
			_exit(0);
		error = build->node_fault;
	}
	if (!error)
		_exit(EXIT_NOT_MADE);
	dprintf(build->files->log, "%s\n", error->message);
	_exit(fault_of(error) == FAULT_SERVICE ? EXIT_NODE_FAILED : EXIT_NOT_MADE);
}

static guint64 free_bytes(const char *folder)
{
	struct statvfs disk;

	return statvfs(folder, &disk) == 0 ? (guint64)disk.f_bavail * disk.f_frsize : 0;
}

static guint64 bytes_below(const char *folder)
{
	FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_NOCHDIR | FTS_PHYSICAL | FTS_XDEV, NULL);
	guint64 total = 0;

	if (!walk)
		return 0;
	for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk))
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
			total += (guint64)entry->fts_statp->st_blocks * 512;
	fts_close(walk);
	return total;
}

/* Returns when the child has ended, or fails when the build has filled its share of the disk. */
static gboolean watch_disk(pid_t child, const char *folder, guint64 most, GError **error)
{
	g_auto(Fd) process = (int)syscall(SYS_pidfd_open, child, 0);
	guint64 free_at_first = free_bytes(folder);

	while (process >= 0 && poll(&(struct pollfd){process, POLLIN}, 1, DISK_POLL_MS) == 0) {
		guint64 free_now = free_bytes(folder);

		if (free_now < SPARE_DISK)
			return fail(error, FAULT_GRADER,
			            "the image's build was stopped, since the node's disk is nearly full");
		/* The walk is slow, and only tells whether it was this build that took the room. */
		if (free_now + most < free_at_first && bytes_below(folder) > most)
			return fail(error, FAULT_GRADER,
			            "the image's build was stopped at %" G_GUINT64_FORMAT
			            " MiB of disk, the node's image_disk",
			            most / MIB);
	}
	return TRUE;
}

/* This is the first process of a PID namespace, so -1 is only the build's. */
static void end_build(void)
{
	g_assert(getpid() == 1);
	kill(-1, SIGKILL);
	while (wait(NULL) > 0)
		continue;
}

static gboolean make_in(const char *folder, const SandboxOptions *options, const ImageRecipe *recipe,
                        const ImageFiles *files, GError **error)
{
	Build build = {.recipe = recipe, .files = files};
	int status;

	for (int i = 0; i < IMAGE_MAX_NAMES; i++)
		build.saved[i] = recipe->names[i][0] ? save_from_node(&build, recipe->names[i], folder) : -1;
	if (build.node_fault) {
		g_propagate_error(error, build.node_fault);
		return FALSE;
	}

	pid_t child = fork();

	if (child < 0)
		return fail_errno(error, "cannot fork to make an image");
	if (child == 0)
		make_confined(&build, folder);
	if (!watch_disk(child, folder, options->image_disk, error)) {
		end_build();
		return FALSE;
	}
	if (waitpid(child, &status, 0) < 0)
		return fail_errno(error, "cannot wait for an image");
	if (status == 0)
		return TRUE;
	if (!WIFEXITED(status) || WEXITSTATUS(status) != EXIT_NOT_MADE)
		return fail(error, FAULT_SERVICE, "the node failed while it made an image");
	dprintf(files->log, "A build that passes %" G_GUINT64_FORMAT " MiB of memory is killed.\n",
	        options->image_memory / MIB);
	if (recipe->names[0][0])
		return fail(error, FAULT_GRADER, "the image could not be made from '%s'", recipe->names[0]);
	return fail(error, FAULT_GRADER, "the image could not be made");
}

gboolean podman_make_image(const SandboxOptions *options, const ImageRecipe *recipe, const ImageFiles *files,
                           GError **error)
{
	g_autofree char *podman = g_find_program_in_path("podman");
	g_autofree char *crun = g_find_program_in_path("crun");

	if (!podman || !crun)
		return fail(error, FAULT_GRADER,
		            "the node cannot make images; install podman, crun and slirp4netns there");
	for (int i = 0; i < IMAGE_MAX_NAMES; i++)
		if (recipe->names[i][0] && !image_name_is_valid(recipe->names[i]))
			return fail(error, FAULT_GRADER, "this is no name of an image");

	g_autofree char *folder = images_new_folder(options->state, error);

	if (!folder)
		return FALSE;

	gboolean made = make_in(folder, options, recipe, files, error);

	tree_remove(folder);
	return made;
}
