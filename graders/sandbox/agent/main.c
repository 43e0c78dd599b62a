/*
 * The agent is PID 1 of a container, and root there. It serves one worker over its standard input and
 * output, and the container ends when that worker hangs up.
 *
 *   agent ── init (root; PID 1 of the step's namespaces) ── program (the student; alone in a cgroup)
 */
#include "graders/sandbox/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int news_socket = -1;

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

uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

bool read_text(int folder, const char *name, char *text, size_t room)
{
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : read(fd, text, room - 1);

	text[size < 0 ? 0 : size] = '\0';
	if (fd >= 0)
		close(fd);
	return size >= 0;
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
	MUST(prctl(PR_SET_DUMPABLE, 0));
	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	isolation_open();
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
