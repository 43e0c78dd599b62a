/*
 * A launcher is the one process of a worker that stays root. It owns a slot: a range of user ids and a
 * cgroup that no other launcher on the host has. It reads nothing from its worker but one-byte requests.
 */
#include "graders/sandbox/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Above the ranges that systemd and /etc/subuid give out, and below 2^31. */
#define FIRST_ID 0x70000000U
#define MAX_SLOTS 2048
#define CONTAINER_EXIT_MS 5000
#define READER_MEMORY (2 * GIB)
#define READER_CPU_SECONDS 60

typedef struct {
	const Runtime *runtime;
	SandboxReader reader;
	uid_t first_id;
	Cgroups *cgroups;
	GBytes *reader_filter;
	pid_t runtime_pid, reader_pid;
} Launcher;

/* The lock lasts as long as the process, since its descriptor is never closed. */
static gboolean take_slot(guint *slot, GError **error)
{
	int lock = -1;

	if (g_mkdir_with_parents(RUN_FOLDER, 0711) < 0 ||
	    (lock = open(RUN_FOLDER "/slots", O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
		return fail_errno(error, "cannot create " RUN_FOLDER "/slots");
	for (*slot = 0; *slot < MAX_SLOTS; ++*slot)
		if (fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = *slot, .l_len = 1}) ==
		    0)
			return TRUE;
	return fail_errno(error, "cannot lock any of %d slots in " RUN_FOLDER, MAX_SLOTS);
}

static gboolean add_filter(const char *path, GBytes *(*compile)(GError **), GError **error)
{
	g_autoptr(GBytes) filter = compile(error);

	return filter && rootfs_add_file(path, filter, 0444, error);
}

static gboolean set_up(Launcher *launcher, const char *runtime, GError **error)
{
	guint slot = 0;

	if (!(launcher->runtime = runtime_find(runtime, error)) || !take_slot(&slot, error))
		return FALSE;
	launcher->first_id = FIRST_ID + slot * IDS_PER_SLOT;
	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return fail_errno(error, "cannot make a mount namespace, which takes CAP_SYS_ADMIN");
	if (mount("tmpfs", RUN_FOLDER, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0711,size=64m") < 0)
		return fail_errno(error, "cannot mount a tmpfs on " RUN_FOLDER);
	return (launcher->cgroups = cgroups_create(slot, launcher->first_id, error)) &&
	       rootfs_create(launcher->first_id, error) && cgroups_show_agent(launcher->cgroups, error) &&
	       add_filter(AGENT_HOME "/container.bpf", seccomp_for_container, error) &&
	       add_filter(AGENT_HOME "/step.bpf", seccomp_for_step, error) &&
	       (launcher->reader_filter = seccomp_for_reader(error)) &&
	       runtime_configure(launcher->runtime, launcher->first_id, error);
}

/* The agent exits when its worker hangs up. Force is for a container that is stuck. */
static void end_container(Launcher *launcher)
{
	int status = 0;

	if (launcher->runtime_pid <= 0)
		return;

	g_auto(Fd) process = (int)syscall(SYS_pidfd_open, launcher->runtime_pid, 0);

	if (poll(&(struct pollfd){process, POLLIN}, 1, CONTAINER_EXIT_MS) != 1)
		kill(launcher->runtime_pid, SIGKILL);
	waitpid(launcher->runtime_pid, &status, 0);
	launcher->runtime_pid = 0;
	if (status != 0) {
		pid_t deleter = fork();

		if (deleter == 0)
			runtime_exec_delete(launcher->runtime);
		waitpid(deleter, NULL, 0);
	}
}

static void reply(int socket, const GError *error, const int *fds, gsize fd_count)
{
	LauncherReply message = {""};

	if (error)
		g_strlcpy(message.error, error->message, sizeof message.error);
	wire_send_packet(socket, &message, sizeof message, fds, error ? 0 : fd_count);
}

static void start_container(Launcher *launcher, int socket)
{
	g_autoptr(GError) error = NULL;
	g_auto(Fd) log = memfd_create("runtime-log", MFD_CLOEXEC);
	int ends[2] = {-1, -1};

	end_container(launcher);
	if (log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
	    (launcher->runtime_pid = cgroups_fork(launcher->cgroups)) < 0)
		fail_errno(&error, "cannot start the container runtime");
	else if (launcher->runtime_pid == 0)
		runtime_exec_run(launcher->runtime, ends[1], log);
	reply(socket, error, (int[]){ends[0], log}, 2);
	close(ends[0]);
	close(ends[1]);
}

/* A child of the launcher has never held a submission, an expected output or a database connection. */
static _Noreturn void become_reader(const Launcher *launcher, int input, int output)
{
	uid_t id = launcher->first_id + IDS_PER_SLOT - 1;
	gsize size;
	struct sock_filter *code = (struct sock_filter *)g_bytes_get_data(launcher->reader_filter, &size);
	struct sock_fprog filter = {size / sizeof *code, code};

#ifndef __SANITIZE_ADDRESS__
	setrlimit(RLIMIT_AS, &(struct rlimit){READER_MEMORY, READER_MEMORY});
#endif
	setrlimit(RLIMIT_CPU, &(struct rlimit){READER_CPU_SECONDS, READER_CPU_SECONDS});
	if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
	    close_range(STDERR_FILENO, ~0U, 0) < 0 || setgroups(0, NULL) < 0 || setresgid(id, id, id) < 0 ||
	    setresuid(id, id, id) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0)
		_exit(1);
	launcher->reader(STDIN_FILENO, STDOUT_FILENO);
	_exit(0);
}

static void end_reader(Launcher *launcher)
{
	if (launcher->reader_pid > 0) {
		kill(launcher->reader_pid, SIGKILL);
		waitpid(launcher->reader_pid, NULL, 0);
	}
}

static void serve(Launcher *launcher, int socket)
{
	int fds[WIRE_MAX_FDS];
	char request;

	while (wire_receive_packet(socket, &request, 1, fds)) {
		g_auto(Fd) input = fds[0], output = fds[1];

		if (request == REQUEST_CONTAINER) {
			start_container(launcher, input);
			continue;
		}
		end_reader(launcher);
		launcher->reader_pid = fork();
		if (launcher->reader_pid == 0)
			become_reader(launcher, input, output);
	}
	end_reader(launcher);
	end_container(launcher);
}

void launcher_main(int socket, const char *runtime, SandboxReader reader)
{
	g_autoptr(GError) error = NULL;
	Launcher launcher = {.reader = reader};

	/* It outlives a signal that stops its worker, in order to clean up. */
	setsid();
	signal(SIGTERM, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_NAME, "launcher");
	umask(022);
	socket = dup2(socket, STDERR_FILENO + 1);
	close_range(socket + 1, ~0U, 0);
	fcntl(socket, F_SETFD, FD_CLOEXEC);

	gboolean ready = set_up(&launcher, runtime, &error);

	reply(socket, error, NULL, 0);
	if (ready)
		serve(&launcher, socket);
	if (launcher.cgroups)
		cgroups_remove(launcher.cgroups);
	_exit(!ready);
}
