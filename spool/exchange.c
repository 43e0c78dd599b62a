#include "spool/exchange.h"

#include <poll.h>

#define CANCEL_PATIENCE_US (G_TIME_SPAN_SECOND / 2)

typedef struct {
	PGcancel *request;
	GAsyncQueue *done;
} Cancelling;

static gpointer send_cancel(gpointer data)
{
	g_autofree Cancelling *cancelling = data;
	char ignored[256];

	PQcancel(cancelling->request, ignored, sizeof ignored);
	PQfreeCancel(cancelling->request);
	g_async_queue_push(cancelling->done, cancelling->done);
	g_async_queue_unref(cancelling->done);
	return NULL;
}

/* Or the server would go on, with its locks. In a thread, since a server that is frozen never answers this
 * either. */
static void cancel(PGconn *connection)
{
	g_autoptr(GAsyncQueue) done = g_async_queue_new();
	Cancelling *cancelling = g_new(Cancelling, 1);

	*cancelling = (Cancelling){PQgetCancel(connection), g_async_queue_ref(done)};
	g_thread_unref(g_thread_new("cancel", send_cancel, cancelling));
	g_async_queue_timeout_pop(done, CANCEL_PATIENCE_US);
}

/* Returns FALSE if the deadline passes first. A broken connection has its result ready: an error. */
static gboolean await_result(PGconn *connection, gint64 deadline)
{
	for (;;) {
		int has_unsent = PQflush(connection);

		if (has_unsent < 0 || (!has_unsent && !PQisBusy(connection)))
			return TRUE;

		struct pollfd server = {PQsocket(connection), has_unsent ? POLLIN | POLLOUT : POLLIN};
		gint64 left_ms = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;

		if (poll(&server, 1, deadline ? (int)MAX(left_ms, 0) : -1) == 0)
			return FALSE;
		if (server.revents & ~POLLOUT && !PQconsumeInput(connection))
			return TRUE;
	}
}

/* If its wait for a standby is cancelled, a commit succeeds with no more than a warning. */
static void note_warning(void *lacks_standby, const PGresult *notice)
{
	if (lacks_standby &&
	    g_strcmp0(PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION), "SyncRepWaitForLSN") == 0)
		*(gboolean *)lacks_standby = TRUE;
}

/* The last result counts, since a commit can fail after the rows were sent. Returns FALSE if time runs out.
 */
static gboolean read_results(PGconn *connection, gint64 deadline, PGresult **last)
{
	while (await_result(connection, deadline)) {
		PGresult *next = PQgetResult(connection);

		if (!next)
			return TRUE;
		PQclear(*last);
		*last = next;
		if (PQstatus(connection) == CONNECTION_BAD)
			return TRUE;
	}
	return FALSE;
}

PGresult *exchange_finish(PGconn *connection, gint64 deadline, GError **error)
{
	g_autoptr(PGresult) result = NULL;
	gboolean lacks_standby = FALSE;

	PQsetNoticeReceiver(connection, note_warning, &lacks_standby);

	gboolean is_in_time = read_results(connection, deadline, &result);

	PQsetNoticeReceiver(connection, note_warning, NULL);
	if (is_in_time && !lacks_standby)
		return result ? g_steal_pointer(&result) : PQmakeEmptyPGresult(connection, PGRES_FATAL_ERROR);
	if (!is_in_time)
		cancel(connection);
	g_set_error(error, SPOOL_ERROR, deadline ? SPOOL_STALLED : SPOOL_UNREACHABLE, "database: %s",
	            is_in_time ? "no standby has confirmed the commit" : "it did not answer in time");
	return NULL;
}
