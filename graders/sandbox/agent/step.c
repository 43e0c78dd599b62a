/* Starts a step, relays its output, holds it to its limits and says how it ended. */
#include "graders/sandbox/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_US 25000
/* A step that has waited for a processor this many times its wall limit is given up. */
#define STARVATION_FACTOR 20
#define QUICKEST_LOOK_US 200
/* How long a program must be silent to count as waiting: if a thread of it reads, and at most if none does.
 */
#define BUSY_SILENCE_US (4 * TICK_US)
#define LONGEST_SILENCE_US 2000000
#define LONGEST_PAUSE_US 3500000

enum { WATCH_STDOUT, WATCH_STDERR, WATCH_RESULT, WATCH_SERVICES, WATCH_NEWS, WATCH_CHANNEL, WATCHED };

/* What is known of the program on a terminal. */
typedef struct {
	uint32_t typed; /* how often */
	uint64_t typed_at_us, next_look_us;
	uint64_t active_wall_us, active_cpu_us; /* the step's clocks at the last input or output */
	bool told;                              /* the worker knows that it waits */
	bool seen_waiting;                      /* it has been seen to sleep on its input, at some time */
	TerminalState told_in;                  /* its state when the worker was last told */
	bool polls_busily;                      /* so far, it has been taken to wait for its silence alone */
	bool reads_busily;                      /* so far, it has had a thread at work whenever it read */
	uint64_t typed_wall_us;                 /* the step's clock at the last input */
	bool shows_prompt;                      /* the output since then ends as a prompt does */
	bool has_standing_timer;                /* its pauses have been seen not to end */
} Listening;

/* All that the agent knows of the step under way. It looks at the step's clocks once in each tick. */
typedef struct {
	const Step *step;
	struct pollfd fds[WATCHED];
	pid_t init;                /* the step's first process, which is not reaped until the step is over */
	int folder;                /* to collect from, or -1 */
	uint64_t sent[WATCH_NEWS]; /* bytes of each stream */
	Usage before, last;        /* at the start, and at the last tick */
	uint64_t ticked_at_us;
	uint64_t wall_us;       /* the time so far, less starved_us */
	uint64_t starved_us;    /* spent waiting for a processor */
	uint64_t lag_us;        /* by how much starved_us has outgrown wall_us of late */
	uint64_t head_start_us; /* CPU time that was spent for the step beforehand */
	Listening listening;
	bool decided; /* outcome.end is set */
	WireOutcome outcome;
} Watch;

static char buffer[WIRE_MAX_FRAME + 1];

static void open_terminal(int ends[2])
{
	struct termios modes;

	MUST(openpty(&ends[0], &ends[1], NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 80}));
	MUST(tcgetattr(ends[1], &modes));
	/* The worker sees just what the program wrote, and adds what it typed itself. */
	modes.c_lflag &= ~(ECHO | ECHONL);
	modes.c_oflag &= ~OPOST;
	MUST(tcsetattr(ends[1], TCSANOW, &modes));
	MUST(fcntl(ends[0], F_SETFL, O_NONBLOCK));
}

static void open_streams(Step *step, Watch *watch, int input)
{
	uint32_t flags = step->wire.flags;
	/* Of each pair, the agent reads the first and the step writes the second. */
	int out[2];
	int err[2] = {-1, -1};
	int result[2] = {-1, -1};
	int services[2] = {-1, -1};

	if (flags & STEP_TERMINAL)
		open_terminal(out);
	else
		MUST(pipe2(out, O_CLOEXEC));
	if (flags & STEP_MERGE_OUTPUT)
		err[1] = fcntl(out[1], F_DUPFD_CLOEXEC, 0);
	else
		MUST(pipe2(err, O_CLOEXEC));
	if (err[1] < 0)
		die("open a step's standard error");
	/* A socket, because no path under /proc opens one. */
	if (step->wire.service_count)
		MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, services));
	if (flags & STEP_RESULT || step->wire.service_count)
		MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, result));
	if (input < 0)
		input = flags & STEP_TERMINAL ? dup(out[1]) : open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (input < 0)
		die("open a step's standard input");
	/* Or else /dev/stdout cannot be opened. */
	MUST(fchown(out[1], USER_STUDENT, USER_STUDENT));
	MUST(fchown(err[1], USER_STUDENT, USER_STUDENT));

	step->streams[STREAM_IN] = input;
	step->streams[STREAM_OUT] = out[1];
	step->streams[STREAM_ERR] = err[1];
	step->streams[STREAM_RESULT] = result[1];
	step->streams[STREAM_SERVICES] = services[1];
	watch->fds[WATCH_STDOUT].fd = out[0];
	watch->fds[WATCH_STDERR].fd = err[0];
	watch->fds[WATCH_RESULT].fd = result[0];
	watch->fds[WATCH_SERVICES].fd = services[0];
}

