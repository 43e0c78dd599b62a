/*
 * A judge is a service that talks to the step's program. Its keeper stands between the two:
 *
 *   program ══ pipes ══ keeper ══ pipes ══ judge
 *
 * So neither meets a broken pipe, and each sees the end of its input only when the keeper decides. The keeper
 * notes what happens in memory that it shares with the agent, where that outlasts a kill.
 */
#include "graders/sandbox/agent/agent.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* As on Kattis, where a side may write this much before the other reads. */
#define PIPE_SIZE (1024 * 1024)
#define LOOK_PAUSE_MS 1
#define MOST_LOOKS 2000

enum { READ_END, WRITE_END };

/* What one side says, on its way to the other. */
typedef struct {
	bool is_judges;
	int from, to; /* or -1 */
	bool speaker_ended;
	size_t start, end; /* of what is yet to be passed on */
	char buffer[64 * 1024];
} Flow;

static WireTalk *talk;
static int program_input[2], program_output[2];
static int program_alive[2]; /* the step's first process closes it when the program has ended */

void judge_begin(void)
{
	talk = mmap(NULL, sizeof *talk, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (talk == MAP_FAILED)
		die("allocate a judge's notes");
}

void judge_report(void)
{
	if (!talk)
		return;
	wire_send(CHANNEL_OUT, FRAME_TALK, talk, sizeof *talk, NULL, 0);
	MUST(munmap(talk, sizeof *talk));
	talk = NULL;
}

static void open_pipe(int ends[2], int keepers_end)
{
	MUST(pipe2(ends, O_CLOEXEC));
	MUST(fcntl(ends[keepers_end], F_SETFL, O_NONBLOCK));
	if (keepers_end == WRITE_END)
		fcntl(ends[WRITE_END], F_SETPIPE_SZ, PIPE_SIZE);
}

void judge_open_pipes(void)
{
	open_pipe(program_input, WRITE_END);
	open_pipe(program_output, READ_END);
	open_pipe(program_alive, READ_END);
	/* Or else /dev/stdin and /dev/stdout cannot be opened. */
	MUST(fchown(program_input[READ_END], USER_STUDENT, USER_STUDENT));
	MUST(fchown(program_output[WRITE_END], USER_STUDENT, USER_STUDENT));
}

void judge_connect_program(int streams[])
{
	streams[STREAM_IN] = program_input[READ_END];
	streams[STREAM_OUT] = program_output[WRITE_END];
}

void judge_leave_pipes(void)
{
	close(program_input[WRITE_END]);
}

void judge_note_program_end(void)
{
	close(program_alive[WRITE_END]);
}

static void close_once(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void note_speech(const Flow *flow)
{
	for (size_t i = flow->end > TALK_TAIL ? flow->end - TALK_TAIL : 0; i < flow->end; i++) {
		size_t place = (talk->size + i) % TALK_TAIL;

		talk->tail[place] = flow->buffer[i];
		talk->is_judges[place] = flow->is_judges;
	}
	talk->size += flow->end;
	talk->program_size += flow->is_judges ? 0 : flow->end;
}

static void flow_advance(Flow *flow)
{
	if (flow->start == flow->end && flow->from >= 0) {
		ssize_t count = read(flow->from, flow->buffer, sizeof flow->buffer);

		/* A child that it left behind may hold the pipe open. */
		if (count == 0 || (count < 0 && flow->speaker_ended))
			close_once(&flow->from);
		flow->start = 0;
		flow->end = count > 0 ? count : 0;
		note_speech(flow);
	}
	if (flow->start == flow->end)
		return;

	ssize_t count = write(flow->to, flow->buffer + flow->start, flow->end - flow->start);

	if (count >= 0)
		flow->start += count;
	else if (errno != EAGAIN) /* nobody listens any more */
		flow->start = flow->end;
}

static struct pollfd flow_awaits(const Flow *flow)
{
	if (flow->start < flow->end)
		return (struct pollfd){flow->to, POLLOUT};
	return (struct pollfd){flow->from, POLLIN};
}

static bool flow_is_over(const Flow *flow)
{
	return flow->speaker_ended && flow->from < 0 && flow->start == flow->end;
}

/* No descriptor tells when the last words of a side have all been read. */
static bool flow_needs_looks(const Flow *flow)
{
	return flow->speaker_ended && (flow->from >= 0 || flow->to >= 0);
}

static bool has_busy_thread(pid_t pid)
{
	char path[40];
	bool is_busy = false;

	snprintf(path, sizeof path, "/proc/%d/task", pid);

	DIR *threads = opendir(path);

	if (!threads)
		return false;
	for (struct dirent *entry = readdir(threads); entry && !is_busy; entry = readdir(threads)) {
		Process thread;

		if (process_read((pid_t)strtol(entry->d_name, NULL, 10), &thread))
			is_busy = thread.state != 'S';
	}
	closedir(threads);
	return is_busy;
}

/* Whether the judge has taken in all that the program said, and wants more. */
static bool is_waiting(pid_t judge, int input)
{
	int unread = 0;

	ioctl(input, FIONREAD, &unread);
	return unread == 0 && !has_busy_thread(judge);
}

static pid_t start_judge(const char *command, Flow *said, Flow *answered)
{
	int input[2], output[2];

	open_pipe(input, WRITE_END);
	open_pipe(output, READ_END);

	pid_t judge = fork();

	MUST(judge);
	if (judge == 0) {
		process_standardize(false);
		dup2(input[READ_END], STDIN_FILENO);
		dup2(output[WRITE_END], STDOUT_FILENO);
		execlp("sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	close(input[READ_END]);
	close(output[WRITE_END]);
	said->to = input[WRITE_END];
	answered->from = output[READ_END];
	return judge;
}

static void note_verdict(int status, const char *feedback)
{
	int folder = open(feedback, O_PATH | O_CLOEXEC);

	read_text(folder, "teammessage.txt", talk->message, sizeof talk->message);
	read_text(folder, "judgemessage.txt", talk->staff_message, sizeof talk->staff_message);
	read_text(folder, "score.txt", talk->score, sizeof talk->score);
	read_text(folder, "score_multiplier.txt", talk->share, sizeof talk->share);
	close(folder);
	talk->end = WIFEXITED(status) ? END_EXITED : END_SIGNALLED;
	talk->code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
	talk->has_ended = true;
}

/* A program that the judge has accepted must still end well. */
static bool is_settled(const Step *step, const Flow *said)
{
	if (talk->program_size > step->wire.limits.output)
		return true;
	if (!talk->has_ended)
		return false;
	return talk->end != END_EXITED || talk->code != JUDGE_ACCEPTS || flow_is_over(said);
}

static int watch_children(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	MUST(sigprocmask(SIG_BLOCK, &signals, NULL));

	int fd = signalfd(-1, &signals, SFD_CLOEXEC);

	MUST(fd);
	return fd;
}

static void mediate(const Step *step, const char *command, const char *feedback)
{
	enum { SAID, ANSWERED, PROGRAM, JUDGE, WATCHED };
	static Flow said, answered = {.is_judges = true};
	struct pollfd fds[WATCHED] = {[PROGRAM] = {program_alive[READ_END], POLLIN},
	                              [JUDGE] = {watch_children(), POLLIN}};
	pid_t judge = start_judge(command, &said, &answered);
	int looks = 0;

	said.from = program_output[READ_END];
	answered.to = program_input[WRITE_END];
	while (!is_settled(step, &said)) {
		bool has_loose_end = flow_needs_looks(&said) || flow_needs_looks(&answered);
		struct signalfd_siginfo signal;
		int status;

		fds[SAID] = flow_awaits(&said);
		fds[ANSWERED] = flow_awaits(&answered);
		MUST(poll(fds, WATCHED, has_loose_end ? LOOK_PAUSE_MS : -1));
		if (fds[PROGRAM].revents) {
			said.speaker_ended = true;
			close_once(&fds[PROGRAM].fd);
			close_once(&answered.to);
		}
		if (fds[JUDGE].revents && read(fds[JUDGE].fd, &signal, sizeof signal) > 0 &&
		    waitpid(judge, &status, WNOHANG) == judge) {
			answered.speaker_ended = true;
			close_once(&said.to);
			note_verdict(status, feedback);
		}
		if (fds[SAID].revents || said.speaker_ended)
			flow_advance(&said);
		if (fds[ANSWERED].revents || answered.speaker_ended)
			flow_advance(&answered);
		if (flow_is_over(&answered) && !is_settled(step, &said))
			close_once(&answered.to);
		/* Not sooner, so that no race decides whether the judge minded what was said or the silence.
		 */
		if (flow_is_over(&said) && said.to >= 0 &&
		    (is_waiting(judge, said.to) || ++looks > MOST_LOOKS)) {
			talk->met_silence = true;
			close_once(&said.to);
		}
	}
}

void judge_keep(const Step *step, const char *command)
{
	char feedback[] = "/tmp/feedback-XXXXXX";

	close(program_input[READ_END]);
	close(program_output[WRITE_END]);
	close(program_alive[WRITE_END]);
	signal(SIGPIPE, SIG_IGN);
	if (!mkdtemp(feedback))
		die("make a judge's folder");
	MUST(setenv(JUDGE_FEEDBACK_VARIABLE, feedback, 1));
	/* In an export, the program can write to /tmp. */
	MUST(setenv("HOME", feedback, 1));
	MUST(setenv("TMPDIR", feedback, 1));
	mediate(step, command, feedback);
	/* The pipes stay open until the step is killed, so that the program has nothing to complain of. */
	if (fork() == 0)
		pause();
	_exit(0);
}
