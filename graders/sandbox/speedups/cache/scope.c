/* Which containers may share what was made beforehand. */
#include "graders/sandbox/speedups/cache/cache.h"
#include "graders/sandbox/speedups/tally.h"

#include <string.h>

/* The variables by which a compiler, an interpreter or the loader finds files. */
#define STEERS_TOOLS "^(\\w*(PATH|HOME|FLAGS)|(LD_|PYTHON|GCC_|CMAKE_|_?JAVA_|JDK_)\\w*|CC|CXX)="
/* Where a student's files can lie. */
#define IS_STUDENTS "[=:\\s'\"IL]/(work|tmp|assignment|dev/shm|var/tmp)\\b"
/* An empty or relative entry of a path is in the working folder. */
#define HAS_RELATIVE_ENTRY "^\\w*(PATH|PRELOAD)=(.*:)?(?!/)"

static gboolean matches(const char *pattern, const char *variable)
{
	return g_regex_match_simple(pattern, variable, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

/* Then a tool that starts without the student's files is not the one that starts with them. */
static gboolean leads_to_students_files(const char *variable)
{
	if (!matches(STEERS_TOOLS, variable))
		return FALSE;
	return matches(IS_STUDENTS, variable) || matches(HAS_RELATIVE_ENTRY, variable);
}

CacheScope *cache_scope_new(Sandbox *sandbox, const ContainerSpec *spec, const char *const *variables)
{
	if (spec->writable || !sandbox_has_speedups(sandbox))
		return NULL;

	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	const char *image = spec->image[0] ? spec->image : sandbox_host_image(sandbox);

	g_checksum_update(sum, (const guchar *)image, (gssize)strlen(image) + 1);
	for (const char *const *variable = variables; variable && *variable; variable++) {
		if (leads_to_students_files(*variable)) {
			tally_note(SPEEDUP_ENVIRONMENT, FALSE);
			return NULL;
		}
		g_checksum_update(sum, (const guchar *)*variable, (gssize)strlen(*variable) + 1);
	}
	if (variables && *variables)
		tally_note(SPEEDUP_ENVIRONMENT, TRUE);

	CacheScope *scope = g_rc_box_new0(CacheScope);

	g_strlcpy(scope->spec.image, spec->image, sizeof scope->spec.image);
	scope->variables = g_strdupv((GStrv)variables);
	scope->prefix =
		g_strdup_printf(SPEEDUPS_CACHE "/" GRADESPOOL_VERSION "-%.32s-", g_checksum_get_string(sum));
	return scope;
}

static void scope_clear(gpointer data)
{
	CacheScope *scope = data;

	g_strfreev(scope->variables);
	g_free(scope->prefix);
}

void cache_scope_unref(CacheScope *scope)
{
	g_rc_box_release_full(scope, scope_clear);
}
