/*
 * `own_tests`: the student's tests run on versions of the staff's code. A version is compiled in a step of
 * its own, so its source is never where the student's code runs. That code can still reach the compiled form,
 * so nothing that it prints beside a version is shown.
 *
 *   kind.c      the keys, and the verdicts
 *   subject.c   compiles versions, builds the student's tests, and runs them on a version
 *   tools.c     the commands for that, in each language
 *   findings.c  what a student may be told of such a run
 */
#pragma once

#include "graders/suite/process.h"

#define VERSION_FOLDER BUILD_OUTPUT "/version"
#define OWN_REPORT BUILD_OUTPUT "/report.xml"
/* Lines of JSON, as `gcov --json-format` writes them. */
#define OWN_COVERAGE BUILD_OUTPUT "/coverage"

typedef struct Tools Tools;

/* The solution's code, as some of the student's files test it. */
typedef struct {
	const Yaml *test_files; /* paths and patterns */
	const Tools *tools;
	Language language;
	const BuildSpec *build; /* for its flags and libraries */
	Files *sources;
	Files *interface; /* what the student's tests are built beside: headers, data and provided files */
	const Test *first_test;
} Subject;

typedef struct {
	Files *sources;
	gboolean covers; /* it is for measuring coverage */
	Files *compiled; /* below BUILD_OUTPUT */
	char *name;      /* under which that is stored */
	const Yaml *origin;
} Version;

struct Tools {
	const char *packages, *coverage_packages;
	gboolean
		builds_on_version; /* the tests' build needs a compiled version, and runs no student's code */
	const char *preload;       /* for a runner that is a Python shim */
	/* Each adds to an empty command. This one may add files, and must fill VERSION_FOLDER. */
	void (*compile)(const Subject *subject, Files *sources, gboolean covers, Words *command);
	void (*build_tests)(const Subject *subject, const GPtrArray *tests, Words *command);
	/* It exits with 0 if the tests pass. If they cannot be linked, it says why on RESULT_FD. */
	void (*run)(const Subject *subject, const GPtrArray *tests, gboolean covers, Words *command);
};

/* tools.c. NULL for a language that has none. */
const Tools *tools_for(Language language);

/* subject.c */

/* `of` picks the solution's files, and may be NULL. */
Subject *subject_load(Suite *suite, const Test *test, const Yaml *test_files, const Yaml *of, GError **error);
/* The subject, with the file or the folder at `path` in place of its own; or as it is, for NULL. */
const Version *subject_version(Suite *suite, const Subject *subject, const Yaml *path, gboolean covers,
                               GError **error);
/* The student's files that are the tests. */
GPtrArray *subject_tests(const Subject *subject, const Run *run);
/* Sets `layer`, or else fails `result`. */
gboolean subject_build_tests(const Subject *subject, const Version *correct, Run *run, Layer *layer,
                             Result *result, GError **error);
/* Takes a process that has begun. */
gboolean subject_run_tests(const Subject *subject, const Version *version, Layer tests, gboolean covers,
                           Process *process, GError **error);

/* findings.c */

/* Fails `result` unless the tests passed. `version` is how the student is to hear of it. */
void findings_judge_pass(const Subject *subject, const Process *process, const char *version, Result *result);
/* Fails `result`, with partial credit, unless that share of the lines was reached. */
void findings_judge_coverage(const Subject *subject, const Outcome *outcome, double wanted, Result *result);
