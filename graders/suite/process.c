#include "graders/suite/process.h"

#include "graders/suite/binary.h"
#include "graders/suite/compare.h"
#include "graders/suite/guard.h"
#include "graders/suite/jvm.h"
#include "graders/suite/keyboard.h"
#include "graders/suite/memcheck.h"
#include "graders/suite/services.h"

#include <string.h>

gboolean process_begin(Process *process, Run *run, const Test *test, Result *result, GError **error)
{
	const Program *program = run_program(run, test->memcheck, error);

	if (!program)
		return FALSE;
	*process = (Process){.run = run,
	                     .test = test,
	                     .result = result,
	                     .program = program,
	                     .subject = "Your program",
	                     .step = {.layers = {program->layer},
	                              .limits = run->limits ? *run->limits : test->limits,
	                              .input = test->input,
	                              .may_time_itself = test->kind->may_time_itself || test->services},
	                     .command = words_new(NULL),
	                     .variables = words_new(NULL),
	                     .collect = words_new(NULL)};
	EACH (Expected, written, test->writes)
		words_add(process->collect, written->label, NULL);
	if (!test->memcheck)
		return TRUE;
	if (!program->built || program->language > LANGUAGE_CPP || program->arguments_variable) {
		result_show(result, "The build said", program->log->str, program->log->len);
		result_fail(result, VERDICT_BUILD_FAILED,
		            "Your code does not build into a C or C++ program with memory checks.");
		return TRUE;
	}
	guard_attach(process);
	return TRUE;
}

static void release(Process *process)
{
	g_clear_pointer(&process->command, g_ptr_array_unref);
	g_clear_pointer(&process->variables, g_ptr_array_unref);
	g_clear_pointer(&process->collect, g_ptr_array_unref);
	outcome_clear(&process->outcome);
}

void process_free(Process *process)
{
	release(process);
	g_free(process);
}

void process_clear(Process *process)
{
	if (!process->outcome.out || process->result->verdict == VERDICT_PASSED) {
		release(process);
		return;
	}
	g_clear_pointer(&process->run->failed, process_free);
	process->run->failed = g_memdup2(process, sizeof *process);
}

static char *quote_arguments(const Test *test)
{
	g_autoptr(Words) arguments = words_new(NULL);

	fields_add_words(arguments, test->args);
	return words_quote(arguments);
}

void process_use_program(Process *process)
{
	const Program *program = process->program;

	words_add_all(process->command, program->command);
	process->step.shared_arguments = program->shared_arguments;
	process->status_is_undefined = program->status_is_undefined;
	if (!program->arguments_variable) {
		fields_add_words(process->command, process->test->args);
		return;
	}

	g_autofree char *quoted = quote_arguments(process->test);
	g_autoptr(GString) value = g_string_new(quoted);

	g_string_replace(value, "$", "$$", 0);
	words_add_printf(process->command, "%s=%s", program->arguments_variable, value->str);
}

guint64 heap_mib(const Limits *limits)
{
	return MAX(limits->memory * 3 / 4, 32 * MIB) / MIB - 16;
}

/*
 * Java and Node.js size their heap by the machine's memory, and would be killed before they collect garbage.
 */
static void fit_heap(Words *command, const Limits *limits)
{
	const char *name = command->pdata[0];
	guint64 heap = heap_mib(limits);

	if (g_str_equal(name, "java"))
		g_ptr_array_insert(command, 1, g_strdup_printf("-Xmx%" G_GUINT64_FORMAT "m", heap));
	else if (g_str_equal(name, "node"))
		g_ptr_array_insert(command, 1,
		                   g_strdup_printf("--max-old-space-size=%" G_GUINT64_FORMAT, heap));
}

static gboolean add_services(Container *container, const Services *services, Step *step, GError **error)
{
	step->services = services->each;
	step->service_count = services->count;
	step->service_layer = container_put(container, services->files, NULL, error);
	return step->service_layer != 0;
}

static gboolean settle_services(const Process *process, Outcome *outcome, GError **error)
{
	if (outcome->end == END_NOT_READY)
		return yaml_fail(process->test->services->declarations[outcome->code % WIRE_MAX_SERVICES],
		                 error, "this service failed, or was not ready within %d s\n%s",
		                 SERVICE_START_SECONDS, outcome->services_log->str);
	/* A server or a client may run until it is no longer needed. */
	if (outcome->end == END_STOPPED) {
		outcome->end = END_EXITED;
		outcome->code = MAX(process->test->exit, 0);
	}
	return TRUE;
}

