/* What the tests of one part share while they run on one submission. */
#pragma once

#include "graders/suite/explain/lab.h"
#include "graders/suite/suite.h"

/* One part's tests on one submission. */
struct Run {
	const Suite *suite;
	/* The same suite, in the reference solution's run while it loads; otherwise NULL. Only such a run may
	 * record what tests expect. */
	Suite *recording;
	const Part *part;
	Container *container;
	Project *project;

	/* Of the test under way, if that failed. Whoever runs the test frees it, once its cause is known. */
	Process *failed;

	const Limits *limits; /* in place of those of the test under way, or NULL */

	gboolean may_be_quick, quick_way_has_failed; /* see quick.h */

	/* What its tests share. Each is made when a test first needs it. */
	Program *program;
	Run *solution;                    /* the same part on the reference solution, to time it */
	GHashTable *checked_programs;     /* the name of a memory check to the Program built for it */
	GPtrArray *harnesses;             /* of Harness, in kinds/call.c; or NULL */
	guint64 harness_ms[VISIBILITIES]; /* the time that building them has taken */
	GPtrArray *unit_builds;           /* of UnitBuild, in frameworks/unit.c; or NULL */
	GPtrArray *decoy_trials;          /* of Trial, in decoys/trial.c; or NULL */
	GHashTable *unit_outcomes; /* a Unit to the Outcome of its command, if that runs all cases at once */
	GHashTable *shared_outcomes; /* a Test to its Outcome from a shared JVM, which may be empty */
	GHashTable *own_trials;      /* a Subject to its Trial, in kinds/own_tests/kind.c; or NULL */
	GHashTable *checker_layers;  /* a Helper to the Layer that holds its files */
	GHashTable *sources;         /* a path to its Source */
	gsize source_size;           /* of those files together */
	char **labels;               /* see labels.h */
	Lab lab;
};

Run *run_new(const Suite *suite, const Part *part, Container *container, Files *submission, GError **error);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/*
 * The student's own files that match `patterns` or, without any, the sources and headers that are the work.
 */
GPtrArray *run_own_sources(const Run *run, const Yaml *patterns);
/* Read once for the whole run. Past a limit on them all, a file reads as empty. */
const struct Source *run_source(Run *run, const File *file);

/* The submission, built when it is first asked for: plainly, or for a memory check. */
const Program *run_program(Run *run, const Memcheck *memcheck, GError **error);
