/* The page on which one student hands in one assignment. */
#include "cgi-bin/pages/html.h"

static void add_submission(GString *page, const json_t *job)
{
	const json_t *result = json_object_get(job, "result");

	html(page, "<tr><td><a href=\"../..%s\">", report_text(job, "report_url"));
	html_time(page, report_text(job, "created_at"));
	html(page, "</a><td>%s<td>", report_text(job, "filename"));
	if (json_is_number(json_object_get(result, "score")))
		html(page, "%.4g%%", report_number(result, "score"));
	else
		html(page, "%s",
		     !result                             ? "in progress"
		     : report_says(job, "mode", "check") ? "a check"
		                                         : "no grade");
}

void handle_upload_page(Request *request)
{
	const char *assignment = request->arguments[0];
	json_auto_t *answer = request_call(request, "api_submissions", TEXTS(assignment, request->username));
	const json_t *earlier = json_object_get(answer, "submissions"), *job;
	gsize i;

	if (!answer)
		return;

	GString *page = page_begin(assignment, FALSE);

	html(page,
	     "<h1>%s</h1><p class=\"about\">%s</p><form method=\"post\" enctype=\"multipart/form-data\">"
	     "<label for=\"file\">Hand in as <b>%s</b>: a zip, or your files, up to %g MB</label>"
	     "<input id=\"file\" name=\"file\" type=\"file\" multiple required><div>"
	     "<button name=\"mode\" value=\"grade\">Submit for a grade</button>"
	     "<button name=\"mode\" value=\"check\">Only check it</button></div></form>",
	     assignment, report_text(answer, "description"), request->username,
	     (double)request->settings->max_upload / MIB);
	if (json_array_size(earlier))
		g_string_append(page, "<h2>Your submissions</h2><table><tr><th>Sent<th>File<th>Score");
	json_array_foreach (earlier, i, job)
		add_submission(page, job);
	g_string_append(page, json_array_size(earlier) ? "</table>" : "");
	page_send(request, 200, page);
}

void handle_upload_form(Request *request)
{
	json_auto_t *receipt = submit_form(request, request->arguments[0]);

	if (receipt) {
		g_string_append_printf(request->headers, "Location: ../..%s\r\n",
		                       report_text(receipt, "report_url"));
		reply_content(request, 303, "text/plain", "", 0);
	}
}
