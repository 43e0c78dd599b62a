/*
 * A line editor, such as Node's readline, puts the terminal in raw mode and shows the typed line itself. That
 * is no output of the program's, so it is dropped, as the terminal's own echo is turned off.
 */
#include "graders/sandbox/agent/agent.h"

#include <string.h>
#include <termios.h>
#include <unistd.h>

/* An editor ends its line so, where a program's own lines end with a newline alone. */
#define ENTER "\r\n"
/* With this, Node draws the prompt and the line anew when they grow past the terminal's width. */
#define REDRAW "\033[1G\033[0J"

static char line[4096];
static size_t line_size;
static bool is_awaited;
static char held[WIRE_MAX_FRAME];
static size_t held_size;

static void send_output(const char *output, size_t size)
{
	if (size && !wire_send(CHANNEL_OUT, FRAME_STDOUT, output, size, NULL, 0))
		_exit(0);
}

void echo_give_up(void)
{
	send_output(held, held_size);
	held_size = 0;
	is_awaited = false;
}

void echo_await(int master, const char *typed, size_t size)
{
	struct termios modes;

	echo_give_up();
	if (size == 0 || size > sizeof line || typed[size - 1] != '\n')
		return;
	if (tcgetattr(master, &modes) < 0 || modes.c_lflag & ICANON)
		return;
	line_size = size - 1;
	memcpy(line, typed, line_size);
	is_awaited = true;
}

static bool shows_line(const char *text, size_t size)
{
	if (size == line_size && memcmp(text, line, size) == 0)
		return true;
	return memmem(text, size, REDRAW, strlen(REDRAW)) != NULL;
}

void echo_relay(const char *output, size_t size)
{
	if (size > sizeof held - held_size)
		echo_give_up();
	if (!is_awaited) {
		send_output(output, size);
		return;
	}
	memcpy(held + held_size, output, size);
	held_size += size;

	const char *enter = memmem(held, held_size, ENTER, strlen(ENTER));

	if (!enter)
		return;
	if (shows_line(held, enter - held)) {
		const char *rest = enter + strlen(ENTER);

		held_size -= rest - held;
		memmove(held, rest, held_size);
	}
	echo_give_up();
}
