/*
 * Gets an image from Podman, as one archive of its files. This runs as root in a child of the launcher, in
 * namespaces of its own; the commands of a Dockerfile run in a user namespace within those.
 */
#include "graders/sandbox/launcher.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>

#define PRIVATE RUN_FOLDER "/build"
#define BUILD_SECONDS 3600

typedef struct {
	const ImageFiles *files;
	char *tag;       /* ours, for what we load or build */
	char *container; /* ours too */
} Build;

/* Returns whether it succeeded. A descriptor of -1 is /dev/null. Each argument is one word. */
static gboolean run(int input, int output, int log, const char *const *arguments)
{
	GPid child;
	int status = 1;
	GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | (output < 0 ? G_SPAWN_STDOUT_TO_DEV_NULL : 0) |
	                    (log < 0 ? G_SPAWN_STDERR_TO_DEV_NULL : 0);

	if (g_spawn_async_with_fds(PRIVATE, (char **)arguments, NULL, flags, NULL, NULL, &child, input, output, log, NULL))
		waitpid(child, &status, 0);
	return status == 0;
}

/* crun would put the build's cgroup at the top of the tree, and runc keeps it below ours. */
#define PODMAN(...) \
	(const char *[]){"podman", "--runtime=runc", "--cgroup-manager=cgroupfs", "--events-backend=none", __VA_ARGS__, NULL}

static gboolean load(const Build *build, int archive)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), archive);
	g_auto(Fd) id = open(PRIVATE "/id", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	g_autofree char *text = NULL;

	for (const char *const *format = (const char *[]){"docker-archive:", "oci-archive:", NULL}; *format; format++) {
		g_autofree char *source = g_strconcat(*format, path, NULL);

		if (run(-1, id, -1, PODMAN("pull", "--quiet", source)) && g_file_get_contents(PRIVATE "/id", &text, NULL, NULL))
			return run(-1, -1, build->files->log, PODMAN("tag", g_strstrip(text), build->tag));
	}
	lseek(archive, 0, SEEK_SET);
	return run(archive, -1, build->files->log, PODMAN("import", "--quiet", "-", build->tag));
}

/* Podman's store, or else Docker's. Either way, the image is then in Podman's. */
static gboolean find_on_node(const Build *build, const char *name)
{
	g_auto(Fd) saved = open("/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	return run(-1, -1, -1, PODMAN("tag", name, build->tag)) ||
	       (run(-1, saved, -1, (const char *[]){"docker", "save", name, NULL}) && load(build, saved));
}

static gboolean pull(const Build *build, const char *name)
{
	gsize first = strcspn(name, "/");
	gboolean has_registry = name[first] && (strcspn(name, ".:") < first || g_str_has_prefix(name, "localhost/"));
	g_autofree char *full = g_strconcat(has_registry ? "" : "docker.io/", name, NULL);
	g_autofree char *source = g_strconcat("docker://", full, NULL);

	/* With its own name gone, the image is not taken for the node's own the next time. */
	return run(-1, -1, build->files->log, PODMAN("pull", source)) && run(-1, -1, -1, PODMAN("tag", full, build->tag)) &&
	       (run(-1, -1, -1, PODMAN("untag", build->tag, full)) || strchr(name, '@'));
}

static gboolean build_context(const Build *build, gboolean has_base)
{
	g_autofree char *ids = g_strdup_printf("0:%u:%d", BUILD_FIRST_ID, IDS_PER_SLOT);
	g_autofree char *base = g_strconcat("--from=", has_base ? build->tag : "", NULL);
	g_autofree char *built = g_strconcat(build->tag, "-built", NULL);

	lseek(build->files->context, 0, SEEK_SET);
	if (!run(build->files->context, build->files->log, build->files->log,
	         PODMAN("build", "--network=host", "--userns-uid-map", ids, "--userns-gid-map", ids, "--layers=false",
	                "--format=docker", "--http-proxy=false", "--cgroup-parent=build-image", base, "--tag", built, "-")))
		return FALSE;
	run(-1, -1, -1, PODMAN("rmi", build->tag));
	return run(-1, -1, -1, PODMAN("tag", built, build->tag)) && run(-1, -1, -1, PODMAN("rmi", built));
}

static gboolean obtain(const Build *build, const ImageRecipe *recipe)
{
	const char *name = recipe->name;

	if (recipe->source == IMAGE_FROM_ARCHIVE && !load(build, build->files->archive))
		return FALSE;
	if (recipe->source == IMAGE_FROM_NAME && !find_on_node(build, name) && !pull(build, name))
		return FALSE;
	if (recipe->source == IMAGE_FROM_NODE_OR_CONTEXT && find_on_node(build, name))
		return TRUE;
	return !recipe->has_context ||
	       build_context(build, recipe->source == IMAGE_FROM_ARCHIVE || recipe->source == IMAGE_FROM_NAME);
}

static gboolean export(const Build *build)
{
	const ImageFiles *files = build->files;

	/* The same file brought an archive in, if there was one. */
	return ftruncate(files->archive, 0) == 0 && lseek(files->archive, 0, SEEK_SET) == 0 &&
	       run(-1, files->config, files->log, PODMAN("image", "inspect", build->tag)) &&
	       run(-1, -1, files->log, PODMAN("create", "--network=none", "--name", build->container, build->tag, "none")) &&
	       run(-1, files->archive, files->log, PODMAN("export", build->container));
}

/* No login to a registry, no other secret of root's, and the resolver that the relay offers. */
static gboolean prepare_surroundings(GError **error)
{
	if (g_mkdir_with_parents(PRIVATE, 0711) < 0 || !network_enter(error) ||
	    !g_file_set_contents(PRIVATE "/auth.json", "{}", -1, error) ||
	    !g_file_set_contents(PRIVATE "/resolv.conf", RELAY_RESOLVER, -1, error))
		return FALSE;
	g_setenv("HOME", PRIVATE, TRUE);
	g_setenv("REGISTRY_AUTH_FILE", PRIVATE "/auth.json", TRUE);
	return mount(PRIVATE "/resolv.conf", "/etc/resolv.conf", NULL, MS_BIND, NULL) == 0 ||
	       fail_errno(error, "cannot give the build a resolver");
}

gboolean podman_make_image(const ImageRecipe *recipe, const ImageFiles *files, GError **error)
{
	g_autofree char *unique = g_uuid_string_random(), *podman = g_find_program_in_path("podman");
	g_autofree char *runc = g_find_program_in_path("runc");
	g_autofree char *container = g_strconcat("gradespool-", unique, NULL), *tag = g_strconcat("localhost/", container, NULL);
	Build build = {files, tag, container};

	if (recipe->name[0] && !image_name_is_valid(recipe->name))
		return fail(error, FAULT_GRADER, "this is no name of an image");
	if (!podman || !runc)
		return fail(error, FAULT_GRADER, "the node cannot make images; install podman, runc and slirp4netns there");
	if (!prepare_surroundings(error))
		return FALSE;
	alarm(BUILD_SECONDS);

	gboolean made = obtain(&build, recipe) && export(&build);

	run(-1, -1, -1, PODMAN("rm", "--ignore", container));
	run(-1, -1, -1, PODMAN("rmi", tag));
	return made || fail(error, FAULT_GRADER, "the image could not be made");
}
