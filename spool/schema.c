#include "spool/schema.h"

#include <string.h>

/* Release 0.9.0 counted each of its 18 files as a migration. This is the digest of their digests. */
#define DIGESTS_OF_0_9_0 "bd7fc5efc2bc720fc2f1a0a4528af7a257a55f3576966cec12d61a6784f2d828"

/* Each file's path and then its text, both ended by NUL. */
static const char sql_files[] = {
#embed "sql.bundle" suffix(, 0)
};

static Schema *read_schema(void)
{
	g_autoptr(GChecksum) whole = g_checksum_new(G_CHECKSUM_SHA256);
	Schema *schema = g_new(Schema, 1);

	schema->migrations = g_ptr_array_new();
	schema->code = g_ptr_array_new();
	schema->steps = g_ptr_array_new();
	for (const char *at = sql_files; *at;) {
		SqlFile *file = g_new(SqlFile, 1);

		file->path = at;
		file->text = file->path + strlen(file->path) + 1;
		at = file->text + strlen(file->text) + 1;
		file->sha256 = g_compute_checksum_for_string(G_CHECKSUM_SHA256, file->text, -1);
		if (g_str_has_prefix(file->path, "migrate/")) {
			g_ptr_array_add(schema->steps, file);
			continue;
		}
		g_ptr_array_add(g_str_has_prefix(file->path, "code/") ? schema->code : schema->migrations,
		                file);
		g_checksum_update(whole, (const guchar *)file->sha256, -1);
	}
	schema->sha256 = g_strdup(g_checksum_get_string(whole));
	return schema;
}

const Schema *schema_get(void)
{
	static Schema *schema;

	if (g_once_init_enter(&schema))
		g_once_init_leave(&schema, read_schema());
	return schema;
}

SchemaState schema_compare(const char *digests)
{
	const Schema *schema = schema_get();
	g_autofree char *of_all = g_compute_checksum_for_string(G_CHECKSUM_SHA256, digests, -1);
	g_auto(GStrv) each = g_strsplit(digests, " ", -1);

	if (!*digests)
		return SCHEMA_OLDER;
	if (g_str_equal(of_all, DIGESTS_OF_0_9_0))
		return SCHEMA_0_9_0;

	guint applied = g_strv_length(each) - 1;

	if (applied > schema->migrations->len)
		return SCHEMA_UNKNOWN;
	for (guint i = 0; i < applied; i++) {
		const SqlFile *migration = schema->migrations->pdata[i];

		if (!g_str_equal(each[i], migration->sha256))
			return SCHEMA_UNKNOWN;
	}
	if (applied < schema->migrations->len)
		return SCHEMA_OLDER;
	return g_str_equal(each[applied], schema->sha256) ? SCHEMA_CURRENT : SCHEMA_OTHER_CODE;
}