static void start_tick(Watch *watch)
{
	watch->last = isolation_usage(watch->step, 0);
	watch->ticked_at_us = now_us();
}

static void start(Step *step, Watch *watch)
{
	int news[2];

	MUST(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, news));
	start_tick(watch);
	watch->before = watch->last;
	watch->listening.typed_at_us = watch->ticked_at_us;
	watch->listening.active_cpu_us = watch->last.cpu_us;
	watch->init = isolation_start_first(step, news[1]);
	if (watch->init < 0)
		die("start a step");
	close(news[1]);
	for (int fd = 0; fd < STREAMS; fd++)
		if (step->streams[fd] >= 0)
			close(step->streams[fd]);
	watch->fds[WATCH_NEWS].fd = news[0];
	watch->fds[WATCH_CHANNEL].fd = CHANNEL_IN;
	for (int i = 0; i < WATCHED; i++)
		watch->fds[i].events = POLLIN;
}

/* The first reason to end a step is the one that is reported. */
static void decide(Watch *watch, StepEnd end, int code)
{
	if (!watch->decided) {
		watch->decided = true;
		watch->outcome.end = end;
		watch->outcome.code = code;
	}
	/* First, since the kill reaches one process after another, and the keeper may take note of that. */
	judge_report();
	isolation_kill(watch->init);
}

static void stop_watching(Watch *watch, int index)
{
	close(watch->fds[index].fd);
	watch->fds[index].fd = -1;
}

static void note_activity(Watch *watch)
{
	watch->listening.told = false;
	watch->listening.active_wall_us = watch->wall_us;
	watch->listening.active_cpu_us = watch->last.cpu_us;
}

static void note_prompt(Listening *listening, const char *output, size_t size)
{
	while (size > 0 && output[size - 1] == ' ')
		size--;
	if (size > 0)
		listening->shows_prompt = output[size - 1] && strchr(":?>", output[size - 1]);
}

static void relay_output(Watch *watch, int stream)
{
	ssize_t count = read(watch->fds[stream].fd, buffer, WIRE_MAX_FRAME);
	uint64_t room = watch->step->wire.limits.output - watch->sent[stream];
	bool drops_excess = stream == WATCH_SERVICES ||
	                    (stream != WATCH_RESULT && watch->step->wire.flags & STEP_DROP_EXCESS);

	if (count < 0 && errno == EAGAIN)
		return;
	if (count <= 0) {
		stop_watching(watch, stream);
		return;
	}
	if (drops_excess && (uint64_t)count > room) {
		count = (ssize_t)room;
	} else if ((uint64_t)count > room) {
		/* The same verdict whether or not the program ended before its output was read. */
		if (watch->outcome.end <= END_SIGNALLED)
			watch->decided = false;
		decide(watch, END_OUTPUT_LIMIT, 0);
		count = (ssize_t)room;
	}
	watch->sent[stream] += count;
	if (stream == WATCH_STDOUT) {
		note_activity(watch);
		note_prompt(&watch->listening, buffer, count);
		echo_relay(buffer, count);
	} else if (count && !wire_send(CHANNEL_OUT, FRAME_STDOUT + stream, buffer, count, NULL, 0)) {
		_exit(0);
	}
}

