#include "graders/sandbox/root/cgroup.h"

#include "graders/sandbox/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
/* On v2, a cgroup with controlled children holds no process itself. Those it had move here. */
#define RESIDENTS "gradespool-residents"
#define IMAGE_PROCESSES "4096"

struct Cgroups {
	const char *const *hierarchies;
	char *slots[CGROUP_FDS]; /* the folder gradespool-<slot> in each */
	int trees[CGROUP_FDS];   /* the same, as mounts that are attached nowhere */
};

static const char *const v1_hierarchies[] = {"memory", "pids", "cpuacct", "cpu", NULL};
static const char *const v2_hierarchies[] = {"unified", NULL};

static gboolean is_unified(void)
{
	struct statfs status;

	return statfs(CGROUP_ROOT, &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC;
}

static gboolean write_file(const char *folder, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_auto(Fd) fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		return fail_errno(error, "cannot write %s to %s", text, path);
	return TRUE;
}

/* None if the file cannot be read. */
static GStrv read_words(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return g_new0(char *, 1);
	return g_strsplit_set(g_strchomp(text), " \n", -1);
}

/* In a container, what is mounted may be a branch of the hierarchy, whose name /proc/self/cgroup still has.
 */
static char *folder_of(const char *hierarchy, const char *cgroup)
{
	g_autofree char *named = g_build_filename(CGROUP_ROOT, hierarchy, NULL);
	g_autofree char *mount_point = realpath(named, NULL);
	g_auto(GStrv) words = read_words("/proc/self", "mountinfo");
	const char *branch = "/";

	/* In a line of mountinfo, what is mounted comes just before the mount point. */
	for (char **word = words; *word && word[1]; word++)
		if (**word == '/' && g_strcmp0(word[1], mount_point) == 0)
			branch = *word;
	if (g_str_has_prefix(cgroup, branch))
		cgroup += strlen(branch);
	return g_build_filename(named, cgroup, NULL);
}

static char *own_cgroup(const char *hierarchy, GError **error)
{
	gboolean unified = hierarchy == v2_hierarchies[0];
	g_autofree char *text = NULL;

	if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, error))
		return NULL;

	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line && **line; line++) {
		g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
		g_auto(GStrv) controllers = g_strsplit(parts[1], ",", -1);

		/* A line is NUMBER:CONTROLLERS:PATH, and that of v2 names no controllers. */
		if (unified && controllers[0])
			continue;
		if (!unified && !g_strv_contains((const char *const *)controllers, hierarchy))
			continue;
		if (g_str_has_suffix(parts[2], "/" RESIDENTS))
			*strrchr(parts[2], '/') = '\0';
		return folder_of(unified ? "" : hierarchy, parts[2]);
	}
	fail(error, FAULT_SERVICE, "the host has no '%s' cgroup controller under " CGROUP_ROOT, hierarchy);
	return NULL;
}

/* The cpu controller only shares processors fairly between runs, so a host may do without it. */
static gboolean enable_controllers(const char *folder, GError **error)
{
	g_auto(GStrv) present = read_words(folder, "cgroup.controllers");
	const char *const *names = (const char *const *)present;

	if (!g_strv_contains(names, "memory") || !g_strv_contains(names, "pids"))
		return fail(
			error, FAULT_SERVICE,
			"the cgroup %s lacks the memory or the pids controller; under systemd, set Delegate=yes",
			folder);
	if (!write_file(folder, "cgroup.subtree_control", "+memory +pids", error))
		return FALSE;
	write_file(folder, "cgroup.subtree_control", "+cpu", NULL);
	return TRUE;
}

gboolean cgroups_prepare_parent(GError **error)
{
	if (!is_unified())
		return TRUE;

	g_autofree char *parent = own_cgroup(v2_hierarchies[0], error);

	if (!parent)
		return FALSE;

	g_autofree char *residents = g_build_filename(parent, RESIDENTS, NULL);

	/* A process that forks meanwhile leaves a child behind, hence the rounds. */
	for (int round = 0; round < 10; round++) {
		if (enable_controllers(parent, NULL) || errno != EBUSY)
			break;

		g_auto(GStrv) processes = read_words(parent, "cgroup.procs");

		mkdir(residents, 0755);
		for (char **process = processes; *process; process++)
			write_file(residents, "cgroup.procs", *process, NULL);
	}
	return enable_controllers(parent, error);
}

static void remove_tree(const char *folder)
{
	FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_NOCHDIR | FTS_PHYSICAL | FTS_NOSTAT, NULL);

	if (!walk)
		return;
	/* A cgroup's files go with its folder. */
	for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk))
		if (entry->fts_info == FTS_DP)
			rmdir(entry->fts_path);
	fts_close(walk);
}

static gboolean make_folder(const char *parent, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(parent, name, NULL);

	if (mkdir(path, 0755) < 0 && errno != EEXIST)
		return fail_errno(error, "cannot create the cgroup %s", path);
	return TRUE;
}

/* The agent may move a step into a lane and set its limits, and nothing else. */
static void hand_over(const char *slot, const char *lane, uid_t owner)
{
	static const char *const files[] = {"tasks", "cgroup.procs", "memory.max", "memory.limit_in_bytes",
	                                    "pids.max"};

	for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *path = g_build_filename(slot, lane, files[i], NULL);

		if (chown(path, owner, owner) < 0 && errno != ENOENT)
			say("cannot hand over %s: %s", path, g_strerror(errno));
	}
}

