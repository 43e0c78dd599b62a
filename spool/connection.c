#include "spool/connection.h"

#include "spool/exchange.h"
#include "spool/schema.h"

#include <poll.h>
#include <string.h>

/* libpq keeps its buffers as large as they ever were. */
#define LARGE_MESSAGE (4 * MIB)

struct Spool {
	const char *database, *channel;
	PGconn *connection;
	guint patience;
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

void spool_set_patience(Spool *spool, guint seconds)
{
	spool->patience = seconds;
}

static gint64 deadline_for(const Spool *spool, gsize bytes_sent)
{
	gint64 seconds = spool->patience + (gint64)(bytes_sent / LARGE_MESSAGE);

	return spool->patience ? g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND : 0;
}

static SpoolError classify(PGconn *connection, const char *state)
{
	/* Deadlocks, exhausted resources, shutdowns, and a server that has become a standby. */
	static const char *const passing[] = {"40", "53", "57", "25006"};

	if (!state || PQstatus(connection) != CONNECTION_OK)
		return SPOOL_UNREACHABLE;
	if (g_str_equal(state, "GS400"))
		return SPOOL_INVALID;
	if (g_str_equal(state, "GS001"))
		return SPOOL_DECLINED;
	for (gsize i = 0; i < G_N_ELEMENTS(passing); i++)
		if (g_str_has_prefix(state, passing[i]))
			return SPOOL_UNREACHABLE;
	return SPOOL_REFUSED;
}

gboolean connection_fail(PGconn *connection, const PGresult *result, GError **error)
{
	SpoolError code = classify(connection, PQresultErrorField(result, PG_DIAG_SQLSTATE));
	const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	g_autofree char *message = g_strdup(primary ? primary : PQerrorMessage(connection));
	gboolean is_for_the_client = code == SPOOL_INVALID || code == SPOOL_DECLINED;

	message[strcspn(message, "\n")] = '\0';
	g_set_error(error, SPOOL_ERROR, code, "%s%s", is_for_the_client ? "" : "database: ", message);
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

static gboolean check_schema(const Spool *spool, PGconn *connection, GError **error)
{
	PQsendQuery(connection, "SELECT gradespool.schema_digests()");

	g_autoptr(PGresult) result = exchange_finish(connection, deadline_for(spool, 0), error);

	if (!result)
		return FALSE;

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

	if (!connection || !check_schema(spool, connection, error))
		return FALSE;
	if (spool->channel) {
		g_autofree char *listen = g_strconcat("LISTEN ", spool->channel, NULL);

		PQclear(PQexec(connection, listen));
	}
	PQsetnonblocking(connection, TRUE);
	spool->connection = g_steal_pointer(&connection);
	return TRUE;
}

/* Unless it was the caller's request that was declined, this also drops the connection. */
static void explain_failure(Spool *spool, const PGresult *result, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GError) mismatch = NULL;

	connection_fail(spool->connection, result, &cause);
	/* After a migration, a call may fail in any way: its function may be gone, or refuse the digest. */
	if (cause->code == SPOOL_REFUSED)
		check_schema(spool, spool->connection, &mismatch);
	if (cause->code != SPOOL_INVALID && cause->code != SPOOL_DECLINED)
		g_clear_pointer(&spool->connection, PQfinish);
	if (g_error_matches(mismatch, SPOOL_ERROR, SPOOL_WRONG_SCHEMA))
		g_propagate_error(error, g_steal_pointer(&mismatch));
	else
		g_propagate_error(error, g_steal_pointer(&cause));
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

	PQsendQueryParams(spool->connection, sql, (int)count, NULL, values, lengths, formats, 1);

	g_autoptr(PGresult) result = exchange_finish(spool->connection, deadline_for(spool, sent), error);

	if (!result) {
		g_clear_pointer(&spool->connection, PQfinish);
		return NULL;
	}
	if (PQresultStatus(result) != PGRES_TUPLES_OK) {
		explain_failure(spool, result, error);
		return NULL;
	}
	if (sent + PQresultMemorySize(result) > LARGE_MESSAGE)
		g_clear_pointer(&spool->connection, PQfinish);
	return g_steal_pointer(&result);
}

/* A statement is repeated if the connection broke, so it must be safe to repeat. */
static PGresult *spool_query(Spool *spool, const char *sql, const Parameter *parameters, gsize count,
                             GError **error)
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

/* `first` is the text of an argument to put before the parameters, or NULL. */
static char *write_call(const char *function, const char *first, gsize count)
{
	GString *call = g_string_new(NULL);

	g_string_printf(call, "gradespool.%s(%s", function, first ? first : "");
	for (gsize i = 1; i <= count; i++)
		g_string_append_printf(call, "%s$%zu", first || i > 1 ? ", " : "", i);
	g_string_append_c(call, ')');
	return g_string_free(call, FALSE);
}

static char *write_entry_call(const char *function, gsize count)
{
	g_autofree char *entry_point = g_strconcat("call_", function, NULL);
	g_autofree char *digest = g_strdup_printf("'%s'", schema_get()->sha256);

	return write_call(entry_point, digest, count);
}

static json_t *query_json(Spool *spool, const char *call, const Parameter *parameters, gsize count,
                          GError **error)
{
	g_autofree char *sql = g_strdup_printf("SELECT %s::text", call);
	g_autoptr(PGresult) result = spool_query(spool, sql, parameters, count, error);

	return result ? result_json(result, 0, error) : NULL;
}

PGresult *spool_call(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                     GError **error)
{
	g_autofree char *call = write_entry_call(function, count);
	g_autofree char *sql = g_strconcat("SELECT * FROM ", call, NULL);

	return spool_query(spool, sql, parameters, count, error);
}

json_t *spool_call_json(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                        GError **error)
{
	g_autofree char *call = write_entry_call(function, count);

	return query_json(spool, call, parameters, count, error);
}

json_t *spool_call_as_admin(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                            GError **error)
{
	g_autofree char *call = write_call(function, NULL, count);

	return query_json(spool, call, parameters, count, error);
}

json_t *result_json(const PGresult *result, int column, GError **error)
{
	json_error_t problem;

	if (PQntuples(result) == 0 || PQgetisnull(result, 0, column))
		return NULL;

	json_t *answer = json_loads(PQgetvalue(result, 0, column), 0, &problem);

	if (!answer)
		g_set_error(error, SPOOL_ERROR, SPOOL_REFUSED, "the database returned bad JSON: %s",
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

	if (result && check_schema(spool, spool->connection, error))
		return TRUE;
	g_clear_pointer(&spool->connection, PQfinish);
	return FALSE;
}

static gboolean deliver_notices(Spool *spool, SpoolNotice notice)
{
	gboolean any = FALSE;

	for (PGnotify *notification = PQnotifies(spool->connection); notification;
	     notification = PQnotifies(spool->connection)) {
		any = TRUE;
		if (notice)
			notice(notification->extra);
		PQfreemem(notification);
	}
	return any;
}

void spool_wait(Spool *spool, int timeout_ms, int wake, SpoolNotice notice)
{
	gboolean was_connected = spool->connection != NULL;
	gboolean is_connected = connect_once(spool, NULL);

	/* What was announced while nobody listened is found by asking, so a new connection returns at once.
	 */
	if (is_connected && !was_connected) {
		if (notice)
			notice(NULL);
		return;
	}
	if (is_connected && deliver_notices(spool, notice))
		return;

	struct pollfd fds[] = {{PQsocket(spool->connection), POLLIN}, {wake, POLLIN}};

	if (poll(fds, 2, timeout_ms) <= 0 || !fds[0].revents)
		return;
	if (PQconsumeInput(spool->connection))
		deliver_notices(spool, notice);
	else
		g_clear_pointer(&spool->connection, PQfinish);
}
