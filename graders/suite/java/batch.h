/* One start of a shared JVM: the jobs that go in, and the outcomes that come out. */
#pragma once

#include "graders/suite/process.h"

/* One run of a program's `main`, or of a JUnit case. */
typedef struct {
	const Test *test;
	Words *words; /* the main class and its arguments; or a case's id and its ticket */
	gboolean is_decoy;
	Outcome outcome; /* its `out` is NULL unless the job ended in good order */
} JvmJob;

/* `step` has the command, the layers and the limits. Runs as many of the jobs as fit, and says in `answered`
 * how many have ended in any way, and in `cpu_us` what that took. */
gboolean batch_run(Container *container, Step step, JvmJob *jobs, guint count, guint *answered,
                   guint64 *cpu_us, GError **error);
