/* `call`: an expression is evaluated beside the student's code, and its value is compared in the worker. */
#include "graders/suite/calls/call.h"
#include "graders/suite/builders/notebook.h"
#include "graders/suite/calls/tables.h"
#include "graders/suite/compare.h"
#include "graders/suite/java/shared_jvm.h"
#include "graders/suite/literal.h"
#include "graders/suite/part.h"
#include "graders/suite/quick.h"
#include "graders/suite/values.h"

#include <string.h>

/* All of a run's harnesses together may take as long as so many builds. */
#define HARNESS_BUILDS 2

#define DEFAULT_TOLERANCE 1e-6
#define MAX_QUOTED 300
/* A parsed value takes many times its length in memory, so one far longer than the expected is not parsed. */
#define MAX_EXCESS MIB

extern const TestKind kind_call;

static const CallLanguage *const languages[] = {
	[LANGUAGE_C] = &calls_in_c,
	[LANGUAGE_CPP] = &calls_in_c,
	[LANGUAGE_PYTHON] = &calls_in_python,
	[LANGUAGE_JAVA] = &calls_in_java,
	[LANGUAGE_JAVASCRIPT] = &calls_in_javascript,
};

const File *call_target(const Run *run, const Test *test)
{
	const Call *call = test->spec;

	return call->file ? project_find(run->project, call->file) : project_target(run->project, call->code);
}

/* One build serves many calls. If it fails, smaller ones find the calls that are at fault. */
typedef enum { ALL_CALLS, SAME_FUNCTION, ONE_CALL } Reach;

/* A second build, with the code that makes the calls of all tests that agree in the fields before it. */
typedef struct {
	const Program *first;
	const File *target;
	/* Withheld expressions stay out of any harness that runs for a test which is shown sooner. */
	Visibility visibility;
	Reach reach;
	char *function;        /* for SAME_FUNCTION, the first name that the call uses; or NULL */
	const Test *only_test; /* for ONE_CALL; or NULL */
	Program *second;       /* NULL until it is built */
} Harness;

static void harness_free(gpointer data)
{
	Harness *harness = data;

	g_clear_pointer(&harness->second, program_free);
	g_free(harness->function);
	g_free(harness);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harness, harness_free)

/* Describes the harness that a test needs, and builds nothing. */
static Harness *harness_new(const Run *run, const Program *program, const Test *test, Reach reach)
{
	const Call *call = test->spec;
	Harness *harness = g_new0(Harness, 1);

	harness->first = program;
	harness->target = call_target(run, test);
	harness->visibility = test->visibility;
	harness->reach = reach;
	if (reach == ONE_CALL)
		harness->only_test = test;
	if (reach == SAME_FUNCTION) {
		g_autoptr(GPtrArray) names = outline_names_used(call->code, program->language);

		harness->function = names->len ? g_strdup(names->pdata[0]) : NULL;
	}
	return harness;
}

static gboolean are_the_same(const Harness *a, const Harness *b)
{
	return a->first == b->first && a->target == b->target && a->visibility == b->visibility &&
	       a->reach == b->reach && a->only_test == b->only_test &&
	       g_strcmp0(a->function, b->function) == 0;
}

/* Harnesses are built again in smaller groups when one fails, so they share their time, or one slow header
 * would get it once for each call. Each visibility has its own share. */
static gboolean compile_harness(Run *run, Program *harness, const Test *test, const Words *command,
                                GError **error)
{
	const Limits *usual = &harness->spec->limits;
	guint64 *spent_ms = &run->harness_ms[test->visibility];
	guint64 total_ms = HARNESS_BUILDS * usual->cpu_ms;
	Step step = {.limits = *usual};
	g_auto(Outcome) outcome = {};

	if (*spent_ms >= total_ms) {
		program_fail(harness, "The builds for these calls have used up their %g s.",
		             (double)total_ms / 1000);
		return TRUE;
	}
	step.limits.cpu_ms = MIN(usual->cpu_ms, total_ms - *spent_ms);
	if (!program_step(harness, command, &step, &outcome, error))
		return FALSE;

	gboolean timed_out = outcome.end == END_CPU_LIMIT || outcome.end == END_WALL_LIMIT;

	*spent_ms += timed_out ? step.limits.cpu_ms : outcome.cpu_us / 1000;
	return TRUE;
}

