#include "graders/suite/load.h"

#include "graders/formats/format.h"
#include "graders/suite/build.h"
#include "graders/suite/compare.h"
#include "graders/suite/decoys/decoys.h"
#include "graders/suite/expand.h"
#include "graders/suite/explain/explain.h"
#include "graders/suite/grade.h"
#include "graders/suite/order.h"
#include "graders/suite/pace.h"
#include "graders/suite/part.h"
#include "graders/suite/services.h"
#include "graders/suite/solution.h"
#include "graders/suite/values.h"

#include <string.h>

typedef struct {
	BuildSpec build;
	CompareSpec compare;
	const Yaml *limits, *tests, *require, *provide, *starter, *solution, *samples, *services;
	double empty_score;
	const char *image, *schema;
} SuiteKeys;

const Field suite_fields[] = {
	{"image", &field_text, offsetof(SuiteKeys, image), "An image's name or archive, or host."},
	{"build", &field_build, offsetof(SuiteKeys, build), "How a submission is built and run."},
	{"require", &field_texts, offsetof(SuiteKeys, require), "Files that a submission must hold."},
	{"provide", &field_files, offsetof(SuiteKeys, provide),
         "Staff files that join or replace the student's."},
	{"starter", &field_files, offsetof(SuiteKeys, starter),
         "Staff files that join the student's, unless they have their own."},
	{"compare", &field_compare, offsetof(SuiteKeys, compare),
         "How output is compared, unless a test differs."},
	{"limits", &field_paced_limits, offsetof(SuiteKeys, limits), "The limits of each test."},
	{"services", &field_services, offsetof(SuiteKeys, services),
         "Staff programs beside each test that runs code."},
	{"tests", &field_tests, offsetof(SuiteKeys, tests), "The tests."},
	{"solution", &field_path, offsetof(SuiteKeys, solution),
         "The reference solution: a file or a folder."},
	{"samples", &field_text_map, offsetof(SuiteKeys, samples),
         "Other solutions, each with its score, its percentage or a verdict that it gets."},
	{"empty_score", &field_points, offsetof(SuiteKeys, empty_score), "What empty files may score."},
	{"$schema", &field_text, offsetof(SuiteKeys, schema), "For editors; ignored."},
	{},
};

static const Limits test_limits = {.cpu_ms = 2000, .memory = 256 * MIB, .processes = 64, .disk = 64 * MIB};
static const Limits build_limits = {
	.cpu_ms = 60000, .memory = 2 * GIB, .processes = 256, .output = 8 * MIB, .disk = 512 * MIB};

static Files *read_solution(const Suite *suite, const Yaml *path, GError **error)
{
	g_autoptr(GError) cause = NULL;
	Files *tree = value_tree(suite, path, error);

	if (!tree)
		return NULL;

	Files *files = intake_tidy(suite->assignment->sandbox, tree, &cause);

	if (!files)
		yaml_fail(path, error, "%s", cause->message);
	return files;
}

static gboolean add_sample(Suite *suite, const Yaml *path, const Yaml *expectation, GError **error)
{
	Files *files = read_solution(suite, path, error);

	if (!files)
		return FALSE;
	if (!assignment_add_sample(suite->assignment, path->text, files, expectation->text))
		return yaml_fail(
			expectation, error,
			"expected a score, a percentage or a verdict, such as 2, 50%% or time_limit");
	return TRUE;
}

static gboolean add_samples(Suite *suite, const SuiteKeys *keys, GError **error)
{
	Assignment *assignment = suite->assignment;

	if (keys->solution)
		assignment_add_sample(assignment, keys->solution->text, g_tree_ref(suite->solution_files),
		                      "100%");
	for (guint i = 0; keys->samples && i < keys->samples->keys->len; i++)
		if (!add_sample(suite, keys->samples->keys->pdata[i], keys->samples->items->pdata[i], error))
			return FALSE;
	assignment->empty_score = points_from_double(keys->empty_score);
	EACH (Part, part, suite->parts) {
		EACH (char, pattern, part->brief.wanted->len ? part->brief.wanted : part->brief.required) {
			g_autofree char *name = g_strdelimit(g_strdup(pattern), "*?", 'x');

			files_add(assignment->empty, name, MODE_FILE, NULL);
		}
	}
	if (g_tree_nnodes(assignment->empty) == 0 && !keys->solution)
		files_add(assignment->empty, build_usual_file(&suite->build), MODE_FILE, NULL);
	return TRUE;
}

