/* /status/{id}: one job. */
#include "cgi-bin/http/request.h"
#include "graders/report/report.h"

static json_t *look(Request *request, Spool *spool, GError **error)
{
	return spool_api_call(spool, "api_status", request->credentials, TEXTS(request->arguments[0]), error);
}

gboolean job_has_ended(const json_t *answer)
{
	return json_object_get(json_object_get(answer, "job"), "result") != NULL;
}

/* LearnDash escapes the texts of a completed job, but puts those of a failed one in its page as HTML. */
static void set_text(json_t *result, const char *key, const char *text, gboolean as_html)
{
	g_autofree char *escaped = as_html ? g_markup_escape_text(text, -1) : NULL;

	json_object_set_new(result, key, json_string(as_html ? escaped : text));
}

/* Of a completed job, the plugin shows only the score, even a null one. Of a failed job it shows the texts.
 */
static void fail_if_scoreless(json_t *job)
{
	const json_t *report = json_object_get(job, "report");
	json_t *result = json_object_get(job, "result");

	if (!json_says(job, "status", "completed") || json_is_number(json_object_get(result, "score")))
		return;

	g_autofree char *remarks = g_strchomp(report_remarks(report));
	g_autofree char *cause =
		g_strconcat("Your work was graded, but there is no score to record. ", remarks, NULL);

	json_object_set_new(job, "status", json_string("failed"));
	set_text(result, "error", cause, TRUE);
}

static void add_texts(json_t *job)
{
	const json_t *report = json_object_get(job, "report");
	json_t *result = json_object_get(job, "result");
	gboolean failed = json_says(job, "status", "failed");
	gboolean has_tests = json_array_size(json_object_get(report, "tests")) ||
	                     json_object_get(report, "visibilities") || json_object_get(report, "withheld");
	const char *own = json_get_text(report, "feedback");
	gboolean is_late = json_object_get(report, "late") || json_object_get(report, "closed");
	g_autofree char *remarks = !has_tests && is_late ? report_remarks(report) : NULL;
	g_autofree char *feedback =
		has_tests ? report_render(report, FALSE) : g_strjoin("\n\n", own ? own : "", remarks, NULL);

	set_text(result, "feedback", feedback, failed);
	if (json_get_text(report, "error"))
		set_text(result, "error", json_get_text(report, "error"), TRUE);
}

/* Takes `answer`, which is NULL if the request has been answered. */
static void reply_with_job(Request *request, json_t *answer)
{
	if (!answer)
		return;
	if (job_has_ended(answer) && request->audience == FOR_LEARNDASH)
		fail_if_scoreless(json_object_get(answer, "job"));
	if (job_has_ended(answer))
		add_texts(json_object_get(answer, "job"));
	request_make_absolute(request, json_object_get(answer, "job"), "report_url");
	reply_json(request, 200, answer);
	json_decref(answer);
}

static json_t *status_await(Request *request)
{
	return wait_as_asked(request, (Wait){request->arguments[0], look, job_has_ended});
}

void handle_status(Request *request)
{
	if (*request->arguments[0])
		reply_with_job(request, status_await(request));
	else
		reply_error(request, 400, "Job ID required");
}

void handle_cancel(Request *request)
{
	reply_with_job(request, request_call(request, "api_cancel", TEXTS(request->arguments[0])));
}
