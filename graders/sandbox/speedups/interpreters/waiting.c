/* The agent's half of interpreters.h. */
#include "graders/sandbox/speedups/interpreters/interpreters.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_INTERPRETERS 4

struct Interpreter {
	char *identity; /* all that it read while it started */
	size_t identity_size;
	pid_t pid;
	int socket; /* -1 if this Python cannot wait */
	HeadStart head_start;
};

static Interpreter interpreters[MAX_INTERPRETERS];
static int count;

static void identify(Interpreter *interpreter, const Step *step)
{
	FILE *text = open_memstream(&interpreter->identity, &interpreter->identity_size);

	fprintf(text, "%s%c%s%c", step->folder, 0, step->preload, 0);
	for (uint32_t i = 0; i < step->wire.shared_arguments; i++)
		fprintf(text, "%s%c", step->arguments[i], 0);
	for (char **variable = step->variables; *variable; variable++)
		fprintf(text, "%s%c", *variable, 0);
	MUST(fclose(text));
}

/* It sees no layer, so nothing of the student's runs before a copy has given up the agent's rights. */
static _Noreturn void become_interpreter(const Step *step, int socket)
{
	int output[2];

	/* A failure only ends it, and the step then starts in the usual way. */
	news_socket = STDIN_FILENO;
	close(STDIN_FILENO);
	/* Python asks what kind of file each stream is only once. */
	MUST(open("/dev/null", O_RDONLY));
	MUST(pipe2(output, O_CLOEXEC));
	MUST(dup2(output[1], STDOUT_FILENO));
	MUST(dup2(output[1], STDERR_FILENO));
	MUST(dup2(socket, INTERPRETER_SOCKET));
	for (int fd = FIRST_CGROUP_FD; fd <= INTERPRETER_SOCKET; fd++)
		MUST(fcntl(fd, F_SETFD, 0));
	MUST(chdir(step->folder));
	process_standardize(true);
	environ = step->variables;
	MUST(setenv("PYTHONPATH", SPEEDUPS_PYTHON, 1));
	MUST(setenv(PRELOAD_VARIABLE, step->preload, 1));
	step->arguments[step->wire.shared_arguments] = NULL;
	execvp(step->arguments[0], step->arguments);
	_exit(127);
}

static void start(Interpreter *interpreter, const Step *step)
{
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	MUST(interpreter->pid = fork());
	if (interpreter->pid == 0)
		become_interpreter(step, ends[1]);
	close(ends[1]);
	interpreter->socket = ends[0];
	if (!wire_read(ends[0], &interpreter->head_start, sizeof(HeadStart))) {
		close(ends[0]);
		interpreter->socket = -1;
	}
}

const Interpreter *interpreter_for(const Step *step, HeadStart *head_start)
{
	Interpreter wanted = {0}, *found = interpreters;

	if (!step->wire.shared_arguments)
		return NULL;
	identify(&wanted, step);
	while (found < interpreters + count &&
	       (found->identity_size != wanted.identity_size ||
	        memcmp(found->identity, wanted.identity, wanted.identity_size) != 0))
		found++;
	if (found == interpreters + count && count < MAX_INTERPRETERS) {
		interpreters[count++] = wanted;
		start(found, step);
	} else {
		free(wanted.identity);
	}
	/* The copy needs room of its own too. */
	if (found == interpreters + count || found->socket < 0 ||
	    step->wire.limits.memory < 2 * found->head_start.memory)
		return NULL;
	*head_start = found->head_start;
	return found;
}

pid_t interpreter_fork_first(const Interpreter *interpreter, const Step *step, int news)
{
	ForkRequest request = {.size = step->size};
	int fds[WIRE_MAX_FDS] = {news};
	size_t fd_count = 1;
	pid_t first;

	for (int stream = 0; stream < STREAMS; stream++)
		if ((request.has_stream[stream] = step->streams[stream] >= 0))
			fds[fd_count++] = step->streams[stream];
	return wire_send_packet(interpreter->socket, &request, sizeof request, fds, fd_count) &&
	                       wire_write(interpreter->socket, step->payload, step->size) &&
	                       wire_read(interpreter->socket, &first, sizeof first)
	               ? first
	               : -1;
}

void interpreters_end(void)
{
	while (count) {
		Interpreter *interpreter = &interpreters[--count];

		kill(interpreter->pid, SIGKILL);
		waitpid(interpreter->pid, NULL, 0);
		if (interpreter->socket >= 0)
			close(interpreter->socket);
		free(interpreter->identity);
	}
}
