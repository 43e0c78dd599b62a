/* The processes of a step: its first, its services, and the program up to its exec. */
#include "graders/sandbox/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_LIMIT (8UL * 1024 * 1024)
#define OPEN_FILES_LIMIT 4096
#define READY_POLL_US 5000

/* `fd` goes with it, unless that is -1. */
static void tell(const News *news, int fd)
{
	if (!wire_send_packet(news_socket, news, sizeof *news, &fd, fd >= 0 ? 1 : 0))
		_exit(1);
}

[[noreturn]] static void end_step(WireOutcome outcome)
{
	tell(&(News){.kind = NEWS_ENDED, .outcome = outcome}, -1);
	isolation_leave();
	_exit(0);
}

/* A program behaves the same whatever limits graderd was started with. */
static void set_soft_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	MUST(getrlimit(resource, &limit));
	limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
	MUST(setrlimit(resource, &limit));
}

void process_standardize(bool is_students)
{
	sigset_t none;

	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	umask(022);
	/* A limit of 1 also stops dumps into the pipe of a crash reporter on the host. */
	set_soft_limit(RLIMIT_CORE, 1);
	set_soft_limit(RLIMIT_STACK, STACK_LIMIT);
	set_soft_limit(RLIMIT_NOFILE, OPEN_FILES_LIMIT);
	/* So that a program with a stray pointer gets the same verdict each time, and older sanitizers start
	 * at all. */
	if (is_students)
		personality(ADDR_NO_RANDOMIZE);
}

/* `streams` become descriptors 0 to 3. */
static void prepare_child(const Step *step, Role role, const int streams[RESULT_FD + 1])
{
	uid_t user = role == ROLE_SERVICE ? USER_GRADER : USER_STUDENT;

	MUST(setsid());
	for (int fd = 0; fd <= RESULT_FD; fd++)
		if (streams[fd] >= 0)
			MUST(dup2(streams[fd], fd));
	process_standardize(role == ROLE_PROGRAM && !(step->wire.flags & STEP_ANY_GRADER));
	isolation_confine(step, role);
	MUST(setgroups(0, NULL));
	if (role == ROLE_SERVICE || !(step->wire.flags & STEP_ANY_GRADER)) {
		MUST(setresgid(user, user, user));
		MUST(setresuid(user, user, user));
	}
	environ = step->variables;
	/* A memory check preloads a library from the working folder, where the program can replace it. */
	if (role == ROLE_SERVICE)
		unsetenv("LD_PRELOAD");
}

[[noreturn]] static void start_program(const Step *step, void (*resume)(void))
{
	const int *all = step->streams;
	int result = step->wire.flags & STEP_RESULT ? all[STREAM_RESULT] : -1;
	int streams[] = {all[STREAM_IN], all[STREAM_OUT], all[STREAM_ERR], result};

	if (step->wire.flags & STEP_JUDGED)
		judge_connect_program(streams);
	prepare_child(step, ROLE_PROGRAM, streams);
	if (step->wire.flags & STEP_TERMINAL)
		MUST(ioctl(STDIN_FILENO, TIOCSCTTY, 0));
	if (resume)
		resume();
	execvp(step->arguments[0], step->arguments);
	tell(&(News){.kind = NEWS_ENDED, .outcome = {.end = END_NOT_RUN, .code = errno}}, -1);
	_exit(127);
}

