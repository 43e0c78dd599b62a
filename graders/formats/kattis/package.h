/*
 * A Kattis problem package. Its test cases become the tests of a suite, which builds and runs a submission as
 * for any assignment. What a suite lacks is here: the tree of groups that decides which tests run and what
 * they add up to.
 *
 *   links.c        reads the folder, and follows its symbolic links
 *   problem.c      problem.yaml
 *   data.c         the groups and cases under data/
 *   translate.c    makes the suite, and builds the staff's programs
 *   languages.c    which languages there are, and how each is built
 *   validators.c   the default output validator, and the package's own
 *   judging.c      runs a submission through the tree
 *   report.c       what the student and the staff see of that
 *   submissions.c  the package's own solutions, and the verdicts that they should get
 *   timing.c       what those solutions show about the time limit and the best scores
 */
#pragma once

#include "graders/suite/helper.h"
#include "graders/suite/program.h"
#include "graders/suite/result.h"

#define MAX_PACKAGE_LANGUAGES 16

/* From the best to the worst, as Kattis's default grader ranks them. */
typedef enum { RULING_AC, RULING_WA, RULING_TLE, RULING_RTE } Ruling;
extern const char *const ruling_names[];

typedef enum { SCORE_SUM, SCORE_AVERAGE, SCORE_LEAST, SCORE_MOST } Aggregation;

/* The options of the default output validator. A tolerance is negative if it is not set. */
typedef struct {
	gboolean minds_case, minds_space;
	double absolute_tolerance, relative_tolerance;
} Strictness;

/* One run of the program. Cases that are links to the same files share it. */
typedef struct {
	guint index; /* of its test in the suite */
	const File *input, *answer;
	Words *args, *validator_args;
	char *files; /* the folder that joins the submission's, or NULL */
	Strictness strictness;
} Trial;

/* A test case, or a group of them. */
typedef struct {
	char *name;          /* its path under data/, which is empty for the root */
	GPtrArray *children; /* of Item, in order; NULL for a case */
	double max_score;    /* INFINITY if the package does not say */

	/* Of a case. */
	const Trial *trial;
	double accept_score, reject_score;
	gboolean takes_validators_score, is_shown;
	char *hint;

	/* Of a group. */
	gboolean stops_at_rejection;
	Words *needs; /* names of groups in which every case must be accepted */
	Aggregation aggregation;
	gboolean takes_first_error, always_accepts, accepts_if_any, ignores_sample;
	Words *grader_args; /* NULL unless the package's own grader decides */
} Item;

typedef struct {
	const char *code, *name;
	const char *ending; /* by which the suite knows it */
	const char *probe;  /* a command that succeeds if the image has it */
	const char *flags, *packages;
} ContestLanguage;

/* A language that this package can be solved in, in its image. */
typedef struct {
	const ContestLanguage *row;
	Language language;
	const Toolchain *toolchain; /* in place of a language; or NULL */
	BuildSpec build;
	Files *included; /* or NULL */
	char *driver;    /* the included file that starts the program, or NULL */
	guint64 time_ms;
} Offer;

typedef struct {
	Files *files; /* with no links */

	/* From problem.yaml. */
	Yaml *settings;
	gboolean is_legacy, is_scoring, is_interactive, has_validator;
	guint64 passes;
	guint64 fixed_time_ms; /* or 0 */
	double time_multiplier, time_resolution;
	guint64 memory, output, code_size; /* the last is 0 for no limit */

	Item *root;
	GPtrArray *trials;
	gboolean has_grader;

	Suite *suite;
	Yaml *validator_path, *grader_path;
	const Helper *validator, *grader;

	Offer offers[MAX_PACKAGE_LANGUAGES];
	guint offer_count;
	gboolean has_pypy;

	Yaml *usual_rules; /* those of the standard folders */
	Yaml *rules;       /* submissions.yaml, or NULL */
	GString *notes;    /* for `gradectl check` */
} Package;

/* links.c */

