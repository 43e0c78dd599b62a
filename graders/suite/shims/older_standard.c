/*
 * Loaded into every process of a build that has failed. GCC's compilers proper start again with the standard
 * and the leniency that they had up to GCC 13. Those flags come first, so a standard that the build names
 * holds.
 */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARK "-DGRADESPOOL_OLDER_STANDARD"

static const char *const for_c[] = {MARK, "-std=gnu17", "-fpermissive", NULL};
/* Most of the library's headers used to include this one. */
static const char *const for_cpp[] = {MARK, "-std=gnu++17", "-include", "stdint.h", NULL};

/* Only glibc passes a constructor its arguments. */
#ifdef __GLIBC__
__attribute__((constructor))
#endif
static void start(int count, char **arguments)
{
	const char *name = basename(arguments[0]);
	const char *const *added = strcmp(name, "cc1") == 0 ? for_c : for_cpp;
	const char *command[count + 5];
	const char **next = command;

	if (strcmp(name, "cc1") != 0 && strcmp(name, "cc1plus") != 0)
		return;
	/* -fpermissive would undo the second. */
	for (int i = 1; i < count; i++)
		if (strcmp(arguments[i], MARK) == 0 || strcmp(arguments[i], "-pedantic-errors") == 0)
			return;
	*next++ = arguments[0];
	while (*added)
		*next++ = *added++;
	memcpy(next, arguments + 1, count * sizeof *next);
	execv("/proc/self/exe", (char **)command);
}
