/* Requests that wait for a result. They hold a thread of their own, but no connection. */
#include "cgi-bin/http/request.h"

#define MAX_WAIT_SECONDS 30
/* In case a notification was lost. */
#define POLL_US (2 * G_TIME_SPAN_SECOND)

typedef struct {
	const char *topic;
	GCond changed;
	gboolean notified;
} Waiter;

static GMutex lock;
static GQueue waiters;
static gboolean stopping;

static void wake(const char *topic)
{
	[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	for (GList *link = waiters.head; link; link = link->next) {
		Waiter *waiter = link->data;

		if (!topic || g_str_equal(waiter->topic, topic)) {
			waiter->notified = TRUE;
			g_cond_signal(&waiter->changed);
		}
	}
}

static gpointer listen_for_results(gpointer spool)
{
	for (;;)
		spool_wait(spool, 1000, -1, wake);
	return NULL;
}

void waits_stop(void)
{
	g_atomic_int_set(&stopping, TRUE);
	wake(NULL);
}

static gboolean join(Waiter *waiter, const ApiSettings *settings)
{
	static GThread *listener;
	[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	if (waiters.length >= settings->max_waiting)
		return FALSE;
	/* Only now, since under plain CGI most processes never wait. */
	if (!listener)
		listener = g_thread_new("listener", listen_for_results,
		                        spool_new(settings->notifications, SPOOL_CHANNEL_DONE));
	g_cond_init(&waiter->changed);
	g_queue_push_tail(&waiters, waiter);
	return TRUE;
}

static void leave(Waiter *waiter)
{
	[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	g_queue_remove(&waiters, waiter);
	g_cond_clear(&waiter->changed);
}

static void doze(Waiter *waiter, gint64 until)
{
	[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	while (!waiter->notified && g_cond_wait_until(&waiter->changed, &lock, until))
		continue;
	waiter->notified = FALSE;
}

static json_t *look_once(Request *request, const Wait *wait, GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, request->lane, error);

	if (!spool)
		return NULL;
	return wait->look(request, spool, error);
}

static gboolean is_worth_waiting(const Wait *wait, const json_t *answer, gint64 deadline)
{
	if (!answer || json_object_get(answer, "refusal") || wait->is_final(answer))
		return FALSE;
	/* A caller that cannot ask again is served to the end, even by a program that is stopping. */
	if (!wait->or_refuse && g_atomic_int_get(&stopping))
		return FALSE;
	return g_get_monotonic_time() < deadline;
}

json_t *wait_until(Request *request, const Wait *wait, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + (gint64)(wait->seconds * G_TIME_SPAN_SECOND);
	Waiter waiter = {wait->topic};
	/* Before the first look, so that no notification falls between the two. */
	gboolean may_wait = wait->seconds > 0 && join(&waiter, request->settings);

	if (!may_wait && wait->or_refuse)
		return json_pack("{s:s}", "refusal", "busy");

	json_t *answer = look_once(request, wait, error);

	if (!may_wait)
		return answer;
	while (is_worth_waiting(wait, answer, deadline)) {
		json_decref(answer);
		threads_begin_wait();
		doze(&waiter, MIN(deadline, g_get_monotonic_time() + POLL_US));
		threads_end_wait();
		answer = look_once(request, wait, error);
	}
	leave(&waiter);
	return answer;
}

json_t *wait_as_asked(Request *request, Wait wait)
{
	const char *wanted = request_query(request, "wait");
	char *rest = "";
	double seconds = wanted ? g_ascii_strtod(wanted, &rest) : 0;
	g_autoptr(GError) error = NULL;

	if (*rest || !(seconds >= 0)) {
		reply_error(request, 400, "The wait parameter must be a number of seconds");
		return NULL;
	}
	wait.seconds = MIN(seconds, MAX_WAIT_SECONDS);
	return reply_unless_accepted(request, wait_until(request, &wait, &error), &error);
}
