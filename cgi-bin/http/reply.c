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
	{"scope", 403, "This link does not lead to that page"},
	{"file_missing", 404, "One or more of the specified files is missing/unavailable"},
	{"file_unknown", 404, "The handout has no such file"},
	{"version_unknown", 404, "Version not found"},
	{"regrade_unknown", 404, "Regrade not found"},
	{"pair_unknown", 404, "The latest search has no such pair"},
	{"no_leaderboard", 403, "This assignment has no leaderboard"},
	{"upload_expired", 410, "This upload has expired. Its grade is kept."},
	{"active", 409,
         "You already have an active submission for this assignment (Job ID: {existing_job_id}), with the same files. Please wait for it to complete."},
	{"not_open", 403, "This assignment opens at {next_allowed_at}."},
	{"closed", 403, "This assignment closed at {close_at}."},
	{"no_attempts", 403, "You have used all your attempts for this assignment."},
	{"no_checks", 403, "This assignment takes submissions for a grade only, and no checks."},
	{"too_much_ungraded", 403,
         "200 MB of your uploads for this assignment have no grade yet. Wait for them, cancel one, or ask the course's staff."},
	{"too_fast", 429, "Rate limit exceeded. Please wait a few seconds."},
	{"cooling_down", 429, "You can submit again at {next_allowed_at}."},
	{"cooling_past_close", 403,
         "This assignment closes before the pause after your last submission is over."},
	{"assignment_unknown", 400, "This course has published no assignment with that id."},
	{"assignment_disabled", 400, "This assignment is not enabled, so it takes no submissions."},
	{"lti_invitation", 403,
         "This invitation has been used, or has expired. Gradespool's admin can make another."},
	{"lti_platform", 403, "This platform is not registered with Gradespool, or names no client_id."},
	{"lti_deployment", 403, "The deployment {deployment} is not known. Gradespool's admin can allow it."},
	{"lti_state", 403,
         "This launch has expired, has been used, or began in another browser. Open it again from your course; if that fails, in a new window."},
	{"lti_role", 403, "Your role in this course does not allow that."},
	{"lti_unready", 403, "This activity has not been set up yet. A teacher must open it first."},
	{"lti_proof", 403, "That needs a staff key of the other course."},
	{"queue_full", 503, "The grading queue is full. Please try again in a minute.", RETRY_AFTER},
};

void reply_content(Request *request, int status, const char *type, const char *body, gsize size)
{
	char unread[16 * KIB];
	g_autofree char *head = g_strdup_printf(
		"Status: %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nCache-Control: no-store\r\n"
		"X-Content-Type-Options: nosniff\r\n%s\r\n",
		status, status < 400 ? "OK" : "Error", type, size, request->headers->str);

	request->status = status;
	/* A web server that is still sending the body would take an early close for a crash. */
	while (request_read(request, unread, sizeof unread) > 0)
		continue;
	request_write(request, head, strlen(head));
	if (!g_str_equal(request->method, "HEAD"))
		request_write(request, body, size);
}

void reply_json(Request *request, int status, const json_t *body)
{
	g_autofree char *text = json_to_text(body);

	reply_content(request, status, "application/json", text, strlen(text));
}

void reply_file(Request *request, const char *name, const char *type, GBytes *content)
{
	g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
	gsize size;
	const char *data = bytes_text(content, &size);

	g_string_append_printf(
		request->headers,
		"Content-Disposition: attachment; filename*=UTF-8''%s\r\n"
		"Content-Security-Policy: sandbox; default-src 'none'\r\nReferrer-Policy: no-referrer\r\n",
		escaped);
	reply_content(request, 200, type, data, size);
}

