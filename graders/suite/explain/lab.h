/* What the search for causes has found out about one submission, so that no later test repeats the work. */
#pragma once

#include "graders/report/report.h"
#include "graders/sandbox/container.h"

typedef struct {
	guint reruns[VISIBILITIES];
	gboolean tried_watcher, asked_compiler;
	Layer watcher;       /* 0 if it does not build */
	char *suspect;       /* the variable that the compiler warns of, or NULL */
	char *bad_scan;      /* the place of a scanf that is given a value for an address, or NULL */
	gboolean is_certain; /* it says "is used", and not "may be used" */
	/* A path on the student's own computer that the code opens. Empty if none; NULL until looked for. */
	char *opened_path;
} Lab;
