#include "graders/suite/program.h"

#include "graders/suite/guard.h"
#include "graders/suite/jvm.h"
#include "graders/suite/older.h"

#include <string.h>

/*
 * javac reports errors in rounds, so each try may blame other files. The last leaves out every unneeded one.
 */
#define MAX_COMPILES 4

Program *program_extend(const Program *first, Files *files, GError **error)
{
	g_autoptr(Program) second = g_memdup2(first, sizeof *first);

	second->command = NULL;
	second->log = g_string_new(NULL);
	second->below = first->layer;
	second->layer = container_put(first->container, files, NULL, error);
	return second->layer ? g_steal_pointer(&second) : NULL;
}

void program_free(Program *program)
{
	g_string_free(program->log, TRUE);
	g_clear_pointer(&program->command, g_ptr_array_unref);
	g_free(program);
}

void program_fail(Program *program, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	/* First, because a long log is cut at its end. */
	g_string_prepend(g_string_prepend_c(program->log, '\n'), message);
	program->built = FALSE;
}

gboolean program_step(Program *program, const Words *command, const Step *more, Outcome *outcome,
                      GError **error)
{
	Step step = more ? *more : (Step){};
	g_autoptr(Words) words = words_new(NULL);

	words_add_all(words, command);
	java_share_classes(program->container, words);
	step.arguments = words_vector(words);
	/* In a second build, only the compiler is certain to run none of the student's code. */
	step.compiles = !program->below || g_str_equal(step.arguments[0], "g++") ? COMPILES_AND_WISHES
	                                                                         : COMPILES_FAST;
	step.flags |=
		STEP_KEEP | STEP_MERGE_OUTPUT | (program->language == LANGUAGE_JAVA ? STEP_SHOW_LIMITS : 0);
	if (!step.limits.cpu_ms)
		step.limits = program->spec->limits;
	step.keep = 64 * KIB;
	step.layers[0] = program->below;
	step.layers[1] = program->layer;
	step.aside = program->compilers;
	step.variables = program->compilers ? guard_build_variables : NULL;
	if (!container_run(program->container, &step, outcome, error))
		return FALSE;
	if (outcome->end == END_NOT_RUN)
		return outcome_fail_not_run(outcome, &step, error);
	if (!older_try(program, &step, outcome, error))
		return FALSE;
	g_string_append_len(program->log, outcome->out->str, (gssize)outcome->out->len);
	if (outcome_succeeded(outcome))
		return TRUE;
	program->built = FALSE;
	if (outcome->end == END_EXITED && outcome->out->len)
		return TRUE;

	g_autofree char *end = outcome_describe(outcome, &step.limits);

	program_fail(program, "The build %s.", end);
	return TRUE;
}

gboolean program_run(Program *program, const Words *command, GError **error)
{
	g_auto(Outcome) outcome = {};

	return program_step(program, command, NULL, &outcome, error);
}

gboolean program_check_sources(const Program *program, GError **error)
{
	const Yaml *patterns = program->spec->sources;
	g_autoptr(GPtrArray) sources = project_sources(program->project);
	g_autofree char *wanted = g_strdup_printf("a %s file", language_name(program->language));

	if (sources->len)
		return TRUE;
	return project_lacks(program->project, patterns ? yaml_at(patterns, 0)->text : wanted, error);
}

static gboolean compile_once(Program *program, CompileCommand command_for, Outcome *outcome, GError **error)
{
	g_autoptr(GPtrArray) sources = project_sources(program->project);
	g_autoptr(Words) command = command_for(program, sources);

	return program_step(program, command, NULL, outcome, error);
}

gboolean program_compile(Program *program, CompileCommand command_for, GError **error)
{
	g_autoptr(GString) before = g_string_new_len(program->log->str, (gssize)program->log->len);
	g_auto(Outcome) first = {}, later = {};

	if (!compile_once(program, command_for, &first, error))
		return FALSE;
	for (int count = 2; !program->built && count <= MAX_COMPILES; count++) {
		const Outcome *last = later.out ? &later : &first;
		gboolean dropped_any = FALSE;

		if (!project_drop_unneeded(program->project, last->out->str, count == MAX_COMPILES,
		                           &dropped_any, error))
			return FALSE;
		if (!dropped_any)
			break;
		program->built = TRUE;
		g_string_assign(program->log, before->str);
		if (!compile_once(program, command_for, &later, error))
			return FALSE;
	}
	/* A dropped file was needed after all, so the student must see the first try's errors too. */
	if (!program->built && later.out && strstr(later.out->str, "undefined reference"))
		g_string_append_len(program->log, first.out->str, (gssize)first.out->len);
	return TRUE;
}
