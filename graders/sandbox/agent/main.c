/*
 * The agent is PID 1 of a container, and root there. It serves one worker over its standard input and
 * output, and the container ends when that worker hangs up.
 *
 *   agent ── init (root; PID 1 of the step's namespaces) ── program (the student; alone in a cgroup)
 */
#include "graders/sandbox/agent/agent.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void split(uint32_t number)
{
	int fds[WIRE_MAX_FDS];
	char byte;

	if (!wire_receive_packet(CHANNEL_IN, &byte, 1, fds))
		die("receive an aide's channel");
	isolation_split(number % WIRE_MAX_AIDES, fds[0]);
	close(fds[0]);
}

int main(void)
{
	static union {
		char bytes[WIRE_MAX_FRAME + 1];
		WireFile file;
		uint32_t number;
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
			store_drop(payload.number);
			break;
		case FRAME_RUN:
			step_run(payload.bytes, header.size, input);
			input = -1;
			break;
		case FRAME_SPLIT:
			split(payload.number);
			break;
		case FRAME_RESET:
			isolation_reset();
			break;
		default: /* meant for a step that has ended since */
			break;
		}
	}
	return 0;
}
