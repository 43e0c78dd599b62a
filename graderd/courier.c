/*
 * Runs the database's errands: webhooks, and the tokens, scores and rosters of LTI platforms. SQL makes each
 * request and reads its outcome. Several are under way at once, so a slow server holds up no other.
 */
#include "graderd/worker.h"

#include "config/lib/outbound.h"

#define MOST_AT_ONCE 64
/* After this long, the clerk gets its turn though no answer has come. */
#define POLL_MS 250

/* It outlives each round, and so do its connections. */
static CURLM *transfers;
static guint under_way;

static void start_errands(Worker *worker, GError **error)
{
	json_auto_t *errands = spool_errands_take(worker->spool, MOST_AT_ONCE - under_way, error);
	json_t *errand;
	gsize i;

	json_array_foreach (errands, i, errand) {
		curl_multi_add_handle(transfers, outbound_begin(errand, worker->settings->ca_file));
		under_way++;
	}
}

/* An errand whose end cannot be recorded is run again, like one whose courier died. */
static void end_errand(Worker *worker, CURL *handle, CURLcode code, GError **error)
{
	g_autofree char *ticket = json_to_text(json_object_get(outbound_request(handle), "ticket"));

	curl_multi_remove_handle(transfers, handle);
	under_way--;

	json_auto_t *outcome = outbound_end(handle, code);
	g_autofree char *text = json_to_text(outcome);

	if (!*error)
		spool_errand_end(worker->spool, ticket, text, error);
}

/* Returns whether any has ended. */
static gboolean advance(Worker *worker, GError **error)
{
	guint before = under_way;
	int count;

	curl_multi_perform(transfers, &count);
	for (const CURLMsg *done; (done = curl_multi_info_read(transfers, &count));)
		end_errand(worker, done->easy_handle, done->data.result, error);
	return under_way < before;
}

gboolean courier_run(Worker *worker, GError **error)
{
	if (!transfers)
		transfers = curl_multi_init();
	start_errands(worker, error);
	if (!under_way)
		return FALSE;

	gint64 turn_ends_at = g_get_monotonic_time() + POLL_MS * G_TIME_SPAN_MILLISECOND;

	for (;;) {
		gboolean has_news = advance(worker, error) || g_get_monotonic_time() >= turn_ends_at;

		/* A clerk that is stopping finishes what it has begun. */
		if (!under_way || (has_news && !worker_told_to_stop(worker, 0)))
			return TRUE;
		curl_multi_poll(transfers, NULL, 0, POLL_MS, NULL);
	}
}
