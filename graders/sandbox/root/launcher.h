/* The root side of the sandbox. Nothing outside this folder includes it. */
#pragma once

#include "graders/sandbox/sandbox.h"

/* Holds the lock files and each slot's /etc. Each launcher covers it with a tmpfs that only it sees, and that
 * dies with it. */
#define RUN_FOLDER "/run/gradespool-sandbox"
#define ROOTFS RUN_FOLDER "/rootfs"
/* A folder that holds only the /etc of the host's image. */
#define ETC_LAYER RUN_FOLDER "/slot/layer"
#define PACKAGE_LIST "/var/lib/dpkg/status"
#define IDS_PER_SLOT 65536

/* Above the ranges that systemd and /etc/subuid give out, and below 2^31. */
#define SLOTS_FIRST_ID 0x70000000U
#define MAX_SLOTS 2048
#define BUILD_FIRST_ID (SLOTS_FIRST_ID + MAX_SLOTS * IDS_PER_SLOT)
#define IMAGE_FIRST_ID (BUILD_FIRST_ID + IDS_PER_SLOT)

#define CONTAINER_HOSTS "127.0.0.1 localhost gradespool\n::1 localhost\n"
#define RELAY_RESOLVER "nameserver 10.0.2.3\n"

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

typedef struct {
	Fault fault;
	char error[1000]; /* empty on success */
} LauncherReply;

/* launcher.c. Replies once when it is ready, then serves requests until the socket closes. */
_Noreturn void launcher_main(int socket, const SandboxOptions *options);

/* cgroup.c: <graderd's cgroup>/gradespool-<slot>/{agent,build,test} */
typedef struct Cgroups Cgroups;
/* Call it before forking launchers: on cgroup v2 it moves processes, which they must not race to do. */
gboolean cgroups_prepare_parent(GError **error);
Cgroups *cgroups_create(guint slot, uid_t container_root, GError **error);
gboolean cgroups_open_trees(Cgroups *cgroups, GError **error);
/* Gives this process the descriptors that the agent expects. */
void cgroups_pass_on(const Cgroups *cgroups);
/* Like fork, with the child in `agent`. */
pid_t cgroups_fork(const Cgroups *cgroups);
void cgroups_set_precedence(const Cgroups *cgroups, gboolean has_it);
void cgroups_remove(Cgroups *cgroups);

/* rootfs.c */
gboolean rootfs_create(uid_t container_root, GError **error);
/* In the runtime's own mount namespace: makes ROOTFS what `spec` asks for. */
gboolean rootfs_adapt(const ContainerSpec *spec, const char *state, uid_t container_root, GError **error);
/* Each makes the folders on the way to `path`. */
gboolean rootfs_bind(const char *source, const char *path, GError **error);
gboolean rootfs_add_file(const char *path, GBytes *content, int mode, GError **error);
gboolean rootfs_add_link(const char *path, const char *destination, GError **error);
/* Whether the host's image has the node's own file or folder at that path. */
gboolean rootfs_shows_of_host(const char *path);

/* etc/copy.c. `shared_folder` is RUN_FOLDER as it was before this launcher covered it. */
gboolean etc_open(int shared_folder, guint slot, GError **error);
/* Gives ROOTFS an /etc for the packages that the node has now. No container may be running. */
gboolean etc_refresh(uid_t container_root, GError **error);

/* speedups.c */
gboolean speedups_add_to_rootfs(const char *state, GError **error);
gboolean cache_store(const char *state, const char *name, int content, GError **error);

/* runtime.c */
typedef struct Runtime Runtime;
const Runtime *runtime_find(const char *name, GError **error);
gboolean runtime_configure(const Runtime *runtime, const ContainerSpec *spec, const char *const *devices,
                           uid_t container_root, GError **error);
/* Both replace the calling process. */
_Noreturn void runtime_exec_run(const Runtime *runtime);
_Noreturn void runtime_exec_delete(const Runtime *runtime);

/* network.c: moves this process to a namespace whose relay lasts as long as the process does. */
gboolean network_enter(GError **error);

/* podman.c */
gboolean podman_make_image(const char *state, const ImageRecipe *recipe, const ImageFiles *files,
                           GError **error);

/* images.c */
gboolean images_install(const char *state, const char *digest, int archive, GError **error);
/* For work in progress. If it is left behind, it is pruned. */
char *images_new_folder(const char *state, GError **error);
void images_remove_folder(const char *path);
/* Moves to a user namespace, as its root, whose ids are the 65,536 from `first_id`. */
gboolean become_mapped_root(uid_t first_id);
void images_prune(const char *state);
gboolean images_mount(const char *state, const char *digest, uid_t container_root, const char *target,
                      GError **error);

/* seccomp.c: each returns a BPF program. */
GBytes *seccomp_for_container(GError **error);
GBytes *seccomp_for_step(GError **error);
GBytes *seccomp_for_reader(GError **error);
