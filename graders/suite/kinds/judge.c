/*
 * `judge`: a staff program talks to the student's and gives the verdict. It runs as a service, and is called
 * as Kattis calls a validator:
 *   JUDGE INPUT ANSWER FEEDBACK_FOLDER/ [its arguments]
 */
#include "graders/suite/helper.h"
#include "graders/suite/process.h"
#include "graders/suite/services.h"
#include "graders/suite/values.h"

#include <math.h>
#include <string.h>

#define INPUT BUILD_OUTPUT "/input"
#define ANSWER BUILD_OUTPUT "/answer"
#define SHOWN_LINES 30

typedef struct {
	const Yaml *program, *args;
	double points; /* as the test declares them, before any `total` is shared out */
} Judge;

/* It was built in the working folder, which is now the student's. */
static char *command_of(const Judge *judge, const Helper *helper)
{
	g_autoptr(Words) args = words_new(NULL);
	g_autofree char *program = words_quote(helper->command);
	GString *command = g_string_new(NULL);

	fields_add_words(args, judge->args);

	g_autofree char *quoted_args = words_quote(args);

	g_string_printf(command, "exec %s", program);
	g_string_replace(command, WORK_FOLDER "/", ASIDE_FOLDER "/", 0);
	g_string_append(command, " " ASIDE_FOLDER "/" INPUT " " ASIDE_FOLDER "/" ANSWER);
	g_string_append_printf(command, " \"$" JUDGE_FEEDBACK_VARIABLE "/\" %s", quoted_args);
	return g_string_free(command, FALSE);
}

static gboolean load(Suite *suite, Test *test, GError **error)
{
	Judge *judge = test->spec;
	Services *services = test->services ? test->services : services_new(suite);

	if (test->errors || test->writes->len || yaml_get(test->yaml, "compare") ||
	    value_is_from_solution(yaml_get(test->yaml, "stdout")))
		return yaml_fail(
			test->yaml, error,
			"a judge decides alone, so its test takes no 'stderr', 'writes', 'compare' or {from: solution}");
	if (services->count == WIRE_MAX_SERVICES || services->expected)
		return yaml_fail(test->yaml, error,
		                 "a judge can have %d services beside it, and none with 'stdout'",
		                 WIRE_MAX_SERVICES - 1);

	const Helper *helper = suite_validator(suite, judge->program, error);

	if (!helper)
		return FALSE;
	judge->points = (double)test->points / (double)POINT;
	files_add_all(services->files, helper->files);
	files_add(services->files, INPUT, MODE_FILE, test->input);
	files_add(services->files, ANSWER, MODE_FILE, test->output ? test->output->content : NULL);
	services->declarations[services->count] = judge->program;
	services->each[services->count++] = (Service){
		.command = suite_own(suite, command_of(judge, helper), g_free), .wire.awaited = TRUE};
	test->services = services;
	test->part->brief.gives_input = TRUE;
	/* Both are the judge's secrets now. */
	test->input = NULL;
	test->output = NULL;
	return TRUE;
}

/* The end of the conversation, with the speaker before each line. */
static void show_talk(const WireTalk *talk, Result *result)
{
	g_autoptr(GString) text = g_string_new(NULL);
	guint64 first = talk->size, breaks = 0;
	int speaker = -1;

	while (first > 0 && talk->size - first < TALK_TAIL && breaks <= SHOWN_LINES)
		breaks += talk->tail[--first % TALK_TAIL] == '\n';
	first += breaks > SHOWN_LINES;
	for (guint64 i = first; i < talk->size; i++) {
		char byte = talk->tail[i % TALK_TAIL];
		int is_judges = talk->is_judges[i % TALK_TAIL] != 0;

		if (speaker >= 0 && speaker != is_judges)
			g_string_append(text, "  (no newline)\n");
		if (speaker != is_judges)
			g_string_append(text, is_judges ? "judge: " : "you:   ");
		g_string_append_c(text, byte);
		speaker = byte == '\n' ? -1 : is_judges;
	}
	if (speaker >= 0)
		g_string_append(text, "  (no newline)");
	result_show_ending(result, first ? "The end of the conversation" : "The conversation", text);
}

