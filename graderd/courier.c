/* Delivers webhooks, several at a time, so that one slow receiver holds up no other for long. */
#include "graderd/worker.h"

#include <curl/curl.h>

#define BATCH 32
/* Less than the first pause between attempts, so that no two nodes send the same delivery at once. */
#define TIMEOUT_SECONDS 10L

static size_t discard(char *data, size_t size, size_t count, void *unused)
{
	return size * count;
}

static CURL *prepare_request(const json_t *delivery, GPtrArray *header_lists)
{
	g_autofree char *signature =
		g_strconcat("Gradespool-Signature: ", json_get_text(delivery, "signature"), NULL);
	struct curl_slist *headers =
		curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), signature);
	CURL *request = curl_easy_init();

	g_ptr_array_add(header_lists, headers);
	curl_easy_setopt(request, CURLOPT_URL, json_get_text(delivery, "url"));
	curl_easy_setopt(request, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(request, CURLOPT_USERAGENT, "Gradespool/" GRADESPOOL_VERSION);
	curl_easy_setopt(request, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(request, CURLOPT_POSTFIELDS, json_get_text(delivery, "body"));
	curl_easy_setopt(request, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
	curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, discard);
	curl_easy_setopt(request, CURLOPT_PRIVATE, json_get_text(delivery, "id"));
	return request;
}

static void finish_request(Worker *worker, CURL *request, CURLcode code, GError **error)
{
	const char *id = NULL;
	long status = 0;

	curl_easy_getinfo(request, CURLINFO_PRIVATE, &id);
	curl_easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);

	g_autofree char *failure = NULL;

	if (code != CURLE_OK)
		failure = g_strdup(curl_easy_strerror(code));
	else if (status / 100 != 2)
		failure = g_strdup_printf("HTTP status %ld", status);
	if (!*error)
		spool_webhook_end(worker->spool, id, failure, error);
}

static void finish_requests(Worker *worker, CURLM *all, GError **error)
{
	for (;;) {
		int left;
		const CURLMsg *done = curl_multi_info_read(all, &left);

		if (!done)
			return;

		CURL *request = done->easy_handle;

		finish_request(worker, request, done->data.result, error);
		curl_multi_remove_handle(all, request);
		curl_easy_cleanup(request);
	}
}

gboolean webhooks_deliver(Worker *worker, GError **error)
{
	json_auto_t *deliveries = spool_webhooks_take(worker->spool, BATCH, error);

	if (!deliveries)
		return FALSE;

	g_autoptr(GPtrArray) header_lists =
		g_ptr_array_new_with_free_func((GDestroyNotify)curl_slist_free_all);
	CURLM *all = curl_multi_init();
	const json_t *delivery;
	int running;
	gsize i;

	json_array_foreach (deliveries, i, delivery)
		curl_multi_add_handle(all, prepare_request(delivery, header_lists));
	do {
		curl_multi_perform(all, &running);
		finish_requests(worker, all, error);
	} while (running && curl_multi_poll(all, NULL, 0, 1000, NULL) == CURLM_OK);
	curl_multi_cleanup(all);
	return TRUE;
}
