#include "cgi-bin/pages/html.h"

#include <string.h>

#define RETRY_AFTER "Retry-After: 30\r\n"

static const struct {
	const char *name;
	int status;
	const char *message, *header;
} refusals[] = {
	{"key", 401, "Invalid or missing API key", "WWW-Authenticate: Bearer\r\n"},
	{"job_unknown", 404, "Job not found"},
	{"not_owner", 403, "Username does not match job owner"},
	{"not_queued", 409, "Only a job that is still queued can be cancelled"},
	{"key_reused", 422, "This Idempotency-Key was used for another upload or mode"},
	{"no_such_assignment", 404, "Assignment not found"},
	{"link", 403, "This link has expired or is not whole. Please open it again from your course."},
	{"file_missing", 404, "One or more of the specified files is missing/unavailable"},
	{"version_unknown", 404, "Version not found"},
	/* ByteGrader has one text for these and for a malformed id, so it comes first. */
	{"assignment_unknown", 400,
         "Invalid assignment ID format: this course has published no such assignment"},
	{"assignment_disabled", 400, "Invalid assignment ID format: this assignment is not enabled"},
	{"queue_full", 503, "The grading queue is full. Please try again in a minute.", RETRY_AFTER},
};

void reply_content(Request *request, int status, const char *type, const char *body, gsize size)
{
	char unread[16 * KIB];
	g_autofree char *head = g_strdup_printf(
		"Status: %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nCache-Control: no-store\r\n"
		"X-Content-Type-Options: nosniff\r\n%s\r\n",
		status, status < 400 ? "OK" : "Error", type, size, request->headers->str);

	/* A web server that is still sending the body would take an early close for a crash. */
	while (FCGX_GetStr(unread, sizeof unread, request->in) > 0)
		continue;
	FCGX_PutS(head, request->out);
	if (!g_str_equal(request->method, "HEAD"))
		FCGX_PutStr(body, (int)size, request->out);
}

void reply_json(Request *request, int status, const json_t *body)
{
	g_autofree char *text = report_dump(body);

	reply_content(request, status, "application/json", text, strlen(text));
}

void reply_error(Request *request, int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	json_auto_t *message = json_vsprintf(format, args);
	va_end(args);

	json_auto_t *body = json_pack("{s:O}", "error", message);

	/* To CodeRunner, 401 means that a quota is used up. */
	if (status == 401 && request->audience != FOR_API)
		status = 403;
	if (request->audience == FOR_BROWSER)
		page_error(request, status, json_string_value(message));
	else
		reply_json(request, status, request->audience == FOR_JOBE ? message : body);
}

void reply_with_call(Request *request, const char *function, const Texts *texts)
{
	json_auto_t *answer = request_call(request, function, texts);

	if (answer)
		reply_json(request, 200, answer);
}

static void reply_refusal(Request *request, const json_t *answer)
{
	for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++) {
		if (report_says(answer, "refusal", refusals[i].name)) {
			g_string_append(request->headers, refusals[i].header ? refusals[i].header : "");
			reply_error(request, refusals[i].status, "%s", refusals[i].message);
			return;
		}
	}
	reply_error(request, 500, "The database refused this for a reason that this program does not know");
}

json_t *reply_unless_accepted(Request *request, json_t *answer, GError **error)
{
	if (answer && !json_object_get(answer, "refusal"))
		return answer;
	if (answer) {
		reply_refusal(request, answer);
		json_decref(answer);
		return NULL;
	}
	say("%s", (*error)->message);
	if ((*error)->code == SPOOL_REFUSED) {
		reply_error(request, 500,
		            "The database could not carry out this request; the server's log says why");
	} else {
		g_string_append(request->headers, RETRY_AFTER);
		reply_error(request, 503, "%s",
		            (*error)->code == SPOOL_UNREACHABLE
		                    ? "The database cannot be reached. Please try again shortly."
		                    : "The database's schema does not match this program");
	}
	g_clear_error(error);
	return NULL;
}
