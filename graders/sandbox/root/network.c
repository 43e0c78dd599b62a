#include "graders/sandbox/root/network.h"

#include "graders/sandbox/wire.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/route.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define EXIT_NOT_INSTALLED 127

static void set_address(struct sockaddr *field, const char *address)
{
	*(struct sockaddr_in *)field =
		(struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(address)};
}

/* Clouds hand out a machine's credentials at a link-local address. */
static gboolean block_link_local(GError **error)
{
	g_auto(Fd) fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct rtentry route = {.rt_flags = RTF_UP | RTF_REJECT};

	set_address(&route.rt_dst, "169.254.0.0");
	set_address(&route.rt_genmask, "255.255.0.0");
	if (ioctl(fd, SIOCADDRT, &route) < 0)
		return fail_errno(error, "cannot close the route to link-local addresses");
	return TRUE;
}

[[noreturn]] static void exec_relay(int outside, int inside, int ready)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", inside);
	g_autofree char *ready_option = g_strdup_printf("--ready-fd=%d", ready);
	int null = open("/dev/null", O_RDWR);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (setns(outside, CLONE_NEWNET) < 0)
		_exit(1);
	/* These two stay open in the relay. */
	if (fcntl(inside, F_SETFD, 0) < 0 || fcntl(ready, F_SETFD, 0) < 0)
		_exit(1);
	execlp("slirp4netns", "slirp4netns", "--configure", "--mtu=65520", "--disable-host-loopback",
	       "--enable-seccomp", ready_option, "--netns-type=path", path, "tap0", NULL);
	_exit(errno == ENOENT ? EXIT_NOT_INSTALLED : 1);
}

gboolean network_enter(GError **error)
{
	g_auto(Fd) outside = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	int ends[2];
	char byte;

	if (unshare(CLONE_NEWNET) < 0)
		return fail_errno(error, "cannot make a network namespace");
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(error, "cannot make a pipe to the network's relay");

	g_auto(Fd) inside = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	g_auto(Fd) ready = ends[0];
	g_auto(Fd) relays_end = ends[1];
	pid_t relay = fork();
	int status = 0;

	if (relay < 0)
		return fail_errno(error, "cannot start the network's relay");
	if (relay == 0)
		exec_relay(outside, inside, relays_end);
	close(g_steal_fd(&relays_end));
	if (wire_read(ready, &byte, 1))
		return block_link_local(error);

	/* The pipe closed because the relay ended. */
	waitpid(relay, &status, 0);
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_INSTALLED)
		return fail(error, FAULT_GRADER,
		            "the node cannot give a container a network; install slirp4netns there");
	return fail(error, FAULT_SERVICE, "slirp4netns ended with wait status %d before it was ready",
	            status);
}
