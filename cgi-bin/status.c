/* GET /status/{id} */
#include "cgi-bin/request.h"
#include "graders/report/report.h"

static json_t *look(Request *request, Spool *spool, GError **error)
{
	return spool_job_status(spool, request->key, request->arguments[0], request->username, error);
}

static gboolean has_ended(const json_t *answer)
{
	return json_object_get(json_object_get(answer, "job"), "result") != NULL;
}

/* LearnDash escapes the texts of a completed job, but puts those of a failed one in its page as HTML. */
static void set_text(json_t *result, const char *key, const char *text, gboolean as_html)
{
	g_autofree char *escaped = as_html ? g_markup_escape_text(text, -1) : NULL;

	json_object_set_new(result, key, json_string(as_html ? escaped : text));
}

static void add_texts(json_t *job)
{
	const json_t *report = json_object_get(job, "report");
	json_t *result = json_object_get(job, "result");
	gboolean failed = report_says(report, "status", "failed");
	gboolean has_tests =
		json_array_size(json_object_get(report, "tests")) || json_object_get(report, "visibilities") || json_object_get(report, "withheld");
	g_autofree char *feedback =
		has_tests ? report_render(report, FALSE) : g_strdup(report_text(report, "feedback"));

	set_text(result, "feedback", feedback ? feedback : "", failed);
	if (report_text(report, "error"))
		set_text(result, "error", report_text(report, "error"), TRUE);
}

void handle_status(Request *request)
{
	if (!*request->arguments[0]) {
		reply_error(request, 400, "Job ID required");
		return;
	}

	json_auto_t *answer = wait_for(request, request->arguments[0], look, has_ended);

	if (has_ended(answer))
		add_texts(json_object_get(answer, "job"));
	if (answer)
		reply_json(request, 200, answer);
}
