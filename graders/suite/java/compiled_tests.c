#include "graders/suite/java/compiled_tests.h"

#include "graders/suite/build.h"
#include "graders/suite/java/signatures.h"

#include <string.h>

static const Limits fetching_limits = {
	.cpu_ms = 5000, .wall_ms = 10000, .memory = 64 * MIB, .processes = 8, .output = 4 * MIB, .disk = MIB};

/* Sets `files` to NULL if the folder holds too much. */
static gboolean fetch(const Program *program, const char *folder, Files **files, GError **error)
{
	g_auto(Outcome) outcome = {};
	Step step = {.arguments = (const char *[]){"true", NULL},
	             .layers = {program->below, program->layer},
	             .limits = fetching_limits,
	             .collect = (const char *[]){folder, NULL}};

	if (!container_run(program->container, &step, &outcome, error))
		return FALSE;
	*files = outcome_succeeded(&outcome) ? g_tree_ref(outcome.files) : NULL;
	return TRUE;
}

static GString *join_sources(const Unit *unit)
{
	g_autoptr(GPtrArray) sources = language_sources(unit->files, LANGUAGE_JAVA);
	GString *joined = g_string_new(NULL);

	EACH (File, file, sources) {
		Span content = span_of_bytes(file->content);

		g_string_append_len(joined, content.start, (gssize)span_size(content));
	}
	return joined;
}

/* Sets `memo` to a name for all that the tests' build depends on, or to NULL if that is not known. */
static gboolean name_build(const Suite *suite, const Unit *unit, const Program *program, char **memo,
                           GError **error)
{
	g_autoptr(Files) fetched = NULL;

	/* A flag can make an error of a warning. */
	if (unit->spec.flags || !junit_has_only_classes(unit) || !java_has_only_classes(program))
		return TRUE;
	if (!fetch(program, JAVA_CLASSES, &fetched, error))
		return FALSE;
	if (!fetched)
		return TRUE;

	g_autoptr(Files) classes = files_below(fetched, JAVA_CLASSES);
	g_autoptr(GString) sources = join_sources(unit);
	g_autofree char *signatures =
		strlen(sources->str) == sources->len ? signatures_describe(classes, sources->str) : NULL;

	if (!signatures)
		return TRUE;

	g_autofree char *all = g_strconcat(suite_image(suite), "\n", signatures, NULL);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);

	*memo = g_strconcat(unit->memo, "/compiled-", digest, NULL);
	return TRUE;
}

gboolean compiled_tests_remember(Suite *suite, const Unit *unit, const Program *solution,
                                 const Program *second, GError **error)
{
	g_autofree char *memo = NULL;
	g_autoptr(Files) classes = NULL;

	if (!name_build(suite, unit, solution, &memo, error))
		return FALSE;
	if (memo && !fetch(second, JUNIT_CLASSES, &classes, error))
		return FALSE;
	if (classes)
		suite_remember_files(suite, memo, classes);
	return TRUE;
}

gboolean compiled_tests_recall(const Suite *suite, const Unit *unit, const Program *program, Files **classes,
                               GError **error)
{
	g_autofree char *memo = NULL;

	if (!name_build(suite, unit, program, &memo, error))
		return FALSE;
	*classes = memo ? suite_recall_files(suite, memo) : NULL;
	return TRUE;
}