static const Program *build_harness(Run *run, const Program *program, const Test *test, Reach reach,
                                    GError **error)
{
	if (!run->harnesses)
		run->harnesses = g_ptr_array_new_with_free_func(harness_free);

	g_autoptr(Harness) wanted = harness_new(run, program, test, reach);

	EACH (Harness, made, run->harnesses)
		if (are_the_same(made, wanted))
			return made->second;

	g_autoptr(GPtrArray) tests = g_ptr_array_new();
	g_autoptr(Files) files = files_new();

	EACH (Test, other, run->suite->tests) {
		if (other->kind != &kind_call || other->part != test->part ||
		    other->memcheck != test->memcheck)
			continue;

		g_autoptr(Harness) others = harness_new(run, program, other, reach);

		if (are_the_same(others, wanted))
			g_ptr_array_add(tests, other);
	}

	g_autoptr(Words) command =
		languages[program->language]->write(run, program, wanted->target, tests, files);
	Program *second = program_extend(program, files, error);

	if (!second)
		return NULL;
	wanted->second = second;
	g_ptr_array_add(run->harnesses, g_steal_pointer(&wanted));
	return compile_harness(run, second, test, command, error) ? second : NULL;
}

/* The function that the compiler says is missing, if the test calls it. */
static char *missing_name(const Program *harness, const Test *test)
{
	g_autoptr(GRegex) complaint = g_regex_new(
		"(?|implicit declaration of function (?:‘|')([A-Za-z0-9_]+)|([A-Za-z0-9_]+)(?:’|') was not declared"
		"|undefined reference to `([A-Za-z0-9_]+)|symbol: +method ([A-Za-z0-9_]+))",
		G_REGEX_RAW, 0, NULL);
	const Call *call = test->spec;
	g_autoptr(GPtrArray) names = outline_names_used(call->code, harness->language);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(complaint, harness->log->str, 0, &match);
	for (; names->len && g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);

		if (g_str_equal(name, names->pdata[0]))
			return g_steal_pointer(&name);
	}
	return NULL;
}

static gboolean use_harness(Process *process, Result *result, GError **error)
{
	const Call *call = process->test->spec;
	const Program *harness = NULL;

	for (Reach reach = ALL_CALLS; reach <= ONE_CALL; reach++) {
		harness = build_harness(process->run, process->program, process->test, reach, error);
		if (!harness)
			return FALSE;
		process->step.layers[1] = harness->layer;
		if (harness->built)
			return TRUE;

		g_autofree char *missing = missing_name(harness, process->test);

		if (missing) {
			result_fail(result, VERDICT_BUILD_FAILED, "Your code has no function named %s.",
			            missing);
			return TRUE;
		}
	}
	result_show(result, "The compiler said", harness->log->str, harness->log->len);
	result_fail(result, VERDICT_BUILD_FAILED,
	            "Your code cannot be called as %s. Check the function's parameters and what it returns.",
	            call->expression);
	return TRUE;
}

