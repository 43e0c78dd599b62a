/* One start of a shared JVM: the jobs that go in, and the outcomes that come out. */
#pragma once

#include "graders/suite/process.h"

/* One run of a program's `main`, of a JUnit case or of a call. */
typedef struct {
	const Test *test;
	Words *words; /* a main class and its arguments, a case's id and ticket, or a harness and its method
	               */
	const char *report_path; /* where the plain way would leave its report, or NULL */
	gboolean is_decoy;
	Outcome outcome; /* its `out` is NULL unless the job ended in good order */
} JvmJob;

/* `step` has the command, the layers and the limits. Runs as many of the jobs as fit, and says in `answered`
 * how many have ended in any way, and in `cpu_us` what that took. */
gboolean batch_run(Container *container, Step step, JvmJob *jobs, guint count, guint *answered,
                   guint64 *cpu_us, GError **error);
