/* An assignment, ready to grade submissions. This is all that graderd and gradectl know of the formats. */
#pragma once

#include "config/registry.h"
#include "graders/intake/intake.h"
#include "graders/report/report.h"
#include "graders/sandbox/container.h"

typedef struct Assignment Assignment;
typedef struct Format Format;

/* Told after each test. */
typedef void (*Progress)(guint done, guint total);

/* Where the program that grades keeps images. It outlives the assignments that are opened with it. */
typedef struct Host {
	/* Sets `image` to the description that was kept for those inputs, if there is one. */
	gboolean (*find_image)(const struct Host *host, const char *inputs, json_t **image, GError **error);
	gboolean (*keep_image)(const struct Host *host, const char *inputs, const json_t *image, int archive,
	                       GError **error);
	gboolean (*fetch_image)(const struct Host *host, const char *digest, int archive, GError **error);
	void *data;
} Host;

/* A format that cannot run a part of its tests runs them all, whatever the mode. */
typedef enum {
	JOB_WHOLE,
	JOB_CHECK,    /* the tests that the student is shown, for no grade */
	JOB_VISIBLE,  /* the same for a grade. If that leaves any out, the report has `pending` */
	JOB_WITHHELD, /* the rest, to make that report whole */
} JobMode;

/* How one submission is to be graded. An empty one runs every test and tells nobody. */
typedef struct Job {
	JobMode mode;
	Visibility last_shown;        /* the student is shown this, and all that comes before it */
	const json_t *visible_report; /* for JOB_WITHHELD */
	Progress progress;            /* or NULL */
	/*
	 * Whether others are waiting; or NULL. A slow suite may then end early, with a report that is only a
	 * `checkpoint`. A job that is given that goes on from there, to the report that one run would have
	 * made.
	 */
	gboolean (*is_wanted)(const struct Job *job);
	const json_t *checkpoint;
	/* Who sent the submission, and what they sent before. NULL where there is no server. */
	json_t *(*fetch_history)(const struct Job *job, GError **error);
	void *data;
} Job;

#define ANY_SCORE G_MAXINT64

/* A solution that comes with the assignment, and what it should get. */
typedef struct {
	char *name;
	Files *files;
	char *expectation;
} Sample;

/* Nothing writes to it once `assignment_open` has returned. */
struct Assignment {
	Files *files;
	/* What was worked out once, when the version was published, and is stored with it. */
	Files *prepared;
	Yaml *options_yaml;
	RunOptions options;
	ContainerSpec spec;
	Files *in_image; /* what the image holds at the formats' paths */
	Files *starter;  /* borrowed from a format that has such files for students; or NULL */
	Spellings *spellings;
	Clues *clues; /* set by a format whose grader may want a folder or an archive left on; or NULL */
	GPtrArray *variables;
	GString *packages; /* of Debian and Ubuntu, that its tests use */
	GPtrArray *samples;
	Files *empty; /* the files of an empty submission, beside those that the first sample has */
	Points empty_score;
	guint64 memory; /* the most that a test or the grader may use */
	Sandbox *sandbox;
	const Host *host;
	const Format *format;
	void *state;
};

typedef struct {
	GBytes *bundle;      /* the folder as an archive */
	const char *options; /* the registry's, as JSON; or NULL */
	GBytes *prepared;    /* what `assignment_pack_prepared` gave earlier; or NULL */
	gboolean networked;
	GString *log; /* gets the output of an image's build, for the staff; or NULL */
} AssignmentSource;

Assignment *assignment_open(Sandbox *sandbox, const Host *host, const AssignmentSource *source,
                            GError **error);
void assignment_free(Assignment *assignment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assignment, assignment_free)

/* bundle.c: reads a folder or an archive. NULL is an empty folder. Needs no sandbox. */
GBytes *assignment_bundle(const char *path, GError **error);
GBytes *assignment_pack_prepared(const Assignment *assignment, GError **error);

/* Always returns a report. */
json_t *assignment_grade(const Assignment *assignment, const Job *job, const Upload *upload);
json_t *assignment_grade_files(const Assignment *assignment, const Job *job, Files *submission);

/* samples.c: grades the samples and an empty submission, with a line for each in `log`. Fails if any
 * surprises. */
gboolean assignment_check(const Assignment *assignment, const Job *job, GString *log, GError **error);

/* For formats. */

/* Takes `files`. Returns FALSE unless `expectation` is a score, a percentage or a verdict. */
gboolean assignment_add_sample(Assignment *assignment, const char *name, Files *files,
                               const char *expectation);
/* The registry's limit on memory, if it has one. */
guint64 assignment_memory(const Assignment *assignment, guint64 otherwise);
/* Puts the registry's limits on memory and processes in place of those in `limits`. */
void assignment_apply_resources(const Assignment *assignment, Limits *limits);
/* Sets both time limits to the registry's timeout. */
void assignment_apply_timeout(const Assignment *assignment, guint64 usual_minutes, Limits *limits);
/* `packages` is a space-separated list, or NULL. */
void assignment_use_packages(Assignment *assignment, const char *packages);
