/* The page of one submission: for its owners what they may see of it, and for staff all. */
#include "cgi-bin/pages/parts.h"

static json_t *look(Request *request, Spool *spool, GError **error)
{
	return spool_api_call(spool, "api_job", request->credentials, TEXTS(page_subject(request, "job")),
	                      error);
}

static void add_origin(Page *page, const json_t *answer, const json_t *job)
{
	const json_t *owners = json_object_get(answer, "owners");

	html(page, "<p class=\"about\">");
	html_people(page, owners, text_of(job, "assignment_id"));
	html(page, " · <bdi>%s</bdi> · ", text_of(job, "filename"));
	html_time(page, json_get_text(job, "created_at"));
	if (json_get_text(answer, "handed_in_by"))
		html(page, " · handed in by the staff");
	else if (json_array_size(owners) > 1 && json_get_text(job, "username"))
		html(page, " · sent by <bdi>%s</bdi>", json_get_text(job, "username"));
	html(page, "</p>");
}

static void add_links(Page *page, const json_t *answer, const json_t *job)
{
	const char *id = text_of(job, "id");

	if (caller_has_scope(page->request, "report"))
		return;
	html(page, "<p class=\"links\">");
	html_view_link(page, "Files", "files", "job", id);
	if (json_get_text(answer, "previous_job_id"))
		html_view_link(page, "What changed since the last", "changes", "job", id);
	if (caller_is(page->request, "student"))
		html_view_link(page, "All submissions", "hand-in", "id", text_of(job, "assignment_id"));
	else
		html_view_link(page, "The student's history and terms", "student", "name",
		               text_of(answer, "username"), "id", text_of(job, "assignment_id"));
	html(page, "</p>");
}

static void add_headline(Page *page, const json_t *job)
{
	const json_t *report = json_object_get(job, "report"), *late = json_object_get(report, "late");
	double score = json_get_number(report, "score"), most = json_get_number(report, "max_score");

	html(page, "<p class=\"score\">");
	html_job_score(page, job);
	html(page, "</p>");
	if (most <= 0)
		return;
	html(page, "<p class=\"about\">%.10g of %.10g points", score, most);
	if (late) {
		g_autofree char *lateness = describe_lateness(late);

		html(page, " · %s", lateness);
	}
	html(page, "</p><progress aria-label=\"Points\" value=\"%f\" max=\"%f\"></progress>", MAX(score, 0),
	     most);
}

/* The headline has told of lateness. */
static void add_remarks(Page *page, const json_t *report)
{
	json_auto_t *rest = json_copy((json_t *)report);

	json_object_del(rest, "late");

	g_autofree char *remarks = g_strchomp(report_remarks(rest));

	if (json_get_text(report, "error"))
		html_notice(page, "bad", "%s", json_get_text(report, "error"));
	if (*remarks)
		html_notice(page, "warn", "%s", remarks);
}

static void add_grade(Page *page, const json_t *answer, const json_t *job)
{
	const char *counting = json_get_text(answer, "counting_job_id");

	html_staff_changes(page, answer);
	if (!counting || flag_of(answer, "is_override"))
		return;
	html(page, "<p>");
	if (json_says(job, "id", counting)) {
		html(page, "This is the submission that counts.");
	} else if (caller_has_scope(page->request, "report")) {
		html(page, "Another submission counts: the %s.", text_of(answer, "counts"));
	} else {
		html_view_link(page, "Another submission", "job", "job", counting);
		html(page, " counts: the %s.", text_of(answer, "counts"));
	}
	if (json_is_number(json_object_get(answer, "grade"))) {
		html(page, " The grade so far is <b>");
		html_percent(page, json_object_get(answer, "grade"));
		html(page, "</b>.");
	}
	html(page, "</p>");
}

static void add_progress(Page *page, const json_t *job)
{
	const json_t *progress = json_object_get(job, "progress");
	double done = json_get_number(progress, "done"), total = json_get_number(progress, "total");

	html_notice(page, "good", "Received. Grading goes on if this page is closed.");
	if (json_says(job, "status", "queued"))
		html_progress(page, 0, 0, "Waiting: number %.0f in the queue.",
		              json_get_number(job, "queue_position"));
	else if (flag_of(job, "pending"))
		html_progress(page, done, total,
		              "The student has their results. The withheld tests have not ended.");
	else if (progress)
		html_progress(page, done, total, "Grading: %.0f of %.0f tests done.", done, total);
	else
		html_progress(page, 0, 0, "Grading has begun.");
}

void handle_job_page(Request *request)
{
	json_auto_t *answer =
		wait_as_asked(request, (Wait){page_subject(request, "job"), look, job_has_ended});
	const json_t *job = json_object_get(answer, "job"), *report = json_object_get(job, "report");
	const char *assignment = text_of(job, "assignment_id");

	if (!answer)
		return;

	g_autofree char *title = g_strconcat("Submission for ", assignment, NULL);
	Page *page =
		page_begin(request, (Layout){.title = title, .assignment = assignment, .is_live = !report});

	json_object_set(request->log, "job_id", json_object_get(job, "id"));
	add_origin(page, answer, job);
	if (report) {
		add_headline(page, job);
		add_remarks(page, report);
		add_grade(page, answer, job);
		add_links(page, answer, job);
		html_report(page, report);
	} else {
		add_progress(page, job);
		add_links(page, answer, job);
	}
	if (caller_has_scope(request, "report"))
		html(page, "<p class=\"about\">To hand in again, go back to your course.</p>");
	page_send(page, 200);
}
