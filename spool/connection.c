#include "spool/connection.h"

#include "spool/schema.h"

#include <poll.h>
#include <string.h>

/* libpq keeps its buffers as large as they ever were. */
#define LARGE_MESSAGE (4 * MIB)

struct Spool {
	const char *database, *channel;
	PGconn *connection;
};

Spool *spool_new(const char *database, const char *channel)
{
	return g_memdup2(&(Spool){database, channel}, sizeof(Spool));
}

void spool_free(Spool *spool)
{
	PQfinish(spool->connection);
	g_free(spool);
}

gboolean connection_fail(PGconn *connection, const PGresult *result, GError **error)
{
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	g_autofree char *message = g_strdup(primary ? primary : PQerrorMessage(connection));
	/* Deadlocks, exhausted resources, shutdowns and a server that has become a standby all pass. */
	gboolean passing = PQstatus(connection) != CONNECTION_OK || !state || g_str_has_prefix(state, "40") ||
	                   g_str_has_prefix(state, "53") || g_str_has_prefix(state, "57") ||
	                   g_str_equal(state, "25006");

	message[strcspn(message, "\n")] = '\0';
	if (state && g_str_has_prefix(state, "GS"))
		g_set_error_literal(error, SPOOL_ERROR,
		                    g_str_equal(state, "GS400") ? SPOOL_INVALID : SPOOL_DECLINED, message);
	else
		g_set_error(error, SPOOL_ERROR, passing ? SPOOL_UNREACHABLE : SPOOL_REFUSED, "database: %s",
		            message);
	return FALSE;
}

static void ignore_notice(void *unused, const char *message)
{
}

PGconn *connection_open(const char *database, GError **error)
{
	/* Whatever `database` says overrides what comes before it. */
	const char *const keys[] = {
		"connect_timeout",  "keepalives_idle", "keepalives_interval", "tcp_user_timeout",
		"application_name", "dbname",          "client_encoding",     NULL};
	const char *const values[] = {"5", "10", "5", "30000", g_get_prgname(), database, "UTF8", NULL};
	g_autoptr(PGconn) connection = PQconnectdbParams(keys, values, TRUE);

	if (PQstatus(connection) != CONNECTION_OK) {
		connection_fail(connection, NULL, error);
		return NULL;
	}
	PQsetNoticeProcessor(connection, ignore_notice, NULL);
	return g_steal_pointer(&connection);
}

static gboolean check_schema(PGconn *connection, GError **error)
{
	g_autoptr(PGresult) result = PQexec(connection, "SELECT gradespool.schema_digests()");
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	gboolean absent = g_strcmp0(state, "3F000") == 0 || g_strcmp0(state, "42883") == 0;

	if (!absent && PQresultStatus(result) != PGRES_TUPLES_OK)
		return connection_fail(connection, result, error);

	static const char *const complaints[] = {
		[SCHEMA_OLDER] = "the database's schema is missing or too old; run gradectl migrate",
		[SCHEMA_0_9_0] = "the database's schema is that of 0.9.0; run gradectl migrate",
		[SCHEMA_OTHER_CODE] =
			"the database has another release's functions; install the same release everywhere, and run gradectl migrate",
		[SCHEMA_UNKNOWN] =
			"the database has a schema that this program does not know; upgrade the program",
	};
	SchemaState found = schema_compare(absent ? "" : PQgetvalue(result, 0, 0));

	if (found == SCHEMA_CURRENT)
		return TRUE;
	g_set_error_literal(error, SPOOL_ERROR, SPOOL_WRONG_SCHEMA, complaints[found]);
	return FALSE;
}

static gboolean connect_once(Spool *spool, GError **error)
{
	if (spool->connection)
		return TRUE;

	g_autoptr(PGconn) connection = connection_open(spool->database, error);

	if (!connection || !check_schema(connection, error))
		return FALSE;
	if (spool->channel) {
		g_autofree char *listen = g_strconcat("LISTEN ", spool->channel, NULL);

		PQclear(PQexec(connection, listen));
	}
	spool->connection = g_steal_pointer(&connection);
	return TRUE;
}

