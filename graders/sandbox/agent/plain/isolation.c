/*
 * For a machine that is itself a throwaway container and allows none inside it, as Gradescope's are. Steps
 * run as other users, in folders that are copied anew for each, and the agent polls what they use.
 */
#include "graders/sandbox/agent/agent.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A peak counts the pages of programs and libraries too, which a cgroup's limit would not. */
#define SHARED_PAGES (32ULL * 1024 * 1024)

static Usage usage;
static bool wants_to_run;

/* Every name in these commands is the agent's own. */
static void shell(const char *format, const char *first, const char *second)
{
	char command[1024];
	int status = 0;

	snprintf(command, sizeof command, "exec </dev/null >&2; %s", format);

	pid_t child = fork();

	if (child < 0)
		die("start a shell");
	if (child == 0) {
		execl("/bin/sh", "sh", "-ec", command, "sh", first, second, NULL);
		_exit(127);
	}
	errno = EIO;
	if (waitpid(child, &status, 0) < 0 || status != 0)
		die("%s", format);
}

void isolation_open(void)
{
	setenv("PATH", "/usr/bin:/bin", 1);
	shell("rm -rf \"$1\"; mkdir -m 700 \"$1\"", STORE, NULL);
}

void isolation_reset(void)
{
	isolation_open();
}

/* The aide then finds its channel closed. */
void isolation_split(uint32_t number, int channel)
{
}

static void copy_layer(uint32_t layer, const char *folder)
{
	shell("mkdir -p \"$2\"; cp -a --remove-destination \"$1/.\" \"$2\"", store_layer(layer), folder);
}

uint64_t isolation_begin(const Step *step)
{
	usage = (Usage){};
	for (int i = 0; i < WIRE_MAX_LAYERS && step->wire.layers[i]; i++)
		copy_layer(step->wire.layers[i], step->folder);
	if (step->wire.aside) {
		copy_layer(step->wire.aside, step->aside_folder);
		shell("chown root \"$1\"", step->aside_folder, NULL);
	}
	if (step->wire.service_count) {
		copy_layer(step->wire.service_layer, ASIDE_FOLDER);
		shell("chown 1001 \"$1\"; chmod 700 \"$1\"", ASIDE_FOLDER, NULL);
	}
	return 0;
}

void isolation_end(const Step *step, WireOutcome *outcome)
{
	int top = WIRE_MAX_LAYERS - 1;

	while (!step->wire.layers[top])
		top--;
	if (step->wire.flags & STEP_KEEP)
		shell("rm -rf \"$2\"; mv \"$1\" \"$2\"", step->folder, store_layer(step->wire.layers[top]));
	shell("rm -rf \"$1\" \"$2\"; find /tmp/ /var/tmp/ /dev/shm/ /run/lock/ -mindepth 1 '(' -uid 1000 -o -uid 1001 ')' "
	      "-prune -exec rm -rf {} + 2>/dev/null || :",
	      step->folder, step->aside_folder);
}

pid_t isolation_start_first(const Step *step, int news)
{
	return step_enter_if_child(fork(), step, news, NULL);
}

/* Adds one process's CPU time, with that of the children that it has waited for, and its own memory. */
static void measure(pid_t pid, Usage *sum, uint64_t *memory)
{
	char path[40];
	char status[4096];
	Process process;

	snprintf(path, sizeof path, "/proc/%d/status", pid);
	read_text(AT_FDCWD, path, status, sizeof status);

	uint64_t user = number_after(status, "\nUid:");

	if (user != USER_STUDENT && user != USER_GRADER)
		return;
	if (user == USER_STUDENT)
		*memory += (number_after(status, "\nRssAnon:") + number_after(status, "\nRssShmem:")) * 1024;
	if (!process_read(pid, &process))
		return;
	if (process.state == 'R')
		wants_to_run = true;

	uint64_t cpu_us = process.cpu_ticks * 1000000 / sysconf(_SC_CLK_TCK);

	if (user == USER_STUDENT)
		sum->cpu_us += cpu_us;
	else
		sum->services_cpu_us += cpu_us;
}

/* A child that becomes the user can signal all that user's processes at once, and no others. */
static void kill_all_of(uid_t user)
{
	pid_t killer = fork();

	if (killer < 0)
		die("fork to end a step's processes");
	if (killer == 0) {
		if (setresuid(user, user, user) == 0)
			kill(-1, SIGKILL);
		_exit(0);
	}
	waitpid(killer, NULL, 0);
}

Usage isolation_usage(const Step *step, uint64_t peak_memory)
{
	DIR *proc = opendir("/proc");
	uint64_t memory = 0;
	uint64_t limit = step->wire.limits.memory;
	Usage now = {};

	if (!proc)
		die("list /proc");
	wants_to_run = false;
	for (struct dirent *entry = readdir(proc); entry; entry = readdir(proc))
		if (entry->d_name[0] > '0' && entry->d_name[0] <= '9')
			measure((pid_t)strtol(entry->d_name, NULL, 10), &now, &memory);
	closedir(proc);
	/* The sums fall when a process ends and none of the others waits for it. */
	if (now.cpu_us > usage.cpu_us)
		usage.cpu_us = now.cpu_us;
	if (now.services_cpu_us > usage.services_cpu_us)
		usage.services_cpu_us = now.services_cpu_us;
	if (memory > limit || peak_memory > limit + SHARED_PAGES) {
		usage.limit_hits++;
		usage.oom_kills++;
		kill_all_of(USER_STUDENT);
	}
	/* Clock ticks are coarse, and a program that has used none of them has started all the same. */
	if (wants_to_run || memory)
		usage.cpu_us++;
	return usage;
}

bool isolation_wants_to_run(const Step *step)
{
	return wants_to_run;
}

bool isolation_tend(const Step *step, pid_t first)
{
	return false;
}

/* The first process then has nothing left to wait for. */
void isolation_kill(pid_t first)
{
	kill_all_of(USER_STUDENT);
	kill_all_of(USER_GRADER);
}

void isolation_leave(void)
{
	isolation_kill(0);
	while (wait(NULL) > 0)
		continue;
}

int isolation_open_file(int folder, const char *path)
{
	setfsgid(USER_STUDENT);
	setfsuid(USER_STUDENT);

	int fd = openat(folder, path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	setfsuid(USER_ROOT);
	setfsgid(USER_ROOT);
	return fd;
}

void isolation_enter(const Step *step)
{
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
	MUST(chdir(step->folder));
}

pid_t isolation_fork(const Step *step, Role role)
{
	return fork();
}

void isolation_confine(const Step *step, Role role)
{
	const Limits *limits = &step->wire.limits;
	bool keeps_result = role == ROLE_PROGRAM && step->wire.flags & STEP_RESULT;

	for (int fd = keeps_result ? RESULT_FD + 1 : RESULT_FD; fd < 64; fd++)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	if (role == ROLE_SERVICE)
		return;
	setrlimit(RLIMIT_NPROC, &(struct rlimit){limits->processes, limits->processes});
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){limits->disk, limits->disk});
	signal(SIGXFSZ, SIG_IGN);
}
