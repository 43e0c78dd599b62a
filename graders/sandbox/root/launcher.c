/*
 * A launcher is the one process of a worker that stays root. It holds a slot (see slot.h), and reads
 * nothing from its worker but the requests of requests.h.
 */
#include "graders/sandbox/root/launcher.h"

#include "graders/sandbox/requests.h"
#include "graders/sandbox/root/cgroup.h"
#include "graders/sandbox/root/etc/etc.h"
#include "graders/sandbox/root/images.h"
#include "graders/sandbox/root/network.h"
#include "graders/sandbox/root/rootfs.h"
#include "graders/sandbox/root/runtime.h"
#include "graders/sandbox/root/seccomp.h"
#include "graders/sandbox/root/speedups.h"
#include "graders/sandbox/root/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define SEARCH_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define NOBODY 65534
#define CONTAINER_EXIT_MS 5000
#define IMAGE_BUILD_SECONDS 3600
/* How an image worker exits when a build has used them up. */
#define EXIT_OUT_OF_TIME 3

typedef struct {
	const Runtime *runtime;
	const SandboxOptions *options;
	uid_t first_id;   /* of the slot's range, which is a container's root */
	Cgroups *cgroups; /* NULL with a plain agent, which has no slot and no runtime either */
	GBytes *reader_filter;
	int shared_folder;        /* RUN_FOLDER as the host sees it */
	guint precedence_ends_in; /* so many starts of a container */
	/*
	 * The latest child of each kind, or 0. Each is only ever waited for by its pid, when it is forgotten,
	 * so no other process can have that pid when it is signalled.
	 */
	pid_t runtime_pid, reader_pid, image_pid;
} Launcher;

/* The lock lasts as long as the process, since its descriptor is never closed. */
static gboolean take_slot(guint *slot, GError **error)
{
	if (g_mkdir_with_parents(RUN_FOLDER, 0711) < 0)
		return fail_errno(error, "cannot create " RUN_FOLDER);

	int lock = open(RUN_FOLDER "/slots", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock < 0)
		return fail_errno(error, "cannot create " RUN_FOLDER "/slots");
	for (guint number = 0; number < MAX_SLOTS; number++) {
		struct flock one_byte = {.l_type = F_WRLCK, .l_start = number, .l_len = 1};

		if (fcntl(lock, F_SETLK, &one_byte) == 0) {
			*slot = number;
			return TRUE;
		}
	}
	return fail_errno(error, "cannot lock any of %d slots in " RUN_FOLDER, MAX_SLOTS);
}

static gboolean add_filter(const char *path, GBytes *(*compile)(GError **), GError **error)
{
	g_autoptr(GBytes) filter = compile(error);

	if (!filter)
		return FALSE;
	return tree_add_file(ROOTFS, path, filter, 0444, error);
}

