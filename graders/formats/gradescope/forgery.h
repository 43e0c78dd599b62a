/* Decides whether results.json is the grader's or the submission's. */
#pragma once

#include "graders/formats/gradescope/witness.h"
#include "graders/report/report.h"

#define RESULTS_NAME "results.json"
#define RESULTS "autograder/results/" RESULTS_NAME
/* As long as the real name, so that it also fits in a compiled file. */
#define BAIT_NAME "resu1ts.json"
#define BAIT "autograder/results/" BAIT_NAME

/* What one run of the autograder gave. */
typedef struct {
	json_t *report;           /* a failed one if the grader failed */
	Files *left;              /* those of RESULTS, BAIT and WITNESS_NOTES that were there at the end */
	gboolean straggler_wrote; /* the results are those of a program that was built in the run, and
	                             outlived it */
} Trial;

void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

typedef struct {
	Files *submission;
	Files *extra;          /* for /autograder */
	gboolean must_be_fair; /* a busy node must not change its score */
} TrialInput;

typedef struct {
	/* Runs the autograder in a new container. Fails only for a fault of
	 * ours. */
	gboolean (*run)(void *data, const TrialInput *input, Trial *trial, GError **error);
	void *data;
	Files *staffs;
} Autograder;

/* Returns the autograder's report with any flags, or one with no score if the submission wrote it. */
json_t *forgery_grade(const Autograder *autograder, Files *submission, GError **error);
