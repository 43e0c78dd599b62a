/* A new network namespace is a third of a step's cost, so a step gets the last one's if that carried no
 * packet. */
#include "graders/sandbox/agent/confined/confined.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static bool is_up;

static bool has_been_used(void)
{
	char text[4096];

	read_text(AT_FDCWD, "/proc/net/dev", text, sizeof text);
	/* The first number is of the bytes received. */
	return !strstr(text, " lo:") || number_after(text, " lo:") != 0;
}

static void raise_loopback(void)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	MUST(ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}));
	close(fd);
	is_up = true;
}

void network_replace(void)
{
	MUST(unshare(CLONE_NEWNET));
	raise_loopback();
}

void network_renew(void)
{
	if (!is_up)
		raise_loopback();
	else if (has_been_used())
		network_replace();
}
