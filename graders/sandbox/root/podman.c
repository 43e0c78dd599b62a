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
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>

#define WORKSHOP "/var/lib/workshop"
#define EXPORTED (WORKSHOP "/files.tar")
#define TAG "localhost/gradespool-image"
#define BUILD_SECONDS 3600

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
} Build;

/* Returns whether it succeeded. A descriptor of -1 is /dev/null. */
static gboolean run(int input, int output, int log, const char *const *arguments)
{
	GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
	                    (output < 0 ? G_SPAWN_STDOUT_TO_DEV_NULL : 0) |
	                    (log < 0 ? G_SPAWN_STDERR_TO_DEV_NULL : 0);
	int status = 1;
	GPid child;

	if (input >= 0)
		lseek(input, 0, SEEK_SET);
	if (g_spawn_async_with_fds("/", (char **)arguments, NULL, flags, NULL, NULL, &child, input, output,
	                           log, NULL))
		waitpid(child, &status, 0);
	return status == 0;
}

static int save_from_node(const char *name, const char *folder)
{
	g_auto(Fd) saved = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	return run(-1, saved, -1, COMMAND("podman", "--events-backend=none", "save", "--quiet", name)) ||
	                       run(-1, saved, -1, COMMAND("docker", "save", name))
	               ? g_steal_fd(&saved)
	               : -1;
}

