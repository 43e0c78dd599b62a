/* Links each of the image's packaged GCCs to the stand-ins of speedups/tools/, which COMPILER_PATH leads to.
 */
#include "graders/sandbox/agent/confined/confined.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_link(const char *real)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, STAND_INS "%s", real);
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	/* Without it, GCC finds its own program. */
	if (symlink(SPEEDUPS "/tools", path) < 0)
		return;
}

void stand_ins_add(void)
{
	glob_t real;

	if (access(SPEEDUPS, F_OK) < 0)
		return;
	if (glob("/usr/{lib,libexec}/gcc/*/*/{cc1plus,collect2}", GLOB_BRACE, NULL, &real) != 0)
		return;
	for (char **path = real.gl_pathv; *path; path++)
		add_link(*path);
	globfree(&real);
}
