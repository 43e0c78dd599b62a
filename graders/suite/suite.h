/*
 * The suite format: assignment.yaml. Loading turns its entries into a flat list of tests (expand.c);
 * grading builds the submission (build.c) and gives each test to its kind (run.c).
 */
#pragma once

#include "config/fields.h"
#include "config/span.h"
#include "graders/assignment.h"

#define SUITE_MAX_TESTS 10000
/* Where builds put what they make, in the working folder. */
#define BUILD_OUTPUT ".gradespool"

typedef struct Builder Builder;
typedef struct Comparison Comparison;
typedef struct Helper Helper;
typedef struct Memcheck Memcheck;
typedef struct Process Process;
typedef struct Run Run;
typedef struct Services Services;
typedef struct TestKind TestKind;

typedef struct {
	const Node *node;
	const Builder *builder;
	const Node *flags, *libs, *sources, *run;
	const char *command, *target, *main;
	Limits limits;
} BuildSpec;

typedef struct {
	const Node *node;
	const Comparison *comparison;
	gboolean ignore_case;
	double tolerance; /* negative if not set */
	const Node *checker;
} CompareSpec;

/* What a kind of test takes from the build. */
enum {
	USES_BUILD = 1 << 0,
	USES_PROGRAM = 1 << 1, /* a command that runs the submission */
	USES_CODE = 1 << 2,    /* its functions, to link with or to import */
};

typedef struct {
	Assignment *assignment;
	Node *document;
	BuildSpec build;
	CompareSpec compare;
	Limits limits;
	const Node *require, *solution, *services;
	Files *provided;
	GPtrArray *tests; /* as declared */
	GPtrArray *order; /* as run */
	GPtrArray *sets;
	guint uses;
	GHashTable *shared;
	GArray *owned;
	/* Only while it loads. */
	Container *container;
	Run *solution_run;
	guint solution_uses;
} Suite;

