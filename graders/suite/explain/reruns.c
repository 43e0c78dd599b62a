/*
 * Conditions that take an experiment: the failed test runs again under a watcher, at a keyboard or under
 * Valgrind. An experiment that cannot be made, as in an image with no compiler, finds nothing.
 */
#include "graders/suite/build.h"
#include "graders/suite/compare.h"
#include "graders/suite/explain/evidence.h"
#include "graders/suite/keyboard.h"

#include <signal.h>
#include <string.h>

static const guchar watch_source[] = {
#embed "graders/suite/shims/watch.c"
};

/* For each visibility apart, so that withheld tests take nothing from the others. */
#define MAX_RERUNS 12
#define VALGRIND_WEIGHT 4
/* A loop at the end of the input shows at once, and the test has used up its whole limit before. */
#define LOOP_CPU_MS 400
#define JAVA_LOOP_CPU_MS 1000
#define MANY_EXCEPTIONS 20

static const Limits tool_limits = {
	.cpu_ms = 10000, .wall_ms = 20000, .memory = GIB, .processes = 64, .output = MIB, .disk = 64 * MIB};

/* A test's process, to be changed and run again. */
typedef struct {
	Step step;
	Words *command, *variables;
	Outcome outcome;
} Rerun;

static void rerun_clear(Rerun *rerun)
{
	g_clear_pointer(&rerun->command, g_ptr_array_unref);
	g_clear_pointer(&rerun->variables, g_ptr_array_unref);
	outcome_clear(&rerun->outcome);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rerun, rerun_clear)

static gboolean rerun_begin(Rerun *rerun, const Evidence *evidence, guint weight)
{
	const Process *process = evidence->process;
	const Test *test = evidence->test;
	guint *reruns = &evidence->run->lab.reruns[test->visibility];

	if (test->services || test->memcheck || *reruns + weight > MAX_RERUNS)
		return FALSE;
	*reruns += weight;
	*rerun = (Rerun){.step = process->step, .command = words_new(NULL), .variables = words_new(NULL)};
	words_add_all(rerun->command, process->command);
	words_add_all(rerun->variables, process->variables);
	/* A dialogue's lines are then read from a file. */
	rerun->step.input = test->input;
	rerun->step.listener = NULL;
	rerun->step.flags = (process->step.flags & STEP_SHOW_LIMITS) | STEP_DROP_EXCESS;
	rerun->step.limits.output = 64 * KIB;
	rerun->step.collect = NULL;
	rerun->step.shared_arguments = 0;
	rerun->step.may_time_itself = FALSE;
	rerun->step.may_give_way = FALSE;
	return TRUE;
}

static gboolean rerun_run(Rerun *rerun, const Evidence *evidence)
{
	g_autoptr(GError) ignored = NULL;

	rerun->step.arguments = words_vector(rerun->command);
	rerun->step.variables = words_vector(rerun->variables);
	return process_run_step(evidence->process, &rerun->step, &rerun->outcome, &ignored);
}

static Layer build_watcher(Container *container, Language language)
{
	g_autoptr(GBytes) source = EMBEDDED(watch_source);
	g_autoptr(Files) files = files_new();
	g_autoptr(Words) command = words_new(language == LANGUAGE_CPP ? "g++" : "gcc", "-shared", "-fPIC",
	                                     "-o", "watch.so", "watch.c", "-lrt", NULL);
	g_autoptr(GError) ignored = NULL;
	g_auto(Outcome) outcome = {};

	files_add(files, "watch.c", MODE_FILE, source);

	Layer layer = container_put(container, files, NULL, &ignored);
	Step step = {.arguments = words_vector(command),
	             .layers = {layer},
	             .flags = STEP_KEEP,
	             .limits = tool_limits};

	if (!layer || !container_run(container, &step, &outcome, &ignored))
		return 0;
	return outcome_succeeded(&outcome) ? layer : 0;
}

static gboolean ran_away(const Outcome *outcome)
{
	return outcome->end == END_CPU_LIMIT || outcome->end == END_OUTPUT_LIMIT ||
	       outcome->end == END_MEMORY_LIMIT;
}

