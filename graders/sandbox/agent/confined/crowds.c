/*
 * A grader's tests share one limit on processes, and its timeout kills only the program that it started. So
 * that a fork loop costs just its own test, it is ended here, with all its copies.
 */
#include "graders/sandbox/agent/confined/confined.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PF_FORKNOEXEC 0x40
/* A program that resists holds the agent up no longer than this, and then loses its later tests. */
#define MAX_ROUNDS 1000

static bool is_copy(const Process *process, const char *name)
{
	return process->flags & PF_FORKNOEXEC && strcmp(process->name, name) == 0;
}

/* Returns how many there are. Signal 0 only counts them. */
static size_t signal_copies(const Lane *lane, const char *name, int signal)
{
	Process *all = lane_processes(lane);
	size_t count = 0;

	for (Process *each = all; each->pid; each++)
		count += is_copy(each, name) && kill(each->pid, signal) == 0;
	free(all);
	return count;
}

/* Boyer and Moore's vote: if most copies have one name, it is this one. */
static const char *majority_name(const Process *all)
{
	const char *name = "";
	size_t lead = 0;

	for (; all->pid; all++) {
		if (!(all->flags & PF_FORKNOEXEC))
			continue;
		name = lead ? name : all->name;
		lead += is_copy(all, name) ? 1 : -1;
	}
	return name;
}

static void signal_originals(const Process *all, const char *name, pid_t spared_parent, int signal)
{
	for (const Process *each = all; each->pid; each++) {
		if (each->flags & PF_FORKNOEXEC || strcmp(each->name, name) != 0 ||
		    each->parent == spared_parent)
			continue;
		for (const Process *child = all; child->pid; child++)
			if (child->parent == each->pid && is_copy(child, name))
				kill(each->pid, signal);
	}
}

bool crowd_end(const Lane *lane, size_t least, pid_t spared_parent)
{
	Process *all = lane_processes(lane);
	const char *name = majority_name(all);
	bool is_crowd = signal_copies(lane, name, 0) >= least;

	if (is_crowd) {
		/* All stop first, or each death would make room for a birth. */
		signal_originals(all, name, spared_parent, SIGSTOP);
		for (size_t stopped = 0, now; (now = signal_copies(lane, name, SIGSTOP)) > stopped;)
			stopped = now;
		for (int round = 0; round < MAX_ROUNDS && signal_copies(lane, name, SIGKILL); round++)
			usleep(1000);
		/* Last, as the grader then starts its next test. */
		signal_originals(all, name, spared_parent, SIGKILL);
	}
	free(all);
	return is_crowd;
}
