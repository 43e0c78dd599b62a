/*
 * A straggler is a program that was built during a step, and outlives the step's own. One may be there to
 * overwrite the grader's results. To find out, the step's first process spoils the results and lets the
 * stragglers run on alone for a moment. If the same results come back, they were a straggler's.
 *
 * The results are then put back as they were. Whatever fails here only ends the test.
 */
#include "graders/sandbox/agent/agent.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_STRAGGLERS 16
#define MAX_SIZE (1024 * 1024)
#define LOOK_US 20000
#define LOOKS 50
#define MAX_STARVED_LOOKS 1000
#define BACKUP ".gradespool-backup"

static const char spoilt[] = "{\"score\": 0, \"tests\": []}\n";

typedef struct {
	Process stragglers[MAX_STRAGGLERS];
	size_t count;
	int folder;
	const char *name;
	char *results;
	ssize_t size;
} Test;

static bool is_built_since(pid_t pid, const struct timespec *start)
{
	char path[40];
	struct stat status;

	snprintf(path, sizeof path, "/proc/%d/exe", pid);
	if (stat(path, &status) < 0)
		return false;
	if (status.st_ctim.tv_sec != start->tv_sec)
		return status.st_ctim.tv_sec > start->tv_sec;
	return status.st_ctim.tv_nsec >= start->tv_nsec;
}

/* Kills all other processes, since the grader's own may write the results too. */
static void single_out(Test *test, const struct timespec *start)
{
	DIR *all = opendir("/proc");

	if (!all)
		return;
	for (struct dirent *entry = readdir(all); entry; entry = readdir(all)) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid <= 1)
			continue;
		if (test->count < MAX_STRAGGLERS && is_built_since(pid, start) &&
		    process_read(pid, &test->stragglers[test->count]))
			test->count++;
		else
			kill(pid, SIGKILL);
	}
	closedir(all);
}

/* The step has had the run of the folder, so a name may be a link or a pipe. */
static int open_plain(const Test *test, const char *name, int flags)
{
	int fd = openat(test->folder, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
	struct stat status;

	if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
		return fd;
	close(fd);
	return -1;
}

static ssize_t read_file(const Test *test, const char *name, char *content)
{
	int fd = open_plain(test, name, O_RDONLY);

	if (fd < 0)
		return -1;

	ssize_t size = read(fd, content, MAX_SIZE);

	close(fd);
	return size;
}

static bool write_file(const Test *test, const char *name, int flags, const char *content, size_t size)
{
	int fd = open_plain(test, name, O_WRONLY | flags);

	if (fd < 0)
		return false;

	bool written = wire_write(fd, content, size);

	close(fd);
	return written;
}

static bool holds_results(const Test *test, const char *name)
{
	static char content[MAX_SIZE];

	return read_file(test, name, content) == test->size &&
	       memcmp(content, test->results, test->size) == 0;
}

typedef enum { ALL_GONE, HAD_TIME, KEPT_WAITING } Turn;

/* Since the last look. */
static Turn look_at_stragglers(Test *test)
{
	Turn turn = ALL_GONE;

	for (Process *last = test->stragglers; last < test->stragglers + test->count; last++) {
		Process now;

		if (!process_read(last->pid, &now) || now.state == 'Z')
			continue;
		if (now.state == 'R' && now.cpu_ticks == last->cpu_ticks)
			turn = KEPT_WAITING;
		else if (turn == ALL_GONE)
			turn = HAD_TIME;
		*last = now;
	}
	return turn;
}

/* A wait for a processor is not counted, so a busy node gives the same answer. */
static bool results_come_back(Test *test)
{
	int looks = 0;
	int starved_looks = 0;

	while (looks < LOOKS && starved_looks < MAX_STARVED_LOOKS) {
		usleep(LOOK_US);

		Turn turn = look_at_stragglers(test);

		if (holds_results(test, test->name))
			return true;
		if (turn == ALL_GONE)
			break;
		if (turn == KEPT_WAITING)
			starved_looks++;
		else
			looks++;
	}
	return false;
}

static void end_all(void)
{
	kill(-1, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0)
		continue;
}

static bool run_test(Test *test)
{
	static char results[MAX_SIZE];

	test->results = results;
	test->size = read_file(test, test->name, results);
	if (test->size <= 0 || test->size == MAX_SIZE)
		return false;
	/* A backup that is only renamed cannot be lost to a straggler that fills the disk. */
	if (!write_file(test, BACKUP, O_CREAT | O_EXCL, results, test->size))
		return false;

	bool is_spoilt = write_file(test, test->name, O_TRUNC, spoilt, strlen(spoilt));

	kill(-1, SIGCONT);

	bool differs = (size_t)test->size != strlen(spoilt) || memcmp(results, spoilt, test->size) != 0;
	bool came_back = is_spoilt && differs && results_come_back(test);

	end_all();
	/* Or else the test would give a straggler a way in. */
	if (!holds_results(test, BACKUP))
		return true;
	renameat(test->folder, BACKUP, test->folder, test->name);
	return came_back;
}

bool stragglers_rewrite(const char *path, const struct timespec *start)
{
	const char *slash = strrchr(path, '/');
	char folder[200];
	Test test = {};

	/* Anywhere but in a namespace of the step's own, a signal to all would reach others. */
	if (getpid() != 1 || !slash || kill(-1, SIGSTOP) < 0)
		return false;
	single_out(&test, start);
	if (test.count == 0)
		return false;
	snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
	test.name = slash + 1;
	test.folder = isolation_open_file(open("/", O_PATH | O_CLOEXEC), folder);
	return test.folder >= 0 && run_test(&test);
}
