#include "graders/suite/part.h"

#include "graders/suite/builders/packages.h"
#include "graders/suite/program.h"

#include <string.h>

static void part_free(gpointer data)
{
	Part *part = data;

	g_clear_pointer(&part->brief.tests, g_tree_unref);
	brief_clear(&part->brief);
	g_free(part);
}

static void add_paths(GPtrArray *paths, const Yaml *texts)
{
	for (guint i = 0; i < yaml_count(texts); i++) {
		const char *path = yaml_at(texts, i)->text;

		path += g_str_has_prefix(path, "./") ? 2 : 0;
		if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
			g_ptr_array_add(paths, g_strdup(path));
	}
}

static char *spell_words(const Yaml *yaml)
{
	g_autoptr(Words) words = words_new(NULL);

	fields_add_words(words, yaml);
	return words_quote(words);
}

static void describe_build(Part *part, const BuildSpec *spec)
{
	g_autofree char *flags = spell_words(spec->flags);
	g_autofree char *run = spell_words(spec->run);

	part->brief.language = spec->builder->language;
	part->brief.toolchain = toolchain_named(spec->builder->name);
	part->brief.way = spec->builder->way;
	part->brief.main = spec->main;
	part->brief.names_encoding = strstr(flags, "-encoding") != NULL;
	add_paths(part->brief.sources, spec->sources);
	part->brief.goes_by_path |= spec->sources != NULL;
	if (spec->command)
		part_run_command(part, spec->command);
	if (spec->run)
		part_run_command(part, run);
}

static void tell_each_other(Part *part, Part *other)
{
	other->brief_has_changed = TRUE;
	EACH (char, path, part->brief.wanted)
		if (!g_ptr_array_find_with_equal_func(other->brief.wanted, path, g_str_equal, NULL))
			g_ptr_array_add(other->brief.others, g_strdup(path));
	EACH (char, path, other->brief.wanted)
		if (!g_ptr_array_find_with_equal_func(part->brief.wanted, path, g_str_equal, NULL))
			g_ptr_array_add(part->brief.others, g_strdup(path));
}

Part *suite_part(Suite *suite, const Yaml *require)
{
	g_autoptr(Words) wanted = words_new(NULL);

	add_paths(wanted, require);

	g_autofree char *paths = words_quote(wanted);
	Part *part = g_hash_table_lookup(suite->parts_by_require, paths);

	if (part)
		return part;
	part = suite_own(suite, g_new0(Part, 1), part_free);
	g_hash_table_insert(suite->parts_by_require, g_steal_pointer(&paths), part);
	part->index = suite->parts->len;
	g_ptr_array_add(suite->parts, part);
	brief_init(&part->brief);
	add_paths(part->brief.required, suite->require);
	add_paths(part->brief.wanted, require);
	part->brief.solution = suite->solution_files;
	part->brief.provided = suite->provided;
	part->brief.starter = suite->starter;
	part->brief.goes_by_path = suite->provided || suite->starter;
	describe_build(part, &suite->build);
	packages_use(suite, part);
	EACH (Part, other, suite->parts)
		if (other != part)
			tell_each_other(part, other);
	return part;
}

void part_use(Part *part, guint uses)
{
	if (uses & ~part->uses)
		part->brief_has_changed = TRUE;
	part->uses |= uses;
}

void part_name(Part *part, const Yaml *patterns)
{
	part->brief_has_changed = TRUE;
	add_paths(part->brief.named, patterns);
}

void part_call(Part *part, const char *code)
{
	part->brief_has_changed = TRUE;
	g_ptr_array_add(part->brief.calls, g_strdup(code));
}

void part_add_tests(Part *part, Files *tests)
{
	g_autoptr(GPtrArray) all = files_list(tests);

	if (!part->brief.tests)
		part->brief.tests = files_new();
	part->brief.goes_by_path = TRUE;
	EACH (File, file, all) {
		if (files_get(part->brief.tests, file->path))
			continue;
		part->brief_has_changed = TRUE;
		files_add(part->brief.tests, file->path, file->mode, file->content);
	}
}

void part_run_command(Part *part, const char *command)
{
	g_auto(GStrv) words = g_strsplit_set(command, " \t\n;&|<>()'\"", -1);
	GPtrArray *mentioned = part->brief.mentioned;

	part->brief.goes_by_path = TRUE;
	/* One that runs the program needs what the program needs. */
	part->brief.runs_anything |= !strstr(command, "PROGRAM");
	for (char **word = words; *word; word++) {
		const char *path = *word + (g_str_has_prefix(*word, "./") ? 2 : 0);
		gboolean is_source =
			language_of_file(path) != LANGUAGE_NONE && !strpbrk(path, "$*?=") && *path != '/';

		if (is_source && !g_ptr_array_find_with_equal_func(mentioned, path, g_str_equal, NULL))
			g_ptr_array_add(mentioned, g_strdup(path));
	}
}

gboolean part_is_built(const Suite *suite, const Part *part)
{
	return part->uses || (part->test_count && suite->build.yaml);
}

Project *part_open_project(const Suite *suite, const Part *part, Files *submission, GError **error)
{
	Brief brief = part->brief;
	/* Unless tests only call it, C is linked into a program even if they do not run that. */
	gboolean is_linked = language_is_c(brief.language) && (suite->build.run || !(part->uses & USES_CODE));

	brief.is_built = part_is_built(suite, part);
	brief.runs_program =
		(is_linked && brief.is_built) || (part->uses & USES_PROGRAM && !suite->build.run);
	return project_open(&brief, submission, error);
}
