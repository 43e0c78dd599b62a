/* A worker's handle on its launcher, and the containers that it starts, one at a time. */
#pragma once

#include "config/files.h"
#include "graders/sandbox/wire.h"

typedef struct Sandbox Sandbox;

/* Runs in a throwaway process that can do nothing but read `input` and write `output`. */
typedef void (*SandboxReader)(int input, int output);

/* Forks `count` launchers, which takes root, and returns their sandboxes. `runtime` may be NULL. */
GPtrArray *sandboxes_open(guint count, const char *runtime, SandboxReader reader, GError **error);
/* Makes this process `user` for good. A sandbox still serves it, or any one child of it at a time. */
gboolean sandbox_drop_root(const char *user, GError **error);

/* Proves on this host that steps are confined and that each limit bites. */
gboolean sandbox_check(Sandbox *sandbox, GError **error);
/* Starts the next container ahead of need. The last one must have been freed. */
void sandbox_warm(Sandbox *sandbox);
/* Returns a channel to a new container's agent, which is ready. */
int sandbox_connect(Sandbox *sandbox, GError **error);
/* Starts the reader on `input`, and returns its output. */
int sandbox_start_reader(Sandbox *sandbox, int input, GError **error);
/* Names what the image holds now. */
const char *sandbox_image(Sandbox *sandbox);
