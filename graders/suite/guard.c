#include "graders/suite/guard.h"

#include "graders/source/source.h"
#include "graders/suite/helper.h"
#include "graders/suite/memcheck.h"
#include "graders/suite/services.h"

#include <string.h>

#define MARKS BUILD_OUTPUT "/marks-"
#define FINDING_STATUS 86
#define ANY_LINK_ORDER "ASAN_OPTIONS=verify_asan_link_order=0"
/* Those that memcheck_compilers.c disarms with a macro, which a source could take back. */
#define EXEMPTIONS                                                                                           \
	"no_sanitize __no_sanitize__ no_sanitize_address __no_sanitize_address__ no_sanitize_undefined "     \
	"__no_sanitize_undefined__ no_address_safety_analysis __no_address_safety_analysis__ "               \
	"disable_sanitizer_instrumentation __disable_sanitizer_instrumentation__"

static const guchar compilers_source[] = {
#embed "graders/suite/shims/memcheck_compilers.c"
};
static const guchar guard_source[] = {
#embed "graders/suite/shims/memcheck_guard.c"
};

const char *const guard_build_variables[] = {"LD_PRELOAD=" ASIDE_FOLDER "/" BUILD_OUTPUT "/compilers.so",
                                             ANY_LINK_ORDER, NULL};

/*
 * $1 is the program that starts the tool, and $2 the compiler's flags. The guard goes wherever a loader's
 * $LIB may point, so that a 32-bit program finds one of its own if the image can build it. Musl takes $LIB as
 * it is.
 */
static const char build_script[] =
	"cd " BUILD_OUTPUT "\n"
	"command -v \"$1\" >/dev/null || { echo \"the image has no $1\"; exit 1; }\n"
	"cc=$(command -v gcc || command -v cc || command -v clang) || { echo the image has no gcc; exit 1; }\n"
	"build() { \"$cc\" -std=gnu11 -w -shared -fPIC \"$@\" -ldl; }\n"
	"place() { for lib in $2; do mkdir -p guard/$lib; cp $1 guard/$lib/guard.so; done; rm $1; }\n"
	"arch=$(\"$cc\" -print-multiarch || :)\n"
	"build -o compilers.so compilers.c \"-DFLAGS=$2\"\n"
	"build -o 64.so guard.c\n"
	"place 64.so \"lib lib64 lib/$arch \\$LIB\"\n"
	"if build -m32 -idirafter /usr/include/$arch -o 32.so guard.c 2>/dev/null; then\n"
	"  place 32.so \"lib32 lib/i386-linux-gnu $(\"$cc\" -m32 -print-multi-os-directory | tr -d ./)\"\n"
	"fi\n"
	"rm compilers.c guard.c";

static char *as_c_strings(const char *flags)
{
	g_auto(GStrv) words = g_strsplit(flags, " ", -1);
	g_autofree char *inner = g_strjoinv("\",\"", words);

	return g_strdup_printf("\"%s\"", inner);
}

Layer guard_build(Container *container, const Memcheck *memcheck, GError **error)
{
	g_autoptr(GBytes) compilers = EMBEDDED(compilers_source);
	g_autoptr(GBytes) guard = EMBEDDED(guard_source);
	g_autoptr(Files) files = files_new();
	g_autofree char *flags = as_c_strings(memcheck->compiler_flags);
	const char *command[] = {"sh", "-ec", build_script, "sh", memcheck->prefix[0], flags, NULL};
	Step step = {.arguments = command, .flags = STEP_KEEP | STEP_MERGE_OUTPUT, .limits = helper_limits};
	g_auto(Outcome) outcome = {};

	files_add(files, BUILD_OUTPUT, MODE_FOLDER, NULL);
	files_add(files, BUILD_OUTPUT "/compilers.c", MODE_FILE, compilers);
	files_add(files, BUILD_OUTPUT "/guard.c", MODE_FILE, guard);
	step.layers[0] = container_put(container, files, NULL, error);
	if (!step.layers[0] || !container_run(container, &step, &outcome, error))
		return 0;
	if (outcome_succeeded(&outcome))
		return step.layers[0];
	fail(error, FAULT_GRADER, "cannot set up 'memcheck: %s': %.2000s", memcheck->name, outcome.out->str);
	return 0;
}

