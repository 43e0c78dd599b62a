/* In one transaction: takes the old code out, applies the missing migrations, and loads sql/code/ afresh. */
#include "spool/connection.h"
#include "spool/schema.h"

/* What gradespool.schema_digests() gives, without that function, which an empty database lacks. */
static const char digests_query[] = "SELECT concat_ws(' ', string_agg(sha256, ' ' ORDER BY number), "
				    "(SELECT sha256 FROM loaded_schema)) FROM migrations";

static PGresult *query(PGconn *connection, const char *sql, GError **error)
{
	g_autoptr(PGresult) result = PQexec(connection, sql);
	ExecStatusType status = PQresultStatus(result);

	if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK)
		return g_steal_pointer(&result);

	/* It names the row that breaks a constraint, or the view that needs a column. */
	const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
	g_autoptr(GError) cause = NULL;

	connection_fail(connection, result, &cause);
	g_set_error(error, cause->domain, cause->code, "%s%s%s", cause->message, detail ? "\n" : "",
	            detail ? detail : "");
	return NULL;
}

static gboolean execute(PGconn *connection, const char *sql, GError **error)
{
	g_autoptr(PGresult) result = query(connection, sql, error);

	return result != NULL;
}

static gboolean run_step(PGconn *connection, const char *path, GError **error)
{
	EACH (SqlFile, step, schema_get()->steps)
		if (g_str_equal(step->path, path))
			return execute(connection, step->text, error);
	g_error("sql/%s was not compiled in", path);
}

static gboolean run_file(PGconn *connection, const SqlFile *file, GError **error)
{
	if (execute(connection, file->text, error))
		return TRUE;
	g_prefix_error(error, "%s: ", file->path);
	return FALSE;
}

static gboolean apply_missing_migrations(PGconn *connection, guint *applied, GError **error)
{
	const GPtrArray *migrations = schema_get()->migrations;
	g_autoptr(PGresult) present = query(connection, "SELECT FROM migrations", error);

	if (!present)
		return FALSE;
	for (guint i = PQntuples(present); i < migrations->len; i++) {
		const SqlFile *migration = migrations->pdata[i];
		g_autofree char *note =
			g_strdup_printf("INSERT INTO migrations VALUES (%u, '%s')", i + 1, migration->sha256);

		if (!run_file(connection, migration, error) || !execute(connection, note, error))
			return FALSE;
		*applied += 1;
	}
	return TRUE;
}

static gboolean load_code(PGconn *connection, GError **error)
{
	const Schema *schema = schema_get();
	g_autofree char *note = g_strdup_printf(
		"DELETE FROM loaded_schema; INSERT INTO loaded_schema VALUES ('%s')", schema->sha256);

	EACH (SqlFile, file, schema->code)
		if (!run_file(connection, file, error))
			return FALSE;
	return execute(connection, note, error);
}

static gboolean upgrade(PGconn *connection, guint *applied, GError **error)
{
	g_autoptr(PGresult) digests = query(connection, digests_query, error);

	if (!digests)
		return FALSE;

	SchemaState state = schema_compare(PQgetvalue(digests, 0, 0));

	if (state == SCHEMA_CURRENT)
		return TRUE;
	if (state == SCHEMA_UNKNOWN)
		return fail(
			error, FAULT_SERVICE,
			"the database has a migration that this program does not know; upgrade the program");
	if (state == SCHEMA_0_9_0 && !run_step(connection, "migrate/from_0.9.0.sql", error))
		return FALSE;
	if (!run_step(connection, "migrate/unload.sql", error))
		return FALSE;
	if (!apply_missing_migrations(connection, applied, error))
		return FALSE;
	if (!load_code(connection, error))
		return FALSE;
	return run_step(connection, "migrate/finish.sql", error);
}

gboolean spool_migrate(const char *database, guint *applied, GError **error)
{
	g_autoptr(PGconn) connection = connection_open(database, error);

	*applied = 0;
	if (!connection)
		return FALSE;
	if (g_strcmp0(PQparameterStatus(connection, "server_encoding"), "UTF8") != 0)
		return fail(error, FAULT_SERVICE,
		            "the database's encoding must be UTF8, since names and reports are");
	/* Under a stricter level, it would not see what was written while it waited for its locks. */
	if (!execute(connection, "BEGIN ISOLATION LEVEL READ COMMITTED", error))
		return FALSE;
	if (!run_step(connection, "migrate/begin.sql", error))
		return FALSE;
	if (!upgrade(connection, applied, error))
		return FALSE;
	return execute(connection, "COMMIT", error);
}
