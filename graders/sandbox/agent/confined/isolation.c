/* Steps in namespaces of their own, under cgroup limits and two seccomp filters. */
#include "graders/sandbox/agent/confined/confined.h"
#include "graders/sandbox/capabilities.h"
#include "graders/sandbox/speedups/interpreters/interpreters.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A tmpfs that starts unlimited can never be limited. The worker bounds what it puts. */
#define AMPLE "size=64g,nr_inodes=4m"

static const Limits service_limits = {.memory = 1024ULL * 1024 * 1024, .processes = 256};
static struct sock_fprog step_filter;
static const Interpreter *interpreter; /* of the step under way, or NULL */
static uint64_t stored_before;         /* the bytes in the store when that step began */
static int wishes;                     /* the agent's end of WISHES_PIPE */

static struct sock_fprog filter_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		die("open %s", path);

	struct sock_filter *code = malloc(status.st_size);

	if (!code || !wire_read(fd, code, status.st_size))
		die("read %s", path);
	close(fd);
	return (struct sock_fprog){.len = status.st_size / sizeof *code, .filter = code};
}

static void filter_install(const struct sock_fprog *filter)
{
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) < 0)
		die("install a seccomp filter");
}

static Rank rank_of(uint32_t step_flags)
{
	if (step_flags & STEP_ROOT)
		return RANK_ROOT;
	if (step_flags & STEP_SUPERVISOR)
		return RANK_SUPERVISOR;
	return RANK_ORDINARY;
}

/* The bounding set limits only what an exec can grant, so the caller keeps what it has. */
static void bound_capabilities(Rank rank)
{
	for (size_t i = 0; i < sizeof capabilities / sizeof *capabilities; i++)
		if (rank < capabilities[i].least_rank)
			MUST(prctl(PR_CAPBSET_DROP, capabilities[i].number));
}

void isolation_adopt(void)
{
	step_filter = filter_read(AGENT_HOME "/step.bpf");
	lanes_open();
}

