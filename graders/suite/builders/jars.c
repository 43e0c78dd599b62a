#include "graders/suite/builders/jars.h"

#include "graders/source/manifest.h"

#include <string.h>

#define MAX_LIBRARIES 200

static const char finder_source[] = {
#embed "graders/suite/shims/find_jars.sh" suffix(, 0)
};

typedef struct {
	GHashTable *seen; /* each GROUP:ARTIFACT, of which the first version that is asked for counts */
	Words *waiting;
} Search;

/* The runner is built with the image's JUnit, and a second one beside it would break it. */
static gboolean is_junit(const char *library)
{
	return g_regex_match_simple("^(junit|org\\.(junit|opentest4j|apiguardian))[.:]", library, G_REGEX_RAW,
	                            0);
}

static char *less_version(const char *library)
{
	return g_strndup(library, strrchr(library, ':') - library);
}

static void ask_for(Search *search, const char *path, GBytes *content, gboolean for_users)
{
	g_autoptr(Manifest) manifest = manifest_read(path, content, for_users);

	EACH (char, library, manifest->libraries)
		if (!is_junit(library) && g_hash_table_size(search->seen) < MAX_LIBRARIES &&
		    g_hash_table_add(search->seen, less_version(library)))
			words_add(search->waiting, library, NULL);
}

static Span next_text(Span *rest)
{
	Span text = {rest->start, rest->start + strnlen(rest->start, span_size(*rest))};

	rest->start = text.end + (text.end < rest->end);
	return text;
}

/* Looks for those that are waiting, which makes those that they need wait in turn. `missing` may be NULL. */
static gboolean find_waiting(Program *program, Search *search, Words *missing, GError **error)
{
	g_autoptr(Words) wanted = g_steal_pointer(&search->waiting);
	g_autoptr(Words) command = words_new("sh", "-c", finder_source, "sh", NULL);
	g_auto(Outcome) outcome = {};

	search->waiting = words_new(NULL);
	words_add_all(command, wanted);

	Step step = {.arguments = words_vector(command),
	             .layers = {program->layer},
	             .limits = program->spec->limits};

	if (!container_run(program->container, &step, &outcome, error))
		return FALSE;
	if (!outcome_succeeded(&outcome))
		return fail(error, FAULT_GRADER, "the search for Java libraries failed: %.500s",
		            outcome.err->str);

	Span rest = span_of_string(outcome.out);

	EACH (char, library, wanted) {
		Span jar = next_text(&rest), pom = next_text(&rest);
		g_autoptr(GBytes) content = g_bytes_new_static(pom.start, span_size(pom));

		if (span_size(jar))
			g_ptr_array_add(program->project->jars, g_strndup(jar.start, span_size(jar)));
		else if (missing)
			g_ptr_array_add(missing, less_version(library));
		ask_for(search, "pom.xml", content, TRUE);
	}
	return TRUE;
}

gboolean jars_find(Program *program, GError **error)
{
	Project *project = program->project;

	if (project->jars)
		return TRUE;

	g_autoptr(GPtrArray) manifests = project_manifests(project);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Search search = {seen, words_new(NULL)};
	gboolean is_sound = TRUE;

	project->jars = words_new(NULL);
	project->missing_jars = words_new(NULL);
	EACH (File, file, manifests)
		ask_for(&search, file->path, file->content, FALSE);
	for (guint round = 0; is_sound && search.waiting->len; round++)
		is_sound = find_waiting(program, &search, round == 0 ? project->missing_jars : NULL, error);
	g_ptr_array_unref(search.waiting);
	return is_sound;
}

void jars_explain(Program *program)
{
	const Words *missing = program->project->missing_jars;

	if (program->built || !missing || missing->len == 0 ||
	    !g_regex_match_simple("error: package \\S+ does not exist", program->log->str, G_REGEX_RAW, 0))
		return;

	g_autofree char *names = g_strjoinv(", ", (char **)missing->pdata);

	program_fail(
		program,
		"The project asks for %.500s, which is not installed here, and nothing can be downloaded. Do "
		"without it, or ask the course staff to install it.\n",
		names);
}