/* Gives what it loads our tag. An archive that is no image may still be the files of one. */
static gboolean load(const Build *build, int archive)
{
	g_auto(Fd) said = open(WORKSHOP "/loaded", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	g_autofree char *text = NULL;

	if (!run(archive, said, -1, PODMAN("load", "--quiet")) ||
	    !g_file_get_contents(WORKSHOP "/loaded", &text, NULL, NULL) || !strrchr(text, ' '))
		return run(archive, -1, build->files->log, PODMAN("import", "--quiet", "-", TAG));
	return run(-1, -1, build->files->log, PODMAN("tag", g_strchomp(strrchr(text, ' ') + 1), TAG));
}

/* A name with no registry is Docker Hub's, as it is for Docker. */
static gboolean obtain(const Build *build, int index)
{
	const char *name = build->recipe->names[index];
	gsize first = strcspn(name, "/");
	gboolean has_registry =
		name[first] && (strcspn(name, ".:") < first || g_str_has_prefix(name, "localhost/"));
	g_autofree char *full = g_strconcat(has_registry ? "" : "docker.io/", name, NULL);
	g_autofree char *source = g_strconcat("docker://", full, NULL);

	if (build->saved[index] >= 0)
		return load(build, build->saved[index]);
	return run(-1, -1, build->files->log, PODMAN("pull", source)) &&
	       run(-1, -1, build->files->log, PODMAN("tag", full, TAG));
}

static gboolean build_context(const Build *build, gboolean from_tag)
{
	int log = build->files->log;

	for (int i = 1; !from_tag && i < IMAGE_MAX_NAMES; i++)
		if (build->recipe->names[i][0] && !obtain(build, i))
			return FALSE;
	return run(build->files->context, log, log,
	           PODMAN("build", "--network=host", "--layers=false", "--format=docker",
	                  "--http-proxy=false", "--from", from_tag ? TAG : "", "--tag", TAG, "-"));
}

static gboolean make(const Build *build)
{
	const ImageRecipe *recipe = build->recipe;
	const ImageFiles *files = build->files;
	gboolean is_made = recipe->source == IMAGE_FROM_NODE_OR_CONTEXT && build->saved[0] >= 0;
	gboolean has_base = recipe->source == IMAGE_FROM_ARCHIVE || recipe->source == IMAGE_FROM_NAME;

	if (recipe->source == IMAGE_FROM_ARCHIVE ? !load(build, files->archive)
	                                         : (has_base || is_made) && !obtain(build, 0))
		return FALSE;
	if (recipe->has_context && !is_made && !build_context(build, has_base))
		return FALSE;
	/* The same file brought an archive in, if there was one. */
	return ftruncate(files->archive, 0) == 0 && lseek(files->archive, 0, SEEK_SET) == 0 &&
	       run(-1, files->config, files->log, PODMAN("image", "inspect", TAG)) &&
	       run(-1, -1, files->log, PODMAN("create", "--network=none", "--name=export", TAG, "none")) &&
	       run(-1, -1, files->log, PODMAN("export", "--output", EXPORTED, "export")) &&
	       run(-1, files->archive, files->log, COMMAND("cat", EXPORTED));
}

/* Podman's usual folders become empty ones of its own, and the resolver the one that the relay offers. */
static gboolean furnish(const char *folder)
{
	static const char *const covered[] = {"/run", "/var/lib", "/var/cache", "/dev/shm"};
	g_autofree char *resolver = realpath("/etc/resolv.conf", NULL),
			*above = resolver ? g_path_get_dirname(resolver) : NULL;
	g_auto(Fd) workshop = unshare(CLONE_NEWNS) == 0
	                              ? open_tree(AT_FDCWD, folder, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC)
	                              : -1;

	for (gsize i = 0; i < G_N_ELEMENTS(covered); i++)
		if (mount("tmpfs", covered[i], "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") < 0)
			return FALSE;
	return resolver && mkdir(WORKSHOP, 0700) == 0 &&
	       move_mount(workshop, "", AT_FDCWD, WORKSHOP, MOVE_MOUNT_F_EMPTY_PATH) == 0 &&
	       chown(WORKSHOP, BUILD_FIRST_ID, BUILD_FIRST_ID) == 0 &&
	       g_file_set_contents("/run/resolv.conf", RELAY_RESOLVER, -1, NULL) &&
	       g_mkdir_with_parents(above, 0755) == 0 &&
	       close(open(resolver, O_RDONLY | O_CREAT | O_CLOEXEC, 0644)) == 0 &&
	       mount("/run/resolv.conf", resolver, NULL, MS_BIND, NULL) == 0;
}

static _Noreturn void make_confined(const Build *build, const char *folder)
{
	g_autoptr(GError) error = NULL;

	g_unsetenv("CONTAINERS_STORAGE_CONF");
	g_unsetenv("DOCKER_HOST");
	g_setenv("HOME", WORKSHOP, TRUE);
	g_setenv("TMPDIR", WORKSHOP, TRUE);
	if (network_enter(&error) &&
	    (!furnish(folder) || !become_mapped_root(BUILD_FIRST_ID) || unshare(CLONE_NEWNS) < 0))
		fail_errno(&error, "cannot confine the build");
	if (error)
		dprintf(build->files->log, "%s\n", error->message);
	_exit(error || !make(build));
}

gboolean podman_make_image(const char *state, const ImageRecipe *recipe, const ImageFiles *files,
                           GError **error)
{
	g_autofree char *podman = g_find_program_in_path("podman"), *crun = g_find_program_in_path("crun");
	Build build = {recipe, files};
	int status = 1;

	if (!podman || !crun)
		return fail(error, FAULT_GRADER,
		            "the node cannot make images; install podman, crun and slirp4netns there");
	for (int i = 0; i < IMAGE_MAX_NAMES; i++)
		if (recipe->names[i][0] && !image_name_is_valid(recipe->names[i]))
			return fail(error, FAULT_GRADER, "this is no name of an image");

	g_autofree char *folder = images_new_folder(state, error);

	if (!folder)
		return FALSE;
	alarm(BUILD_SECONDS);
	for (int i = 0; i < IMAGE_MAX_NAMES; i++)
		build.saved[i] = recipe->names[i][0] ? save_from_node(recipe->names[i], folder) : -1;

	pid_t child = fork();

	if (child == 0)
		make_confined(&build, folder);
	waitpid(child, &status, 0);
	tree_remove(folder);
	if (status != 0 && recipe->names[0][0])
		return fail(error, FAULT_GRADER, "the image could not be made from '%s'", recipe->names[0]);
	return status == 0 || fail(error, FAULT_GRADER, "the image could not be made");
}