static pid_t start_shell(const char *command, int output)
{
	pid_t child = fork();

	if (child == 0) {
		dup2(output, STDOUT_FILENO);
		execlp("sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	return child;
}

static bool takes_connections(uint32_t port)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool connected = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;

	close(fd);
	return connected;
}

static bool is_ready(uint32_t port, const char *command)
{
	int status;

	if (port && !takes_connections(port))
		return false;
	if (!*command)
		return true;

	pid_t child = start_shell(command, STDERR_FILENO);

	/* The service may have all the processes that it is allowed, for now. */
	if (child < 0)
		return false;
	return waitpid(child, &status, 0) == child && status == 0;
}

/* Starts the service, writes a byte to `ready` once it is, and ends when it does. */
[[noreturn]] static void keep_service(const Step *step, uint32_t index, int ready)
{
	const WireService *service = &step->wire.services[index];
	const char *command = step->service_commands[2 * index];
	const char *ready_command = step->service_commands[2 * index + 1];
	int log = step->streams[STREAM_SERVICES];
	int output = service->awaited ? step->streams[STREAM_RESULT] : log;
	bool running = true;

	prepare_child(step, ROLE_SERVICE, (int[]){-1, output, log, -1});
	MUST(chdir(ASIDE_FOLDER));

	pid_t child = start_shell(command, STDOUT_FILENO);

	if (child < 0)
		die("start a service");
	while (!is_ready(service->ready_port, ready_command)) {
		int status = 0;

		if (running && waitpid(child, &status, WNOHANG) == child)
			running = false;
		/* One that ends well may have left a daemon behind. */
		if (status != 0)
			_exit(1);
		usleep(READY_POLL_US);
	}
	MUST(write(ready, "", 1));
	if (running)
		waitpid(child, NULL, 0);
	_exit(0);
}

static pid_t start_service(const Step *step, uint32_t index)
{
	int ready[2];
	char byte;

	MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ready));
	MUST(setsockopt(ready[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){SERVICE_START_SECONDS, 0},
	                sizeof(struct timeval)));

	pid_t keeper = isolation_fork(step, ROLE_SERVICE);

	MUST(keeper);
	if (keeper == 0)
		keep_service(step, index, ready[1]);
	close(ready[1]);
	if (!wire_read(ready[0], &byte, 1))
		end_step((WireOutcome){.end = END_NOT_READY, .code = (int)index});
	close(ready[0]);
	return keeper;
}

static pid_t start_judge(const Step *step, uint32_t index)
{
	int log = step->streams[STREAM_SERVICES];

	judge_open_pipes();

	pid_t keeper = isolation_fork(step, ROLE_SERVICE);

	MUST(keeper);
	if (keeper == 0) {
		prepare_child(step, ROLE_SERVICE, (int[]){-1, log, log, -1});
		MUST(chdir(ASIDE_FOLDER));
		judge_keep(step, step->service_commands[2 * index]);
	}
	judge_leave_pipes();
	return keeper;
}

static uint64_t microseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * 1000000 + time.tv_usec;
}

static WireOutcome outcome_of(int status, const struct rusage *usage)
{
	return (WireOutcome){
		.end = WIFEXITED(status) ? END_EXITED : END_SIGNALLED,
		.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
		.cpu_us = microseconds(usage->ru_utime) + microseconds(usage->ru_stime),
		.peak_memory = (uint64_t)usage->ru_maxrss * 1024,
	};
}

/*
 * Reaps orphans until the step is over. That is when the program ends, unless a service is awaited: then it
 * is when that service ends, or when the program fails. A judge has the last word even then.
 */
static WireOutcome await(const Step *step, pid_t program, pid_t awaited)
{
	WireOutcome outcome = {.end = END_STOPPED};

	for (;;) {
		struct rusage usage;
		int status;
		pid_t ended = wait4(-1, &status, __WALL, &usage);

		if (ended == awaited)
			return outcome;
		if (ended != program)
			continue;
		outcome = outcome_of(status, &usage);
		if (step->wire.flags & STEP_JUDGED)
			judge_note_program_end();
		else if (!awaited || status != 0)
			return outcome;
	}
}

[[noreturn]] static void enter(const Step *step, void (*resume)(void))
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	pid_t awaited = 0;

	/* No process that the program can see holds the channel. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		MUST(dup2(null, fd));
	isolation_enter(step);
	/* The agent cannot see the step's mounts, so it is sent the folder that it will collect from. */
	if (step->collect[0]) {
		int folder = open(step->wire.flags & STEP_ROOT ? "/" : ".", O_PATH | O_CLOEXEC);

		tell(&(News){.kind = NEWS_FOLDER}, folder);
	}
	for (uint32_t i = 0; i < step->wire.service_count; i++) {
		bool is_judge = step->wire.flags & STEP_JUDGED && i == step->wire.service_count - 1;
		pid_t keeper = is_judge ? start_judge(step, i) : start_service(step, i);

		if (step->wire.services[i].awaited)
			awaited = keeper;
	}

	struct timespec start;

	/* The clock that stamps files. */
	MUST(clock_gettime(CLOCK_REALTIME_COARSE, &start));

	pid_t program = isolation_fork(step, ROLE_PROGRAM);

	MUST(program);
	if (program == 0)
		start_program(step, resume);

	WireOutcome outcome = await(step, program, awaited);

	if (step->wire.flags & STEP_TEST_STRAGGLERS)
		outcome.straggler_wrote = stragglers_rewrite(step->collect[0], &start);
	end_step(outcome);
}

pid_t step_enter_if_child(pid_t child, const Step *step, int news, void (*resume)(void))
{
	if (child != 0)
		return child;
	news_socket = news;
	enter(step, resume);
}