static void read_news(Watch *watch)
{
	int fds[WIRE_MAX_FDS];
	News news;

	if (!wire_receive_packet(watch->fds[WATCH_NEWS].fd, &news, sizeof news, fds)) {
		stop_watching(watch, WATCH_NEWS);
	} else if (news.kind == NEWS_FOLDER) {
		watch->folder = fds[0];
	} else if (news.kind == NEWS_ENDED) {
		watch->outcome.peak_memory = news.outcome.peak_memory;
		watch->outcome.cpu_us = news.outcome.cpu_us;
		watch->outcome.straggler_wrote = news.outcome.straggler_wrote;
		decide(watch, news.outcome.end, news.outcome.code);
	} else {
		wire_send(CHANNEL_OUT, FRAME_FAILED, news.message, strlen(news.message), NULL, 0);
		_exit(1);
	}
}

/* A JVM may still be compiling at its first read. That is no sign that its later silences are waits. */
static void note_habits(Listening *listening)
{
	if (listening->seen_waiting) {
		listening->polls_busily = false;
		listening->reads_busily = false;
	} else if (listening->told_in == TERMINAL_QUIET) {
		listening->polls_busily = true;
	} else {
		listening->reads_busily = true;
	}
}

static void read_channel(Watch *watch)
{
	FrameHeader header;

	if (!wire_receive(CHANNEL_IN, &header, buffer))
		_exit(0);
	if (header.type != FRAME_TYPE || watch->fds[WATCH_STDOUT].fd < 0)
		return;
	echo_await(watch->fds[WATCH_STDOUT].fd, buffer, header.size);
	/* As on any terminal, what a program leaves unread is lost once the buffer is full. */
	wire_write(watch->fds[WATCH_STDOUT].fd, buffer, header.size);
	note_activity(watch);
	watch->listening.typed++;
	watch->listening.typed_wall_us = watch->wall_us;
	watch->listening.shows_prompt = false;
	watch->listening.typed_at_us = now_us();
	watch->listening.next_look_us = watch->listening.typed_at_us + QUICKEST_LOOK_US;
	note_habits(&watch->listening);
}

/*
 * A program that looks for input again and again, without ever sleeping on it, cannot be told from one that
 * works. It gets its first line after a long silence, by clocks that load does not move, and then the others
 * without delay.
 */
static bool may_be_polling(const Watch *watch)
{
	const Listening *listening = &watch->listening;
	const Limits *limits = &watch->step->wire.limits;
	uint64_t wall_us = watch->wall_us - listening->active_wall_us;
	uint64_t cpu_us = watch->last.cpu_us - listening->active_cpu_us;

	if (listening->polls_busily)
		return wall_us > 0;
	return wall_us > LONGEST_SILENCE_US || wall_us > limits->wall_ms * 1000 / 3 ||
	       cpu_us > limits->cpu_ms * 1000 / 3;
}

/* The thread that is at work may be about to print the prompt. */
static bool has_read_for_long(const Watch *watch)
{
	const Listening *listening = &watch->listening;
	uint64_t wall_us = watch->wall_us - listening->active_wall_us;

	return wall_us > (listening->reads_busily ? 0 : BUSY_SILENCE_US);
}

/*
 * Node reads the terminal while a timer runs, and loses a line that no question has asked for. But a timer
 * behind a prompt, or one that would outlast the step, is a deadline or a clock, and not a pause.
 */
static uint64_t longest_pause_ms(const Watch *watch)
{
	uint64_t limit_ms = watch->step->wire.limits.wall_ms;
	uint64_t used_ms = watch->wall_us / 1000;

	if (watch->listening.shows_prompt || watch->listening.has_standing_timer || used_ms > limit_ms)
		return 0;
	return limit_ms - used_ms;
}

static bool has_paused_too_long(const Watch *watch)
{
	uint64_t wall_us = watch->wall_us - watch->listening.typed_wall_us;

	return wall_us > LONGEST_PAUSE_US || wall_us > watch->step->wire.limits.wall_ms * 1000 / 2;
}

