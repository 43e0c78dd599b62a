#include "config/lib/outbound.h"

typedef struct {
	json_t *request;
	struct curl_slist *headers;
	GString *reply;
	gboolean is_cut;
} Transfer;

static size_t keep(char *data, size_t size, size_t count, void *context)
{
	Transfer *transfer = context;
	gsize room = (gsize)json_get_number(transfer->request, "most") - transfer->reply->len;

	g_string_append_len(transfer->reply, data, (gssize)MIN(count, room));
	transfer->is_cut = count > room;
	return transfer->is_cut ? CURL_WRITEFUNC_ERROR : count;
}

CURL *outbound_begin(json_t *request, const char *ca_file)
{
	Transfer *transfer = g_new0(Transfer, 1);
	const char *body = json_get_text(request, "body");
	CURL *handle = curl_easy_init();
	const json_t *header;
	gsize i;

	transfer->request = json_incref(request);
	transfer->reply = g_string_new(NULL);
	json_array_foreach (json_object_get(request, "headers"), i, header)
		transfer->headers = curl_slist_append(transfer->headers, json_string_value(header));

	curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
	curl_easy_setopt(handle, CURLOPT_URL, json_get_text(request, "url"));
	curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(handle, CURLOPT_USERAGENT, "Gradespool/" GRADESPOOL_VERSION);
	curl_easy_setopt(handle, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(handle, CURLOPT_TIMEOUT, OUTBOUND_SECONDS);
	curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep);
	curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
	if (body)
		curl_easy_setopt(handle, CURLOPT_POSTFIELDS, body);
	if (ca_file)
		curl_easy_setopt(handle, CURLOPT_CAINFO, ca_file);
	return handle;
}

static Transfer *transfer_of(CURL *handle)
{
	char *transfer = NULL;

	curl_easy_getinfo(handle, CURLINFO_PRIVATE, &transfer);
	return (Transfer *)transfer;
}

const json_t *outbound_request(CURL *handle)
{
	return transfer_of(handle)->request;
}

/* As one list, however many lines it came in. */
static void note_links(CURL *handle, json_t *outcome)
{
	g_autoptr(GString) links = g_string_new(NULL);
	struct curl_header *header;

	for (gsize i = 0; curl_easy_header(handle, "Link", i, CURLH_HEADER, -1, &header) == CURLHE_OK; i++)
		g_string_append_printf(links, "%s%s", i ? ", " : "", header->value);
	json_set_text(outcome, "link", links->str, -1);
}

static json_t *describe_answer(CURL *handle, const Transfer *transfer)
{
	g_autofree char *body = g_utf8_make_valid(transfer->reply->str, (gssize)transfer->reply->len);
	long status = 0;
	curl_off_t retry_after = 0;

	curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after);

	json_t *outcome = json_pack("{s:i, s:s, s:o*, s:o*}", "status", (int)status, "body", body,
	                            "retry_after", count_or_null(MAX(retry_after, 0)), "is_cut",
	                            transfer->is_cut ? json_true() : NULL);

	note_links(handle, outcome);
	return outcome;
}

json_t *outbound_end(CURL *handle, CURLcode code)
{
	g_autofree Transfer *transfer = transfer_of(handle);
	json_t *outcome = code == CURLE_OK || transfer->is_cut
	                          ? describe_answer(handle, transfer)
	                          : json_pack("{s:s}", "failure", curl_easy_strerror(code));

	curl_easy_cleanup(handle);
	curl_slist_free_all(transfer->headers);
	g_string_free(transfer->reply, TRUE);
	json_decref(transfer->request);
	return outcome;
}

json_t *outbound_perform(json_t *request, const char *ca_file)
{
	CURL *handle = outbound_begin(request, ca_file);

	return outbound_end(handle, curl_easy_perform(handle));
}
