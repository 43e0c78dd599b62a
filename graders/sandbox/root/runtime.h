/* The OCI runtimes, and the container that they are asked for. */
#pragma once

#include "graders/sandbox/sandbox.h"

typedef struct Runtime Runtime;

/* Without a name, the fastest that is installed. */
const Runtime *runtime_find(const char *name, GError **error);
gboolean runtime_configure(const Runtime *runtime, const ContainerSpec *spec, const char *const *devices,
                           uid_t container_root, GError **error);
/* Both replace the calling process. */
[[noreturn]] void runtime_exec_run(const Runtime *runtime);
[[noreturn]] void runtime_exec_delete(const Runtime *runtime);