/* A shell or make may stand between, and only tell of the signal. */
static gboolean touched_bad_memory(const Evidence *evidence)
{
	const Outcome *outcome = &evidence->process->outcome;

	if (outcome->end == END_SIGNALLED)
		return outcome->code == SIGSEGV;
	return evidence_says(evidence, "Segmentation fault|SIGSEGV|Sanitizer: SEGV");
}

static Finding watch(const Evidence *evidence)
{
	const Process *process = evidence->process;
	gboolean loops = ran_away(&process->outcome) || evidence->result->verdict == VERDICT_MEMORY_LIMIT;
	gboolean crashed = process->program->language <= LANGUAGE_CPP && touched_bad_memory(evidence);
	Lab *lab = &evidence->run->lab;
	g_auto(Rerun) rerun = {};

	if (!(loops || crashed) || !rerun_begin(&rerun, evidence, 1))
		return FOUND_NOTHING;
	if (!lab->tried_watcher)
		lab->watcher = build_watcher(evidence->run->container, process->program->language);
	lab->tried_watcher = TRUE;
	if (!lab->watcher)
		return FOUND_NOTHING;
	rerun.step.aside = lab->watcher;
	rerun.step.flags |= STEP_RESULT;
	if (loops)
		rerun.step.limits.cpu_ms = MIN(rerun.step.limits.cpu_ms, LOOP_CPU_MS);
	words_add(rerun.variables, "LD_PRELOAD=" ASIDE_FOLDER "/watch.so", NULL);
	if (!rerun_run(&rerun, evidence))
		return FOUND_NOTHING;

	const char *word = rerun.outcome.result->str;

	if (g_str_equal(word, "input"))
		return FOUND_ENDLESS_READING;
	if (crashed && g_str_equal(word, "stack"))
		return FOUND_STACK_OVERFLOW;
	return crashed && g_str_equal(word, "null") ? FOUND_NULL_POINTER : FOUND_NOTHING;
}

/* A Scanner that has met the end asks the kernel no more, but the JVM can log what it throws. */
static gboolean java_retries_for_ever(const Evidence *evidence)
{
	g_auto(Rerun) rerun = {};
	guint count = 0;

	if (!ran_away(&evidence->process->outcome) ||
	    !g_str_equal(evidence->process->command->pdata[0], "java") || !rerun_begin(&rerun, evidence, 1))
		return FALSE;
	g_ptr_array_insert(rerun.command, 1, g_strdup("-Xlog:exceptions=info:stderr"));
	rerun.step.limits.cpu_ms = MIN(rerun.step.limits.cpu_ms, JAVA_LOOP_CPU_MS);
	rerun.step.limits.output = MIB;
	if (!rerun_run(&rerun, evidence))
		return FALSE;
	for (const char *at = rerun.outcome.err->str; at && count < MANY_EXCEPTIONS; count++)
		at = strstr(at + (count > 0), "java/util/NoSuchElementException");
	return count == MANY_EXCEPTIONS;
}

/* At a keyboard, it shows whether the input was used up or only lost. */
static Finding type_for_java(const Evidence *evidence)
{
	gboolean threw = keyboard_java_missed_input(evidence->said);
	g_auto(Rerun) rerun = {};
	Keyboard keyboard;

	if (!threw && !java_retries_for_ever(evidence))
		return FOUND_NOTHING;

	Finding ran_out = threw ? FOUND_INPUT_RAN_OUT : FOUND_ENDLESS_READING;
	g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);

	if (!rerun_begin(&rerun, evidence, 1))
		return FOUND_NOTHING;
	if (!rerun.step.input)
		rerun.step.input = nothing;
	rerun.step.limits.cpu_ms = MIN(rerun.step.limits.cpu_ms, JAVA_LOOP_CPU_MS);
	if (!keyboard_attach(&keyboard, &rerun.step) || !rerun_run(&rerun, evidence))
		return FOUND_NOTHING;

	g_autofree char *errors = text_printable(rerun.outcome.err->str, (gssize)rerun.outcome.err->len);

	if (outcome_succeeded(&rerun.outcome) && !keyboard_java_missed_input(errors))
		return FOUND_RIVAL_READERS;
	if (keyboard.ran_out)
		return ran_out;
	return keyboard_java_missed_input(errors) && keyboard.typed ? FOUND_CLOSED_INPUT : FOUND_NOTHING;
}

