/*
 * A framework's runner takes `list`, and writes a line for each case to UNIT_CASES: its name and, after a
 * tab, its id if that differs. Or it takes `run ID`, and writes JUnit XML to UNIT_REPORT.
 */
#pragma once

#include "graders/suite/process.h"

#define UNIT_CASES BUILD_OUTPUT "/cases"
#define UNIT_REPORT BUILD_OUTPUT "/report.xml"
/* What is built once for all submissions. */
#define UNIT_SUPPORT BUILD_OUTPUT "/support"

typedef struct Decoys Decoys;
typedef struct Framework Framework;

typedef struct {
	const Yaml *yaml;
	const Framework *framework;
	const Yaml *flags, *libs;
	const char *build, *command;
	gboolean wants_decoys;
} UnitSpec;

/* The test files of one entry, and the cases that the reference solution showed them to hold. */
typedef struct {
	UnitSpec spec;
	const char *memo; /* the name under which it is stored */
	Files *files;
	Files *support;
	GPtrArray *names;
	GHashTable *ids;        /* by name */
	const Test *first_test; /* whose visibility all must share */
	Decoys *decoys;         /* or NULL */
} Unit;

struct Framework {
	const char *name, *packages;
	Language language; /* of its test files */
	/* May be NULL. Adds sources to `files`, and returns the command that builds them into UNIT_SUPPORT.
	 */
	Words *(*prepare)(const Unit *unit, const Program *program, Files *files);
	/* May be NULL. The command that builds the test files with the student's code. */
	Words *(*build)(const Unit *unit, const Program *program);
	/* NULL for a command of the staff's. */
	Words *(*runner)(const Unit *unit, const Program *program);
	const char *preload; /* for a runner that is a Python shim: what it imports first of all */
	/* May be NULL. Changes a case's process to take a quick way, if there is one: see quick.h. */
	gboolean (*quicken)(const Unit *unit, Process *process);
	gboolean shares_jvm; /* its quick way is that of shared_jvm.h */
};

extern const FieldType field_unit;

/* `entry` has the `files`. */
Unit *suite_unit(Suite *suite, const UnitSpec *spec, const Yaml *entry, GError **error);
/* Adds the test files as they are compiled, with the twins of any decoys. */
void unit_add_sources(const Unit *unit, Files *files);
/* The second build, made when it is first asked for. It may have failed. */
const Program *unit_build(Run *run, const Unit *unit, const Program *program, GError **error);
/* Adds what runs the case `id`, or lists the cases if that is NULL. */
void unit_add_command(const Unit *unit, const Program *program, const char *id, Words *command,
                      Words *variables);
/* Whether the test's build, which must have been asked for, holds what its decoys need. */
gboolean unit_can_run_decoys(Run *run, const Test *test);

/* frameworks/junit.c */

#define JUNIT_CLASSES BUILD_OUTPUT "/unit"

/* Whether its cases have no libraries or resources on their class path. */
gboolean junit_has_only_classes(const Unit *unit);
/* Turns on Java's own assertions in a `java` command, where Maven or Gradle would. */
void junit_enable_assertions(const Program *program, Words *command);

/* kinds/unit.c */

/* NULL for a test of another kind. */
const Unit *unit_of_test(const Test *test);
const char *unit_case_of_test(const Test *test);
/* `top` is a layer that lies over the test files, or 0. */
gboolean unit_run_case(Run *run, const Test *test, Layer top, Result *result, GError **error);
/* The same, for a run of which the report shows nothing. It runs once, the quick way or the plain one. */
gboolean unit_try_case(Run *run, const Test *test, Layer top, gboolean is_quick, Verdict *verdict,
                       GError **error);