static bool is_listening(const Watch *watch)
{
	return watch->step->wire.flags & STEP_TERMINAL && watch->fds[WATCH_STDOUT].fd >= 0 &&
	       !watch->listening.told && !watch->decided;
}

static void tell_if_waiting(Watch *watch, uint64_t now)
{
	Listening *listening = &watch->listening;
	TerminalState state = terminal_state(watch->fds[WATCH_STDOUT].fd, longest_pause_ms(watch));
	/* Most programs answer at once, and the others are looked at less and less often. */
	uint64_t pause_us = QUICKEST_LOOK_US + (now - listening->typed_at_us) / 4;

	listening->next_look_us = now + (pause_us < TICK_US ? pause_us : TICK_US);
	if (state == TERMINAL_WAITING)
		listening->told = true;
	else if (state == TERMINAL_PAUSED)
		listening->has_standing_timer = has_paused_too_long(watch);
	else if (state == TERMINAL_READ_WHILE_BUSY)
		listening->told = has_read_for_long(watch) || may_be_polling(watch);
	else if (state == TERMINAL_QUIET && !(watch->step->wire.flags & STEP_SEEN_READS))
		listening->told = may_be_polling(watch);
	if (!listening->told)
		return;
	listening->told_in = state;
	listening->seen_waiting |= state == TERMINAL_WAITING;
	echo_give_up();
	if (!wire_send(CHANNEL_OUT, FRAME_WAITING, &listening->typed, sizeof listening->typed, NULL, 0))
		_exit(0);
}

static struct timespec time_to_sleep(const Watch *watch)
{
	uint64_t sleep_us = TICK_US;

	if (is_listening(watch)) {
		uint64_t now = now_us();

		sleep_us = watch->listening.next_look_us > now ? watch->listening.next_look_us - now : 0;
	}
	return (struct timespec){.tv_nsec = (long)sleep_us * 1000};
}

/* How much of a tick's time was the judge's, which has a limit of its own. */
static uint64_t judges_share(const Watch *watch, const Usage *usage, uint64_t counted)
{
	uint64_t ran = usage->services_cpu_us - watch->last.services_cpu_us;

	if (!(watch->step->wire.flags & STEP_JUDGED))
		return 0;
	return ran < counted ? ran : counted;
}

static bool judge_is_slow(const Watch *watch)
{
	const WireStep *wire = &watch->step->wire;
	uint64_t cpu_us = watch->last.services_cpu_us - watch->before.services_cpu_us;

	return wire->flags & STEP_JUDGED && cpu_us > wire->limits.cpu_ms * 1000 * JUDGE_TIME_FACTOR;
}

/* Time spent waiting for a processor is not on the wall clock, so a busy node gives the same verdicts. */
static void check_clocks(Watch *watch, uint64_t now)
{
	const Limits *limits = &watch->step->wire.limits;
	Usage usage = isolation_usage(watch->step, 0);
	uint64_t cpu_us = usage.cpu_us - watch->before.cpu_us;
	uint64_t elapsed = now - watch->ticked_at_us;
	uint64_t ran =
		usage.cpu_us + usage.services_cpu_us - watch->last.cpu_us - watch->last.services_cpu_us;
	/* A tick that comes late shows that the agent was kept waiting too. */
	uint64_t counted = elapsed < 2 * TICK_US ? elapsed : 2 * TICK_US;

	/* Unless the step is asleep by its own choice, only the time that it ran counts. */
	if (cpu_us == 0 || ran > counted || isolation_wants_to_run(watch->step))
		counted = ran < elapsed ? ran : elapsed;
	watch->wall_us += counted - judges_share(watch, &usage, counted);
	watch->starved_us += elapsed - counted;
	/* The wait adds to the lag, and the time that counts works it off. */
	watch->lag_us += elapsed - counted;
	watch->lag_us = watch->lag_us > counted ? watch->lag_us - counted : 0;
	if (watch->lag_us > watch->outcome.lag_us)
		watch->outcome.lag_us = watch->lag_us;
	watch->last = usage;
	watch->ticked_at_us = now;
	if (cpu_us + watch->head_start_us > limits->cpu_ms * 1000)
		decide(watch, END_CPU_LIMIT, 0);
	else if (watch->wall_us > limits->wall_ms * 1000)
		decide(watch, END_WALL_LIMIT, 0);
	else if (judge_is_slow(watch))
		decide(watch, END_SLOW_JUDGE, 0);
	else if (watch->starved_us > (limits->wall_ms + 2000) * 1000 * STARVATION_FACTOR)
		decide(watch, END_STARVED, 0);
}

