/*
 * A launcher's cgroups, below the one that graderd was started in:
 *
 *   gradespool-<slot>/agent   the container runtime and the agent
 *   gradespool-<slot>/image   work on images
 *   gradespool-<slot>/build   steps that keep their files, and services
 *   gradespool-<slot>/test    all other steps
 *
 * The agent calls the last two its lanes, and sets their limits itself.
 */
#pragma once

#include "config/lib/base.h"

typedef struct Cgroups Cgroups;

/* Call it before forking launchers: on cgroup v2 it moves processes, which they must not race to do. */
gboolean cgroups_prepare_parent(GError **error);
Cgroups *cgroups_create(guint slot, uid_t container_root, GError **error);
/* Opens the descriptors that the agent expects. Call it in the launcher's own mount namespace. */
gboolean cgroups_open_trees(Cgroups *cgroups, GError **error);
/* Gives this process those descriptors, from FIRST_CGROUP_FD on. */
void cgroups_pass_on(const Cgroups *cgroups);
/* Like fork, with the child in `agent` or `image`. */
pid_t cgroups_fork(const Cgroups *cgroups, const char *name);
gboolean cgroups_limit_images(const Cgroups *cgroups, guint64 memory, GError **error);
void cgroups_set_precedence(const Cgroups *cgroups, gboolean has_it);
void cgroups_remove(Cgroups *cgroups);