static gboolean judge_value(const Process *process, Span value, Result *result, GError **error)
{
	Call *call = process->test->spec;
	Language language = process->program->language;
	LiteralRules rules = {.tolerance = call->tolerance,
	                      .typed = language == LANGUAGE_PYTHON,
	                      .as_in_c = language == LANGUAGE_C};
	gsize most = call->expected.content ? 2 * g_bytes_get_size(call->expected.content) + MAX_EXCESS
	                                    : G_MAXSIZE;
	g_autoptr(Literal) actual =
		span_size(value) <= most ? literal_parse(value.start, span_size(value)) : NULL;
	g_autofree char *got = text_excerpt(value.start, span_size(value), MAX_QUOTED);

	if (!call->expected.content && !actual && process->run->recording)
		return yaml_fail(call->returns, error, "the solution returned %s, which is no literal", got);
	if (!call->expected.content &&
	    !compare_record(process->run, process->test, &call->expected, value, error))
		return FALSE;

	Span text = span_of_bytes(call->expected.content);
	g_autoptr(Literal) expected = literal_parse(text.start, span_size(text));
	g_autofree char *wanted = text_excerpt(text.start, span_size(text), MAX_QUOTED);

	if (!expected)
		return yaml_fail(call->returns, error, "the expected value %s is no literal", wanted);
	if (actual && literal_equal(expected, actual, &rules))
		return TRUE;

	/* Quotations that are cut short might not show where two lists differ. */
	gboolean is_long = rules.typed && MAX(span_size(text), span_size(value)) > MAX_QUOTED;
	g_autoptr(GString) rows = g_string_new(NULL);
	g_autofree char *contrast = actual ? tables_contrast(expected, actual, &rules, is_long, rows) : NULL;

	result_show(result, "The first rows that differ", rows->str, rows->len);
	if (contrast)
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s returned %s.", call->expression, contrast);
	else if (span_size(value) > most && text_is_table(got))
		result_fail(result, VERDICT_WRONG_OUTPUT,
		            "%s returned a table with far more data than it should have.", call->expression);
	else
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s returned %s, but should return %s.",
		            call->expression, got, literal_is_table(expected) ? "a pandas table" : wanted);
	return TRUE;
}

/* `raised` is the exception's type and those that it derives from, separated by spaces, then a colon. */
static void judge_exception(const Call *call, const char *raised, Result *result)
{
	gsize length = strcspn(raised, ":");
	g_autofree char *list = g_strndup(raised, length);
	g_auto(GStrv) types = g_strsplit(list, " ", -1);
	const char *wanted = call->raises ? call->raises + strlen(call->raises) : NULL;

	while (wanted && wanted > call->raises && !strchr(".:", wanted[-1]))
		wanted--;
	if (wanted && g_strv_contains((const char *const *)types, wanted))
		return;

	const char *type = types[0] ? types[0] : "";

	if (call->raises)
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s raised %s%s\nIt should raise %s",
		            call->expression, type, raised + length, call->raises);
	else
		result_fail(result, VERDICT_RUNTIME_ERROR, "%s raised %s%s", call->expression, type,
		            raised + length);
}

/* The value counts as output, though the student has printed nothing. */
static void blame_large_value(const Process *process, Result *result)
{
	const Call *call = process->test->spec;
	const Outcome *outcome = &process->outcome;
	guint64 limit = process->step.limits.output;

	if (result->verdict == VERDICT_OUTPUT_LIMIT && process->test->writes->len == 0 &&
	    MAX(outcome->out->len, outcome->err->len) < limit / 2)
		result_fail(
			result, VERDICT_OUTPUT_LIMIT,
			"%s returned a value that is too large to compare: written out, it is over the output "
			"limit of %.3g MiB.",
			call->expression, (double)limit / MIB);
}

static gboolean judge(Process *process, Result *result, GError **error)
{
	const Call *call = process->test->spec;
	const File *file = files_get(process->outcome.files, CALL_RESULT);
	Span answer = file ? span_of_bytes(file->content) : (Span){};

	if (process_crashed(process, result)) {
		blame_large_value(process, result);
		return TRUE;
	}
	if (span_size(answer) == 0 && process->test->exit != 0 && !call->returns && !call->raises)
		return process_judge(process, result, error);
	if (span_size(answer) == 0) {
		result_fail(result, VERDICT_RUNTIME_ERROR,
		            "Your code exited with status %d before %s returned.", process->outcome.code,
		            call->expression);
		return TRUE;
	}

	char kind = *answer.start++;
	g_autofree char *rest = text_excerpt(answer.start, span_size(answer), KIB);

	if (kind == '?') {
		result_fail(result, VERDICT_RUNTIME_ERROR, "%s", rest);
		return TRUE;
	}
	if (kind == '!')
		judge_exception(call, rest, result);
	else if (call->raises)
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s should raise %s, but did not.",
		            call->expression, call->raises);
	else if (call->returns && !judge_value(process, answer, result, error))
		return FALSE;
	if (result->verdict != VERDICT_PASSED)
		return TRUE;
	return process_judge(process, result, error);
}

