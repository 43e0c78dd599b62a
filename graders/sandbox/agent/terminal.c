/*
 * Tells whether the program on a terminal waits for input. A line that is typed only then has the same place
 * in the output on every run, however busy the node is.
 */
#include "graders/sandbox/agent/agent.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What the threads of the terminal's processes are doing. */
typedef struct {
	bool busy;         /* one of them is not asleep */
	bool polling;      /* one sleeps until it can read */
	int timeout_ms;    /* of its event loop, or -1 */
	uint64_t switches; /* grows whenever one has run */
} Threads;

static bool is_readable(int fd)
{
	struct pollfd wanted = {fd, POLLIN};

	return poll(&wanted, 1, 0) > 0 && wanted.revents & POLLIN;
}

/* The kernel lets one reader in at a time, and turns a second away even if it asks for no bytes. */
static bool has_reader(int terminal)
{
	char none;

	return read(terminal, &none, 0) < 0 && errno == EAGAIN;
}

static bool epoll_watches(int thread, unsigned long epoll, const struct stat *terminal)
{
	char name[40], text[4096], inode[40];
	char *rest = text;

	snprintf(name, sizeof name, "fdinfo/%lu", epoll);
	snprintf(inode, sizeof inode, " ino:%lx ", (unsigned long)terminal->st_ino);
	read_text(thread, name, text, sizeof text);
	while (rest) {
		const char *line = strsep(&rest, "\n");
		const char *events = strstr(line, "events:");

		if (events && strstr(line, inode) && strtoul(events + strlen("events:"), NULL, 16) & EPOLLIN)
			return true;
	}
	return false;
}

/* For poll and select, the descriptors lie in the program's memory, so any at all will do. */
static bool is_polling(int thread, const struct stat *terminal, int *timeout_ms)
{
	char text[256], *rest;

	if (!read_text(thread, "syscall", text, sizeof text))
		return false;

	long call = strtol(text, &rest, 10);
	unsigned long arguments[4];

	for (int i = 0; i < 4; i++)
		arguments[i] = strtoul(rest, &rest, 16);

	switch (call) {
#ifdef SYS_poll
	case SYS_poll:
	case SYS_select:
#endif
	case SYS_ppoll:
	case SYS_pselect6:
		return arguments[0] && arguments[1];
#ifdef SYS_epoll_wait
	case SYS_epoll_wait:
#endif
	case SYS_epoll_pwait:
		if (!epoll_watches(thread, arguments[0], terminal))
			return false;
		*timeout_ms = (int)arguments[3];
		return true;
	default:
		return false;
	}
}

static void note_thread(pid_t id, int thread, const struct stat *terminal, Threads *threads)
{
	char status[4096];

	read_text(thread, "status", status, sizeof status);
	if (!strstr(status, "\nState:\tS") && !strstr(status, "\nState:\tZ"))
		threads->busy = true;
	else if (is_polling(thread, terminal, &threads->timeout_ms))
		threads->polling = true;
	threads->switches += 1 + number_after(status, "\nvoluntary_ctxt_switches:");
}

typedef void (*Visitor)(pid_t id, int folder, const struct stat *terminal, Threads *threads);

/* Visits each numbered folder in `name`, until something is found to be busy. */
static void visit_each(int parent, const char *name, Visitor visit, const struct stat *terminal,
                       Threads *threads)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing)
		return;
	for (const struct dirent *entry = readdir(listing); entry && !threads->busy;
	     entry = readdir(listing)) {
		if (entry->d_name[0] < '1' || entry->d_name[0] > '9')
			continue;

		int folder = openat(dirfd(listing), entry->d_name, O_PATH | O_CLOEXEC);

		if (folder >= 0) {
			visit((pid_t)strtol(entry->d_name, NULL, 10), folder, terminal, threads);
			close(folder);
		}
	}
	closedir(listing);
}

static void note_process(pid_t id, int folder, const struct stat *terminal, Threads *threads)
{
	Process process;

	if (process_read(id, &process) && process.terminal == terminal->st_rdev)
		visit_each(folder, "task", note_thread, terminal, threads);
}

static Threads look_at_threads(int terminal)
{
	Threads threads = {.timeout_ms = -1};
	struct stat status;

	MUST(fstat(terminal, &status));
	/* Only a thread's own user may see its system call. */
	setfsgid(USER_STUDENT);
	setfsuid(USER_STUDENT);
	visit_each(AT_FDCWD, "/proc", note_process, &status, &threads);
	setfsuid(USER_ROOT);
	setfsgid(USER_ROOT);
	return threads;
}

/* Unread input comes first: a reader that has just been given some is not waiting for more. */
static TerminalState look_at_program(int terminal, uint64_t longest_pause_ms)
{
	if (is_readable(terminal))
		return TERMINAL_IN_USE;

	Threads before = look_at_threads(terminal);
	bool reading = has_reader(terminal);

	if (!reading && !before.polling)
		return TERMINAL_QUIET;

	/* One thread may have woken another and gone to sleep while they were looked at in turn. */
	Threads after = look_at_threads(terminal);

	if (before.busy || after.busy || before.switches != after.switches)
		return TERMINAL_READ_WHILE_BUSY;
	if (!reading && before.timeout_ms >= 0 && (uint64_t)before.timeout_ms < longest_pause_ms)
		return TERMINAL_PAUSED;
	return TERMINAL_WAITING;
}

TerminalState terminal_state(int master, uint64_t longest_pause_ms)
{
	/* Not kept open, or the master would never see the program close it. */
	int terminal = ioctl(master, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	TerminalState state = TERMINAL_QUIET;

	if (terminal >= 0) {
		state = look_at_program(terminal, longest_pause_ms);
		close(terminal);
	}
	/* Last, so that all that the program wrote before it began to wait has been passed on. */
	return is_readable(master) ? TERMINAL_IN_USE : state;
}