/* The container filled the array, so it need not end in NUL. */
#define TEXT_OF(array) g_strstrip(g_strndup(array, sizeof(array)))

static gboolean gave_verdict(const WireTalk *talk, int verdict)
{
	return talk->has_ended && talk->end == END_EXITED && talk->code == verdict;
}

static gboolean fail_judge(const Process *process, GError **error)
{
	const Judge *judge = process->test->spec;
	const Outcome *outcome = &process->outcome;
	const WireTalk *talk = outcome->talk;
	Limits limits = {.cpu_ms = process->step.limits.cpu_ms * JUDGE_TIME_FACTOR};
	Outcome own = {.end = talk->has_ended ? talk->end : END_STOPPED, .code = talk->code};

	if (outcome->end == END_SLOW_JUDGE)
		own.end = END_CPU_LIMIT;

	g_autofree char *end = outcome_describe(&own, &limits);
	g_autofree char *message = TEXT_OF(talk->staff_message);
	g_autofree char *log = text_ending(outcome->services_log->str, outcome->services_log->len, 4 * KIB);

	return yaml_fail(judge->program, error,
	                 "%s %s in '%s'%s; a judge must exit with %d to accept or %d to reject\n%s%s",
	                 judge->program->text, end, process->test->name,
	                 talk->met_silence ? ", after its input had ended" : "", JUDGE_ACCEPTS, JUDGE_REJECTS,
	                 log, message);
}

static gboolean read_share(const Process *process, double *share, GError **error)
{
	const Judge *judge = process->test->spec;
	const WireTalk *talk = process->outcome.talk;
	gboolean is_share = *talk->share != '\0';
	g_autofree char *text = is_share ? TEXT_OF(talk->share) : TEXT_OF(talk->score);
	double most = is_share ? 1 : judge->points;
	char *end;

	*share = 1;
	if (!*text || most == 0)
		return TRUE;
	*share = g_ascii_strtod(text, &end) / most;
	/* Points are kept in millionths, and a score may be printed with more digits or fewer. */
	if (fabs(*share - 1) * most < 1.0 / POINT)
		*share = 1;
	if (*end || !(*share >= 0 && *share <= 1))
		return yaml_fail(judge->program, error,
		                 "%s wrote '%s' to %s in '%s', which is no number from 0 to %g",
		                 judge->program->text, text, is_share ? "score_multiplier.txt" : "score.txt",
		                 process->test->name, most);
	return TRUE;
}

static void fail_by_verdict(const WireTalk *talk, const char *sentence, Result *result)
{
	g_autofree char *message = TEXT_OF(talk->message);

	result_fail(result, VERDICT_WRONG_OUTPUT, "%s%s%s", message, *message ? "\n" : "", sentence);
}

static const char *how_to_flush(Language language)
{
	switch (language) {
	case LANGUAGE_C:
		return ", with fflush(stdout)";
	case LANGUAGE_CPP:
		return ", with std::endl or fflush(stdout)";
	case LANGUAGE_PYTHON:
		return ", with print(..., flush=True)";
	case LANGUAGE_JAVA:
		return ", with flush()";
	default:
		return "";
	}
}

static void explain_time_limit(const Process *process, Result *result)
{
	const WireTalk *talk = process->outcome.talk;

	if (gave_verdict(talk, JUDGE_ACCEPTS))
		result_fail(
			result, VERDICT_TIME_LIMIT,
			"The judge had finished, but your program did not end. Stop after your last answer.\n%s",
			result->message);
	else if (process->outcome.end == END_WALL_LIMIT)
		result_fail(
			result, VERDICT_TIME_LIMIT,
			"Your program and the judge seem to have waited for each other. End each line that you print "
			"with a newline, and flush it%s: until then the judge cannot see it. Read only when it is "
			"the judge's turn.\n%s",
			how_to_flush(process->program->language), result->message);
}

