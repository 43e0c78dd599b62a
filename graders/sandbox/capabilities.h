/* The capabilities in a container. The launcher asks the runtime for all of them, and steps keep some. */
#pragma once

#include <linux/capability.h>

/* Each has what those before it have. */
typedef enum {
	RANK_ORDINARY,   /* a student's program, or a service */
	RANK_SUPERVISOR, /* the program of a STEP_SUPERVISOR */
	RANK_ROOT,       /* the program of a STEP_ROOT */
	RANK_AGENT,
} Rank;

static const struct {
	const char *name;
	int number;
	Rank least_rank; /* that has it */
} capabilities[] = {
	{"CAP_SETUID", CAP_SETUID, RANK_SUPERVISOR},
	{"CAP_SETGID", CAP_SETGID, RANK_SUPERVISOR},
	{"CAP_CHOWN", CAP_CHOWN, RANK_ROOT},
	{"CAP_DAC_OVERRIDE", CAP_DAC_OVERRIDE, RANK_ROOT},
	{"CAP_FOWNER", CAP_FOWNER, RANK_ROOT},
	{"CAP_FSETID", CAP_FSETID, RANK_ROOT},
	{"CAP_KILL", CAP_KILL, RANK_ROOT},
	{"CAP_NET_BIND_SERVICE", CAP_NET_BIND_SERVICE, RANK_ROOT},
	{"CAP_SYS_ADMIN", CAP_SYS_ADMIN, RANK_AGENT},
	{"CAP_NET_ADMIN", CAP_NET_ADMIN, RANK_AGENT},
	{"CAP_SETPCAP", CAP_SETPCAP, RANK_AGENT},
	{"CAP_MKNOD", CAP_MKNOD, RANK_AGENT},
};
