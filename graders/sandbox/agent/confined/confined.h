#pragma once

#include "graders/sandbox/agent/agent.h"

/* lane.c: the two cgroups in which steps run */

typedef struct Lane Lane;

void lanes_open(void);
/* Files count against the cgroup that wrote them, so steps that keep theirs have a lane apart. Services share
 * it. */
const Lane *lane_for(bool keeps_files);
void lane_limit(bool keeps_files, const Limits *limits);
/* Like fork, with the child in the lane and in the new namespaces that `flags` names. */
pid_t lane_fork(const Lane *lane, uint64_t flags);
/* Mounts the caller's own cgroups, read-only, where Docker would. */
void lane_show(void);
uint64_t lane_cpu_us(const Lane *lane);
Usage lane_usage(const Lane *lane);
bool lane_wants_to_run(const Lane *lane);

/* mounts.c */

void mounts_prepare(const Step *step);
void mounts_prepare_service(const Step *step);
void mounts_add_proc(bool hide_other_users);
