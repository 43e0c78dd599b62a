#include "graders/suite/suite.h"

typedef struct {
	void *data;
	GDestroyNotify free_data;
} Owned;

Suite *suite_new(Assignment *assignment)
{
	Suite *suite = g_new0(Suite, 1);

	suite->assignment = assignment;
	suite->owned = g_array_new(FALSE, FALSE, sizeof(Owned));
	suite->tests = g_ptr_array_new();
	suite->order = g_ptr_array_new();
	suite->sets = g_ptr_array_new();
	suite->parts = g_ptr_array_new();
	suite->parts_by_require = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	suite->file_sets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_tree_unref);
	suite->helpers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	suite->units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	suite->unit_entries = g_ptr_array_new_with_free_func(g_free);
	return suite;
}

void suite_free(Suite *suite)
{
	/* The last first, since it may point into earlier ones. */
	for (guint i = suite->owned->len; i-- > 0;) {
		const Owned *owned = &g_array_index(suite->owned, Owned, i);

		owned->free_data(owned->data);
	}
	g_array_unref(suite->owned);
	g_ptr_array_unref(suite->tests);
	g_ptr_array_unref(suite->order);
	g_ptr_array_unref(suite->sets);
	g_ptr_array_unref(suite->parts);
	g_hash_table_unref(suite->parts_by_require);
	g_hash_table_unref(suite->file_sets);
	g_hash_table_unref(suite->helpers);
	g_hash_table_unref(suite->units);
	g_ptr_array_unref(suite->unit_entries);
	g_free(suite);
}

void *suite_own(Suite *suite, void *data, GDestroyNotify free_data)
{
	if (data)
		g_array_append_vals(suite->owned, &(Owned){data, free_data}, 1);
	return data;
}

const char *suite_image(const Suite *suite)
{
	const Assignment *assignment = suite->assignment;

	return *assignment->spec.image ? assignment->spec.image : sandbox_host_image(assignment->sandbox);
}

GBytes *suite_recall(const Suite *suite, const char *memo)
{
	const File *file = files_get(suite->assignment->prepared, memo);

	return file ? file->content : NULL;
}

GBytes *suite_remember(Suite *suite, const char *memo, const char *data, gsize size)
{
	g_autoptr(GBytes) content = g_bytes_new(data, size);

	files_add(suite->assignment->prepared, memo, MODE_FILE, content);
	return suite_recall(suite, memo);
}

Files *suite_recall_files(const Suite *suite, const char *memo)
{
	return suite_recall(suite, memo) ? files_below(suite->assignment->prepared, memo) : NULL;
}

void suite_remember_files(Suite *suite, const char *memo, Files *files)
{
	files_add_below(suite->assignment->prepared, memo, files);
}
