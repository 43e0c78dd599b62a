/*
 * Threads share a few connections, and hold one only for the length of a call. Some are kept for submits, so
 * no flood of other requests holds those up.
 */
#include "cgi-bin/http/request.h"

#define LOOK_UP_US (G_TIME_SPAN_SECOND / 4)

/* In seconds: how long a request waits for a connection, and then for each statement. */
static const struct {
	guint for_connection, for_statement;
} patience[] = {
	[LANE_ORDINARY] = {5, 5},
	[LANE_STAFF] = {30, 60},
	[LANE_SUBMIT] = {45, 8},
	[LANE_HEALTH] = {2, 2},
};

static GAsyncQueue *idle;
/* A lane that has tickets holds no more connections than those. */
static GAsyncQueue *tickets[G_N_ELEMENTS(patience)];
static int stalled_submits;

static GAsyncQueue *new_tickets(gint64 count)
{
	GAsyncQueue *queue = g_async_queue_new();

	for (gint64 i = 0; i < MAX(count, 1); i++)
		g_async_queue_push(queue, queue);
	return queue;
}

void pool_start(const ApiSettings *settings)
{
	gint64 count = (gint64)settings->connections;

	idle = g_async_queue_new();
	for (gint64 i = 0; i < count; i++)
		g_async_queue_push(idle, spool_new(settings->database, NULL));
	tickets[LANE_HEALTH] = new_tickets(1);
	tickets[LANE_STAFF] = new_tickets(count / 4);
	tickets[LANE_ORDINARY] = new_tickets(count / 2);
}

/* A submit waits long for a database that is busy, but not for one that has just kept another waiting in
 * vain. */
static gpointer await_item(GAsyncQueue *queue, gint64 deadline)
{
	gpointer item = g_async_queue_try_pop(queue);

	if (item)
		return item;

	int stalled_before = g_atomic_int_get(&stalled_submits);

	threads_begin_wait();
	while (!item && g_get_monotonic_time() < deadline &&
	       g_atomic_int_get(&stalled_submits) == stalled_before)
		item = g_async_queue_timeout_pop(queue, LOOK_UP_US);
	threads_end_wait();
	return item;
}

Spool *pool_borrow(Loan *loan, Lane lane, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + patience[lane].for_connection * G_TIME_SPAN_SECOND;

	*loan = (Loan){.lane = lane, .error = error};
	loan->has_ticket = tickets[lane] && await_item(tickets[lane], deadline);
	if (loan->has_ticket || !tickets[lane])
		loan->spool = await_item(idle, deadline);
	if (loan->spool)
		spool_set_patience(loan->spool, patience[lane].for_statement);
	else
		g_set_error(error, SPOOL_ERROR, SPOOL_UNREACHABLE,
		            "database: no connection came free in time");
	return loan->spool;
}

void pool_return(Loan *loan)
{
	gboolean stalled = loan->error && g_error_matches(*loan->error, SPOOL_ERROR, SPOOL_STALLED);

	if (stalled && loan->lane == LANE_SUBMIT)
		g_atomic_int_inc(&stalled_submits);
	/* The last one used is the next, so a quiet service keeps to one connection. */
	if (loan->spool)
		g_async_queue_push_front(idle, loan->spool);
	if (loan->has_ticket)
		g_async_queue_push(tickets[loan->lane], tickets[loan->lane]);
}
