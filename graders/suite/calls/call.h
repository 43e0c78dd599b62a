/*
 * A harness evaluates a test's expression and writes one of these to CALL_RESULT, for the worker to judge:
 *   =LITERAL          it returned this
 *   !TYPE: MESSAGE    it raised this
 *   ?SENTENCE         it could not be called
 */
#pragma once

#include "graders/source/source.h"
#include "graders/suite/process.h"

#define CALL_RESULT BUILD_OUTPUT "/result"

typedef struct {
	const char *expression, *setup, *raises, *file;
	const char *code; /* the expression and then the setup, for the names in them */
	const Yaml *returns;
	double tolerance;
	Expected expected;
} Call;

typedef struct {
	/*
	 * For a compiled language: adds the harness for `tests` to `files`, and returns the command that
	 * builds it. NULL for the others.
	 */
	Words *(*write)(Run *run, const Program *program, const File *target, const GPtrArray *tests,
	                Files *files);
	void (*invoke)(Process *process, const File *target);
} CallLanguage;

extern const CallLanguage calls_in_c, calls_in_java, calls_in_python, calls_in_javascript;

/* kinds/call.c. The student's file that the test is about, or NULL. */
const File *call_target(const Run *run, const Test *test);

/* calls/java.c */

#define HARNESS_CLASSES BUILD_OUTPUT "/call"

/* The class of the process's harness, and the method that would make that test's call. */
Words *java_name_call(const Process *process, const Test *test);
