/* The page on which one student hands in one assignment. */
#include "cgi-bin/pages/html.h"

static void add_submission(GString *page, const json_t *job, const json_t *answer)
{
	const json_t *result = json_object_get(job, "result");

	html(page, "<tr><td><a href=\"../..%s\">", json_get_text(job, "report_url"));
	html_time(page, json_get_text(job, "created_at"), answer);
	html(page, "</a><td>%s<td>", json_get_text(job, "filename"));
	if (json_is_number(json_object_get(result, "score")))
		html(page, "%.4g%%", json_get_number(result, "score"));
	else
		html(page, "%s",
		     !result                           ? "in progress"
		     : json_says(job, "mode", "check") ? "a check"
		                                       : "no grade");
}

static void add_time(GString *page, const char *words, const json_t *answer, const char *key)
{
	html(page, "%s ", words);
	html_time(page, json_get_text(answer, key), answer);
	g_string_append(page, ". ");
}

static void add_terms(GString *page, const json_t *answer)
{
	const char *due = json_get_text(answer, "due_at");

	g_string_append(page, "<p>");
	if (due)
		add_time(page, "Due", answer, "due_at");
	if (due && !json_says(answer, "close_at", due))
		add_time(page, "Late work is taken until", answer, "close_at");
	if (due && json_get_number(answer, "late_days_left") > 0)
		html(page, "Late days left: %.0f. ", json_get_number(answer, "late_days_left"));
	if (json_is_number(json_object_get(answer, "attempts_left")))
		html(page, "Attempts left: %.0f. ", json_get_number(answer, "attempts_left"));
	if (json_is_number(json_object_get(answer, "grade")))
		html(page, "Your grade so far: %.4g%%.", json_get_number(answer, "grade"));
	g_string_append(page, "</p>");
}

static void add_form(GString *page, const Request *request, const json_t *answer)
{
	gboolean takes_grades = json_get_text(answer, "next_allowed_at") != NULL;
	gboolean takes_checks = json_is_true(json_object_get(answer, "takes_checks"));

	if (!takes_grades)
		g_string_append(page, "<p class=\"notice\">You can hand in no more for a grade.</p>");
	if (!takes_grades && !takes_checks)
		return;
	html(page,
	     "<form method=\"post\" enctype=\"multipart/form-data\">"
	     "<label for=\"file\">Hand in as <b>%s</b>: a zip, or your files, up to %g MB</label>"
	     "<input id=\"file\" name=\"file\" type=\"file\" multiple required><div>",
	     request->username, (double)request->settings->max_upload / MIB);
	if (takes_grades)
		g_string_append(page, "<button name=\"mode\" value=\"grade\">Submit for a grade</button>");
	if (takes_checks)
		g_string_append(page, "<button name=\"mode\" value=\"check\">Only check it</button>");
	g_string_append(page, "</div></form>");
}

void handle_upload_page(Request *request)
{
	const char *assignment = request->arguments[0];
	json_auto_t *answer = request_call(request, "api_submissions", TEXTS(assignment));
	const json_t *earlier = json_object_get(answer, "submissions"), *job;
	gsize i;

	if (!answer)
		return;

	GString *page = page_begin(assignment, FALSE);

	html(page, "<h1>%s</h1><p class=\"about\">%s</p>", assignment, json_get_text(answer, "description"));
	add_terms(page, answer);
	add_form(page, request, answer);
	if (json_array_size(earlier))
		g_string_append(page, "<h2>Your submissions</h2><table><tr><th>Sent<th>File<th>Score");
	json_array_foreach (earlier, i, job)
		add_submission(page, job, answer);
	g_string_append(page, json_array_size(earlier) ? "</table>" : "");
	page_send(request, 200, page);
}

void handle_upload_form(Request *request)
{
	json_auto_t *receipt = submit_form(request, request->arguments[0]);

	if (receipt) {
		g_string_append_printf(request->headers, "Location: ../..%s\r\n",
		                       json_get_text(receipt, "report_url"));
		reply_content(request, 303, "text/plain", "", 0);
	}
}
