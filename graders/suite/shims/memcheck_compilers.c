/*
 * Loaded into every process of a build for a memory check. One that is a compiler starts again with the
 * check's flags last, so it makes no difference by what name or path a Makefile or CMake calls it.
 *
 * FLAGS, from the command line, is those flags as a list of strings.
 */
#define _GNU_SOURCE
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MARK "-DGRADESPOOL_MEMCHECK"
#define DISARM(name) "-D" name "=gradespool_" name
#define DISARM_ATTRIBUTE(name) DISARM(name), DISARM("__" name "__")

/* Under other names, the hooks and attributes that would turn a tool off mean nothing to it. */
static const char *const added[] = {
	FLAGS,
	"-DNVALGRIND=1",
	"-Wno-attributes",
	DISARM("__asan_default_options"),
	DISARM("__asan_default_suppressions"),
	DISARM("__asan_on_error"),
	DISARM("__lsan_default_options"),
	DISARM("__lsan_default_suppressions"),
	DISARM("__lsan_is_turned_off"),
	DISARM("__ubsan_default_options"),
	DISARM_ATTRIBUTE("no_sanitize"),
	DISARM_ATTRIBUTE("no_sanitize_address"),
	DISARM_ATTRIBUTE("no_sanitize_undefined"),
	DISARM_ATTRIBUTE("no_address_safety_analysis"),
	DISARM_ATTRIBUTE("disable_sanitizer_instrumentation"),
	MARK,
};

/* No tool can replace the malloc of a static program. The rest exempt some of the code. */
static const char *const dropped[] = {
	"-static", "--static", "-static-pie",    "--static-pie",       "-static-lib*san",
	"-asan-*", "asan-*=*", "--param=asan-*", "-fsanitize-*list=*", "-mllvm=-asan-*",
	NULL,
};

static const char *const compilers[] = {
	"cc",      "c++",          "g[c+][c+]",          "g[c+][c+]-[0-9]*",          "clang",
	"clang++", "clang-[0-9]*", "*-linux-*g[c+][c+]", "*-linux-*g[c+][c+]-[0-9]*", NULL,
};

static int matches_any(const char *text, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return 1;
	return 0;
}

/* The arguments, each with its NUL. Only glibc would pass them to a constructor. */
static char *read_arguments(size_t *size)
{
	FILE *in = fopen("/proc/self/cmdline", "r");
	char *text = NULL;
	FILE *out = in ? open_memstream(&text, size) : NULL;
	int c;

	if (!out)
		return NULL;
	while ((c = getc(in)) != EOF)
		putc(c, out);
	fclose(in);
	fclose(out);
	return text;
}

/* Clang would link its sanitizers into the program, where the guard cannot stand before them. */
static const char **add_shared_runtime(const char **next, const char *clang)
{
	char *pattern, *option;
	glob_t found;

	if (asprintf(&pattern, "%.*s/../lib*/clang/*/lib/*/libclang_rt.asan*.so",
	             (int)(strrchr(clang, '/') - clang), clang) < 0 ||
	    glob(pattern, 0, NULL, &found) != 0)
		return next;

	const char *runtime = found.gl_pathv[found.gl_pathc - 1];

	if (asprintf(&option, "-Wl,-rpath,%.*s", (int)(strrchr(runtime, '/') - runtime), runtime) < 0)
		return next;
	*next++ = "-Qunused-arguments";
	*next++ = "-shared-libasan";
	*next++ = option;
	return next;
}

static void restart(const char *path, const char *arguments, size_t size)
{
	const char **command = calloc(size + COUNT(added) + 4, sizeof *command);
	const char **next = command;
	int has_input = 0;

	if (!command)
		return;
	*next++ = arguments;
	for (const char *word = strchr(arguments, 0) + 1; word < arguments + size;
	     word = strchr(word, 0) + 1) {
		/* The second is one of Clang's own passes. */
		if (strcmp(word, MARK) == 0 || strncmp(word, "-cc1", 4) == 0)
			return;
		has_input |= word[0] != '-' || word[1] == '\0';
		if (!matches_any(word, dropped))
			*next++ = word;
		else if (strcmp(next[-1], "--param") == 0 || strcmp(next[-1], "-mllvm") == 0)
			next--;
	}
	if (!has_input)
		return;
	for (size_t i = 0; i < COUNT(added); i++)
		*next++ = added[i];
	if (strstr(strrchr(path, '/'), "clang"))
		next = add_shared_runtime(next, path);
	*next = NULL;
	execv(path, (char **)command);
}

__attribute__((constructor)) static void start(void)
{
	static char path[PATH_MAX];
	size_t size = 0;

	/* What the student has built is no compiler, whatever its name. */
	if (readlink("/proc/self/exe", path, sizeof path - 1) <= 0 || strncmp(path, "/work/", 6) == 0 ||
	    !matches_any(strrchr(path, '/') + 1, compilers))
		return;

	const char *arguments = read_arguments(&size);

	if (arguments && size > 0)
		restart(path, arguments, size);
}