static PGresult *query_once(Spool *spool, const char *sql, const Parameter *parameters, gsize count,
                            GError **error)
{
	const char *values[MAX_PARAMETERS];
	int lengths[MAX_PARAMETERS], formats[MAX_PARAMETERS];
	gsize sent = 0;

	g_assert(count <= MAX_PARAMETERS);
	if (!connect_once(spool, error))
		return NULL;
	for (gsize i = 0; i < count; i++) {
		gsize size = 0;

		values[i] = parameters[i].bytes ? bytes_text(parameters[i].bytes, &size) : parameters[i].text;
		formats[i] = parameters[i].bytes != NULL;
		lengths[i] = (int)size;
		sent += size;
	}

	g_autoptr(PGresult) result =
		PQexecParams(spool->connection, sql, (int)count, NULL, values, lengths, formats, 1);
	gboolean done = PQresultStatus(result) == PGRES_TUPLES_OK ||
	                connection_fail(spool->connection, result, error);

	if ((!done && (*error)->code < SPOOL_INVALID) || sent + PQresultMemorySize(result) > LARGE_MESSAGE)
		g_clear_pointer(&spool->connection, PQfinish);
	return done ? g_steal_pointer(&result) : NULL;
}

PGresult *spool_query(Spool *spool, const char *sql, const Parameter *parameters, gsize count, GError **error)
{
	g_autoptr(GError) first = NULL;
	/* A connection that was lost while it lay idle shows it only when it is used. */
	gboolean may_be_stale = spool->connection != NULL;
	PGresult *result = query_once(spool, sql, parameters, count, &first);

	if (!result && may_be_stale && first->code == SPOOL_UNREACHABLE) {
		g_clear_error(&first);
		result = query_once(spool, sql, parameters, count, &first);
	}
	if (!result)
		g_propagate_error(error, g_steal_pointer(&first));
	return result;
}

json_t *spool_call(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                   GError **error)
{
	g_autoptr(GString) sql = g_string_new(NULL);
	json_error_t problem;

	g_string_printf(sql, "SELECT gradespool.%s(", function);
	for (gsize i = 1; i <= count; i++)
		g_string_append_printf(sql, "$%zu%s", i, i < count ? ", " : "");
	g_string_append(sql, ")::text");

	g_autoptr(PGresult) result = spool_query(spool, sql->str, parameters, count, error);

	if (!result || PQgetisnull(result, 0, 0))
		return NULL;

	json_t *answer = json_loads(PQgetvalue(result, 0, 0), 0, &problem);

	if (!answer)
		g_set_error(error, SPOOL_ERROR, SPOOL_REFUSED, "%s returned bad JSON: %s", function,
		            problem.text);
	return answer;
}

char *result_text(const PGresult *result, int column)
{
	return PQgetisnull(result, 0, column) ? NULL : g_strdup(PQgetvalue(result, 0, column));
}

GBytes *result_bytes(const PGresult *result, int column)
{
	return PQgetisnull(result, 0, column)
	               ? NULL
	               : g_bytes_new(PQgetvalue(result, 0, column), PQgetlength(result, 0, column));
}

gboolean spool_check(Spool *spool, GError **error)
{
	g_autoptr(PGresult) result = spool_query(spool, "SELECT", NULL, 0, error);

	return result && check_schema(spool->connection, error);
}

static gboolean deliver_notices(Spool *spool, SpoolNotice notice)
{
	gboolean any = FALSE;

	for (PGnotify *notification; (notification = PQnotifies(spool->connection)); any = TRUE) {
		if (notice)
			notice(notification->extra);
		PQfreemem(notification);
	}
	return any;
}

void spool_wait(Spool *spool, int timeout_ms, int wake, SpoolNotice notice)
{
	gboolean was_connected = spool->connection != NULL;

	/* What was announced while nobody listened is found by asking, so a new connection returns at once.
	 */
	if (connect_once(spool, NULL) && (!was_connected || deliver_notices(spool, notice))) {
		if (notice && !was_connected)
			notice(NULL);
		return;
	}

	struct pollfd fds[] = {{PQsocket(spool->connection), POLLIN}, {wake, POLLIN}};

	if (poll(fds, 2, timeout_ms) <= 0 || !fds[0].revents)
		return;
	if (PQconsumeInput(spool->connection))
		deliver_notices(spool, notice);
	else
		g_clear_pointer(&spool->connection, PQfinish);
}
