/*
 * Loaded into every process of a build's later try. GCC's compilers proper start again with the leniency that
 * they had up to GCC 12, and C++ in any standard that the environment names. Those flags come first, so the
 * build's own hold.
 */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARK "-DGRADESPOOL_OLDER_STANDARD"
#define MAX_ADDED 9

static int has(char **arguments, const char *wanted)
{
	for (; *arguments; arguments++)
		if (strcmp(*arguments, wanted) == 0)
			return 1;
	return 0;
}

static const char **add_for_cpp(const char **next)
{
	const char *standard = getenv("GRADESPOOL_CPP_STANDARD");

	if (standard && *standard)
		*next++ = standard;
	/* Most of the library's headers used to include this one. */
	*next++ = "-include";
	*next++ = "stdint.h";
	/* Or a function that forgets to return a value is stopped at its end. */
	if (__GNUC__ >= 13)
		*next++ = "-fno-unreachable-traps";
	if (__GNUC__ >= 15)
		*next++ = "-Wno-template-body";
	return next;
}

/* Only glibc passes a constructor its arguments. */
#ifdef __GLIBC__
__attribute__((constructor))
#endif
static void start(int count, char **arguments)
{
	const char *name = basename(arguments[0]);
	int is_c = strcmp(name, "cc1") == 0;
	const char *command[count + MAX_ADDED];
	const char **next = command;

	if ((!is_c && strcmp(name, "cc1plus") != 0) || has(arguments, MARK))
		return;
	*next++ = arguments[0];
	*next++ = MARK;
	if (is_c)
		*next++ = "-std=gnu17";
	else
		next = add_for_cpp(next);
	if (is_c && !has(arguments, "-pedantic-errors"))
		*next++ = "-fpermissive";
	if (__GNUC__ >= 16 && has(arguments, "-Wall"))
		*next++ = "-Wunused-but-set-variable=1";
	memcpy(next, arguments + 1, count * sizeof *next);
	execv("/proc/self/exe", (char **)command);
}
