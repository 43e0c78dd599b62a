/*
 * A loaded suite: its tests, the memory that they live in, and what publishing stored for them. Every other
 * file of this folder builds on it. load.c makes one from assignment.yaml, and grade.c grades by it.
 */
#pragma once

#include "config/lib/fields.h"
#include "config/lib/span.h"
#include "graders/assignment.h"
#include "graders/project/project.h"

#define SUITE_MAX_TESTS 10000
#define SUITE_MAX_PARTS 100

/*
 * Where a version keeps what its solution gave. Count it up with any change to what a program finds around
 * it, such as its locale or its input: a worker then runs the solution of an older version again, instead of
 * expecting what no program gives any more.
 */
#define SOLUTION_OUTPUTS "expected-2"

typedef struct Builder Builder;
typedef struct Comparison Comparison;
typedef struct Growth Growth;
typedef struct Helper Helper;
typedef struct Memcheck Memcheck;
typedef struct Process Process;
typedef struct Program Program;
typedef struct Result Result;
typedef struct Run Run;
typedef struct Services Services;
typedef struct TestKind TestKind;

typedef struct {
	const Yaml *yaml;
	const Builder *builder;
	const Yaml *flags, *libs, *sources, *run;
	const char *command, *target, *main;
	Limits limits;
} BuildSpec;

typedef struct {
	const Yaml *yaml;
	const Comparison *comparison;
	gboolean ignore_case;
	double tolerance; /* negative if not set */
	const Yaml *checker;
} CompareSpec;

/* What a kind of test takes from the build. */
enum {
	USES_BUILD = 1 << 0,
	USES_PROGRAM = 1 << 1, /* a command that runs the submission */
	USES_CODE = 1 << 2,    /* its functions, to link with or to import */
};

/* The tests that require the same files. Each part has a project and a build of its own. */
typedef struct {
	guint index;
	Brief brief;
	guint uses;
	guint test_count;
	gboolean takes_build; /* it has a test that does not stand alone */
	/* Only while the suite loads. */
	Run *solution_run;          /* or NULL */
	gboolean brief_has_changed; /* since that run began */
} Part;

typedef struct {
	Assignment *assignment;
	Yaml *document;
	BuildSpec build;
	CompareSpec compare;
	Limits limits;
	double time_factor; /* as in a Pace */
	const Yaml *require, *solution, *services;
	Files *provided, *starter, *solution_files; /* each may be NULL */
	GPtrArray *parts; /* the first is of the tests with no `require` of their own */
	GPtrArray *tests; /* as declared */
	GPtrArray *order; /* as run */
	GPtrArray *sets;
	/* What several tests share, so that it is loaded once. */
	GHashTable *parts_by_require; /* the required paths, as one text, to the Part */
	GHashTable *file_sets;        /* the Yaml of a `files` value to its Files */
	GHashTable *helpers;          /* a path to its Helper */
	GHashTable *units;            /* the name under which a Unit is stored to that Unit */
	GPtrArray *unit_entries;      /* of UnitEntry, in frameworks/unit.c */
	GArray *owned;
	/* Only while it loads. */
	Container *container;
} Suite;

/* The tests that one entry of a `tests` list stands for. They are next to each other. */
typedef struct TestSet {
	const struct TestSet *parent;
	const Yaml *yaml;
	const char *name;
	const Yaml *needs;
	GPtrArray *needed; /* of TestSet */
	gboolean all_or_nothing;
	double total; /* negative if not set */
	guint first, count;
} TestSet;

/* A text that a test expects. */
typedef struct {
	const char *label; /* what the student calls it */
	GBytes *content;   /* NULL until the reference solution has given it */
	const char *memo;  /* where that is kept, or NULL */
	const char *path;  /* of the staff's file that holds it, or NULL */
} Expected;

/* A test's relative limits on time: see pace.h. */
typedef struct {
	double factor;        /* of the solution's time, or 0 */
	const Growth *growth; /* or NULL */
	guint64 size;
	const struct Test *smaller; /* the one before it in a series, or NULL */
	gboolean has_larger;
	guint64 wall_ms; /* if staff set that */
} Pace;

typedef struct Test {
	const Yaml *yaml;
	const TestSet *set;
	Part *part;
	guint index;
	const TestKind *kind;
	void *spec; /* the kind's own */
	const char *name, *description, *hint;
	const char *usual_name; /* its kind's suggestion, for a test with no name */
	Points points;
	gboolean extra_credit, required;
	Visibility visibility;
	Limits limits;
	Pace pace;
	gboolean has_output_limit; /* that staff set */
	Files *files;
	/* For kinds that run the student's code. */
	const Yaml *args;
	GBytes *input;
	Expected *output, *errors;
	GPtrArray *writes; /* of Expected, labelled by path */
	int exit;
	CompareSpec compare;
	const Memcheck *memcheck;
	Services *services; /* or NULL */
	gboolean awaits_solution;
} Test;

#define EXIT_ANY (-1)

/* The groups of keys that a kind takes beside the common ones and its own. */
enum {
	TAKES_PROCESS_KEYS = 1 << 0,
	TAKES_TEXT_KEYS = 1 << 1,
	TAKES_PACE = 1 << 2, /* relative limits on time, which come with the keys of texts too */
};

struct TestKind {
	const char *key; /* a test with this key is of this kind */
	const Field *fields;
	gsize spec_size;
	guint takes, uses;
	gboolean shares_process;  /* the student's code runs beside what judges it */
	gboolean may_time_itself; /* its tools or the staff's code may have timeouts */
	gboolean stands_alone;    /* its key names the files that it requires, and `build` is not for them */
	Limits allowance;         /* what its tools need, beside the test's limits */
	gboolean (*load)(Suite *suite, Test *test, GError **error);
	/* Leaves `result` alone if the test passes. Fails only for a fault that is not the student's. Unless
	 * the run is recording, `result` must last until the last test has run, which may change it. */
	gboolean (*run)(Run *run, const Test *test, Result *result, GError **error);
	/* In place of `run`, for a result from before the run gave way, if later tests depend on it. May be
	 * NULL. */
	gboolean (*recall)(Run *run, const Test *test, Result *result, GError **error);
};

Suite *suite_new(Assignment *assignment);
void suite_free(Suite *suite);

/* Frees `data` with the suite, and returns it. */
void *suite_own(Suite *suite, void *data, GDestroyNotify free_data);

/* Names what the image holds, for what is stored but suits only its tools. */
const char *suite_image(const Suite *suite);
/* What an earlier load worked out under that name, or NULL. */
GBytes *suite_recall(const Suite *suite, const char *memo);
/* Stores it with the version. The suite owns the result. */
GBytes *suite_remember(Suite *suite, const char *memo, const char *data, gsize size);
/* The same for a set of files. The caller owns what is recalled. */
Files *suite_recall_files(const Suite *suite, const char *memo);
void suite_remember_files(Suite *suite, const char *memo, Files *files);