/* All that a run can change, outside its steps. */
static void begin_run(void)
{
	MUST(mount("tmpfs", STORE, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0700," AMPLE));
	MUST(mkdir(STORE "/overlay", 0700));
	MUST(mkfifo(WISHES_PIPE, 0622));
	wishes = open(WISHES_PIPE, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (wishes < 0)
		die("open " WISHES_PIPE);
}

void isolation_open(void)
{
	MUST(dup2(PASSED_CHANNEL_FD, CHANNEL_IN));
	MUST(dup2(PASSED_CHANNEL_FD, CHANNEL_OUT));
	close(PASSED_CHANNEL_FD);

	struct sock_fprog allowlist = filter_read(AGENT_HOME "/container.bpf");

	filter_install(&allowlist);
	isolation_adopt();
	mkdir("/dev/shm", 0755);
	stand_ins_add();
	begin_run();
}

void isolation_reset(void)
{
	siblings_end();
	close(wishes);
	MUST(unlink(WISHES_PIPE));
	MUST(umount2(STORE, MNT_DETACH));
	/* Even one that has carried no packet has counters, which a step can move. */
	network_replace();
	begin_run();
}

static void resize_store(const char *options)
{
	MUST(mount(NULL, STORE, NULL, MS_REMOUNT | MS_NOSUID | MS_NODEV, options));
}

static bool keeps_files(const Step *step)
{
	return step->wire.flags & STEP_KEEP;
}

static uint64_t stored_bytes(void)
{
	struct statfs usage;

	MUST(statfs(STORE, &usage));
	return (usage.f_blocks - usage.f_bfree) * usage.f_bsize;
}

static void limit_store(uint64_t disk)
{
	struct statfs usage;
	char options[80];

	MUST(statfs(STORE, &usage));
	snprintf(options, sizeof options, "size=%" PRIu64 ",nr_inodes=%" PRIu64, stored_before + disk,
	         usage.f_files - usage.f_ffree + MAX_INODES);
	resize_store(options);
}

uint64_t isolation_begin(const Step *step)
{
	Limits limits = step->wire.limits;
	HeadStart head_start = {};

	if (!(step->wire.flags & STEP_NETWORK))
		network_renew();
	interpreter = interpreter_for(step, &head_start);
	limits.memory -= head_start.memory;
	/* Room for the grader to go on, until isolation_tend has ended a program that passed the limit. */
	if (step->wire.flags & STEP_ANY_GRADER)
		limits.processes *= 2;
	lane_limit(keeps_files(step), &limits);
	if (step->wire.service_count)
		lane_limit(true, &service_limits);
	stored_before = stored_bytes();
	if (keeps_files(step))
		limit_store(limits.disk);
	return head_start.cpu_us;
}

void isolation_end(const Step *step, WireOutcome *outcome)
{
	char rest[4096];

	if (keeps_files(step))
		resize_store(AMPLE);
	else if (stored_bytes() > stored_before)
		holes_restore();
	outcome->was_copy = interpreter != NULL;
	/* The first notes go to the worker, and the others must not pass for the next step's. */
	if (read(wishes, outcome->notes, sizeof outcome->notes) > 0)
		while (read(wishes, rest, sizeof rest) > 0)
			continue;
}

pid_t isolation_start_first(const Step *step, int news)
{
	struct clone_args args = {.flags = STEP_NAMESPACES, .exit_signal = SIGCHLD};

	if (interpreter)
		return interpreter_fork_first(interpreter, step, news);

	pid_t first = (pid_t)syscall(SYS_clone3, &args, sizeof args);

	return step_enter_if_child(first, step, news, NULL);
}

Usage isolation_usage(const Step *step, uint64_t peak_memory)
{
	Usage usage = lane_usage(lane_for(keeps_files(step)));

	usage.services_cpu_us = step->wire.service_count ? lane_cpu_us(lane_for(true)) : 0;
	return usage;
}

bool isolation_wants_to_run(const Step *step)
{
	return lane_wants_to_run(lane_for(keeps_files(step))) ||
	       (step->wire.service_count && lane_wants_to_run(lane_for(true)));
}

bool isolation_tend(const Step *step, pid_t first)
{
	const Lane *lane = lane_for(keeps_files(step));
	uint64_t limit = step->wire.limits.processes;
	/* A supervisor adopts orphans, which can look like copies of it. */
	pid_t spared_parent = step->wire.flags & STEP_SUPERVISOR ? first : 0;

	if (!(step->wire.flags & STEP_ANY_GRADER) || lane_process_count(lane) <= limit)
		return false;
	return crowd_end(lane, limit / 2, spared_parent);
}

/* The kernel kills a namespace's processes along with its first. */
void isolation_kill(pid_t first)
{
	kill(first, SIGKILL);
}

void isolation_leave(void)
{
}

int isolation_open_file(int folder, const char *path)
{
	struct open_how how = {.flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC,
	                       .resolve = RESOLVE_BENEATH | RESOLVE_NO_XDEV};

	return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

void isolation_enter(const Step *step)
{
	mounts_prepare(step);
}

pid_t isolation_fork(const Step *step, Role role)
{
	if (role == ROLE_SERVICE)
		return lane_fork(lane_for(true), CLONE_NEWNS);
	/* As PID 1, an ordinary program would not die of abort or alarm. */
	return lane_fork(lane_for(keeps_files(step)), step->wire.flags & STEP_SUPERVISOR ? CLONE_NEWPID : 0);
}

void isolation_confine(const Step *step, Role role)
{
	uint32_t flags = role == ROLE_PROGRAM ? step->wire.flags : 0;

	MUST(unshare(CLONE_NEWCGROUP));
	if (role == ROLE_SERVICE)
		mounts_prepare_service(step);
	mounts_add_proc(!(flags & STEP_ROOT));
	if (flags & STEP_SHOW_LIMITS)
		lane_show();

	/* When memory runs out, the kernel is to kill one of the step's processes, and not the agent. */
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	MUST(write(score, "1000", 4));
	MUST(close_range(flags & STEP_RESULT ? RESULT_FD + 1 : RESULT_FD, ~0U, CLOSE_RANGE_CLOEXEC));
	bound_capabilities(rank_of(flags));
	filter_install(&step_filter);
}
