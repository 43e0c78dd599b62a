#include "cgi-bin/request.h"
#include "graders/report/report.h"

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
	{"version_unknown", 404, "Version not found"},
	/* ByteGrader has one text for these and for a malformed id, so it comes first. */
	{"assignment_unknown", 400,
         "Invalid assignment ID format: this course has published no such assignment"},
	{"assignment_disabled", 400, "Invalid assignment ID format: this assignment is not enabled"},
	{"queue_full", 503, "The grading queue is full. Please try again in a minute.", RETRY_AFTER},
};

const char *request_variable(const Request *request, const char *name)
{
	const char *value = FCGX_GetParam(name, request->variables);

	return value && *value ? value : NULL;
}

const char *request_query(const Request *request, const char *name)
{
	const char *value = g_hash_table_lookup(request->query, name);

	return value && *value ? value : NULL;
}

static void reply(Request *request, int status, const char *body)
{
	char unread[16 * KIB];
	g_autofree char *head = g_strdup_printf(
		"Status: %d %s\r\nContent-Type: application/json\r\nContent-Length: %zu\r\nCache-Control: no-store\r\n"
		"X-Content-Type-Options: nosniff\r\n%s\r\n",
		status, status < 400 ? "OK" : "Error", strlen(body), request->headers->str);

	/* A web server that is still sending the body would take an early close for a crash. */
	while (FCGX_GetStr(unread, sizeof unread, request->in) > 0)
		continue;
	FCGX_PutS(head, request->out);
	if (!g_str_equal(request->method, "HEAD"))
		FCGX_PutStr(body, (int)strlen(body), request->out);
}

void reply_json(Request *request, int status, const json_t *body)
{
	g_autofree char *text = report_dump(body);

	reply(request, status, text);
}

void reply_empty(Request *request)
{
	reply(request, 200, "");
}

void reply_error(Request *request, int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	json_auto_t *body = json_pack("{s:o}", "error", json_vsprintf(format, args));
	va_end(args);
	reply_json(request, status, body);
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
