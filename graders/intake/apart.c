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

int own_reader_start(OwnReader *reader, int input, GError **error)
{
	char *const arguments[] = {"gradespool-reader", READER_ARGUMENT, NULL};
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0) {
		fail_errno(error, "cannot start the archive reader");
		return -1;
	}

	g_auto(Fd) ours = ends[0];
	g_auto(Fd) theirs = ends[1];

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, theirs, STDOUT_FILENO);
	errno = posix_spawn(reader, "/proc/self/exe", &actions, NULL, arguments, (char *[]){NULL});
	posix_spawn_file_actions_destroy(&actions);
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
	tzset();

	GBytes *filter = seccomp_for_reader(NULL);

	if (filter && seccomp_confine_reader(filter))
		intake_read_archive(STDIN_FILENO, STDOUT_FILENO);
	_exit(0);
}
