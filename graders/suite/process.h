/* What the kinds that run a student's code share: the step, its end and its texts. */
#pragma once

#include "graders/suite/program.h"
#include "graders/suite/result.h"
#include "graders/suite/run.h"

/* python3 -Bc CODE */
#define SHIM_ARGUMENTS 3

struct Process {
	Run *run;
	const Test *test;
	const Result *result;
	const Program *program;
	const char *subject; /* "Your program" */
	Step step;           /* a kind may add flags, a listener, layers[1] and layers[3] */
	Words *command, *variables, *collect;
	gboolean has_files; /* the test's files are in layers[1] already */
	gboolean status_is_undefined;
	guint32 marks; /* names the folder in which a memory check leaves its marks */
	Outcome outcome;
	gboolean waits_for_more; /* on a terminal, after the end of its input */
};

/* If the code does not build for the test's memory check, `result` says so, and there is nothing to run. */
gboolean process_begin(Process *process, Run *run, const Test *test, Result *result, GError **error);
/* One that failed its test goes to the run's `failed`. */
void process_clear(Process *process);
void process_free(Process *process);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Process, process_clear)

/* Makes the command the submission's program, with the test's arguments. */
void process_use_program(Process *process);
gboolean process_run(Process *process, Result *result, GError **error);
/* Puts the time and memory of its outcome in the result, as `process_run` does. */
void process_note_usage(const Process *process, Result *result);
/* Runs a variant of the process's step, with the test's files and services, and judges nothing. */
gboolean process_run_step(const Process *process, const Step *variant, Outcome *outcome, GError **error);
/* Fails the test if a limit, a signal or a memory error ended the step. Returns whether it did. */
gboolean process_crashed(const Process *process, Result *result);
/* The same, and also for an exit status that the test does not expect. */
gboolean process_ended_badly(const Process *process, Result *result);
/* Fails the test unless each text that it expects is right. */
gboolean process_judge_texts(const Process *process, Result *result, GError **error);
/* Judges all: how the step ended, its exit status, and then the texts. */
gboolean process_judge(const Process *process, Result *result, GError **error);
/* Adds what the student needs to repeat a test that failed. */
void process_show_input(const Process *process, Result *result);

/* The heap that Java or Node.js gets within those limits. */
guint64 heap_mib(const Limits *limits);

/* Whether any key that all kinds share gives it something to check. */
gboolean test_checks_process(const Test *test);