static gboolean add_lane(const char *slot, const char *lane, uid_t owner, GError **error)
{
	if (!make_folder(slot, lane, error))
		return FALSE;
	hand_over(slot, lane, owner);
	return TRUE;
}

static gboolean create_slot(const char *slot, uid_t owner, GError **error)
{
	g_autofree char *processes = g_build_filename(slot, "cgroup.procs", NULL);

	/* A launcher that was killed leaves its cgroups behind. */
	remove_tree(slot);
	if (!make_folder(slot, "", error))
		return FALSE;
	/* With swap, the memory limit would depend on the host. Each host has one of these files at most. */
	write_file(slot, "memory.swap.max", "0", NULL);
	write_file(slot, "memory.swappiness", "0", NULL);
	if (is_unified()) {
		if (!enable_controllers(slot, error))
			return FALSE;
		/* v2 asks for write access to the common ancestor of a move. */
		if (chown(processes, owner, owner) < 0)
			return fail_errno(error, "cannot hand over %s", slot);
	}
	if (!add_lane(slot, "build", owner, error))
		return FALSE;
	for (guint number = 0; number <= WIRE_MAX_AIDES; number++) {
		g_autofree char *lane = g_strdup_printf(TEST_LANE_FORMAT, number);

		if (!add_lane(slot, lane, owner, error))
			return FALSE;
	}
	return make_folder(slot, "agent", error) && make_folder(slot, "image", error);
}

Cgroups *cgroups_create(guint slot, uid_t container_root, GError **error)
{
	Cgroups *cgroups = g_new0(Cgroups, 1);

	cgroups->hierarchies = is_unified() ? v2_hierarchies : v1_hierarchies;
	for (int i = 0; cgroups->hierarchies[i]; i++) {
		g_autofree char *parent = own_cgroup(cgroups->hierarchies[i], error);

		if (parent)
			cgroups->slots[i] = g_strdup_printf("%s/gradespool-%u", parent, slot);
		if (!parent || !create_slot(cgroups->slots[i], container_root, error)) {
			cgroups_remove(cgroups);
			return NULL;
		}
	}
	return cgroups;
}

gboolean cgroups_open_trees(Cgroups *cgroups, GError **error)
{
	for (int i = 0; i < CGROUP_FDS; i++) {
		/* On v2, the one hierarchy stands for all. */
		const char *slot = cgroups->slots[i] ? cgroups->slots[i] : cgroups->slots[0];
		g_auto(Fd) tree = open_tree(AT_FDCWD, slot, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

		/* Above the numbers that cgroups_pass_on gives them, so that none overwrites another. */
		cgroups->trees[i] = fcntl(tree, F_DUPFD_CLOEXEC, FIRST_CGROUP_FD + CGROUP_FDS);
		if (cgroups->trees[i] < 0)
			return fail_errno(error, "cannot open the cgroup %s", slot);
	}
	/* crun refuses a host that has both versions mounted. This is the launcher's own mount namespace. */
	if (cgroups->hierarchies == v1_hierarchies)
		umount2(CGROUP_ROOT "/unified", MNT_DETACH);
	return TRUE;
}

void cgroups_pass_on(const Cgroups *cgroups)
{
	for (int i = 0; i < CGROUP_FDS; i++)
		dup2(cgroups->trees[i], FIRST_CGROUP_FD + i);
}

gboolean cgroups_limit_images(const Cgroups *cgroups, guint64 memory, GError **error)
{
	gboolean unified = cgroups->hierarchies == v2_hierarchies;
	g_autofree char *bytes = g_strdup_printf("%" G_GUINT64_FORMAT, memory);

	/* On v1, memory is the first hierarchy and pids the second. */
	if (!write_file(cgroups->slots[0], unified ? "image/memory.max" : "image/memory.limit_in_bytes",
	                bytes, error))
		return FALSE;
	return write_file(cgroups->slots[unified ? 0 : 1], "image/pids.max", IMAGE_PROCESSES, error);
}

pid_t cgroups_fork(const Cgroups *cgroups, const char *name)
{
	if (cgroups->hierarchies == v2_hierarchies) {
		g_autofree char *path = g_build_filename(cgroups->slots[0], name, NULL);
		g_auto(Fd) cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct clone_args args = {
			.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = cgroup};

		return (pid_t)syscall(SYS_clone3, &args, sizeof args);
	}

	pid_t child = fork();

	if (child != 0)
		return child;

	g_autofree char *tasks = g_build_filename(name, "tasks", NULL);

	/* On v1 the child moves itself, which is what the 0 stands for. */
	for (int i = 0; cgroups->hierarchies[i]; i++)
		if (!write_file(cgroups->slots[i], tasks, "0", NULL))
			_exit(1);
	return 0;
}

/* Twenty times the usual share of the processors. Each host has one of these files at most. */
void cgroups_set_precedence(const Cgroups *cgroups, gboolean has_it)
{
	for (int i = 0; cgroups->hierarchies[i]; i++) {
		write_file(cgroups->slots[i], "cpu.weight", has_it ? "2000" : "100", NULL);
		write_file(cgroups->slots[i], "cpu.shares", has_it ? "20480" : "1024", NULL);
	}
}

void cgroups_remove(Cgroups *cgroups)
{
	for (int i = 0; i < CGROUP_FDS && cgroups->slots[i]; i++) {
		remove_tree(cgroups->slots[i]);
		g_free(cgroups->slots[i]);
	}
	g_free(cgroups);
}