/* From here on, nothing that the launcher mounts shows on the host. */
static gboolean cover_run_folder(Launcher *launcher, GError **error)
{
	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return fail_errno(error, "cannot make a mount namespace, which takes CAP_SYS_ADMIN");
	/* In the new namespace, since nothing can be mounted from another. */
	launcher->shared_folder = open(RUN_FOLDER, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (mount("tmpfs", RUN_FOLDER, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0711,size=64m") < 0)
		return fail_errno(error, "cannot mount a tmpfs on " RUN_FOLDER);
	return TRUE;
}

static gboolean set_up(Launcher *launcher, GError **error)
{
	const SandboxOptions *options = launcher->options;
	guint slot = 0;

	launcher->reader_filter = seccomp_for_reader(error);
	if (!launcher->reader_filter)
		return FALSE;
	if (options->plain_agent)
		return TRUE;
	launcher->runtime = runtime_find(options->runtime, error);
	if (!launcher->runtime)
		return FALSE;
	if (!take_slot(&slot, error))
		return FALSE;
	launcher->first_id = SLOTS_FIRST_ID + slot * IDS_PER_SLOT;
	if (!cover_run_folder(launcher, error))
		return FALSE;
	if (!etc_open(launcher->shared_folder, slot, error))
		return FALSE;
	launcher->cgroups = cgroups_create(slot, launcher->first_id, error);
	if (!launcher->cgroups)
		return FALSE;
	if (!cgroups_limit_images(launcher->cgroups, options->image_memory, error))
		return FALSE;
	if (!rootfs_create(launcher->first_id, error))
		return FALSE;
	if (!cgroups_open_trees(launcher->cgroups, error))
		return FALSE;
	if (options->speedups && !speedups_add_to_rootfs(options->state, error))
		return FALSE;
	if (!add_filter(AGENT_HOME "/container.bpf", seccomp_for_container, error))
		return FALSE;
	return add_filter(AGENT_HOME "/step.bpf", seccomp_for_step, error);
}

/* Clears up what a runtime that failed may have left. If this fails, so does the next start, which tries
 * again. */
static void delete_container(const Runtime *runtime)
{
	pid_t deleter = fork();

	if (deleter < 0) {
		say("cannot fork to delete a container: %s", g_strerror(errno));
		return;
	}
	if (deleter == 0)
		runtime_exec_delete(runtime);
	waitpid(deleter, NULL, 0);
}

/* The agent exits when its worker hangs up. Force is for a container that is stuck. */
static void end_container(Launcher *launcher)
{
	int status = 0;

	if (!launcher->runtime_pid)
		return;

	g_auto(Fd) process = (int)syscall(SYS_pidfd_open, launcher->runtime_pid, 0);
	struct pollfd ended = {.fd = process, .events = POLLIN};

	if (process >= 0 && poll(&ended, 1, CONTAINER_EXIT_MS) != 1)
		kill(launcher->runtime_pid, SIGKILL);
	waitpid(launcher->runtime_pid, &status, 0);
	launcher->runtime_pid = 0;
	if (status != 0 && launcher->runtime)
		delete_container(launcher->runtime);
}

/* The descriptors go only with a success. */
static void reply(int socket, const GError *error, const int *fds, gsize fd_count)
{
	LauncherReply message = {};

	if (error) {
		message.fault = fault_of(error);
		g_strlcpy(message.error, error->message, sizeof message.error);
		fd_count = 0;
	}
	wire_send_packet(socket, &message, sizeof message, fds, fd_count);
}

static gboolean is_digest(const char *text)
{
	return strspn(text, "0123456789abcdef") == DIGEST_LENGTH;
}

/* Returns only if it fails. */
static gboolean exec_plain_agent(GBytes *program, GError **error)
{
	int fd = memfd_create("agent", MFD_CLOEXEC);

	if (wire_write(fd, g_bytes_get_data(program, NULL), g_bytes_get_size(program)))
		fexecve(fd, (char *[]){"agent", NULL}, environ);
	return fail_errno(error, "cannot start the agent");
}

/* Returns only in a child. crun waits for all its children, so the relay must not be one of them. */
static gboolean enter_network_for_runtime(GError **error)
{
	int status = 1;

	if (!network_enter(error))
		return FALSE;

	pid_t runtime = fork();

	if (runtime < 0)
		return fail_errno(error, "cannot start the container runtime");
	if (runtime > 0) {
		waitpid(runtime, &status, 0);
		_exit(status != 0);
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return TRUE;
}

/* Returns only if it fails. Whatever this mounts goes away with the container. */
static gboolean exec_container(const Launcher *launcher, const ContainerSpec *spec, GError **error)
{
	const SandboxOptions *options = launcher->options;
	gboolean has_own_mounts = spec->image[0] || spec->writable || options->devices;

	if (spec->image[0] && !is_digest(spec->image))
		return fail(error, FAULT_SERVICE, "this is no digest of an image");
	if (has_own_mounts && unshare(CLONE_NEWNS) < 0)
		return fail_errno(error, "cannot prepare the image");
	if (!rootfs_adapt(spec, options->state, launcher->first_id, error))
		return FALSE;
	if (spec->networked && !enter_network_for_runtime(error))
		return FALSE;
	if (!runtime_configure(launcher->runtime, spec, options->devices, launcher->first_id, error))
		return FALSE;
	runtime_exec_run(launcher->runtime);
}

[[noreturn]] static void become_runtime(const Launcher *launcher, const ContainerSpec *spec, int channel,
                                        int log)
{
	g_autoptr(GError) error = NULL;

	if (dup2(channel, STDIN_FILENO) < 0 || dup2(channel, STDOUT_FILENO) < 0 ||
	    dup2(log, STDERR_FILENO) < 0)
		_exit(1);
	if (launcher->options->plain_agent) {
		closefrom(STDERR_FILENO + 1);
		exec_plain_agent(launcher->options->plain_agent, &error);
	} else {
		cgroups_pass_on(launcher->cgroups);
		closefrom(FIRST_CGROUP_FD + CGROUP_FDS);
		exec_container(launcher, spec, &error);
	}
	say("%s", error->message);
	_exit(1);
}

/* `channel` gets the worker's end of the agent's socket, and `log` what the runtime writes to standard error.
 */
static gboolean fork_runtime(Launcher *launcher, const ContainerSpec *spec, int *channel, int *log,
                             GError **error)
{
	int ends[2];

	if (launcher->cgroups && !spec->image[0] && !etc_refresh(launcher->first_id, error))
		return FALSE;
	*log = memfd_create("runtime-log", MFD_CLOEXEC);
	if (*log < 0)
		return fail_errno(error, "cannot make a log for the container runtime");
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(error, "cannot make a socket for the agent");
	*channel = ends[0];

	g_auto(Fd) agents_end = ends[1];
	pid_t child = launcher->cgroups ? cgroups_fork(launcher->cgroups, "agent") : fork();

	if (child < 0)
		return fail_errno(error, "cannot start the container runtime");
	if (child == 0)
		become_runtime(launcher, spec, agents_end, *log);
	launcher->runtime_pid = child;
	return TRUE;
}

static void start_container(Launcher *launcher, const ContainerSpec *spec, int socket)
{
	g_autoptr(GError) error = NULL;
	g_auto(Fd) channel = -1;
	g_auto(Fd) log = -1;

	end_container(launcher);
	if (launcher->precedence_ends_in) {
		launcher->precedence_ends_in--;
		if (launcher->precedence_ends_in == 0)
			cgroups_set_precedence(launcher->cgroups, FALSE);
	}
	fork_runtime(launcher, spec, &channel, &log, &error);
	reply(socket, error, (int[]){channel, log}, 2);
}

/* One run on the host at a time gets a larger share of the processors. The worker holds the lock meanwhile.
 */
static void give_precedence(Launcher *launcher, int socket)
{
	g_autoptr(GError) error = NULL;
	g_auto(Fd) turn = -1;

	/* A plain agent has the host to itself, so any file will do. */
	if (launcher->cgroups)
		turn = openat(launcher->shared_folder, "precedence", O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	else
		turn = memfd_create("precedence", MFD_CLOEXEC);
	if (flock(turn, LOCK_EX) < 0) {
		fail_errno(&error, "cannot lock " RUN_FOLDER "/precedence");
	} else if (launcher->cgroups) {
		cgroups_set_precedence(launcher->cgroups, TRUE);
		/* The next container has it, and the one after does not. */
		launcher->precedence_ends_in = 2;
	}
	reply(socket, error, &turn, 1);
}

static void run_out_of_time(int number)
{
	_exit(EXIT_OUT_OF_TIME);
}

static gboolean do_image_work(const Launcher *launcher, const LauncherRequest *request, const int *fds,
                              GError **error)
{
	const char *state = launcher->options->state;

	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
		return fail_errno(error, "cannot mount /proc for work on images");
	if (request->kind == REQUEST_MAKE_IMAGE) {
		ImageFiles files = {.context = fds[1], .archive = fds[2], .config = fds[3], .log = fds[4]};

		signal(SIGALRM, run_out_of_time);
		alarm(IMAGE_BUILD_SECONDS);
		return podman_make_image(launcher->options, &request->recipe, &files, error);
	}
	if (request->kind == REQUEST_PRUNE_IMAGES) {
		images_prune(state);
		return TRUE;
	}
	if (!is_digest(request->spec.image))
		return fail(error, FAULT_SERVICE, "this is no digest of an image");
	return images_install(state, request->spec.image, fds[1], error);
}

/*
 * Does the work in a child, which replies by itself; this fails if it never did. The child is the first of a
 * PID namespace, so all that it starts ends with it, and it ends with this process.
 */
static gboolean oversee_image_work(const Launcher *launcher, const LauncherRequest *request, const int *fds,
                                   GError **error)
{
	int status;

	if (unshare(CLONE_NEWNS | CLONE_NEWPID) < 0)
		return fail_errno(error, "cannot make namespaces for work on images");

	pid_t child = fork();

	if (child < 0)
		return fail_errno(error, "cannot fork for work on images");
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		signal(SIGTERM, SIG_DFL);
		do_image_work(launcher, request, fds, error);
		reply(fds[0], *error, NULL, 0);
		_exit(0);
	}
	if (waitpid(child, &status, 0) < 0)
		return fail_errno(error, "cannot wait for work on images");
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OUT_OF_TIME)
		return fail(error, FAULT_GRADER,
		            "the work on the image was cut short; a build may take an hour at most");
	if (status != 0)
		return fail(error, FAULT_SERVICE, "the work on the image ended with wait status %d", status);
	return TRUE;
}

[[noreturn]] static void become_image_worker(const Launcher *launcher, const LauncherRequest *request,
                                             const int *fds)
{
	g_autoptr(GError) error = NULL;

	if (!oversee_image_work(launcher, request, fds, &error))
		reply(fds[0], error, NULL, 0);
	_exit(0);
}

/* A child of the launcher has never held a submission, an expected output or a database connection. */
[[noreturn]] static void become_reader(const Launcher *launcher, int input, int output)
{
	/* The slot's last id is the one that containers do not get. */
	uid_t id = launcher->first_id ? launcher->first_id + IDS_PER_SLOT - 1 : NOBODY;

	if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0)
		_exit(1);
	/* The groups go while it is still root, and the filter comes last, since it forbids all of these. */
	if (setgroups(0, NULL) < 0 || setresgid(id, id, id) < 0)
		_exit(1);
	if (setresuid(id, id, id) < 0)
		_exit(1);
	if (!seccomp_confine_reader(launcher->reader_filter))
		_exit(1);
	launcher->options->reader(STDIN_FILENO, STDOUT_FILENO);
	_exit(0);
}

static void end_child(pid_t *child)
{
	if (*child > 0) {
		kill(*child, SIGKILL);
		waitpid(*child, NULL, 0);
	}
	*child = 0;
}

/* There is no reply. If no reader starts, the worker sees its output end at once. */
static void start_reader(Launcher *launcher, int input, int output)
{
	end_child(&launcher->reader_pid);

	pid_t child = fork();

	if (child < 0)
		return;
	if (child == 0)
		become_reader(launcher, input, output);
	launcher->reader_pid = child;
}

static gboolean fork_image_worker(Launcher *launcher, const LauncherRequest *request, const int *fds,
                                  GError **error)
{
	if (!launcher->cgroups)
		return fail(error, FAULT_SERVICE, "images need containers");
	end_child(&launcher->image_pid);

	pid_t child = cgroups_fork(launcher->cgroups, "image");

	if (child < 0)
		return fail_errno(error, "cannot fork for work on images");
	if (child == 0)
		become_image_worker(launcher, request, fds);
	launcher->image_pid = child;
	return TRUE;
}

static void handle(Launcher *launcher, const LauncherRequest *request, const int *fds)
{
	g_autoptr(GError) error = NULL;

	switch (request->kind) {
	case REQUEST_CONTAINER:
		start_container(launcher, &request->spec, fds[0]);
		break;
	case REQUEST_READER:
		start_reader(launcher, fds[0], fds[1]);
		break;
	case REQUEST_PRECEDENCE:
		give_precedence(launcher, fds[0]);
		break;
	case REQUEST_CACHE:
		cache_store(launcher->options->state, request->entry, fds[1], &error);
		reply(fds[0], error, NULL, 0);
		break;
	case REQUEST_MAKE_IMAGE:
	case REQUEST_INSTALL_IMAGE:
	case REQUEST_PRUNE_IMAGES:
		/* The child replies, so that the launcher is free meanwhile. */
		if (!fork_image_worker(launcher, request, fds, &error))
			reply(fds[0], error, NULL, 0);
		break;
	}
}

static void serve(Launcher *launcher, int socket)
{
	LauncherRequest request;
	int fds[WIRE_MAX_FDS];

	/* Compiling the filters took a megabyte that is never needed again. */
	malloc_trim(0);
	while (wire_receive_packet(socket, &request, sizeof request, fds)) {
		request.spec.image[DIGEST_LENGTH] = '\0';
		request.entry[CACHE_NAME_SIZE - 1] = '\0';
		handle(launcher, &request, fds);
		for (int i = 0; i < WIRE_MAX_FDS && fds[i] >= 0; i++)
			close(fds[i]);
	}
	end_child(&launcher->reader_pid);
	end_child(&launcher->image_pid);
	end_container(launcher);
}

/* Nothing that a launcher starts gets graderd's environment, but for where the node's images are. */
static void clean_environment(void)
{
	static const char *const kept[] = {"CONTAINERS_STORAGE_CONF", "CONTAINERS_REGISTRIES_CONF",
	                                   "DOCKER_HOST"};
	GStrv clean = g_environ_setenv(NULL, "PATH", SEARCH_PATH, TRUE);

	for (gsize i = 0; i < G_N_ELEMENTS(kept); i++)
		if (g_getenv(kept[i]))
			clean = g_environ_setenv(clean, kept[i], g_getenv(kept[i]), TRUE);
	/* The reader inherits this memory. */
	for (char **variable = environ; *variable; variable++)
		explicit_bzero(*variable, strlen(*variable));
	environ = clean;
}

void launcher_main(int socket, const SandboxOptions *options)
{
	g_autoptr(GError) error = NULL;
	SandboxOptions own = *options;
	Launcher launcher = {.options = &own};

	/* It outlives a signal that stops its worker, in order to clean up. */
	setsid();
	signal(SIGTERM, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_NAME, "launcher");
	umask(022);
	socket = dup2(socket, STDERR_FILENO + 1);
	closefrom(socket + 1);
	own.state = g_strdup(options->state);
	own.image_memory = own.image_memory ? own.image_memory : DEFAULT_IMAGE_MEMORY;
	own.image_disk = own.image_disk ? own.image_disk : DEFAULT_IMAGE_DISK;
	clean_environment();
	fcntl(socket, F_SETFD, FD_CLOEXEC);

	gboolean ready = set_up(&launcher, &error);

	reply(socket, error, NULL, 0);
	if (ready)
		serve(&launcher, socket);
	if (launcher.cgroups)
		cgroups_remove(launcher.cgroups);
	_exit(!ready);
}
