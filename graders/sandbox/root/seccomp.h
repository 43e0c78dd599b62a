/* The system calls that a container, a step and the archive reader may make, each as a BPF program. */
#pragma once

#include "config/lib/base.h"

GBytes *seccomp_for_container(GError **error);
GBytes *seccomp_for_step(GError **error);
GBytes *seccomp_for_reader(GError **error);
/* Puts this process under that filter and the reader's limits, with only its input and output open. */
gboolean seccomp_confine_reader(GBytes *filter);