static void name_target(const Run *run, const File *target, Result *result)
{
	const char *path = project_origin(run->project, target);

	if (g_str_has_prefix(result->message, "Your code has no function"))
		result_fail(result, result->verdict, "%s The test looked in %s.", result->message, path);
	else if (g_tree_nnodes(run->project->own) > 1)
		result_show(result, "Called in", path, strlen(path));
}

static gboolean attempt(Run *run, const Test *test, gconstpointer unused, Result *result, GError **error)
{
	const Call *call = test->spec;
	g_auto(Process) process = {};

	if (!process_begin(&process, run, test, result, error))
		return FALSE;
	if (result->verdict != VERDICT_PASSED)
		return TRUE;

	const Program *program = process.program;
	const File *target = program->language == LANGUAGE_NONE ? NULL : call_target(run, test);

	if (!target)
		return project_lacks(run->project, call->file ? call->file : "a source file", error);
	if (languages[program->language]->write && !use_harness(&process, result, error))
		return FALSE;
	if (result->verdict != VERDICT_PASSED) {
		name_target(run, target, result);
		return TRUE;
	}
	process.subject = "Your code";
	notebooks_prepare(&process);
	words_add(process.collect, CALL_RESULT, NULL);
	languages[program->language]->invoke(&process, target);
	if (!shared_jvm_run(&process, result, error) || !judge(&process, result, error))
		return FALSE;
	if (result->verdict != VERDICT_PASSED)
		name_target(run, target, result);
	if (result->verdict != VERDICT_PASSED && call->setup)
		result_show(result, "Before the call", call->setup, strlen(call->setup));
	process_show_input(&process, result);
	return TRUE;
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	return quick_or_plain(run, test, attempt, NULL, result, error);
}

static gboolean load(Suite *suite, Test *test, GError **error)
{
	Call *call = test->spec;

	call->code = suite_own(suite, g_strconcat(call->expression, ";\n", call->setup, NULL), g_free);
	if (call->file)
		part_name(test->part, yaml_get(test->yaml, "in"));
	part_call(test->part, call->file ? "" : call->code);
	if (!yaml_get(test->yaml, "tolerance"))
		call->tolerance = DEFAULT_TOLERANCE;
	if (!test->name && !call->setup && !test->input)
		test->usual_name = call->expression;
	if ((call->returns && call->raises) || test->args)
		return yaml_fail(test->yaml, error,
		                 "a call takes either 'returns' or 'raises', and no 'args'");
	if (!call->returns && !call->raises && !test_checks_process(test))
		return yaml_fail(test->yaml, error,
		                 "this call checks nothing; give it 'returns', 'raises' or 'stdout'");
	if (!call->returns)
		return TRUE;
	if (value_is_from_solution(call->returns)) {
		call->expected = *value_expected(suite, test, call->returns, "returned value", error);
		return TRUE;
	}

	g_autofree char *text = literal_from_yaml(call->returns);
	g_autoptr(Literal) literal = literal_parse(text, strlen(text));

	call->expected.content = suite_own(suite, bytes_from_text(text), (GDestroyNotify)g_bytes_unref);
	if (!literal)
		return yaml_fail(
			call->returns, error,
			"%.80s is no literal; a string needs quotes of its own, as in returns: '\"text\"'",
			text);
	return TRUE;
}

static const FieldType field_any = {.schema = "{}"};

static const Field fields[] = {
	{"call", &field_text, offsetof(Call, expression), "An expression in the submission's language."},
	{"setup", &field_text, offsetof(Call, setup), "Statements to run before it."},
	{"returns", &field_any, offsetof(Call, returns), "Its expected value: a literal, a list or a map."},
	{"raises", &field_text, offsetof(Call, raises), "The exception that it must raise."},
	{"tolerance", &field_number, offsetof(Call, tolerance),
         "For numbers with a fraction; 1e-6 by default."},
	{"in", &field_text, offsetof(Call, file), "The student's files that the test is about."},
	{},
};

const TestKind kind_call = {
	.key = "call",
	.fields = fields,
	.spec_size = sizeof(Call),
	.takes = TAKES_PROCESS_KEYS | TAKES_TEXT_KEYS,
	.uses = USES_CODE,
	.load = load,
	.run = run_test,
};
