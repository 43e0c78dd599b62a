/*
 * A worker's handle on its launcher, and the containers that it starts, one at a time. The launcher is the
 * process that stays root for the worker. Functions that return a descriptor return -1 when they fail.
 */
#pragma once

#include "config/lib/files.h"
#include "config/settings.h"
#include "graders/sandbox/wire.h"

#define DIGEST_LENGTH 64

typedef struct Sandbox Sandbox;

/* Runs in a throwaway process that can do nothing but read `input` and write `output`. */
typedef void (*SandboxReader)(int input, int output);

typedef struct {
	const char *runtime;              /* NULL for the best that is installed */
	const char *state;                /* the folder for images and the cache */
	const char *const *devices;       /* that every container has in /dev; or NULL */
	guint64 image_memory, image_disk; /* that an image's build may use; 0 for the default */
	gboolean speedups;
	guint cores; /* that all the sandboxes together may keep busy */
	SandboxReader reader;
	/* Instead of containers, run this agent as it is. Only for a machine that is thrown away after one
	 * run. */
	GBytes *plain_agent;
} SandboxOptions;

typedef struct {
	char image[DIGEST_LENGTH + 1]; /* empty for the host's */
	guint8 writable;               /* root can change its files, until it ends */
	guint8 networked;
	/* If not 0, a container may go on to serve other runs that have the same number: see sandbox_keep. */
	guint64 tenant;
} ContainerSpec;

/* What it points to lasts as long as the process. */
SandboxOptions sandbox_options_for(const GraderdSettings *settings);
/* Forks `count` launchers, which takes root, and returns their sandboxes. */
GPtrArray *sandboxes_open(guint count, const SandboxOptions *options, GError **error);
/* Makes this process `user` for good. A sandbox still serves it, or any one child of it at a time. */
gboolean sandbox_drop_root(const char *user, GError **error);

/* Proves on this host that steps are confined and that each limit bites. */
gboolean sandbox_check(Sandbox *sandbox, GError **error);
/* Starts the next container ahead of need, like the last if `spec` is NULL. The last must have been freed. */
void sandbox_warm(Sandbox *sandbox, const ContainerSpec *spec);
/* Waits until that container is ready, and keeps it for `sandbox_connect`. */
gboolean sandbox_await(Sandbox *sandbox, GError **error);
/* Returns a channel to a new container's agent, which is ready. */
int sandbox_connect(Sandbox *sandbox, const ContainerSpec *spec, GError **error);
/*
 * Takes back the channel of the last container, whose agent has been reset. For a few minutes, that one is
 * the next container of its tenant.
 */
void sandbox_keep(Sandbox *sandbox, int channel);
/*
 * Gives the next container a larger share of the processors. Only one on the host has that at a time, so this
 * waits for a lock, and returns the descriptor that holds it.
 */
int sandbox_take_precedence(Sandbox *sandbox, GError **error);
/* Starts the reader on `input`, and returns its output. */
int sandbox_start_reader(Sandbox *sandbox, int input, GError **error);
/* Names what the host's image holds now. */
const char *sandbox_host_image(Sandbox *sandbox);

/* Speed-ups. cache/cache.h is the way to these. */

#define CACHE_NAME_SIZE 128
#define CACHE_MAX_ENTRY (256 * MIB)

/* Says how many cores this one now keeps busy. */
void sandbox_set_busy(Sandbox *sandbox, guint count);
/* Less than 0 if the sandboxes have more to run than there are cores. */
int sandbox_spare_cores(const Sandbox *sandbox);
gboolean sandbox_has_speedups(Sandbox *sandbox);
gboolean sandbox_cache_has(const Sandbox *sandbox, const char *name);
gboolean sandbox_cache_put(Sandbox *sandbox, const char *name, GBytes *content, GError **error);

/* Images. */

#define IMAGE_MAX_NAMES 8
#define IMAGE_NAME_SIZE 256

typedef struct {
	enum {
		IMAGE_FROM_CONTEXT,
		IMAGE_FROM_NAME, /* in the node's Podman or Docker store, or else in a registry */
		IMAGE_FROM_ARCHIVE,
		IMAGE_FROM_NODE_OR_CONTEXT, /* built only if neither store has the name */
	} source;
	/* After a name or an archive, that image replaces the one which the context's Dockerfile starts from.
	 */
	guint8 has_context;
	/* The image's own, or empty; then those that the context's Dockerfile starts from. */
	char names[IMAGE_MAX_NAMES][IMAGE_NAME_SIZE];
} ImageRecipe;

/* Open files. `archive` brings in any archive of the recipe's, and takes out the image's files as a tar. */
typedef struct {
	int context, archive, config, log;
} ImageFiles;

gboolean image_name_is_valid(const char *name);
gboolean sandbox_make_image(Sandbox *sandbox, const ImageRecipe *recipe, const ImageFiles *files,
                            GError **error);
gboolean sandbox_has_image(const Sandbox *sandbox, const char *digest);
/* `digest` is the SHA-256 of `archive`. */
gboolean sandbox_install_image(Sandbox *sandbox, const char *digest, int archive, GError **error);
/* Removes the node's copies of images that no container has used for a week. */
void sandbox_prune_images(Sandbox *sandbox);
