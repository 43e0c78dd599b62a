/* The archive reader of a program that has no launcher: a new copy of itself, which has never seen a secret.
 */
#include "graders/intake/intake.h"
#include "graders/sandbox/root/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>

#define READER_ARGUMENT "--read-archive"

/* Set once readers are to be forked. */
static GBytes *filter;

static void prepare_to_read(void)
{
	tzset();
	filter = seccomp_for_reader(NULL);
}

[[noreturn]] static void be_reader(void)
{
	if (filter && seccomp_confine_reader(filter))
		intake_read_archive(STDIN_FILENO, STDOUT_FILENO);
	_exit(0);
}

/* Each of these two returns an errno, or 0. */

static int spawn_reader(OwnReader *reader, int input, int output)
{
	char *const arguments[] = {"gradespool-reader", READER_ARGUMENT, NULL};
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

	int failure = posix_spawn(reader, "/proc/self/exe", &actions, NULL, arguments, (char *[]){NULL});

	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

static int fork_reader(OwnReader *reader, int input, int output)
{
	pid_t child = fork();

	if (child < 0)
		return errno;
	if (child > 0) {
		*reader = child;
		return 0;
	}
	if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0)
		_exit(1);
	be_reader();
}

void own_readers_may_see_all(void)
{
	prepare_to_read();
}

int own_reader_start(OwnReader *reader, int input, GError **error)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0) {
		fail_errno(error, "cannot start the archive reader");
		return -1;
	}

	g_auto(Fd) ours = ends[0];
	g_auto(Fd) theirs = ends[1];

	errno = (filter ? fork_reader : spawn_reader)(reader, input, theirs);
	if (errno) {
		fail_errno(error, "cannot start the archive reader");
		return -1;
	}
	return g_steal_fd(&ours);
}

void own_reader_end(OwnReader reader)
{
	kill(reader, SIGKILL);
	waitpid(reader, NULL, 0);
}

void own_reader_serve_if_asked(int argc, char **argv)
{
	if (argc != 2 || !g_str_equal(argv[1], READER_ARGUMENT))
		return;
	prepare_to_read();
	be_reader();
}
