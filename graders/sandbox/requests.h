/*
 * What a worker asks of its launcher, over a socket of packets. This is all that root reads from an
 * unprivileged process: a request has one size, and whatever is large comes with it as an open file.
 */
#pragma once

#include "graders/sandbox/sandbox.h"

/* dpkg's list of the node's packages. Both sides tell by it that the host's image has changed. */
#define PACKAGE_LIST "/var/lib/dpkg/status"

/* All but the reader's carry a socket for the reply first. */
typedef struct {
	enum {
		REQUEST_CONTAINER,     /* ends the last; the reply carries a channel and the runtime's log */
		REQUEST_READER,        /* carries its input and output */
		REQUEST_PRECEDENCE,    /* the reply carries a lock */
		REQUEST_CACHE,         /* carries the entry */
		REQUEST_MAKE_IMAGE,    /* carries ImageFiles */
		REQUEST_INSTALL_IMAGE, /* carries the archive */
		REQUEST_PRUNE_IMAGES,
	} kind;
	ContainerSpec spec;
	ImageRecipe recipe;
	char entry[CACHE_NAME_SIZE];
} LauncherRequest;

/* A launcher also sends one unasked, when it is ready. */
typedef struct {
	Fault fault;
	char error[1000]; /* empty on success */
} LauncherReply;

/* The worker's end, which root/start.c makes. It takes `socket`. */
Sandbox *sandbox_new(int socket, pid_t launcher, const SandboxOptions *options);
/* Lets them see how busy each other is, also from processes that are forked later. */
gboolean sandboxes_share_load(GPtrArray *sandboxes, GError **error);
gboolean sandbox_await_launcher(Sandbox *sandbox, GError **error);
/* Returns once the launcher has cleaned up. */
void sandbox_free(Sandbox *sandbox);
