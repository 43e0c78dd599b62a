/* `lint`: a linter must accept the student's sources. It sees none of their other files, such as its
 * settings. */
#include "graders/suite/part.h"
#include "graders/suite/result.h"
#include "graders/suite/run.h"
#include "graders/suite/words.h"

typedef struct {
	const Yaml *command, *patterns;
} Lint;

static gboolean load(Suite *suite, Test *test, GError **error)
{
	g_autoptr(Words) command = words_new(NULL);
	const Lint *lint = test->spec;

	part_name(test->part, lint->patterns);
	fields_add_words(command, lint->command);
	if (command->len == 0)
		return yaml_fail(test->yaml, error, "'lint' takes a command, such as flake8");
	return TRUE;
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	const Lint *lint = test->spec;
	g_autoptr(GPtrArray) sources = run_own_sources(run, lint->patterns);
	g_autoptr(Files) files = files_new();
	g_autoptr(Words) command = words_new(NULL);
	g_auto(Outcome) outcome = {};
	Step step = {.flags = STEP_MERGE_OUTPUT, .limits = test->limits, .keep = 64 * KIB};

	if (sources->len == 0) {
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your submission has no source file to check.");
		return TRUE;
	}
	fields_add_words(command, lint->command);
	EACH (File, file, sources) {
		files_add(files, file->path, MODE_FILE, file->content);
		words_add_path(command, file->path);
	}
	step.arguments = words_vector(command);
	step.layers[0] = container_put(run->container, files, NULL, error);
	if (!step.layers[0])
		return FALSE;
	step.layers[1] = container_put(run->container, test->files, NULL, error);
	if (!step.layers[1] || !container_run(run->container, &step, &outcome, error))
		return FALSE;
	container_drop(run->container, step.layers[0]);
	container_drop(run->container, step.layers[1]);
	if (outcome.end == END_NOT_RUN)
		return outcome_fail_not_run(&outcome, &step, error);
	if (outcome_succeeded(&outcome))
		return TRUE;
	result_show(result, "It said", outcome.out->str, outcome.out->len);
	if (outcome.end == END_EXITED)
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s found fault with your code.",
		            step.arguments[0]);
	else
		result_fail_by_end(result, step.arguments[0], &outcome, &step.limits);
	return TRUE;
}

static const Field fields[] = {
	{"lint", &field_words, offsetof(Lint, command),
         "A linter's command; the sources' paths are added to it."},
	{"in", &field_texts, offsetof(Lint, patterns), "The student's files that the test is about."},
	{},
};

const TestKind kind_lint = {
	.key = "lint",
	.fields = fields,
	.spec_size = sizeof(Lint),
	.allowance = {.cpu_ms = 20000, .memory = 768 * MIB},
	.load = load,
	.run = run_test,
};
