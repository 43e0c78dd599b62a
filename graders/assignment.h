/* An assignment, ready to grade submissions. This is all that graderd and gradectl know of the formats. */
#pragma once

#include "config/registry.h"
#include "graders/intake/intake.h"
#include "graders/report/report.h"
#include "graders/sandbox/container.h"

typedef struct Assignment Assignment;

/* Told after each test. */
typedef void (*Progress)(guint done, guint total);

typedef struct {
	const char *markers[3]; /* a folder that holds one of these files has this format */
	/* May run steps, if what they give goes in the assignment's `prepared`. Sets its `state`. */
	gboolean (*load)(Assignment *assignment, const File *marker, Container *container, GError **error);
	json_t *(*grade)(const Assignment *assignment, Container *container, Files *submission,
	                 GError **error);
	GDestroyNotify free_state;
} Format;

/* A solution that comes with the assignment, and what it should get. */
typedef struct {
	char *name;
	Files *files;
	char *expectation;
} Sample;

struct Assignment {
	Files *files;
	/* What was worked out once, when the version was published, and is stored with it. */
	Files *prepared;
	Node *options_node;
	RunOptions options;
	GStrv variables;
	GPtrArray *samples;
	Files *empty; /* the files of an empty submission, beside those that the first sample has */
	Points empty_score;
	Sandbox *sandbox;
	Progress progress;
	const Format *format;
	void *state;
};

/*
 * `bundle` is the folder as an archive, `options` the registry's JSON and `prepared` what
 * `assignment_pack_prepared` gave earlier. The last two may be NULL.
 */
Assignment *assignment_open(Sandbox *sandbox, GBytes *bundle, const char *options, GBytes *prepared,
                            GError **error);
void assignment_free(Assignment *assignment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assignment, assignment_free)

/* Reads a folder into a bundle. Needs no sandbox. */
GBytes *assignment_bundle(const char *folder, GError **error);
GBytes *assignment_pack_prepared(const Assignment *assignment, GError **error);

/* Always returns a report. */
json_t *assignment_grade(const Assignment *assignment, const Upload *upload);
json_t *assignment_grade_files(const Assignment *assignment, Files *submission);

/* samples.c */

/* Takes `files`. Returns FALSE unless `expectation` is a score, a percentage or a verdict. */
gboolean assignment_add_sample(Assignment *assignment, const char *name, Files *files,
                               const char *expectation);
void sample_free(gpointer sample);
/* Grades the samples and an empty submission, with a line for each in `log`. Fails if any surprises. */
gboolean assignment_check(const Assignment *assignment, GString *log, GError **error);

/* Puts the registry's limits on memory and processes in place of those in `limits`. */
void assignment_apply_resources(const Assignment *assignment, Limits *limits);
