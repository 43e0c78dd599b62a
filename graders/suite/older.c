#include "graders/suite/older.h"

#include "graders/suite/helper.h"

#define LIBRARY BUILD_OUTPUT "/older.so"
#define NOTE "This was built by the rules of older compilers, since today's refuse it.\n"
/* Only a warning, but the program would be stopped there. */
#define LACKS_RETURN "warning: (no return statement in function returning|control reaches end of) non-void"
#define ANY_ERROR ":\\d+:\\d+: error: "

/* In order. Each is made if the first build's messages match, until one succeeds. */
static const struct {
	const char *messages, *cpp_standard;
} tries[] = {
	{LACKS_RETURN "|<cstdint>|-Wtemplate-body|-Werror=unused-but-set", ""},
	{ANY_ERROR, "-std=gnu++17"},
	{"error: .*(is ambiguous|dynamic exception specifications|random_shuffle|auto_ptr)", "-std=gnu++14"},
};

static const char library_source[] = {
#embed "graders/suite/shims/older_standard.c" suffix(, 0)
};

static const char build_script[] =
	"mkdir -p " BUILD_OUTPUT "; printf %s \"$1\" | gcc -std=gnu11 -w -shared -fPIC -o " LIBRARY " -xc -";

static guint count_compiler_errors(const Outcome *outcome)
{
	g_autoptr(GRegex) pattern = g_regex_new(ANY_ERROR, G_REGEX_RAW, 0, NULL);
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

/* Of two that fail, the one with fewer errors is by the standard that the student wrote for. */
static gboolean is_better(const Outcome *later, const Outcome *best)
{
	if (outcome_succeeded(later))
		return TRUE;
	if (later->end != END_EXITED || g_strrstr(later->out->str, "unrecognized command"))
		return FALSE;
	return count_compiler_errors(later) < count_compiler_errors(best);
}

static gboolean run_again(Program *program, const Step *first, const char *cpp_standard, Outcome *outcome,
                          GError **error)
{
	g_auto(GStrv) variables = g_strdupv((GStrv)first->variables);
	const char *preloaded = g_environ_getenv(variables, "LD_PRELOAD");
	g_autofree char *libraries = g_strjoin(" ", ASIDE_FOLDER "/" LIBRARY, preloaded, NULL);
	Step step = *first;

	variables = g_environ_setenv(variables, "LD_PRELOAD", libraries, TRUE);
	variables = g_environ_setenv(variables, "GRADESPOOL_CPP_STANDARD", cpp_standard, TRUE);
	/* Or make would keep what the first try built. */
	variables = g_environ_setenv(variables, "MAKEFLAGS", "-B", TRUE);
	step.variables = (const char *const *)variables;
	step.aside = program->older;
	step.compiles = COMPILES_PLAINLY;
	return container_run(program->container, &step, outcome, error);
}

gboolean older_try(Program *program, const Step *step, Outcome *outcome, GError **error)
{
	gboolean had_built = outcome_succeeded(outcome);
	g_autofree char *messages = g_strdup(outcome->out->str);

	if (outcome->end != END_EXITED || !*messages || (had_built && program->language == LANGUAGE_C))
		return TRUE;
	for (gsize i = 0; i < (had_built ? 1 : G_N_ELEMENTS(tries)); i++) {
		g_auto(Outcome) later = {};

		if (!g_regex_match_simple(had_built ? LACKS_RETURN : tries[i].messages, messages, G_REGEX_RAW,
		                          0))
			continue;
		if (!program->older && !build_library(program, error))
			return FALSE;
		if (!program->older)
			return TRUE;
		if (!run_again(program, step, tries[i].cpp_standard, &later, error))
			return FALSE;
		if (is_better(&later, outcome)) {
			outcome_clear(outcome);
			*outcome = later;
			later = (Outcome){};
		}
		if (outcome_succeeded(outcome))
			break;
	}
	if (!had_built && outcome_succeeded(outcome))
		g_string_prepend(outcome->out, NOTE);
	return TRUE;
}