/* `more` has fields for the API's reply, or is NULL. */
static void reply_failure(Request *request, int status, const char *message, json_t *more)
{
	json_auto_t *body = json_pack("{s:s}", "error", message);

	json_object_update_missing(body, more);
	if (status < 500 || more)
		request->refusal = g_strdup(message);
	/* To CodeRunner, 401 means that a quota is used up. */
	if (status == 401 && (request->audience == FOR_JOBE || request->audience == FOR_BROWSER))
		status = 403;
	if (request->audience == FOR_BROWSER)
		page_error(request, status, message);
	/* The plugin prints any refusal's body as it is, but for that of a 409. */
	else if (request->audience == FOR_LEARNDASH && status != 409)
		reply_content(request, status, "text/plain; charset=utf-8", message, strlen(message));
	else
		reply_json(request, status,
		           request->audience == FOR_JOBE ? json_object_get(body, "error") : body);
}

void reply_error(Request *request, int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	reply_failure(request, status, message, NULL);
}

void reply_with_answer(Request *request, json_t *answer)
{
	if (answer)
		reply_json(request, 200, answer);
	json_decref(answer);
}

void reply_with_call(Request *request, const char *function, const Texts *texts)
{
	reply_with_answer(request, request_call(request, function, texts));
}

/* Puts the answer's field in place of a `{name}`. */
static char *fill_in(const char *message, const json_t *answer)
{
	g_auto(GStrv) parts = g_strsplit_set(message, "{}", 3);
	const char *value = parts[1] ? json_get_text(answer, parts[1]) : NULL;

	if (!value)
		return g_strdup(message);

	g_autofree char *shown = g_str_has_suffix(parts[1], "_at")
	                                 ? time_in_zone(value, json_get_text(answer, "time_zone"))
	                                 : g_strdup(value);

	return g_strconcat(parts[0], shown, parts[2], NULL);
}

static void advise_retry(Request *request, const char *moment)
{
	g_autoptr(GDateTime) then = g_date_time_new_from_iso8601(moment, NULL),
			     now = g_date_time_new_now_utc();

	g_string_append_printf(request->headers, "Retry-After: %" G_GINT64_FORMAT "\r\n",
	                       MAX(g_date_time_difference(then, now), 0) / G_TIME_SPAN_SECOND + 1);
}

static void reply_refusal(Request *request, json_t *answer)
{
	/* The link has been found to work, so it is its role or its scope that falls short. */
	if (request->caller && json_says(answer, "refusal", "link"))
		json_object_set_new(answer, "refusal", json_string("scope"));
	for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++) {
		if (!json_says(answer, "refusal", refusals[i].name))
			continue;

		g_autofree char *message = fill_in(refusals[i].message, answer);

		g_string_append(request->headers, refusals[i].header ? refusals[i].header : "");
		if (refusals[i].status == 429)
			advise_retry(request, json_get_text(answer, "next_allowed_at"));
		json_object_del(answer, "refusal");
		reply_failure(request, refusals[i].status, message, answer);
		return;
	}
	reply_error(request, 500, "The database refused this for a reason that this program does not know");
}

static void reply_database_error(Request *request, const GError *error)
{
	if (error->code == SPOOL_DECLINED) {
		json_auto_t *refusal = json_pack("{s:s}", "refusal", error->message);

		reply_refusal(request, refusal);
		return;
	}
	if (error->code == SPOOL_INVALID) {
		reply_error(request, 400, "%s", error->message);
		return;
	}
	say("%s", error->message);
	if (error->code == SPOOL_REFUSED) {
		reply_error(request, 500,
		            "The database could not carry out this request; the server's log says why");
		return;
	}
	g_string_append(request->headers, RETRY_AFTER);
	if (error->code == SPOOL_UNREACHABLE)
		reply_error(request, 503, "The database cannot be reached. Please try again shortly.");
	else if (error->code == SPOOL_STALLED)
		reply_error(request, 503,
		            "The database did not confirm this in time. Please try again shortly.");
	else
		reply_error(request, 503, "The database's schema does not match this program");
}

json_t *reply_unless_accepted(Request *request, json_t *answer, GError **error)
{
	if (!answer) {
		reply_database_error(request, *error);
		return NULL;
	}
	if (json_object_get(answer, "refusal")) {
		reply_refusal(request, answer);
		json_decref(answer);
		return NULL;
	}
	return answer;
}
