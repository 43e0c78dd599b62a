#include "graders/sandbox/speedups/tools/tools.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_MESSAGES (64 * 1024)

int find_row(const char *const *table, const char *text)
{
	for (int row = 0; table[row]; row++)
		if (strcmp(table[row], text) == 0)
			return row;
	return -1;
}

bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool try_command(const char **command, bool (*accepts)(const char *messages))
{
	static char messages[MAX_MESSAGES + 1];
	int log = memfd_create("messages", MFD_CLOEXEC);
	int status = 1;
	pid_t child = log < 0 ? -1 : fork();

	if (child == 0) {
		dup2(log, STDERR_FILENO);
		execv(command[0], (char **)command);
		_exit(127);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
		return false;

	ssize_t size = pread(log, messages, MAX_MESSAGES, 0);

	if (size < 0 || size >= MAX_MESSAGES || !accepts(messages))
		return false;
	return wire_write(STDERR_FILENO, messages, size);
}

bool is_systems(const char *path)
{
	return starts_with(path, "/usr/") || starts_with(path, "/lib/") || starts_with(path, "/opt/") ||
	       starts_with(path, SPEEDUPS "/");
}

/* A stand-in has its real program's path below STAND_INS. Or it covers that, which then lies below SPEEDUPS.
 */
static char *find_real(char *stand_in)
{
	char *real;

	if (starts_with(stand_in, STAND_INS "/"))
		return stand_in + strlen(STAND_INS);

	const char *covered = realpath("/proc/self/exe", NULL);

	return covered && asprintf(&real, SPEEDUPS "%s", covered) > 0 ? real : NULL;
}

int main(int count, char **arguments)
{
	arguments[0] = find_real(arguments[0]);
	if (!arguments[0])
		return 127;
	if (getenv(CACHE_VARIABLE) && count < MAX_ARGUMENTS && !isatty(STDERR_FILENO)) {
		bool is_compiler = ends_with(arguments[0], "/cc1plus");

		if (is_compiler ? try_compiler(arguments) : try_linker(arguments))
			return 0;
	}
	execv(arguments[0], arguments);
	perror(arguments[0]);
	return 127;
}