static bool anything_open(const Watch *watch)
{
	for (int i = 0; i <= WATCH_NEWS; i++)
		if (watch->fds[i].fd >= 0)
			return true;
	return false;
}

static void supervise(Watch *watch)
{
	while (anything_open(watch)) {
		struct timespec timeout = time_to_sleep(watch);

		MUST(ppoll(watch->fds, WATCHED, &timeout, NULL));
		for (int stream = 0; stream < WATCH_NEWS; stream++)
			if (watch->fds[stream].revents)
				relay_output(watch, stream);
		if (watch->fds[WATCH_NEWS].revents)
			read_news(watch);
		if (watch->fds[WATCH_CHANNEL].revents)
			read_channel(watch);

		uint64_t now = now_us();

		if (!watch->decided && now - watch->ticked_at_us >= TICK_US) {
			check_clocks(watch, now);
			/* The step was held still meanwhile, which is no sign of a busy node. */
			if (isolation_tend(watch->step, watch->init))
				start_tick(watch);
		}
		if (is_listening(watch) && now >= watch->listening.next_look_us)
			tell_if_waiting(watch, now);
	}
	echo_give_up();
	MUST(waitpid(watch->init, NULL, 0));
}

/* The counters decide, not the moment at which a tick happened to look. */
static void settle(Watch *watch)
{
	Usage after = isolation_usage(watch->step, watch->outcome.peak_memory);
	WireOutcome *outcome = &watch->outcome;

	if (after.cpu_us - watch->before.cpu_us > outcome->cpu_us)
		outcome->cpu_us = after.cpu_us - watch->before.cpu_us;
	outcome->cpu_us += watch->head_start_us;
	if (!watch->decided) {
		/* The first process died without news, and nothing in the step can kill it. */
		outcome->end = END_STARVED;
		judge_report();
	} else if (after.oom_kills > watch->before.oom_kills) {
		bool supervisor_lived =
			watch->step->wire.flags & STEP_ANY_GRADER && outcome->end == END_EXITED;

		/* A kill while the step was below its own limit means that the node ran out. */
		if (after.limit_hits == watch->before.limit_hits)
			outcome->end = END_STARVED;
		else if (!supervisor_lived)
			outcome->end = END_MEMORY_LIMIT;
	} else if (outcome->end <= END_SIGNALLED &&
	           outcome->cpu_us > watch->step->wire.limits.cpu_ms * 1000) {
		outcome->end = END_CPU_LIMIT;
	}
}

static void collect(Watch *watch)
{
	const Step *step = watch->step;
	uint64_t budget = step->wire.limits.output;

	for (char **path = step->collect; *path; path++) {
		bool fits = store_collect(watch->folder, *path, step->wire.flags & STEP_NAMES_ONLY, &budget);

		if (!fits && watch->outcome.end == END_EXITED)
			watch->outcome.end = END_OUTPUT_LIMIT;
	}
	close(watch->folder);
}

void step_run(char *payload, uint32_t size, int input)
{
	Step step;
	Watch watch = {.step = &step, .folder = -1};

	step_parse(&step, payload, size);
	watch.head_start_us = isolation_begin(&step);
	open_streams(&step, &watch, input);
	if (step.wire.flags & STEP_JUDGED)
		judge_begin();
	start(&step, &watch);
	supervise(&watch);
	settle(&watch);
	if (watch.folder >= 0)
		collect(&watch);
	isolation_end(&step, &watch.outcome);
	wire_send(CHANNEL_OUT, FRAME_END, &watch.outcome, sizeof watch.outcome, NULL, 0);
	step_clear(&step);
}
