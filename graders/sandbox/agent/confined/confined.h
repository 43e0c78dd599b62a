/* The parts of the agent that need a container. */
#pragma once

#include "graders/sandbox/agent/agent.h"

#define STEP_NAMESPACES (CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC)

/*
 * lane.c. A lane is a cgroup in which steps run, one at a time, and an agent has two. Files lie in memory and
 * count against the cgroup that wrote them. So steps that keep their files run in the lane `build`, and all
 * others in `test`. Services run in `build`, beside the test that they serve.
 */

typedef struct Lane Lane;

void lanes_open(void);
/* Which of the lanes for tests this agent has. */
void lanes_choose(uint32_t number);
uint32_t lanes_chosen(void);

const Lane *lane_for(bool keeps_files);
void lane_limit(bool keeps_files, const Limits *limits);
/* Like fork, with the child in the lane and in the new namespaces that `flags` names. */
pid_t lane_fork(const Lane *lane, uint64_t flags);
/* Mounts the caller's own cgroups, read-only, where Docker would. */
void lane_show(void);
uint64_t lane_cpu_us(const Lane *lane);
Usage lane_usage(const Lane *lane);
bool lane_wants_to_run(const Lane *lane);
/* Threads count too, and the dead that nobody has waited for. */
uint64_t lane_process_count(const Lane *lane);

/* Those that have not ended, up to a row whose pid is 0. The caller frees the array. */
Process *lane_processes(const Lane *lane);

/* crowds.c */

/* Kills a program that has at least so many forked copies, and them. A child of `spared_parent` lives. */
bool crowd_end(const Lane *lane, size_t least, pid_t spared_parent);

/* holes.c */

/* Frees the pages that reading has put into the store's sparse files. */
void holes_restore(void);
bool holes_are_large(void);

/* mounts.c */

void mounts_prepare(const Step *step);
void mounts_prepare_service(const Step *step);
void mounts_add_proc(bool hide_other_users);

/* network.c */

/* Leaves the agent in a namespace that has carried no packet. */
void network_renew(void);
/* The same, in a new one. */
void network_replace(void);

/* siblings.c */
void siblings_end(void);

/* stand_ins.c */
void stand_ins_add(void);

/* isolation.c */

/* Takes up what the agent has set up, in a process that it started. */
void isolation_adopt(void);
