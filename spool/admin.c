#include "spool/admin.h"

#include "spool/connection.h"

json_t *spool_service_state(Spool *spool, GError **error)
{
	return spool_call_as_admin(spool, "service_state", NULL, 0, error);
}

json_t *spool_node_drain(Spool *spool, const char *node, gboolean draining, GError **error)
{
	return spool_call_as_admin(spool, "node_drain", PARAMETERS({node}, {draining ? "true" : "false"}),
	                           error);
}

/* The last statement's result. They are sent apart, since a database cannot be made in a transaction. */
static PGresult *make_missing(const char *database, const char *const *statements, GError **error)
{
	g_autoptr(PGconn) connection = connection_open(database, error);
	g_autoptr(PGresult) result = NULL;

	for (; connection && *statements; statements++) {
		PQclear(result);
		result = PQexec(connection, *statements);

		const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
		gboolean exists = g_strcmp0(state, "42710") == 0 || g_strcmp0(state, "42P04") == 0;

		if (PQresultStatus(result) == PGRES_FATAL_ERROR && !exists) {
			connection_fail(connection, result, error);
			return NULL;
		}
	}
	return g_steal_pointer(&result);
}

/* Since PostgreSQL 16, only a role with this option can add members, and a restore from 15 leaves nobody with
 * it. */
static const char let_owner_add_members[] =
	"DO $$ DECLARE role text; BEGIN "
	"FOR role IN SELECT rolname FROM pg_roles WHERE rolname ~ '^gradespool_(api|worker|admin|auditor|scaler)$' "
	"AND current_setting('server_version_num')::integer >= 160000 LOOP "
	"EXECUTE format('GRANT %I TO gradespool WITH ADMIN TRUE, INHERIT FALSE, SET FALSE', role); "
	"END LOOP; END $$";

gboolean spool_create_local(GError **error)
{
	g_autoptr(PGresult) result = make_missing(
		"postgresql:///postgres",
		(const char *[]){
			"CREATE ROLE gradespool CREATEROLE",
			"CREATE DATABASE gradespool OWNER gradespool ENCODING UTF8 LOCALE 'C.UTF-8' TEMPLATE template0",
			"CREATE ROLE root LOGIN", "GRANT gradespool TO root",
			"ALTER ROLE root IN DATABASE gradespool SET role = gradespool", let_owner_add_members,
			NULL},
		error);

	return result != NULL;
}

static const char make_first_keys[] =
	"SELECT coalesce(jsonb_object_agg(role, gradespool.key_create(role, role)), '{}') "
	"FROM unnest('{client,staff}'::text[]) role WHERE NOT EXISTS (SELECT FROM gradespool.keys)";

json_t *spool_furnish_local(GError **error)
{
	g_autoptr(PGresult) result = make_missing(
		SPOOL_LOCAL,
		(const char *[]){"CREATE ROLE \"gradespool-api\" LOGIN",
	                         "GRANT gradespool_api TO \"gradespool-api\"",
	                         "CREATE ROLE \"gradespool-worker\" LOGIN",
	                         "GRANT gradespool_worker TO \"gradespool-worker\"", make_first_keys, NULL},
		error);

	return result ? json_loads(PQgetvalue(result, 0, 0), 0, NULL) : NULL;
}
