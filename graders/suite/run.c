/* What the tests of one part share while they run on one submission. */
#include "graders/suite/process.h"

typedef struct {
	void *data;
	GDestroyNotify free_data;
} Kept;

static void kept_free(gpointer data)
{
	Kept *kept = data;

	if (kept->free_data)
		kept->free_data(kept->data);
	g_free(kept);
}

Run *run_new(const Suite *suite, const Part *part, Container *container, Files *submission, GError **error)
{
	Project *project = part_open_project(suite, part, submission, error);

	if (!project)
		return NULL;

	Run *run = g_new(Run, 1);

	*run = (Run){.suite = suite,
	             .part = part,
	             .container = container,
	             .project = project,
	             .kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, kept_free)};
	return run;
}

void run_free(Run *run)
{
	g_clear_pointer(&run->failed, process_free);
	g_hash_table_unref(run->kept);
	project_free(run->project);
	g_free(run);
}

void *run_keep(Run *run, const char *key, void *data, GDestroyNotify free_data)
{
	g_hash_table_insert(run->kept, g_strdup(key), g_memdup2(&(Kept){data, free_data}, sizeof(Kept)));
	return data;
}

void *run_kept(const Run *run, const char *key)
{
	const Kept *kept = g_hash_table_lookup(run->kept, key);

	return kept ? kept->data : NULL;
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
	g_autofree char *key = g_strconcat("source of ", file->path, NULL);
	g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
	const Source *source = run_kept(run, key);

	if (source)
		return source;
	run->source_size += g_bytes_get_size(file->content);
	return run_keep(run, key,
	                source_read_text(run->source_size > 2 * SOURCE_MAX_SIZE ? nothing : file->content,
	                                 language_of_file(file->path)),
	                (GDestroyNotify)source_free);
}
