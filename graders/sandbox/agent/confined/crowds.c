/*
 * A grader's tests share one limit on processes, and its timeout kills only the program that it started. So
 * that a fork loop costs just its own test, it is ended here.
 *
 * A copy is a process that was forked and has run no other program since. A crowd is many copies of one name.
 * An original is a process of that name which is no copy, but the parent of one.
 */
#include "graders/sandbox/agent/confined/confined.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PF_FORKNOEXEC 0x40
/* A program that resists holds the agent up no longer than this, and then loses its later tests. */
#define MAX_ROUNDS 1000

static bool is_copy(const Process *process, const char *name)
{
	return process->flags & PF_FORKNOEXEC && strcmp(process->name, name) == 0;
}

/* It is no child of the agent's, so its pid may have gone to another since it was listed. */
static bool send_signal(const Process *process, int signal)
{
	int handle = (int)syscall(SYS_pidfd_open, process->pid, 0);
	Process now;
	bool sent = false;

	if (handle < 0)
		return false;
	if (process_read(process->pid, &now) && now.started_at == process->started_at)
		sent = syscall(SYS_pidfd_send_signal, handle, signal, NULL, 0) == 0;
	close(handle);
	return sent;
}

static size_t count_copies(const Process *all, const char *name)
{
	size_t count = 0;

	for (const Process *each = all; each->pid; each++)
		if (is_copy(each, name))
			count++;
	return count;
}

/* Lists the lane anew, and returns how many got the signal. */
static size_t signal_copies(const Lane *lane, const char *name, int signal)
{
	Process *all = lane_processes(lane);
	size_t count = 0;

	for (const Process *each = all; each->pid; each++)
		if (is_copy(each, name) && send_signal(each, signal))
			count++;
	free(all);
	return count;
}

/* Boyer and Moore's vote: if most copies have one name, it is this one. */
static const char *majority_name(const Process *all)
{
	const char *name = "";
	size_t lead = 0;

	for (const Process *each = all; each->pid; each++) {
		if (!(each->flags & PF_FORKNOEXEC))
			continue;
		if (lead == 0)
			name = each->name;
		if (is_copy(each, name))
			lead++;
		else
			lead--;
	}
	return name;
}

static bool is_original(const Process *process, const Process *all, const char *name)
{
	if (process->flags & PF_FORKNOEXEC || strcmp(process->name, name) != 0)
		return false;
	for (const Process *child = all; child->pid; child++)
		if (child->parent == process->pid && is_copy(child, name))
			return true;
	return false;
}

static void signal_originals(const Process *all, const char *name, pid_t spared_parent, int signal)
{
	for (const Process *each = all; each->pid; each++)
		if (each->parent != spared_parent && is_original(each, all, name))
			send_signal(each, signal);
}

/* Some are born while others are stopped, so this goes round until it finds no new one. */
static void stop_copies(const Lane *lane, const char *name)
{
	size_t stopped = 0;
	size_t before;

	do {
		before = stopped;
		stopped = signal_copies(lane, name, SIGSTOP);
	} while (stopped > before);
}

static void kill_copies(const Lane *lane, const char *name)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		if (signal_copies(lane, name, SIGKILL) == 0)
			return;
		usleep(1000);
	}
}

bool crowd_end(const Lane *lane, size_t least, pid_t spared_parent)
{
	Process *all = lane_processes(lane);
	const char *name = majority_name(all);
	bool is_crowd = count_copies(all, name) >= least;

	if (is_crowd) {
		/* All stop first, or each death would make room for a birth. */
		signal_originals(all, name, spared_parent, SIGSTOP);
		stop_copies(lane, name);
		kill_copies(lane, name);
		/* Last, as the grader then starts its next test. */
		signal_originals(all, name, spared_parent, SIGKILL);
	}
	free(all);
	return is_crowd;
}