/* The first thing that went wrong decides, since what the other side does next only follows from it. */
static gboolean judge_talk(Process *process, Result *result, GError **error)
{
	Outcome *outcome = &process->outcome;
	const WireTalk *talk = outcome->talk;
	gboolean is_accepted = gave_verdict(talk, JUDGE_ACCEPTS);
	gboolean is_rejected = gave_verdict(talk, JUDGE_REJECTS);
	gboolean ended_first = talk->has_ended && !talk->met_silence;

	if (is_rejected && ended_first) {
		fail_by_verdict(talk, "The judge did not accept what your program said.", result);
		return TRUE;
	}
	if (outcome->end == END_SLOW_JUDGE || (ended_first && !is_accepted))
		return fail_judge(process, error);
	if (talk->program_size > process->step.limits.output)
		outcome->end = END_OUTPUT_LIMIT;
	/* The program had ended well, so it was the judge that hung. */
	if (outcome->end == END_WALL_LIMIT && talk->met_silence && !talk->has_ended)
		return fail_judge(process, error);
	if (process_ended_badly(process, result)) {
		if (result->verdict == VERDICT_TIME_LIMIT)
			explain_time_limit(process, result);
		return TRUE;
	}
	if (is_rejected) {
		fail_by_verdict(
			talk,
			"Your program ended while the judge was still reading, and the judge did not accept it.",
			result);
		return TRUE;
	}
	if (!is_accepted)
		return fail_judge(process, error);

	double share;

	if (!read_share(process, &share, error))
		return FALSE;
	if (share < 1) {
		result->credit = share;
		fail_by_verdict(talk, "The judge accepted your answers, but not for full marks.", result);
	}
	return TRUE;
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	g_auto(Process) process = {};

	if (!process_begin(&process, run, test, result, error))
		return FALSE;
	if (result->verdict != VERDICT_PASSED)
		return TRUE;
	process_use_program(&process);
	process.step.flags |= STEP_JUDGED;
	/* The limits are ours to keep, not the judge's. */
	process.step.may_time_itself = test->services->count > 1;
	if (!process_run(&process, result, error))
		return FALSE;
	if (!process.outcome.talk)
		return fail(error, FAULT_SERVICE, "the sandbox did not report on the judge");
	if (!judge_talk(&process, result, error))
		return FALSE;
	process_show_input(&process, result);
	if (result->verdict != VERDICT_PASSED)
		show_talk(process.outcome.talk, result);
	return TRUE;
}

static const Field judge_fields[] = {
	{"program", &field_path, offsetof(Judge, program), "A script, a source file or a folder."},
	{"args", &field_words, offsetof(Judge, args), "More arguments for the judge."},
	{},
};

static gboolean read_judge(const Yaml *yaml, void *out, GError **error)
{
	Judge *judge = out;

	if (yaml->kind == YAML_SCALAR)
		judge->program = yaml;
	else if (!fields_read(yaml, judge_fields, judge, error))
		return FALSE;
	if (!judge->program)
		return yaml_fail(yaml, error, "a judge needs 'program'");
	return TRUE;
}

static const FieldType field_judge_map = {.fields = judge_fields};
static const FieldType field_judge = {read_judge, "{'type':'string'}", .otherwise = &field_judge_map};

static const Field fields[] = {
	{"judge", &field_judge, 0, "A staff program that talks to the student's, and gives the verdict."},
	{},
};

const TestKind kind_judge = {
	.key = "judge",
	.fields = fields,
	.spec_size = sizeof(Judge),
	.takes = TAKES_PROCESS_KEYS | TAKES_TEXT_KEYS,
	.uses = USES_PROGRAM,
	.load = load,
	.run = run_test,
};