static char *found(Evidence *evidence, Finding wanted)
{
	if (!evidence->process)
		return NULL;
	if (evidence->finding == FOUND_NOT_YET) {
		gboolean is_java = evidence->process->program->language == LANGUAGE_JAVA;

		evidence->finding = is_java ? type_for_java(evidence) : watch(evidence);
	}
	return holds_if(evidence->finding == wanted);
}

char *overflows_stack(Evidence *evidence)
{
	if (evidence->process && evidence->test->memcheck)
		return holds_if(evidence_says(
			evidence, "Sanitizer: stack-overflow|^==\\d+== Stack overflow in thread"));
	return found(evidence, FOUND_STACK_OVERFLOW);
}

char *uses_null_pointer(Evidence *evidence)
{
	return found(evidence, FOUND_NULL_POINTER);
}

char *reads_without_end(Evidence *evidence)
{
	return found(evidence, FOUND_ENDLESS_READING);
}

char *reads_for_absent_newline(Evidence *evidence)
{
	if (!evidence->test || !evidence->test->input)
		return NULL;

	Span input = span_of_bytes(evidence->test->input);

	/* Other languages read a last line whole, with or without one. */
	if (span_size(input) == 0 || input.end[-1] == '\n' || !evidence->process ||
	    evidence->process->program->language > LANGUAGE_CPP)
		return NULL;
	return reads_without_end(evidence);
}

char *reads_too_much(Evidence *evidence)
{
	if (!evidence->process)
		return NULL;
	if (evidence->process->waits_for_more ||
	    evidence_says(evidence, "EOFError(: EOF when reading a line)?$"))
		return holds_if(TRUE);
	return found(evidence, FOUND_INPUT_RAN_OUT);
}

/* A program that asks hasNext first throws nothing, and just gets a wrong answer. */
static gboolean is_right_at_keyboard(const Evidence *evidence)
{
	const Test *test = evidence->test;
	g_auto(Rerun) rerun = {};
	Keyboard keyboard;

	if (!test->input || !test->output || !evidence->result->mismatch.label ||
	    evidence->process->step.listener ||
	    !g_str_equal(evidence->result->mismatch.label, test->output->label))
		return FALSE;
	if (!may_make_several_readers(evidence->run) || !rerun_begin(&rerun, evidence, 1))
		return FALSE;
	if (!keyboard_attach(&keyboard, &rerun.step) || !rerun_run(&rerun, evidence))
		return FALSE;
	return compare_would_pass(test, evidence->result->mismatch.expected,
	                          span_of_string(rerun.outcome.out));
}

char *has_rival_readers(Evidence *evidence)
{
	if (!evidence->process || evidence->process->program->language != LANGUAGE_JAVA)
		return NULL;
	if (is_right_at_keyboard(evidence))
		return holds_if(TRUE);
	return found(evidence, FOUND_RIVAL_READERS);
}

char *reads_closed_input(Evidence *evidence)
{
	return found(evidence, FOUND_CLOSED_INPUT);
}

