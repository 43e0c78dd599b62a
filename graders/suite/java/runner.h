/* The shared JVM's own code, which the node compiles once and keeps in its cache. */
#pragma once

#include "graders/sandbox/container.h"
#include "graders/suite/words.h"

/* The command that starts it within those limits, or NULL while the cache lacks it. */
Words *runner_command(Container *container, gboolean is_junit, const Limits *limits);
/* Has the cache get it before the next run. */
void runner_order(Container *container);
