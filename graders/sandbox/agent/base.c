/* What the agent, and each interpreter that starts steps for it, needs everywhere. */
#include "graders/sandbox/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

	text[0] = '\0';
	if (fd < 0)
		return false;

	ssize_t size = read(fd, text, room - 1);

	close(fd);
	if (size < 0)
		return false;
	text[size] = '\0';
	return true;
}

uint64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}
