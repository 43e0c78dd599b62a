/* What course staff change and read: extensions, adjustments, overrides, releases, regrades and grades. */
#include "cgi-bin/http/upload.h"
#include "config/lib/json.h"

#define MAX_ASK (4 * KIB)

/* The request's JSON object, for `g_free`, if it has this shape. If not, answers the request. */
static char *receive_ask(Request *request, const char *shape, ...)
{
	g_auto(Body) body = {};
	json_error_t problem;
	va_list keys;

	if (!body_receive(request, MAX_ASK, &body))
		return NULL;

	json_auto_t *ask = json_from_bytes(body.content, JSON_REJECT_DUPLICATES);
	const char *username = json_get_text(ask, "username");

	va_start(keys, shape);
	gboolean fits = json_vunpack_ex(ask, &problem, JSON_VALIDATE_ONLY | JSON_STRICT, shape, keys) == 0;
	va_end(keys);
	if (!fits)
		reply_error(request, 400, "The body is not the JSON object that /openapi.json describes");
	else if (!username || require_username(request, username))
		return json_to_text(ask);
	return NULL;
}

/* Takes `ask`, which is NULL if the request has been answered. */
static void carry_out(Request *request, const char *function, char *ask)
{
	if (ask)
		reply_with_call(request, function, TEXTS(request->arguments[0], ask));
	g_free(ask);
}

void handle_extend(Request *request)
{
	carry_out(request, "api_extend",
	          receive_ask(request, "{s:s, s?i, s?s, s?s, s?i, s?s, s?b}", "username", "days", "due",
	                      "close", "attempts", "reason", "remove"));
}

void handle_adjust(Request *request)
{
	carry_out(request, "api_adjust",
	          receive_ask(request, "{s:s, s?F, s?s, s?b}", "username", "points", "comment", "remove"));
}

void handle_override(Request *request)
{
	carry_out(request, "api_override",
	          receive_ask(request, "{s:s, s?F, s?s, s?b}", "username", "grade", "reason", "remove"));
}

void handle_release(Request *request)
{
	carry_out(request, "api_release", receive_ask(request, "{s:b}", "released"));
}

void handle_regrade(Request *request)
{
	g_autofree char *ask = receive_ask(request, "{s?s, s?b, s?b}", "username", "latest", "dry_run");
	g_autofree char *id = new_job_id();

	if (ask)
		reply_with_call(request, "api_regrade", TEXTS(request->arguments[0], ask, id));
}

static json_t *look(Request *request, Spool *spool, GError **error)
{
	return spool_api_call(spool, "api_regrade_status", request->credentials, request->data, error);
}

static gboolean has_ended(const json_t *regrade)
{
	return json_object_get(regrade, "changes") != NULL;
}

json_t *regrade_await(Request *request, const char *assignment, const char *id)
{
	request->data = TEXTS(assignment, id);
	return wait_as_asked(request, (Wait){id, look, has_ended});
}

void handle_regrade_status(Request *request)
{
	reply_with_answer(request, regrade_await(request, request->arguments[0], request->arguments[1]));
}

void handle_gradebook(Request *request)
{
	reply_with_call(request, "api_gradebook", NULL);
}

void handle_grades(Request *request)
{
	reply_with_call(request, "api_grades", TEXTS(request->arguments[0]));
}

void handle_uploads(Request *request)
{
	const char *every = g_strcmp0(request_query(request, "all"), "true") == 0 ? "true" : "false";
	const char *username = request_query(request, "username");

	if (!username || require_username(request, username))
		reply_with_call(request, "api_uploads", TEXTS(request->arguments[0], every, username));
}

void handle_history(Request *request)
{
	json_auto_t *history = request_call(request, "api_history", TEXTS(request->arguments[0]));

	if (history) {
		request_make_absolute(request, json_object_get(history, "job"), "report_url");
		reply_json(request, 200, history);
	}
}