/* The tests that one entry of a `tests` list stands for. They are next to each other. */
typedef struct TestSet {
	const struct TestSet *parent;
	const Node *node;
	const char *name;
	const Node *needs;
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

typedef struct {
	const Node *node;
	const TestSet *set;
	guint index;
	const TestKind *kind;
	void *spec; /* the kind's own */
	const char *name, *description, *hint;
	const char *usual_name; /* its kind's suggestion, for a test with no name */
	Points points;
	gboolean extra_credit, required;
	Visibility visibility;
	Limits limits;
	Files *files;
	/* For kinds that run the student's code. */
	const Node *args;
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

/* Two texts that did not match. They are borrowed from the test and from its process. */
typedef struct {
	const char *label; /* NULL if the test failed in another way */
	Span expected, actual;
	const char *expected_at, *actual_at; /* where they part, or NULL if that is in no one place */
} Mismatch;

typedef struct {
	Verdict verdict;
	double credit; /* the share of the points, for a test that did not pass */
	char *message;
	json_t *details;
	gboolean measured;
	guint64 cpu_us, peak_memory;
	Mismatch mismatch;
} Result;

/* The groups of keys that a kind takes beside the common ones and its own. */
enum { TAKES_PROCESS_KEYS = 1 << 0, TAKES_TEXT_KEYS = 1 << 1 };

struct TestKind {
	const char *key; /* a test with this key is of this kind */
	const Field *fields;
	gsize spec_size;
	guint takes, uses;
	gboolean shares_process;  /* the student's code runs beside what judges it */
	gboolean may_time_itself; /* its tools or the staff's code may have timeouts */
	Limits allowance;         /* what its tools need, beside the test's limits */
	gboolean (*load)(Suite *suite, Test *test, GError **error);
	/* Leaves `result` alone if the test passes. Fails only for a fault that is not the student's. */
	gboolean (*run)(Run *run, const Test *test, Result *result, GError **error);
};

/* An entry that stands for several tests. */
typedef struct {
	const char *key;
	const Field *fields; /* read by the source, and not passed on to its tests */
	gsize spec_size;
	/* Appends new maps to `entries`. They inherit the keys of `rest`, which it may change. */
	gboolean (*expand)(Suite *suite, void *spec, Node *rest, GPtrArray *entries, GError **error);
	const char *unless; /* a key that makes the entry one test after all */
} TestSource;

/* suite.c */
extern const Field suite_fields[];
extern const FieldType field_tests, field_path;
/* Frees `data` with the suite, and returns it. */
void *suite_own(Suite *suite, void *data, GDestroyNotify free_data);
/* The same, and `suite_shared` finds it again by that key. */
void *suite_share(Suite *suite, const char *key, void *data, GDestroyNotify free_data);
void *suite_shared(const Suite *suite, const char *key);
/* What an earlier load worked out under that name, or NULL. */
GBytes *suite_recall(const Suite *suite, const char *memo);
GBytes *suite_remember(const Suite *suite, const char *memo, const char *data, gsize size);
/* The built reference solution, while loading. `wanted_by` is blamed if there is none. */
Run *suite_solution(Suite *suite, const Node *wanted_by, GError **error);

/* expand.c */
extern const TestSource *const test_sources[];
extern const Field set_fields[];
gboolean suite_expand(Suite *suite, const Node *entries, GError **error);

/* test.c */
/* Every table of keys that an entry may draw on. */
GPtrArray *entry_tables(void);
/* Whether any key that all kinds share gives it something to check. */
gboolean test_checks_process(const Test *test);
gboolean suite_add_test(Suite *suite, const Node *node, const TestSet *set, GError **error);

/* schema.c */
json_t *suite_schema(void);

/* order.c: resolves `needs` and fills `order`. */
gboolean suite_order(Suite *suite, GError **error);

/* values.c */
extern const FieldType field_limits, field_content, field_expected, field_files, field_points;
/* Text, or {file: PATH}. The suite owns the result. */
GBytes *value_content(Suite *suite, const Node *node, GError **error);
/* The same, or {from: solution}. */
Expected *value_expected(Suite *suite, Test *test, const Node *node, const char *label, GError **error);
gboolean value_is_from_solution(const Node *node);
/* Paths and patterns in the assignment, or a map from new paths to contents. The suite owns the result. */
Files *value_files(Suite *suite, const Node *node, GError **error);
/* The file, or what is in the folder, at the path that `node` gives. */
Files *value_tree(const Suite *suite, const Node *node, GError **error);

/* submission.c: the student's files, with the required ones in place and room for the staff's. */
Files *suite_arrange(const Suite *suite, Files *submission, GError **error);

/* run.c */
struct Run {
	const Suite *suite;
	Container *container;
	Files *submitted; /* the student's own */
	Files *files;     /* with the staff's */
	GHashTable *kept; /* what tests share: builds, layers */
	gsize source_size;
	Process *failed; /* of the test under way, if that failed, until its cause has been looked for */
};

Run *run_new(const Suite *suite, Container *container, Files *submission, GError **error);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)
/* Keeps `data` under `key` until the run ends, and returns it. */
void *run_keep(Run *run, const char *key, void *data, GDestroyNotify free_data);
void *run_kept(const Run *run, const char *key);
/* The student's own files that match `patterns` or, without any, that are sources or headers. */
GPtrArray *run_own_sources(const Run *run, const Node *patterns);
/* Read once for the whole run. Past a limit on them all, a file reads as empty. */
const struct Source *run_source(Run *run, const File *file);
json_t *suite_grade(const Assignment *assignment, Container *container, Files *submission, GError **error);

/* result.c */
void result_clear(Result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, result_clear)
/* Returns TRUE, so that a kind can end with it. */
gboolean result_fail(Result *result, Verdict verdict, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Shows the start of a text under a label, unless it is empty. */
void result_show(Result *result, const char *label, const char *text, gsize size);
void result_show_ending(Result *result, const char *label, const GString *text);
void result_show_diff(Result *result, const char *label, const char *diff);
/* Fails the test for the way in which its step ended. */
gboolean result_fail_by_end(Result *result, const char *subject, const Outcome *outcome,
                            const Limits *limits);
