/*
 * A sibling is a copy of the agent that serves an aide (see suite/aides.h). It has the same layers, and a
 * lane and a network of its own. It is the first of a PID namespace, so its steps end with it.
 */
#include "graders/sandbox/agent/confined/confined.h"
#include "graders/sandbox/speedups/interpreters/interpreters.h"

#include <linux/sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t siblings[WIRE_MAX_AIDES];

static void end_sibling(uint32_t number)
{
	if (!siblings[number])
		return;
	kill(siblings[number], SIGKILL);
	waitpid(siblings[number], NULL, 0);
	siblings[number] = 0;
}

void siblings_end(void)
{
	for (uint32_t number = 0; number < WIRE_MAX_AIDES; number++)
		end_sibling(number);
}

static void become_sibling(uint32_t number, int channel)
{
	MUST(dup2(channel, CHANNEL_IN));
	MUST(dup2(channel, CHANNEL_OUT));
	MUST(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL));
	interpreters_disown();
	lanes_choose(number + 1);
	network_replace();
}

void isolation_split(uint32_t number, int channel)
{
	struct clone_args args = {.flags = CLONE_NEWPID | CLONE_NEWNS, .exit_signal = SIGCHLD};

	/* Its lane is then empty. */
	end_sibling(number);
	/* Of two tests that read such a file at once, only one would be charged for it. */
	if (holes_are_large())
		return;

	pid_t child = (pid_t)syscall(SYS_clone3, &args, sizeof args);

	if (child == 0)
		become_sibling(number, channel);
	else if (child > 0)
		siblings[number] = child;
}
