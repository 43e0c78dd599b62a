/*
 * The agent is PID 1 of a container, and root there. It serves one worker over its standard input and
 * output, and the container ends when that worker hangs up.
 *
 *   agent ── init (root; PID 1 of the step's namespaces) ── program (the student; alone in a cgroup)
 */
#include "graders/sandbox/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

int news_socket = -1;
struct sock_fprog step_filter;

void die(const char *format, ...)
{
	const char *cause = strerror(errno);
	News news = {.kind = NEWS_FAILED};
	char operation[140];
	va_list args;

	va_start(args, format);
	vsnprintf(operation, sizeof operation, format, args);
	va_end(args);
	snprintf(news.message, sizeof news.message, "%s: %s", operation, cause);
	if (news_socket >= 0)
		wire_send_packet(news_socket, &news, sizeof news, NULL, 0);
	else
		wire_send(CHANNEL_OUT, FRAME_FAILED, news.message, strlen(news.message), NULL, 0);
	_exit(1);
}

static struct sock_fprog filter_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	void *code;

	if (fd < 0 || fstat(fd, &status) < 0 || !(code = malloc(status.st_size)) ||
	    !wire_read(fd, code, status.st_size))
		die("read %s", path);
	close(fd);
	return (struct sock_fprog){status.st_size / sizeof(struct sock_filter), code};
}

void filter_install(const struct sock_fprog *filter)
{
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) < 0)
		die("install a seccomp filter");
}

static void confine_self(void)
{
	struct sock_fprog allowlist = filter_read(AGENT_HOME "/container.bpf");

	MUST(prctl(PR_SET_DUMPABLE, 0));
	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	/* The bounding set only limits what exec can grant. A supervisor needs these two. */
	for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
		if (capability != CAP_SETUID && capability != CAP_SETGID)
			MUST(prctl(PR_CAPBSET_DROP, capability));
	filter_install(&allowlist);
	step_filter = filter_read(AGENT_HOME "/step.bpf");
}

int main(void)
{
	static union {
		char bytes[WIRE_MAX_FRAME + 1];
		WireFile file;
		uint32_t layer;
	} payload;
	FrameHeader header;
	int input = -1;

	umask(0);
	signal(SIGPIPE, SIG_IGN);
	confine_self();
	lanes_open();
	store_open();
	wire_send(CHANNEL_OUT, FRAME_READY, NULL, 0, NULL, 0);

	while (wire_receive(CHANNEL_IN, &header, payload.bytes)) {
		switch (header.type) {
		case FRAME_PUT:
			store_put(&payload.file, payload.bytes + sizeof payload.file);
			break;
		case FRAME_STDIN:
			input = store_input(&payload.file);
			break;
		case FRAME_DROP:
			store_drop(payload.layer);
			break;
		case FRAME_RUN:
			step_run(payload.bytes, input);
			input = -1;
			break;
		default: /* meant for a step that has ended since */
			break;
		}
	}
	return 0;
}
