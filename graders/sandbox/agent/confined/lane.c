/* The launcher makes the cgroups and hands their limit files to the container's root. */
#include "graders/sandbox/agent/confined/confined.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* So much of each may be left in a lane that counts as empty. */
#define SHARED_MEMORY_SLACK (1024UL * 1024)
#define KERNEL_MEMORY_SLACK (8UL * 1024 * 1024)
#define DRAIN_TIMEOUT_US 30000000

enum { MEMORY, PIDS, CPUACCT, CPU, CONTROLLERS };

struct Lane {
	int folders[CONTROLLERS]; /* its cgroup under each */
};

static Lane build_lane, test_lane;
static uint32_t chosen;
static bool unified; /* the node has cgroup v2 */

static void open_lane(Lane *lane, const char *name)
{
	for (int i = 0; i < CONTROLLERS; i++) {
		lane->folders[i] = openat(FIRST_CGROUP_FD + i, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (lane->folders[i] < 0)
			die("open the cgroup %s", name);
	}
}

static void open_test_lane(uint32_t number)
{
	char name[32];

	snprintf(name, sizeof name, TEST_LANE_FORMAT, number);
	open_lane(&test_lane, name);
	chosen = number;
}

void lanes_choose(uint32_t number)
{
	if (number == chosen)
		return;
	for (int i = 0; i < CONTROLLERS; i++)
		close(test_lane.folders[i]);
	open_test_lane(number);
}

uint32_t lanes_chosen(void)
{
	return chosen;
}

void lanes_open(void)
{
	unified = faccessat(FIRST_CGROUP_FD, "cgroup.controllers", F_OK, 0) == 0;
	open_lane(&build_lane, "build");
	open_test_lane(0);
	for (int i = 0; i < CONTROLLERS; i++)
		MUST(fcntl(FIRST_CGROUP_FD + i, F_SETFD, FD_CLOEXEC));
}

static bool try_write_number(int folder, const char *name, uint64_t number)
{
	char text[24];
	int length = snprintf(text, sizeof text, "%" PRIu64, number);
	int fd = openat(folder, name, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	bool written = write(fd, text, length) >= 0;

	close(fd);
	return written;
}

static void write_number(int folder, const char *name, uint64_t number)
{
	if (!try_write_number(folder, name, number))
		die("write %" PRIu64 " to the cgroup's %s", number, name);
}

/* The number that follows `label` in the file. */
static uint64_t read_number(int folder, const char *name, const char *label)
{
	char text[2048];

	if (!read_text(folder, name, text, sizeof text) || !strstr(text, label))
		die("read the cgroup's %s", name);
	return number_after(text, label);
}

const Lane *lane_for(bool keeps_files)
{
	return keeps_files ? &build_lane : &test_lane;
}

static uint64_t shared_memory(const Lane *lane)
{
	return read_number(lane->folders[MEMORY], "memory.stat", "\nshmem ");
}

/* Message queues, semaphores, inodes and the like, with the kernel's caches. 0 on a kernel that does not say.
 */
static uint64_t kernel_memory(const Lane *lane)
{
	char text[2048];

	read_text(lane->folders[MEMORY], unified ? "memory.stat" : "memory.kmem.usage_in_bytes", text,
	          sizeof text);
	return number_after(text, unified ? "\nkernel " : "");
}

/* The kernel drops caches to meet it. On v1 it fails with EBUSY if more than that is still in use. */
static bool try_limit_memory(const Lane *lane, uint64_t memory)
{
	return try_write_number(lane->folders[MEMORY], unified ? "memory.max" : "memory.limit_in_bytes",
	                        memory);
}

/*
 * The kernel frees what an ended step held, such as its System V objects, some time later, and the next test
 * must not pay for it. Returns how much is still there after a long wait, or 0.
 */
static uint64_t await_drain(const Lane *lane)
{
	uint64_t start = now_us();

	for (;;) {
		uint64_t shared = shared_memory(lane);
		uint64_t kernel = kernel_memory(lane);

		if (shared <= SHARED_MEMORY_SLACK && kernel <= KERNEL_MEMORY_SLACK)
			return 0;
		if (now_us() - start > DRAIN_TIMEOUT_US)
			return shared + kernel;
		/* Caches never go by themselves. */
		if (kernel > KERNEL_MEMORY_SLACK)
			try_limit_memory(lane, KERNEL_MEMORY_SLACK);
		usleep(1000);
	}
}

/* What earlier steps left in the lane is not this step's doing, and no fault either: the limit grows by it.
 */
void lane_limit(bool keeps_files, const Limits *limits)
{
	const Lane *lane = lane_for(keeps_files);
	uint64_t memory = limits->memory;

	if (keeps_files)
		memory += shared_memory(lane) + limits->disk;
	else
		memory += await_drain(lane);
	if (!try_limit_memory(lane, memory)) {
		if (errno != EBUSY) /* NOLINT(clang-analyzer-unix.Errno): each way to fail sets it */
			die("set the cgroup's limit on memory");
		/* Such as the inodes of an earlier build's many files, which alone pass the limit. */
		memory += read_number(lane->folders[MEMORY], "memory.usage_in_bytes", "");
		write_number(lane->folders[MEMORY], "memory.limit_in_bytes", memory);
	}
	write_number(lane->folders[PIDS], "pids.max", limits->processes);
}

pid_t lane_fork(const Lane *lane, uint64_t flags)
{
	struct clone_args args = {.flags = flags, .exit_signal = SIGCHLD};

	/* Both ways avoid cgroup.procs, where a write waits for every processor: milliseconds. */
	if (unified) {
		args.flags |= CLONE_INTO_CGROUP;
		args.cgroup = lane->folders[MEMORY];
	}

	pid_t child = (pid_t)syscall(SYS_clone3, &args, sizeof args);

	/* On v1 the child moves itself, which is what the 0 stands for. */
	if (child == 0 && !unified)
		for (int i = 0; i < CONTROLLERS; i++)
			write_number(lane->folders[i], "tasks", 0);
	return child;
}

uint64_t lane_cpu_us(const Lane *lane)
{
	int folder = lane->folders[CPUACCT];

	return unified ? read_number(folder, "cpu.stat", "usage_usec ")
	               : read_number(folder, "cpuacct.usage", "") / 1000;
}

Usage lane_usage(const Lane *lane)
{
	int folder = lane->folders[MEMORY];
	Usage usage = {.cpu_us = lane_cpu_us(lane)};

	if (unified) {
		usage.oom_kills = read_number(folder, "memory.events", "\noom_kill ");
		usage.limit_hits = read_number(folder, "memory.events", "\nmax ");
	} else {
		usage.oom_kills = read_number(folder, "memory.oom_control", "\noom_kill ");
		usage.limit_hits = read_number(folder, "memory.failcnt", "");
	}
	return usage;
}

void lane_show(void)
{
	const unsigned long flags = MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC;
	char lines[4096];
	char *rest = lines;

	MUST(mount("tmpfs", "/sys", "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=0755,size=4k"));
	MUST(mkdir("/sys/fs", 0755));
	MUST(mkdir("/sys/fs/cgroup", 0755));
	if (unified) {
		MUST(mount("cgroup2", "/sys/fs/cgroup", "cgroup2", flags, NULL));
		return;
	}
	read_text(AT_FDCWD, "/proc/self/cgroup", lines, sizeof lines);
	while (rest) {
		const char *line = strsep(&rest, "\n");
		char controllers[64];
		char path[80];

		if (sscanf(line, "%*[0-9]:%63[a-z,]", controllers) != 1)
			continue;
		if (!strstr(controllers, "cpu") && !strstr(controllers, "memory"))
			continue;
		snprintf(path, sizeof path, "/sys/fs/cgroup/%s", controllers);
		MUST(mkdir(path, 0755));
		MUST(mount("cgroup", path, "cgroup", flags, controllers));
	}
	MUST(mount(NULL, "/sys", NULL, MS_REMOUNT | MS_BIND | flags, NULL));
}

bool lane_wants_to_run(const Lane *lane)
{
	char threads[4096];
	char *rest = threads;

	read_text(lane->folders[PIDS], unified ? "cgroup.threads" : "tasks", threads, sizeof threads);
	for (long id = strtol(rest, &rest, 10); id > 0; id = strtol(rest, &rest, 10)) {
		Process thread;

		if (process_read((pid_t)id, &thread) && thread.state == 'R')
			return true;
	}
	return false;
}

uint64_t lane_process_count(const Lane *lane)
{
	return read_number(lane->folders[PIDS], "pids.current", "");
}

Process *lane_processes(const Lane *lane)
{
	size_t room = read_number(lane->folders[PIDS], "pids.max", "");
	FILE *list = fdopen(openat(lane->folders[PIDS], "cgroup.procs", O_RDONLY | O_CLOEXEC), "r");
	Process *all = calloc(room + 1, sizeof *all);
	size_t count = 0;
	char line[24];

	if (!list || !all)
		die("list a step's processes");
	while (count < room && fgets(line, sizeof line, list))
		if (process_read((pid_t)strtol(line, NULL, 10), &all[count]))
			count++;
	fclose(list);
	return all;
}