static void note_suspect(Lab *lab, const GString *warnings, Files *own)
{
	g_autofree char *text = text_printable(warnings->str, (gssize)warnings->len);
	g_autoptr(GRegex) warning = g_regex_new(
		"^(?:\\./)?([^:\\n]+):(\\d+):\\d+: warning: [‘'](\\w[\\w.\\[\\]]*)[’'] (is|may be) used uninit",
		G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(warning, text, 0, &match);
	for (; !lab->is_certain && g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *path = g_match_info_fetch(match, 1);
		g_autofree char *verb = g_match_info_fetch(match, 4);
		gboolean is_certain = g_str_equal(verb, "is");

		if (!files_get(own, path) || (lab->suspect && !is_certain))
			continue;
		g_free(lab->suspect);
		lab->suspect = g_match_info_expand_references(match, "'\\3' at \\1:\\2", NULL);
		lab->is_certain = is_certain;
	}
}

/* The warning is the same for printf("%s", 5), so the line that it quotes must have a scanf. */
static char *find_bad_scan(const GString *warnings)
{
	g_autofree char *text = text_printable(warnings->str, (gssize)warnings->len);

	return evidence_match(
		"^(?:\\./)?([^:\\n]+:\\d+):\\d+: warning: format \\S+ expects argument of type [‘'][^*\\n]+\\*[’'], "
		"but argument \\d+ has type [‘'][^*\\n]+\\n.*scanf\\s*\\(",
		text);
}

/* It sees the files of the first build alone, which hold nothing of any test. */
static void ask_compiler(Lab *lab, Run *run, const Program *program)
{
	g_autoptr(GPtrArray) sources = run_own_sources(run, NULL);
	g_autoptr(Words) command = c_compiler(program, program->language);
	g_autoptr(GError) ignored = NULL;
	g_auto(Outcome) outcome = {};

	lab->asked_compiler = TRUE;
	/* Only the optimizer follows a value through a loop. */
	words_add(command, "-S", "-O1", "-Wuninitialized", "-Wmaybe-uninitialized", "-Wformat", "-Wno-error",
	          NULL);
	EACH (File, file, sources)
		if (!path_ends_in(file->path, HEADER_ENDINGS) && language_of_file(file->path) <= LANGUAGE_CPP)
			words_add_path(command, file->path);

	Step step = {.arguments = words_vector(command),
	             .layers = {program->layer},
	             .flags = STEP_DROP_EXCESS,
	             .limits = tool_limits,
	             .keep = 64 * KIB};

	if (!container_run(run->container, &step, &outcome, &ignored))
		return;
	note_suspect(lab, outcome.err, run->project->own);
	lab->bad_scan = find_bad_scan(outcome.err);
}

/* The compiler also warns of paths that no test takes, so Valgrind has the last word if it is there. */
static gboolean confirm_suspect(const Evidence *evidence, const Lab *lab)
{
	static const char *const valgrind[] = {"valgrind", "-q", "--vgdb=no", "--error-exitcode=86",
	                                       "--exit-on-first-error=yes"};
	g_auto(Rerun) rerun = {};

	if (!rerun_begin(&rerun, evidence, VALGRIND_WEIGHT))
		return FALSE;
	for (guint i = 0; i < G_N_ELEMENTS(valgrind); i++)
		g_ptr_array_insert(rerun.command, (int)i, g_strdup(valgrind[i]));
	rerun.step.limits.cpu_ms = 3000;
	rerun.step.limits.wall_ms = 6000;
	rerun.step.limits.memory += 256 * MIB;
	if (!rerun_run(&rerun, evidence))
		return FALSE;
	if (rerun.outcome.end == END_NOT_RUN)
		return lab->is_certain;
	return strstr(rerun.outcome.err->str, " uninitialised ") != NULL;
}

char *uses_unset_variable(Evidence *evidence)
{
	const Process *process = evidence->process;

	if (!process || process->program->language > LANGUAGE_CPP || evidence->test->memcheck)
		return NULL;

	Lab *lab = &evidence->run->lab;

	if (!lab->asked_compiler)
		ask_compiler(lab, evidence->run, process->program);
	return lab->suspect && confirm_suspect(evidence, lab) ? g_strdup(lab->suspect) : NULL;
}

char *scans_without_address(Evidence *evidence)
{
	const Process *process = evidence->process;

	if (!process || process->program->language > LANGUAGE_CPP || !touched_bad_memory(evidence))
		return NULL;

	Lab *lab = &evidence->run->lab;

	if (!lab->asked_compiler)
		ask_compiler(lab, evidence->run, process->program);
	return g_strdup(lab->bad_scan);
}