static gboolean read_staff_files(Suite *suite, const SuiteKeys *keys, GError **error)
{
	if (keys->provide) {
		suite->provided = value_files(suite, keys->provide, error);
		if (!suite->provided)
			return FALSE;
	}
	if (keys->starter) {
		suite->starter = value_files(suite, keys->starter, error);
		suite->assignment->starter = suite->starter;
		if (!suite->starter)
			return FALSE;
	}
	if (!keys->solution)
		return TRUE;
	suite->solution_files =
		suite_own(suite, read_solution(suite, keys->solution, error), (GDestroyNotify)g_tree_unref);
	return suite->solution_files != NULL;
}

static gboolean read_suite(Suite *suite, GError **error)
{
	const RunOptions *options = &suite->assignment->options;
	SuiteKeys keys = {.build.limits = build_limits, .compare = compare_default};

	suite->limits = test_limits;
	assignment_apply_resources(suite->assignment, &suite->limits);
	if (options->timeout_minutes)
		keys.build.limits.cpu_ms = options->timeout_minutes * 60 * 1000;
	if (!fields_read(suite->document, suite_fields, &keys, error))
		return FALSE;
	if (!pace_read_limits(keys.limits, &suite->limits, &suite->time_factor, error))
		return FALSE;
	if (!keys.tests)
		return yaml_fail(suite->document, error, "the key 'tests' is missing");
	suite->build = keys.build;
	suite->compare = keys.compare;
	suite->require = keys.require;
	suite->services = keys.services;
	suite->solution = keys.solution;
	if (!build_settle(&suite->build, error) || !read_staff_files(suite, &keys, error))
		return FALSE;
	/* The first part checks the assignment's own `require`, so it exists even with no test. */
	suite_part(suite, NULL);
	if (!suite_expand(suite, keys.tests, error) || !suite_order(suite, error))
		return FALSE;
	if (!pace_check_series(suite, error))
		return FALSE;
	if (!suite_record_expected(suite, error) || !decoys_prove(suite, error))
		return FALSE;
	return add_samples(suite, &keys, error);
}

/* Keeps intake from unwrapping a folder that tests require, such as q1/ when it is all that was sent. */
static Clues *find_clues(const Suite *suite)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();

	EACH (Part, part, suite->parts)
		EACH (char, path, part->brief.wanted)
			if (strchr(path, '/'))
				g_ptr_array_add(paths, path);
	return paths->len ? clues_of_paths(paths) : NULL;
}

static gboolean load(Assignment *assignment, const File *marker, Container *container, GError **error)
{
	Suite *suite = suite_new(assignment);

	assignment->state = suite;
	suite->document = suite_own(suite, yaml_parse(marker->path, marker->content, error),
	                            (GDestroyNotify)yaml_unref);
	suite->container = container;

	gboolean loaded = suite->document && read_suite(suite, error);

	EACH (Test, test, suite->tests)
		assignment->memory = MAX(assignment->memory, test->limits.memory);
	EACH (Part, part, suite->parts) {
		if (loaded && part_is_built(suite, part))
			assignment_use_packages(assignment, suite->build.builder->packages);
		g_clear_pointer(&part->solution_run, run_free);
	}
	assignment->clues = find_clues(suite);
	suite->container = NULL;
	return loaded;
}

/* Read ahead of the rest, which is loaded in that image. A mistake in the file is reported then. */
static char *declared_image(const File *marker)
{
	g_autoptr(Yaml) document = yaml_parse(marker->path, marker->content, NULL);
	const Yaml *image = yaml_get(document, "image");

	return image ? g_strdup(image->text) : NULL;
}

const Format format_suite = {
	.markers = {"assignment.yaml", "assignment.yml", "assignment.json"},
	.readme_is_task = TRUE,
	.named_markers = "assignment.yaml, assignment.json",
	.load = load,
	.grade = suite_grade,
	.free_state = (GDestroyNotify)suite_free,
	.declared_image = declared_image,
	.warn = explain_pitfalls,
	/* Tests and answers. What was compiled is compiled again, with the other image's tools. */
	.portable = {"generated", SOLUTION_OUTPUTS},
};
