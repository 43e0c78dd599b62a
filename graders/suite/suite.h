/*
 * The suite format: assignment.yaml. Loading turns its entries into a flat list of tests (expand.c);
 * grading builds the submission (build.c) and gives each test to its kind (grade.c).
 */
#pragma once

#include "config/lib/fields.h"
#include "config/lib/span.h"
#include "graders/assignment.h"
#include "graders/project/project.h"
#include "graders/suite/explain/lab.h"

#define SUITE_MAX_TESTS 10000
#define SUITE_MAX_PARTS 100

typedef struct Builder Builder;
typedef struct Comparison Comparison;
typedef struct Helper Helper;
typedef struct Memcheck Memcheck;
typedef struct Process Process;
typedef struct Program Program;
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
	/* Only while the suite loads. */
	Run *solution_run; /* or NULL, if the brief has changed since */
} Part;

typedef struct {
	Assignment *assignment;
	Yaml *document;
	BuildSpec build;
	CompareSpec compare;
	Limits limits;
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

typedef struct {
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
	gboolean (*expand)(Suite *suite, void *spec, Yaml *rest, GPtrArray *entries, GError **error);
	const char *unless; /* a key that makes the entry one test after all */
} TestSource;

/* suite.c */
extern const Field suite_fields[];
extern const FieldType field_tests, field_path;
/* Frees `data` with the suite, and returns it. */
void *suite_own(Suite *suite, void *data, GDestroyNotify free_data);

/* What an earlier load worked out under that name, or NULL. */
GBytes *suite_recall(const Suite *suite, const char *memo);
GBytes *suite_remember(Suite *suite, const char *memo, const char *data, gsize size);
/* The built reference solution, while loading. `wanted_by` is blamed if there is none. */
Run *suite_solution(Suite *suite, Part *part, const Yaml *wanted_by, GError **error);

/* expand.c */
extern const TestSource *const test_sources[];
extern const Field set_fields[];
gboolean suite_expand(Suite *suite, const Yaml *entries, GError **error);

/* test.c */
/* Every table of keys that an entry may draw on. */
GPtrArray *entry_tables(void);
/* Whether any key that all kinds share gives it something to check. */
gboolean test_checks_process(const Test *test);
gboolean suite_add_test(Suite *suite, const Yaml *yaml, const TestSet *set, GError **error);

/* schema.c */
json_t *suite_schema(void);

/* order.c: resolves `needs` and fills `order`. */
gboolean suite_order(Suite *suite, GError **error);

/* values.c */
extern const FieldType field_limits, field_content, field_expected, field_files, field_points;
/* Text, or {file: PATH}. The suite owns the result. */
GBytes *value_content(Suite *suite, const Yaml *yaml, GError **error);
/* The same, or {from: solution}. */
Expected *value_expected(Suite *suite, Test *test, const Yaml *yaml, const char *label, GError **error);
gboolean value_is_from_solution(const Yaml *yaml);
/* Paths and patterns in the assignment, or a map from new paths to contents. The suite owns the result. */
Files *value_files(Suite *suite, const Yaml *yaml, GError **error);
/* The file, or what is in the folder, at the path that `yaml` gives. */
Files *value_tree(const Suite *suite, const Yaml *yaml, GError **error);

/* part.c */
/* The part for an entry's `require`, which may be NULL. */
Part *suite_part(Suite *suite, const Yaml *require);
/* While tests load, these tell the part what they need of a submission. */
void part_use(Part *part, guint uses);
void part_name(Part *part, const Yaml *patterns);
void part_call(Part *part, const char *code);
void part_add_tests(Part *part, Files *tests);
/* For a shell command of the staff's, which may do anything with the files. */
void part_run_command(Part *part, const char *command);
/* Whether the part's build has anything to do. */
gboolean part_is_built(const Suite *suite, const Part *part);
Project *part_open_project(const Suite *suite, const Part *part, Files *submission, GError **error);

/* run.c */

/* One part's tests on one submission. */
struct Run {
	const Suite *suite;
	/* The same suite, in the reference solution's run while it loads; otherwise NULL. Only such a run may
	 * record what tests expect. */
	Suite *recording;
	const Part *part;
	Container *container;
	Project *project;

	Process *failed; /* of the test under way, if that failed, until its cause has been looked for */

	/* What its tests share. Each is made when a test first needs it. */
	Program *program;
	GHashTable *checked_programs; /* the name of a memory check to the Program built for it */
	GPtrArray *harnesses;         /* of Harness, in kinds/call.c; or NULL */
	GPtrArray *unit_builds;       /* of UnitBuild, in frameworks/unit.c; or NULL */
	GHashTable *unit_outcomes;  /* a Unit to the Outcome of its command, if that runs all cases at once */
	GHashTable *checker_layers; /* a Helper to the Layer that holds its files */
	GHashTable *sources;        /* a path to its Source */
	gsize source_size;          /* of those files together */
	char **labels;              /* see labels.h */
	Lab lab;
};

Run *run_new(const Suite *suite, const Part *part, Container *container, Files *submission, GError **error);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* The student's own files that match `patterns` or, without any, the sources and headers that are the work.
 */
GPtrArray *run_own_sources(const Run *run, const Yaml *patterns);
/* Read once for the whole run. Past a limit on them all, a file reads as empty. */
const struct Source *run_source(Run *run, const File *file);

/* grade.c */
json_t *suite_grade(const Assignment *assignment, Container *container, Files *submission, GError **error);

/* result.c */
void result_clear(Result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, result_clear)
/* Records the verdict, and its message for the student. */
void result_fail(Result *result, Verdict verdict, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Shows the start of a text under a label, unless it is empty. */
void result_show(Result *result, const char *label, const char *text, gsize size);
void result_show_ending(Result *result, const char *label, const GString *text);
void result_show_diff(Result *result, const char *label, const char *diff);
/* Fails the test for the way in which its step ended. */
void result_fail_by_end(Result *result, const char *subject, const Outcome *outcome, const Limits *limits);
