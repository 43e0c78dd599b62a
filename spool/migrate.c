/* The numbered files of sql/, which are compiled in. */
#include "spool/connection.h"

#include <string.h>

EMBED(tables_sql, "sql/001_tables.sql")
EMBED(audit_sql, "sql/002_audit.sql")
EMBED(chain_sql, "sql/003_chain.sql")
EMBED(keys_sql, "sql/004_keys.sql")
EMBED(policy_sql, "sql/005_policy.sql")
EMBED(reading_sql, "sql/006_reading.sql")
EMBED(api_sql, "sql/007_api.sql")
EMBED(worker_sql, "sql/008_worker.sql")
EMBED(images_sql, "sql/009_images.sql")
EMBED(jobe_sql, "sql/010_jobe.sql")
EMBED(clients_sql, "sql/011_clients.sql")
EMBED(staff_sql, "sql/012_staff.sql")
EMBED(webhooks_sql, "sql/013_webhooks.sql")
EMBED(upkeep_sql, "sql/014_upkeep.sql")
EMBED(nodes_sql, "sql/015_nodes.sql")
EMBED(metrics_sql, "sql/016_metrics.sql")
EMBED(views_sql, "sql/017_views.sql")
EMBED(roles_sql, "sql/018_roles.sql")

static GBytes *(*const migrations[])(void) = {tables_sql,  audit_sql, chain_sql,    keys_sql,   policy_sql,
                                              reading_sql, api_sql,   worker_sql,   images_sql, jobe_sql,
                                              clients_sql, staff_sql, webhooks_sql, upkeep_sql, nodes_sql,
                                              metrics_sql, views_sql, roles_sql};

static const char preamble[] =
	"BEGIN; SELECT pg_advisory_xact_lock(hashtext('gradespool migrate'));"
	"CREATE SCHEMA IF NOT EXISTS gradespool; SET LOCAL search_path = gradespool, pg_temp;"
	"CREATE TABLE IF NOT EXISTS migrations"
	" (number integer PRIMARY KEY, sha256 text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now());"
	"SELECT sha256 FROM migrations ORDER BY number";

static char *digest_of(gsize index)
{
	g_autoptr(GBytes) sql = migrations[index]();

	return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, sql);
}

const char *schema_digests(void)
{
	static char *digests;

	if (g_once_init_enter(&digests)) {
		GString *all = g_string_new(NULL);

		for (gsize i = 0; i < G_N_ELEMENTS(migrations); i++) {
			g_autofree char *digest = digest_of(i);

			g_string_append_printf(all, "%s%s", i ? " " : "", digest);
		}
		g_once_init_leave(&digests, g_string_free(all, FALSE));
	}
	return digests;
}

static gboolean execute(PGconn *connection, const char *sql, GError **error)
{
	g_autoptr(PGresult) result = PQexec(connection, sql);

	return PQresultStatus(result) == PGRES_COMMAND_OK || connection_fail(connection, result, error);
}

static gboolean apply(PGconn *connection, gsize index, GError **error)
{
	g_autoptr(GBytes) sql = migrations[index]();
	g_autofree char *digest = digest_of(index);
	g_autofree char *script =
		g_strdup_printf("%s; INSERT INTO migrations VALUES (%zu, '%s')",
	                        (const char *)g_bytes_get_data(sql, NULL), index + 1, digest);

	if (execute(connection, script, error))
		return TRUE;
	g_prefix_error(error, "migration %zu: ", index + 1);
	return FALSE;
}

gboolean spool_migrate(const char *database, guint *applied, GError **error)
{
	g_autoptr(PGconn) connection = connection_open(database, error);

	if (!connection)
		return FALSE;
	if (g_strcmp0(PQparameterStatus(connection, "server_encoding"), "UTF8") != 0)
		return fail(error, FAULT_SERVICE,
		            "the database's encoding must be UTF8, since names and reports are");

	g_autoptr(PGresult) present = PQexec(connection, preamble);

	if (PQresultStatus(present) != PGRES_TUPLES_OK)
		return connection_fail(connection, present, error);
	for (int i = 0; i < PQntuples(present); i++) {
		g_autofree char *digest = (gsize)i < G_N_ELEMENTS(migrations) ? digest_of(i) : NULL;

		if (g_strcmp0(digest, PQgetvalue(present, i, 0)) != 0)
			return fail(
				error, FAULT_SERVICE,
				"the database has a migration %d that this program does not know; upgrade the program",
				i + 1);
	}
	*applied = G_N_ELEMENTS(migrations) - PQntuples(present);
	for (gsize i = PQntuples(present); i < G_N_ELEMENTS(migrations); i++)
		if (!apply(connection, i, error))
			return FALSE;
	return execute(connection, "COMMIT", error);
}
