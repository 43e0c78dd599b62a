#include "graders/suite/older.h"

#include "graders/suite/helper.h"

#define LIBRARY BUILD_OUTPUT "/older.so"
#define NOTE "This was built by the rules of older compilers (C17, C++17), since today's refuse it.\n"

static const char library_source[] = {
#embed "graders/suite/shims/older_standard.c" suffix(, 0)
};

static const char build_script[] =
	"mkdir -p " BUILD_OUTPUT "; printf %s \"$1\" | gcc -std=gnu11 -w -shared -fPIC -o " LIBRARY " -xc -";

static guint count_compiler_errors(const Outcome *outcome)
{
	g_autoptr(GRegex) pattern = g_regex_new(":\\d+:\\d+: error: ", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	guint count = 0;

	g_regex_match_full(pattern, outcome->out->str, (gssize)outcome->out->len, 0, 0, &match, NULL);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL))
		count++;
	return count;
}

/* In a layer that the student's build cannot write to. An image without gcc leaves it 0. */
static gboolean build_library(Program *program, GError **error)
{
	g_autoptr(Files) nothing = files_new();
	const char *command[] = {"sh", "-ec", build_script, "sh", library_source, NULL};
	Step step = {.arguments = command, .flags = STEP_KEEP, .limits = helper_limits};
	g_auto(Outcome) outcome = {};

	step.layers[0] = program->compilers ? program->compilers
	                                    : container_put(program->container, nothing, NULL, error);
	if (!step.layers[0] || !container_run(program->container, &step, &outcome, error))
		return FALSE;
	if (outcome_succeeded(&outcome))
		program->older = step.layers[0];
	return TRUE;
}

/* If both fail, the one with fewer errors is by the standard that the student wrote for. */
static gboolean is_better(const Outcome *second, const Outcome *first)
{
	if (outcome_succeeded(second))
		return TRUE;
	if (second->end != END_EXITED || g_strrstr(second->out->str, "unrecognized command"))
		return FALSE;
	return count_compiler_errors(second) < count_compiler_errors(first);
}

gboolean older_try(Program *program, const Step *failed, Outcome *outcome, GError **error)
{
	if (outcome->end != END_EXITED || count_compiler_errors(outcome) == 0)
		return TRUE;
	if (!program->older && !build_library(program, error))
		return FALSE;
	if (!program->older)
		return TRUE;

	g_auto(GStrv) variables = g_strdupv((GStrv)failed->variables);
	const char *preloaded = g_environ_getenv(variables, "LD_PRELOAD");
	g_autofree char *libraries = g_strjoin(" ", ASIDE_FOLDER "/" LIBRARY, preloaded, NULL);
	g_auto(Outcome) second = {};
	Step step = *failed;

	variables = g_environ_setenv(variables, "LD_PRELOAD", libraries, TRUE);
	step.variables = (const char *const *)variables;
	step.aside = program->older;
	step.compiles = COMPILES_PLAINLY;
	if (!container_run(program->container, &step, &second, error))
		return FALSE;
	if (!is_better(&second, outcome))
		return TRUE;
	if (outcome_succeeded(&second))
		g_string_prepend(second.out, NOTE);

	Outcome first = *outcome;

	*outcome = second;
	second = first;
	return TRUE;
}
