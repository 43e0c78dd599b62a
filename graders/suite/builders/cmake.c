/* The project's CMakeLists.txt, and one of its executables. */
#include "graders/project/names.h"
#include "graders/suite/program.h"

#include <string.h>

#define BINARY_FOLDER BUILD_OUTPUT "/cmake"
#define API_FOLDER BINARY_FOLDER "/.cmake/api/v1"
/* Nothing but comments and the least version comes before project(). */
#define STARTS_WITH_PROJECT "^(?:\\s|#(?!\\[).*+|cmake_minimum_required\\s*\\([\\w\\s.]*\\))*+project\\s*\\("

static gboolean is_made_of(const json_t *target, const File *file)
{
	const json_t *source;
	gsize i;

	json_array_foreach (json_object_get(target, "sources"), i, source)
		if (g_str_equal(path_name(json_get_text(source, "path") ? json_get_text(source, "path") : ""),
		                path_name(file->path)))
			return TRUE;
	return FALSE;
}

/* The lower, the likelier it is the program: by what it is made of, its name, and where it is declared. */
static gint64 rank_of(const Program *program, json_t *target)
{
	static const char *const usual[] = {"main", "build", "demo"};
	const char *name = json_get_text(target, "name"),
		   *folder = json_get_text(json_object_get(target, "paths"), "source");
	const json_t *places = json_object_get(json_object_get(target, "backtraceGraph"), "nodes");
	const json_t *place =
		json_array_get(places, json_integer_value(json_object_get(target, "backtrace")));

	if (!name || !folder || !json_says(target, "type", "EXECUTABLE") ||
	    (program->spec->target && !g_str_equal(name, program->spec->target)))
		return G_MAXINT64;

	gboolean has_entry = program->project->entry && is_made_of(target, program->project->entry);

	if (has_entry && program->project->entry_is_certain && !path_suggests_test(name))
		return G_MININT64;
	for (gsize i = 0; i < G_N_ELEMENTS(usual); i++)
		if (g_str_equal(name, usual[i]))
			return (gint64)i - (gint64)G_N_ELEMENTS(usual);

	gint64 depth = g_str_equal(folder, ".") ? 0 : path_depth(folder) + 1;

	/* Each term outweighs all that follow it. */
	return (gint64)!has_entry << 48 | depth << 16 |
	       (guint16)json_integer_value(json_object_get(place, "line"));
}

static json_t *choose_target(const Program *program, Files *replies)
{
	g_autoptr(GPtrArray) descriptions = files_glob(replies, API_FOLDER "/reply/target-*.json");
	gint64 least = G_MAXINT64;
	json_t *best = NULL;

	EACH (File, file, descriptions) {
		json_auto_t *target = json_from_bytes(file->content, 0);
		gint64 rank = rank_of(program, target);

		if (rank < least) {
			least = rank;
			json_decref(best);
			best = json_incref(target);
		}
	}
	return best;
}

static const char detect_compilers[] =
	"echo 'project(probe C CXX)' >CMakeLists.txt; cmake -Wno-dev -B made; cd made\n"
	"sed -i -E '/^(CMAKE_(PROJECT|HOME_DIRECTORY|CACHEFILE_DIR|BACKWARDS)|probe_|[A-Z]+_OUTPUT_PATH|\\/\\/)/d' CMakeCache.txt\n"
	"tar -cf ../entry CMakeCache.txt CMakeFiles/*/CMake*.cmake CMakeFiles/CMake[CO]*";

/* What CMake finds out about the compilers, as a tar; unless something could change that before project()
 * asks. */
static char *find_detection(const Program *program, const File *lists)
{
	gsize size;
	const char *data = bytes_text(lists->content, &size);
	g_autofree char *start = g_strndup(data, MIN(size, 4 * KIB));

	if (program->spec->flags || program->compilers)
		return NULL;
	if (!g_regex_match_simple(STARTS_WITH_PROJECT, start, G_REGEX_CASELESS | G_REGEX_RAW, 0))
		return NULL;
	return container_cached(program->container, "cmake.tar", detect_compilers);
}

static gboolean configure(Program *program, const File *lists, Outcome *outcome, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(lists->path),
			*detection = find_detection(program, lists);
	g_autoptr(Words) prepare =
		words_new("sh", "-c",
	                  "mkdir -p " API_FOLDER "/query && : >" API_FOLDER "/query/codemodel-v2 && "
	                  "{ [ -e \"$1/CMakeLists.txt\" ] || cp -- \"$2\" \"$1/CMakeLists.txt\"; } && "
	                  "{ [ ! -e \"$3\" ] || tar -xmf \"$3\" -C " BINARY_FOLDER "; }",
	                  "sh", folder, lists->path, detection, NULL);
	g_autoptr(Words) command = words_new("cmake", "--log-level=WARNING", "-Wno-dev", "-Wno-deprecated",
	                                     "-DCMAKE_RULE_MESSAGES=OFF", "-DCMAKE_TARGET_MESSAGES=OFF", "-B",
	                                     BINARY_FOLDER, NULL);

	words_add_printf(command, "-S./%s", folder);
	fields_add_words(command, program->spec->flags);
	if (!program_run(program, prepare, error))
		return FALSE;
	return program_step(program, command, &(Step){.collect = (const char *[]){API_FOLDER "/reply", NULL}},
	                    outcome, error);
}

static gboolean build(Program *program, GError **error)
{
	g_auto(Outcome) outcome = {};
	const File *lists = program->project->build_file;

	if (!lists)
		return project_lacks(program->project, "a CMakeLists.txt", error);
	if (!configure(program, lists, &outcome, error))
		return FALSE;
	if (!program->built)
		return TRUE;
	/* The output of a configuration that worked tells the student nothing. */
	g_string_truncate(program->log, 0);

	json_auto_t *target = choose_target(program, outcome.files);
	const char *path = json_get_text(json_array_get(json_object_get(target, "artifacts"), 0), "path");
	const char *name =
		program->uses & USES_PROGRAM ? json_get_text(target, "name") : program->spec->target;
	g_autoptr(Words) command =
		words_new("cmake", "--build", BINARY_FOLDER, name ? "--target" : NULL, name, NULL);

	if (!path && program->uses & USES_PROGRAM) {
		program_fail(program, "CMakeLists.txt has no add_executable(%s ...).",
		             program->spec->target ? program->spec->target : "main");
		return TRUE;
	}
	if (path) {
		program->command = words_new(NULL);
		words_add_printf(program->command, "%s%s",
		                 *path == '/' ? "" : WORK_FOLDER "/" BINARY_FOLDER "/", path);
	}
	return program_run(program, command, error);
}

const Builder builder_cmake = {
	.name = "cmake",
	.language = LANGUAGE_NONE,
	.keys = "flags target libs",
	.usual_file = "CMakeLists.txt",
	.way = BUILT_BY_CMAKE,
	.build = build,
	.packages = "cmake make g++",
};
