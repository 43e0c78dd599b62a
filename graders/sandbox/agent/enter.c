/* The two processes inside a step's namespaces: its init, and the program up to its exec. */
#include "graders/sandbox/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_LIMIT (8UL * 1024 * 1024)
#define OPEN_FILES_LIMIT 4096

static void tell(const News *news, int fd)
{
	if (!wire_send_packet(news_socket, news, sizeof *news, &fd, fd >= 0))
		_exit(1);
}

static void raise_loopback(void)
{
	struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	MUST(ioctl(fd, SIOCSIFFLAGS, &request));
	close(fd);
}

/* A program behaves the same whatever limits graderd was started with. */
static void set_soft_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	MUST(getrlimit(resource, &limit));
	limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
	MUST(setrlimit(resource, &limit));
}

static void drop_privileges(const Step *step)
{
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	MUST(write(score, "1000", 4));
	/* A limit of 1 also stops dumps into the pipe of a crash reporter on the host. */
	set_soft_limit(RLIMIT_CORE, 1);
	set_soft_limit(RLIMIT_STACK, STACK_LIMIT);
	set_soft_limit(RLIMIT_NOFILE, OPEN_FILES_LIMIT);
	MUST(setgroups(0, NULL));
	if (!(step->wire.flags & STEP_SUPERVISOR)) {
		MUST(prctl(PR_CAPBSET_DROP, CAP_SETUID));
		MUST(prctl(PR_CAPBSET_DROP, CAP_SETGID));
		MUST(setresgid(USER_STUDENT, USER_STUDENT, USER_STUDENT));
		MUST(setresuid(USER_STUDENT, USER_STUDENT, USER_STUDENT));
	}
	filter_install(&step_filter);
}

static _Noreturn void start_program(const Step *step)
{
	sigset_t none;

	MUST(unshare(CLONE_NEWCGROUP));
	mounts_add_proc();
	MUST(setsid());
	for (int fd = 0; fd <= RESULT_FD; fd++)
		if (step->streams[fd] >= 0)
			MUST(dup2(step->streams[fd], fd));
	MUST(close_range(step->streams[RESULT_FD] < 0 ? RESULT_FD : RESULT_FD + 1, ~0U, CLOSE_RANGE_CLOEXEC));
	if (step->wire.flags & STEP_TERMINAL)
		MUST(ioctl(STDIN_FILENO, TIOCSCTTY, 0));
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	umask(022);
	drop_privileges(step);

	environ = step->variables;
	execvp(step->arguments[0], step->arguments);
	tell(&(News){.kind = NEWS_NOT_RUN, .code = errno}, -1);
	_exit(127);
}

void step_enter(const Step *step)
{
	News news = {.kind = NEWS_ENDED};
	struct rusage usage;
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	/* No process that the program can see holds the channel. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		MUST(dup2(null, fd));
	raise_loopback();
	mounts_prepare(step);
	if (step->collect[0])
		tell(&(News){.kind = NEWS_FOLDER}, open(".", O_PATH | O_CLOEXEC));

	/* As PID 1, an ordinary program would not die of abort or alarm. */
	pid_t program = lane_fork(step->lane, step->wire.flags & STEP_SUPERVISOR ? CLONE_NEWPID : 0);

	MUST(program);
	if (program == 0)
		start_program(step);
	while (wait4(-1, &news.code, __WALL, &usage) != program)
		continue;
	news.peak_memory = (uint64_t)usage.ru_maxrss * 1024;
	tell(&news, -1);
	/* The kernel now kills whatever the program left running. */
	_exit(0);
}
