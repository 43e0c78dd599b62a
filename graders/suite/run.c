#include "graders/suite/run.h"

#include "graders/suite/build.h"
#include "graders/suite/memcheck.h"
#include "graders/suite/part.h"

static void outcome_free(gpointer outcome)
{
	outcome_clear(outcome);
	g_free(outcome);
}

static Project *open_project(const Suite *suite, const Part *part, Files *submission, GError **error)
{
	Suite unbuilt = *suite;

	unbuilt.build = (BuildSpec){};
	return part_open_project(part->takes_build ? suite : &unbuilt, part, submission, error);
}

Run *run_new(const Suite *suite, const Part *part, Container *container, Files *submission, GError **error)
{
	Project *project = open_project(suite, part, submission, error);

	if (!project)
		return NULL;

	Run *run = g_new0(Run, 1);

	run->suite = suite;
	run->part = part;
	run->container = container;
	run->project = project;
	run->checked_programs =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)program_free);
	run->unit_outcomes = g_hash_table_new_full(NULL, NULL, NULL, outcome_free);
	run->shared_outcomes = g_hash_table_new_full(NULL, NULL, NULL, outcome_free);
	run->checker_layers = g_hash_table_new(NULL, NULL);
	run->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)source_free);
	return run;
}

void run_free(Run *run)
{
	g_clear_pointer(&run->solution, run_free);
	g_clear_pointer(&run->program, program_free);
	g_hash_table_unref(run->checked_programs);
	g_clear_pointer(&run->harnesses, g_ptr_array_unref);
	g_clear_pointer(&run->unit_builds, g_ptr_array_unref);
	g_clear_pointer(&run->decoy_trials, g_ptr_array_unref);
	g_clear_pointer(&run->own_trials, g_hash_table_unref);
	g_hash_table_unref(run->unit_outcomes);
	g_hash_table_unref(run->shared_outcomes);
	g_hash_table_unref(run->checker_layers);
	g_hash_table_unref(run->sources);
	g_strfreev(run->labels);
	g_free(run->lab.suspect);
	g_free(run->lab.bad_scan);
	g_free(run->lab.opened_path);
	project_free(run->project);
	g_free(run);
}

GPtrArray *run_own_sources(const Run *run, const Yaml *patterns)
{
	GPtrArray *sources = patterns ? g_ptr_array_new() : project_graded(run->project);

	for (guint i = 0; i < yaml_count(patterns); i++)
		g_ptr_array_extend_and_steal(sources,
		                             project_match(run->project, yaml_at(patterns, i)->text));
	return sources;
}

const Source *run_source(Run *run, const File *file)
{
	Source *source = g_hash_table_lookup(run->sources, file->path);

	if (source)
		return source;
	run->source_size += g_bytes_get_size(file->content);

	g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
	GBytes *content = run->source_size > 2 * SOURCE_MAX_SIZE ? nothing : file->content;

	source = source_read_text(content, language_of_file(file->path));
	g_hash_table_insert(run->sources, g_strdup(file->path), source);
	return source;
}

const Program *run_program(Run *run, const Memcheck *memcheck, GError **error)
{
	Program *program =
		memcheck ? g_hash_table_lookup(run->checked_programs, memcheck->name) : run->program;

	if (program)
		return program;
	program = program_build(&run->suite->build, run->container, run->project, run->part->uses, memcheck,
	                        error);
	if (!program)
		return NULL;
	if (memcheck)
		g_hash_table_insert(run->checked_programs, (char *)memcheck->name, program);
	else
		run->program = program;
	return program;
}
