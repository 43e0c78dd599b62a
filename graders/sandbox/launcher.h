/* The root side of the sandbox. Nothing outside this folder includes it. */
#pragma once

#include "graders/sandbox/sandbox.h"

/* Holds the lock file. Each launcher covers it with a tmpfs that only it sees, and that dies with it. */
#define RUN_FOLDER "/run/gradespool-sandbox"
#define ROOTFS RUN_FOLDER "/rootfs"
#define IDS_PER_SLOT 65536

/* A worker's request is one of these bytes. */
enum {
	REQUEST_CONTAINER = 'c', /* carries a socket for the reply, which carries a channel and a log */
	REQUEST_READER = 'r',    /* carries an input and an output for the reader; there is no reply */
};

typedef struct {
	char error[1000]; /* empty on success */
} LauncherReply;

/* launcher.c. Replies once when it is ready, then serves requests until the socket closes. */
_Noreturn void launcher_main(int socket, const char *runtime, SandboxReader reader);

/* cgroup.c: <graderd's cgroup>/gradespool-<slot>/{agent,build,test} */
typedef struct Cgroups Cgroups;
/* Call it before forking launchers: on cgroup v2 it moves processes, which they must not race to do. */
gboolean cgroups_prepare_parent(GError **error);
Cgroups *cgroups_create(guint slot, uid_t container_root, GError **error);
gboolean cgroups_show_agent(const Cgroups *cgroups, GError **error);
/* Like fork, with the child in `agent`. */
pid_t cgroups_fork(const Cgroups *cgroups);
void cgroups_remove(Cgroups *cgroups);

/* rootfs.c */
gboolean rootfs_create(uid_t container_root, GError **error);
gboolean rootfs_bind(const char *source, const char *path, unsigned long flags, GError **error);
gboolean rootfs_add_file(const char *path, GBytes *content, int mode, GError **error);

/* runtime.c */
typedef struct Runtime Runtime;
const Runtime *runtime_find(const char *name, GError **error);
gboolean runtime_configure(const Runtime *runtime, uid_t container_root, GError **error);
/* Both replace the calling process. */
_Noreturn void runtime_exec_run(const Runtime *runtime, int channel, int log);
_Noreturn void runtime_exec_delete(const Runtime *runtime);

/* seccomp.c: each returns a BPF program. */
GBytes *seccomp_for_container(GError **error);
GBytes *seccomp_for_step(GError **error);
GBytes *seccomp_for_reader(GError **error);