/* The test's own files. Output that the student handed in from a run of theirs is emptied. */
static Files *starting_files(const Process *process)
{
	const Test *test = process->test;
	/* A command may be there to check a file that was handed in. */
	gboolean runs_their_code = test->kind->uses != USES_BUILD;
	Files *files = files_new();

	EACH (Expected, written, test->writes)
		if (runs_their_code && project_holds_unasked(process->program->project, written->label))
			files_add_text(files, written->label, "");
	if (test->files && !process->has_files)
		files_add_all(files, test->files);
	return files;
}

gboolean process_run_step(const Process *process, const Step *variant, Outcome *outcome, GError **error)
{
	Container *container = process->run->container;
	g_autoptr(Files) files = starting_files(process);
	gboolean has_files = g_tree_nnodes(files) > 0;
	const Services *services = process->test->services;
	Step step = *variant;

	if (has_files) {
		step.layers[2] = container_put(container, files, NULL, error);
		if (!step.layers[2])
			return FALSE;
	}
	if (services && !add_services(container, services, &step, error))
		return FALSE;

	gboolean ran = container_run(container, &step, outcome, error);

	if (has_files)
		container_drop(container, step.layers[2]);
	if (services)
		container_drop(container, step.service_layer);
	if (!ran)
		return FALSE;
	if (!services)
		return TRUE;
	return settle_services(process, outcome, error);
}

static gboolean died_for_want_of_input(const Outcome *outcome)
{
	if (outcome->end != END_EXITED || outcome->code == 0)
		return FALSE;

	g_autofree char *errors = text_ending(outcome->err->str, outcome->err->len, 16 * KIB);

	return keyboard_java_missed_input(errors);
}

/*
 * Each Scanner reads ahead as far as it can: a line at a keyboard, but all of a file. So a program with two
 * works for its author and dies here. It runs again with the same input typed, and that run counts.
 */
static gboolean retry_at_keyboard(Process *process, GError **error)
{
	Step step = process->step;
	g_auto(Outcome) outcome = {};
	Keyboard keyboard;

	if (process->program->language != LANGUAGE_JAVA || process->test->exit != 0 ||
	    step.flags & STEP_JUDGED || !died_for_want_of_input(&process->outcome) ||
	    !keyboard_attach(&keyboard, &step))
		return TRUE;
	if (!process_run_step(process, &step, &outcome, error))
		return FALSE;
	if (outcome_succeeded(&outcome)) {
		outcome_clear(&process->outcome);
		process->outcome = outcome;
		outcome = (Outcome){};
	}
	return TRUE;
}

void process_note_usage(const Process *process, Result *result)
{
	result->measured = TRUE;
	result->cpu_us = process->outcome.cpu_us;
	result->peak_memory = process->outcome.peak_memory;
}

gboolean process_run(Process *process, Result *result, GError **error)
{
	Step *step = &process->step;

	fit_heap(process->command, &step->limits);
	java_share_classes(process->run->container, process->command);
	if (process->program->language == LANGUAGE_JAVA)
		step->flags |= STEP_SHOW_LIMITS;
	step->arguments = words_vector(process->command);
	step->variables = words_vector(process->variables);
	step->collect = words_vector(process->collect);
	step->may_give_way = TRUE;
	if (!process_run_step(process, step, &process->outcome, error) || !retry_at_keyboard(process, error))
		return FALSE;
	/* A program that is missing from PATH is the image's fault. One that is missing at a path is the
	 * student's. */
	if (process->outcome.end == END_NOT_RUN && !strchr(step->arguments[0], '/'))
		return outcome_fail_not_run(&process->outcome, step, error);
	process_note_usage(process, result);
	return TRUE;
}

/* Runtimes that give up by themselves before the kernel has to kill them. */
static gboolean ran_out_of_memory(const Outcome *outcome)
{
	static const char *const signs[] = {"java.lang.OutOfMemoryError: Java heap", "\nMemoryError",
	                                    "std::bad_alloc", "JavaScript heap out of memory"};

	if (outcome->end > END_SIGNALLED || outcome_succeeded(outcome))
		return FALSE;
	for (gsize i = 0; i < G_N_ELEMENTS(signs); i++)
		if (strstr(outcome->err->str, signs[i]))
			return TRUE;
	return FALSE;
}

