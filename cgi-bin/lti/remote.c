/* The requests to a platform that a browser waits for: its keys, and a registration. */
#include "cgi-bin/lti/lti.h"
#include "config/lib/outbound.h"

#define MOST_BYTES (256 * KIB)
#define EXCERPT 200

static json_t *request_for(const char *url, const char *bearer, const json_t *body)
{
	g_autofree char *text = body ? json_to_text(body) : NULL;
	json_t *headers = json_pack("[s]", "Accept: application/json");

	if (bearer)
		json_array_append_new(headers, json_sprintf("Authorization: Bearer %s", bearer));
	if (body)
		json_array_append_new(headers, json_string("Content-Type: application/json"));
	return json_pack("{s:s, s:o, s:s*, s:i}", "url", url, "headers", headers, "body", text, "most",
	                 (int)MOST_BYTES);
}

static json_t *object_of(const json_t *outcome, GError **error)
{
	const char *failure = json_get_text(outcome, "failure"), *text = json_get_text(outcome, "body");
	int status = (int)json_get_number(outcome, "status");

	if (failure) {
		fail(error, FAULT_SERVICE, "%s", failure);
		return NULL;
	}

	json_auto_t *reply = json_object_get(outcome, "is_cut") ? NULL : json_loads(text, 0, NULL);
	const char *cause = json_get_text(reply, "error_description");

	if (status / 100 != 2)
		fail(error, FAULT_SERVICE, "HTTP status %d%s%.*s", status, cause ? ", " : "", EXCERPT,
		     cause && g_str_is_ascii(cause) ? cause : "");
	else if (!json_is_object(reply))
		fail(error, FAULT_SERVICE, "the reply is no JSON object of up to 256 KiB");
	return *error ? NULL : json_incref(reply);
}

json_t *lti_ask(const Request *request, const char *url, const char *bearer, const json_t *body,
                GError **error)
{
	json_auto_t *asked = request_for(url, bearer, body);

	threads_begin_wait();
	json_auto_t *outcome = outbound_perform(asked, request->settings->ca_file);
	threads_end_wait();
	return object_of(outcome, error);
}
