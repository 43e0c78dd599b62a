#include "graders/suite/helper.h"

#include "graders/suite/build.h"
#include "graders/suite/run.h"
#include "graders/suite/values.h"

#include <string.h>

const Limits helper_limits = {.cpu_ms = 60000,
                              .wall_ms = 120000,
                              .memory = 2 * GIB,
                              .processes = 256,
                              .output = 256 * MIB,
                              .disk = 512 * MIB};

gboolean helper_fail(const Yaml *blamed, const char *name, const Outcome *outcome, GError **error)
{
	const GString *said = outcome->err->len ? outcome->err : outcome->out;
	g_autofree char *end = outcome_describe(outcome, &helper_limits),
			*log = text_ending(said->str, said->len, 4 * KIB);

	return yaml_fail(blamed, error, "%s %s\n%s", name, end, log);
}

/* An archive may have lost a script's mode. */
static gboolean make_runnable(Files *files, const char *path)
{
	const File *file = files_get(files, path);
	g_autoptr(GBytes) content = file && S_ISREG(file->mode) ? bytes_unix_text(file->content) : NULL;

	if (content)
		files_add(files, path, MODE_PROGRAM, content);
	return content != NULL;
}

static void use_own_scripts(Suite *suite, const Yaml *path, Files *sources, BuildSpec *spec)
{
	extern const Builder builder_command;
	gboolean has_build = make_runnable(sources, "build");

	if (!make_runnable(sources, "run") && !has_build)
		return;
	spec->builder = &builder_command;
	spec->command = has_build ? "./build" : NULL;
	spec->run = suite_own(suite, yaml_new_text(path, "./run", -1), (GDestroyNotify)yaml_unref);
}

static gboolean build_helper(Suite *suite, const Yaml *path, const char *memo, gboolean takes_scripts,
                             GError **error)
{
	g_autoptr(Files) sources = value_tree(suite, path, error);
	const File *script =
		sources && g_tree_nnodes(sources) == 1 ? files_get(sources, path_name(path->text)) : NULL;
	g_autofree char *own_name = g_strconcat("./", path_name(path->text), NULL);
	BuildSpec spec = {.limits = helper_limits};
	g_auto(Brief) brief = {};
	g_autoptr(GError) cause = NULL;

	if (!sources)
		return FALSE;
	if (script && script->mode == MODE_PROGRAM && language_of_file(script->path) == LANGUAGE_NONE) {
		g_autofree char *quoted = g_shell_quote(own_name);

		files_add_text(sources, BUILD_OUTPUT "/command", quoted);
		suite_remember_files(suite, memo, sources);
		return TRUE;
	}
	if (takes_scripts)
		use_own_scripts(suite, path, sources, &spec);
	build_settle(&spec, NULL);
	brief_init(&brief);
	brief.is_built = TRUE;
	brief.runs_program = !spec.run;
	brief.runs_anything = spec.run != NULL;
	brief.goes_by_path = spec.run != NULL;

	g_autoptr(Project) project = project_open(&brief, sources, &cause);
	g_autoptr(Program) program =
		project ? program_build(&spec, suite->container, project, USES_PROGRAM, NULL, &cause) : NULL;
	g_autoptr(Words) nothing = words_new("true", NULL);
	g_auto(Outcome) built = {};

	if (!program && fault_of(cause) == FAULT_SERVICE)
		return fail(error, FAULT_SERVICE, "%s", cause->message);
	if (!program || !program->built)
		return yaml_fail(path, error, "%s does not build:\n%s", path->text,
		                 program ? program->log->str : cause->message);
	if (!program_step(program, nothing, &(Step){.collect = (const char *[]){".", NULL}}, &built, error))
		return FALSE;

	g_autofree char *line = words_quote(program->command);

	files_add_text(built.files, BUILD_OUTPUT "/command", line);
	suite_remember_files(suite, memo, built.files);
	return TRUE;
}

static const Helper *find_or_build(Suite *suite, const Yaml *path, gboolean takes_scripts, GError **error)
{
	const char *text;

	if (!field_text.read(path, &text, error))
		return NULL;

	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
	g_autofree char *memo = g_strdup_printf("helpers/%.16s", digest);
	Helper *helper = g_hash_table_lookup(suite->helpers, text);

	if (helper)
		return helper;
	if (!suite_recall(suite, memo) && !build_helper(suite, path, memo, takes_scripts, error))
		return NULL;
	assignment_use_packages(suite->assignment, path_ends_in(text, ".py") ? "python3" : "make g++");
	helper = g_new0(Helper, 1);
	g_hash_table_insert(suite->helpers, g_strdup(text), helper);
	helper->files = suite_own(suite, suite_recall_files(suite, memo), (GDestroyNotify)g_tree_unref);
	helper->command = suite_own(suite, words_new(NULL), (GDestroyNotify)g_ptr_array_unref);

	Span line = span_of_bytes(files_get(helper->files, BUILD_OUTPUT "/command")->content);
	g_autoptr(Yaml) words = yaml_new_text(path, line.start, (gssize)span_size(line));

	fields_add_words(helper->command, words);
	return helper;
}

const Helper *suite_helper(Suite *suite, const Yaml *path, GError **error)
{
	return find_or_build(suite, path, FALSE, error);
}

const Helper *suite_validator(Suite *suite, const Yaml *path, GError **error)
{
	return find_or_build(suite, path, TRUE, error);
}

Layer helper_layer(Run *run, const Helper *helper, GError **error)
{
	Layer layer = GPOINTER_TO_UINT(g_hash_table_lookup(run->checker_layers, helper));

	if (!layer)
		layer = container_put(run->container, helper->files, NULL, error);
	g_hash_table_insert(run->checker_layers, (Helper *)helper, GUINT_TO_POINTER(layer));
	return layer;
}