gboolean process_crashed(const Process *process, Result *result)
{
	const Outcome *outcome = &process->outcome;
	const Memcheck *memcheck = process->test->memcheck;

	if (memcheck && outcome->end <= END_SIGNALLED &&
	    memcheck_judge(memcheck, process->step.flags & STEP_MERGE_OUTPUT ? outcome->out : outcome->err,
	                   process->run, result))
		return TRUE;
	if (ran_out_of_memory(outcome))
		result_fail_by_end(result, process->subject, &(Outcome){.end = END_MEMORY_LIMIT},
		                   &process->step.limits);
	else if (outcome->end != END_EXITED)
		result_fail_by_end(result, process->subject, outcome, &process->step.limits);
	else if (memcheck)
		guard_confirm(process, result);
	return result->verdict != VERDICT_PASSED;
}

/* The worst text decides, so partial credit for one does not hide that another is wrong. */
static gboolean judge_text(const Process *process, Expected *expected, Span actual, Result *result,
                           GError **error)
{
	if (result->verdict == VERDICT_PASSED)
		return compare_texts(process->run, process->test, expected, actual, result, error);
	if (result->credit == 0)
		return TRUE;

	g_auto(Result) later = {
		.measured = result->measured, .cpu_us = result->cpu_us, .peak_memory = result->peak_memory};

	if (!compare_texts(process->run, process->test, expected, actual, &later, error))
		return FALSE;
	if (later.verdict != VERDICT_PASSED && later.credit < result->credit) {
		result_clear(result);
		*result = later;
		later = (Result){};
	}
	return TRUE;
}

gboolean process_judge_texts(const Process *process, Result *result, GError **error)
{
	const Test *test = process->test;
	const Outcome *outcome = &process->outcome;
	Expected *served = test->services ? test->services->expected : NULL;

	if (test->output && !judge_text(process, test->output, span_of_string(outcome->out), result, error))
		return FALSE;
	if (test->errors && !judge_text(process, test->errors, span_of_string(outcome->err), result, error))
		return FALSE;
	if (served && !judge_text(process, served, span_of_string(outcome->result), result, error))
		return FALSE;
	EACH (Expected, expected, test->writes) {
		const File *written = files_get(outcome->files, expected->label);

		if (result->verdict != VERDICT_PASSED && result->credit == 0)
			break;
		if (!written) {
			result->credit = 0;
			result_fail(result, VERDICT_WRONG_OUTPUT, "%s did not write the file %s.",
			            process->subject, expected->label);
			return TRUE;
		}
		if (!judge_text(process, expected, span_of_bytes(written->content), result, error))
			return FALSE;
	}
	return TRUE;
}

/*
 * A main that returns no value leaves whatever was in a register, which is no failure unless the test asks.
 */
static int wanted_status(const Process *process)
{
	const Test *test = process->test;

	return process->status_is_undefined && !yaml_get(test->yaml, "exit") ? EXIT_ANY : test->exit;
}

gboolean process_ended_badly(const Process *process, Result *result)
{
	const Outcome *outcome = &process->outcome;
	int wanted = wanted_status(process);

	if (process_crashed(process, result))
		return TRUE;
	if (wanted == EXIT_ANY || outcome->code == wanted)
		return FALSE;
	if (wanted == 0)
		result_fail_by_end(result, process->subject, outcome, &process->step.limits);
	else
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s exited with status %d instead of %d.",
		            process->subject, outcome->code, wanted);
	return TRUE;
}

gboolean process_judge(const Process *process, Result *result, GError **error)
{
	const Outcome *outcome = &process->outcome;

	if (!process_ended_badly(process, result))
		return process_judge_texts(process, result, error);
	if (!(process->step.flags & STEP_TERMINAL))
		result_show(result, "Output", outcome->out->str, outcome->out->len);
	return TRUE;
}

void process_show_input(const Process *process, Result *result)
{
	if (result->verdict == VERDICT_PASSED)
		return;

	g_autofree char *arguments = quote_arguments(process->test);

	/* A memory check's report is shown already. */
	if (!process->test->memcheck || !result->details)
		result_show_ending(result, "Error output", process->outcome.err);
	result_show(result, "Arguments", arguments, strlen(arguments));
	if (process->test->input)
		result_show_data(result, "Input", span_of_bytes(process->test->input));
}

gboolean test_checks_process(const Test *test)
{
	return (test->services && test->services->expected) || test->output || test->errors ||
	       test->writes->len || test->memcheck || yaml_get(test->yaml, "exit");
}