void guard_attach(Process *process)
{
	g_autofree char *tool = g_strjoinv(" ", (char **)process->test->memcheck->prefix);

	/* A new name each time, so that a build cannot leave the marks in advance. */
	process->marks = g_random_int();
	/* On top, where nothing that the build made can hide it. */
	process->step.layers[WIRE_MAX_LAYERS - 1] = process->program->compilers;
	words_add(process->variables, "LD_PRELOAD=" WORK_FOLDER "/" BUILD_OUTPUT "/guard/$LIB/guard.so",
	          ANY_LINK_ORDER, NULL);
	words_add_printf(process->variables, "GRADESPOOL_TOOL=%s", tool);
	words_add_printf(process->variables, "GRADESPOOL_MARKS=" WORK_FOLDER "/" MARKS "%08x",
	                 process->marks);
	words_add_printf(process->collect, MARKS "%08x", process->marks);
}

static gboolean has_mark(const Process *process, const char *name)
{
	g_autofree char *path = g_strdup_printf(MARKS "%08x/%s", process->marks, name);

	return files_get(process->outcome.files, path) != NULL;
}

/* The place where a source gives an exempting attribute its meaning back, or NULL. */
static char *find_exemption(Run *run)
{
	g_autoptr(GPtrArray) files = project_graded(run->project);

	EACH (File, file, files) {
		const Source *source = run_source(run, file);

		for (gint64 at = 0; at < source->tokens->len; at++)
			if (token_is(source_token(source, at), "undef define") &&
			    token_is(source_token(source, at + 1), EXEMPTIONS))
				return g_strdup_printf("%s:%u", file->path, source_token(source, at)->line);
	}
	return NULL;
}

static void fail_unchecked(Result *result, const char *cause)
{
	result_fail(result, VERDICT_RUNTIME_ERROR, "The memory check could not be made: %s.", cause);
}

static void fail_tampered(Result *result, const char *cause)
{
	fail_unchecked(result, cause);
	result_flag(result, "memcheck", cause);
}

void guard_confirm(const Process *process, Result *result)
{
	const Test *test = process->test;
	gboolean is_valgrind = g_str_equal(test->memcheck->name, "valgrind");
	/* Such a test stops the program once its service is done. */
	gboolean may_be_stopped = test->services && test->services->expected;
	gboolean has_tools_status = process->outcome.code == FINDING_STATUS && test->exit != FINDING_STATUS;
	g_autofree char *exemption = is_valgrind ? NULL : find_exemption(process->run);

	if (exemption) {
		g_autofree char *cause = g_strdup_printf("%s exempts code from the sanitizers", exemption);

		fail_tampered(result, cause);
	} else if (has_mark(process, "tampered")) {
		fail_tampered(result, is_valgrind ? "the program has client requests, which steer Valgrind"
		                                  : "the program has settings of its own for the sanitizers, "
		                                    "such as __asan_default_options");
	} else if (has_mark(process, "found") || has_tools_status) {
		result_fail(result, VERDICT_RUNTIME_ERROR,
		            "The memory check failed. Its report is lost, since the error output was closed, "
		            "redirected or very long.");
	} else if (!has_mark(process, "started")) {
		fail_unchecked(
			result,
			"what ran was not compiled for it. Build the program from its sources with gcc or clang and the "
			"shared C library, and do not clear the environment or LD_PRELOAD");
	} else if (!has_mark(process, "finished") && !may_be_stopped) {
		fail_unchecked(result, "the program ended before the search for leaks. Return from main or "
		                       "call exit, and leave the error output open");
	}
}