/* Links within the package stay links, so that data which several groups share is stored once. */
Files *package_read_folder(const char *folder, GError **error);
/* A copy with each link replaced by what it leads to. */
Files *package_follow_links(Files *files, GError **error);
/* The names directly in a folder, in order, less hidden ones. It owns them. */
GPtrArray *package_list(const Package *package, const char *folder);

/* problem.c */

gboolean package_read_problem(Package *package, const File *marker, GError **error);
/* The file's content with each {{name}} of problem.yaml's `constants` filled in. */
GBytes *package_fill_constants(const Package *package, const File *file);
/* Leaves `map` NULL if there is no such file. */
gboolean package_read_map(const Package *package, const char *path, Yaml **map, GError **error);
/* NULL also for a key with no value, which these files often have. */
const Yaml *setting(const Yaml *map, const char *key);
/* Adds the items of a list, or the words of a text. `value` may be NULL. */
void setting_add_words(Words *words, const Yaml *value);
gboolean words_have(const Words *words, const char *word);

/* data.c */

gboolean package_read_data(Package *package, GError **error);
void item_free(Item *item);
void trial_free(Trial *trial);
/* `scores` holds doubles. */
double scores_aggregate(Aggregation aggregation, const GArray *scores);
/* Adds the cases below it, in order. */
void item_list_cases(const Item *item, GPtrArray *cases);

/* translate.c */

gboolean package_translate(Package *package, Assignment *assignment, Container *container, GError **error);

/* languages.c */

/* Makes the offers, and has the suite build by them. */
gboolean package_find_languages(Package *package, Assignment *assignment, Container *container,
                                GError **error);
/* NULL if the package has no such language. */
const Offer *package_offer(const Package *package, Language language, const Toolchain *toolchain);
/* The same for the language of a source file. */
const Offer *package_offer_for(const Package *package, const char *path);
/* For a message: "C, C++ or Java". */
char *package_list_languages(const Package *package);

/* validators.c */

/* What a validator is asked in one test, and what it has said. */
typedef struct {
	const Package *package;
	const Trial *trial;
	Files *feedback; /* what it left in its folder */
} Validation;

/* For a test whose `spec` is a Validation. */
CompareSpec validator_comparison(const Package *package);
/* `origin` is blamed for an option that the default validator lacks. */
gboolean strictness_read(const Words *args, const char *origin, Strictness *strictness, GError **error);

/* judging.c */

/* How one run of the program went. */
typedef struct {
	gboolean has_run;
	Ruling ruling;
	Result result;
	double score, share; /* as the validator gave them, or NAN */
	char *team_message, *judge_message;
} Finding;

/* How a case or a group went. */
typedef struct {
	Ruling ruling;
	double score;
	const Item *rejected; /* its first case that was not accepted, or NULL */
	const char *unmet;    /* the group that it needs and that failed, or NULL */
} Standing;

typedef struct {
	const Package *package;
	const Offer *offer;
	Part part;
	Run *run;
	const Program *program;
	guint64 time_ms;
	Progress progress;
	guint done;
	Finding *findings;     /* one for each trial */
	GHashTable *standings; /* each Item that was reached to its Standing */
} Judging;

/* Builds the submission, and runs it if that works. `time_ms` is 0 for the limit of its language. */
Judging *judging_run(const Package *package, Container *container, Files *submission, guint64 time_ms,
                     Progress progress, GError **error);
void judging_free(Judging *judging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Judging, judging_free)
/* NULL if it was not reached. */
const Standing *judging_standing(const Judging *judging, const Item *item);

/* report.c */

/* The groups that have an entry of their own in a report. */
GPtrArray *package_scored_groups(const Package *package);
json_t *judging_report(const Judging *judging);

/* submissions.c */

gboolean package_add_samples(Package *package, Assignment *assignment, GError **error);
/* Whether a sample's times set the time limit. */
gboolean sample_bounds_time(const Package *package, const Sample *sample);
char *sample_find_surprise(const Assignment *assignment, const Sample *sample, const json_t *report,
                           GString *log);

/* timing.c */

/* Sets each offer's time limit, and the maximum scores that the package leaves open. */
gboolean package_settle_limits(Package *package, Assignment *assignment, Container *container,
                               GError **error);
