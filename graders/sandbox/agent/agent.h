#pragma once

#include "graders/sandbox/wire.h"

#include <linux/filter.h>
#include <sys/types.h>

#define CHANNEL_IN 0
#define CHANNEL_OUT 1
#define STORE AGENT_HOME "/store"
#define MAX_INODES 65536

/* main.c */

/* Reports a fault of the sandbox, with errno's text, and exits. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define MUST(call) ((call) < 0 ? die("%s", #call) : (void)0)

extern struct sock_fprog step_filter;
void filter_install(const struct sock_fprog *filter);

/* store.c */

void store_open(void);
void store_put(const WireFile *file, char *path);
/* Returns a sealed file with the content that follows on the channel. */
int store_input(const WireFile *file);
void store_drop(uint32_t layer);
/* Makes the layer if it is new. The path lasts until the next call. */
const char *store_layer(uint32_t layer);
/* Lets the store grow by `room` bytes, or freely if that is 0. */
void store_limit(uint64_t room);
/* Sends the regular files at or below `path`. Returns false once they exceed `*budget` bytes. */
bool store_collect(int folder, const char *path, bool names_only, uint64_t *budget);

/* lane.c: the cgroups in which steps run */

typedef struct Lane Lane;

typedef struct {
	uint64_t cpu_us;
	uint64_t oom_kills;
	uint64_t limit_hits;
} Usage;

void lanes_open(void);
/* Files count against the cgroup that wrote them, so steps that keep theirs have a lane to themselves. */
const Lane *lane_prepare(bool keeps_files, const Limits *limits);
/* Like fork, with the child in the lane and in the new namespaces that `flags` names. */
pid_t lane_fork(const Lane *lane, uint64_t flags);
uint64_t lane_cpu_us(const Lane *lane);
Usage lane_usage(const Lane *lane);
bool lane_wants_to_run(const Lane *lane);

/* step.c and enter.c */

typedef struct {
	WireStep wire;
	const char *folder;
	char **arguments;
	char **variables;
	char **collect;
	const Lane *lane;
	int streams[RESULT_FD + 1]; /* the program's descriptors, or -1 */
} Step;

/* What a step's first process and the program, until it starts, tell the agent. */
typedef struct {
	enum { NEWS_FOLDER, NEWS_NOT_RUN, NEWS_ENDED, NEWS_FAILED } kind;
	int code;
	uint64_t peak_memory;
	char message[200];
} News;

/* Where `die` reports to, in the processes of a step. */
extern int news_socket;

/* Takes `input`, which may be -1. */
void step_run(char *payload, int input);
/* Runs as PID 1 of the step's namespaces. */
_Noreturn void step_enter(const Step *step);
void mounts_prepare(const Step *step);
void mounts_add_proc(void);
