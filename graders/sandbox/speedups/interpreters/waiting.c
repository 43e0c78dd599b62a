/* The agent's half of interpreters.h. */
#include "graders/sandbox/agent/confined/confined.h"
#include "graders/sandbox/speedups/interpreters/interpreters.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_INTERPRETERS 6
/* An image's Python can be anything. */
#define START_SECONDS 60

struct Interpreter {
	char *identity; /* all that it read while it started */
	size_t identity_size;
	pid_t pid;
	int socket; /* -1 if this Python cannot wait */
	HeadStart head_start;
	uint64_t used_at_us;
};

static Interpreter interpreters[MAX_INTERPRETERS];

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
[[noreturn]] static void become_interpreter(const Step *step, int socket)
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

	char *path;

	MUST(asprintf(&path, SPEEDUPS_PYTHON "%s%s", getenv("PYTHONPATH") ? ":" : "",
	              getenv("PYTHONPATH") ? getenv("PYTHONPATH") : ""));
	MUST(setenv("PYTHONPATH", path, 1));
	MUST(setenv(PRELOAD_VARIABLE, step->preload, 1));
	step->arguments[step->wire.shared_arguments] = NULL;
	execvp(step->arguments[0], step->arguments);
	_exit(127);
}

static void start(Interpreter *interpreter, const Step *step)
{
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	interpreter->pid = fork();
	if (interpreter->pid < 0)
		die("start an interpreter");
	if (interpreter->pid == 0)
		become_interpreter(step, ends[1]);
	close(ends[1]);
	interpreter->socket = ends[0];
	MUST(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){START_SECONDS, 0},
	                sizeof(struct timeval)));
	if (!wire_read(ends[0], &interpreter->head_start, sizeof(HeadStart))) {
		kill(interpreter->pid, SIGKILL);
		close(ends[0]);
		interpreter->socket = -1;
	}
}

static bool has_same_identity(const Interpreter *a, const Interpreter *b)
{
	return a->identity_size == b->identity_size &&
	       memcmp(a->identity, b->identity, a->identity_size) == 0;
}

static void forget(Interpreter *interpreter)
{
	if (interpreter->socket >= 0)
		close(interpreter->socket);
	free(interpreter->identity);
	*interpreter = (Interpreter){};
}

void interpreters_disown(void)
{
	for (Interpreter *each = interpreters; each < interpreters + MAX_INTERPRETERS; each++)
		if (each->identity)
			forget(each);
}

static void end(Interpreter *interpreter)
{
	kill(interpreter->pid, SIGKILL);
	waitpid(interpreter->pid, NULL, 0);
	forget(interpreter);
}

/* A new one takes the place of the one that was used longest ago. */
static Interpreter *find_or_start(const Step *step)
{
	Interpreter wanted = {};
	Interpreter *oldest = interpreters;

	identify(&wanted, step);
	for (Interpreter *each = interpreters; each < interpreters + MAX_INTERPRETERS; each++) {
		if (each->identity && has_same_identity(each, &wanted)) {
			free(wanted.identity);
			return each;
		}
		if (each->used_at_us < oldest->used_at_us)
			oldest = each;
	}
	if (oldest->identity)
		end(oldest);
	*oldest = wanted;
	start(oldest, step);
	return oldest;
}

const Interpreter *interpreter_for(const Step *step, HeadStart *head_start)
{
	if (!step->wire.shared_arguments)
		return NULL;

	Interpreter *found = find_or_start(step);

	found->used_at_us = now_us();
	if (found->socket < 0)
		return NULL;
	/* The copy needs room of its own too. */
	if (step->wire.limits.memory < 2 * found->head_start.memory)
		return NULL;
	*head_start = found->head_start;
	return found;
}

pid_t interpreter_fork_first(const Interpreter *interpreter, const Step *step, int news)
{
	ForkRequest request = {.size = step->size, .lane = lanes_chosen()};
	int network = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	int fds[WIRE_MAX_FDS] = {news, network};
	size_t fd_count = 2;
	pid_t first;

	for (int stream = 0; stream < STREAMS; stream++) {
		request.has_stream[stream] = step->streams[stream] >= 0;
		if (request.has_stream[stream])
			fds[fd_count++] = step->streams[stream];
	}

	bool is_sent = wire_send_packet(interpreter->socket, &request, sizeof request, fds, fd_count);

	close(network);
	if (!is_sent || !wire_write(interpreter->socket, step->payload, step->size))
		return -1;
	if (!wire_read(interpreter->socket, &first, sizeof first))
		return -1;
	return first;
}
