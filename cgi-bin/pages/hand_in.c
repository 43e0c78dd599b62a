/* A student's pages: the course's assignments, and one of them with its task, its form and their submissions.
 */
#include "cgi-bin/api/files.h"
#include "cgi-bin/pages/parts.h"

static const struct {
	const char *name, *label, *explanation;
	gboolean has_time; /* the explanation goes on with when the next submission is taken */
} obstacles[] = {
	{"not_open", "Not open yet", "This assignment opens on", TRUE},
	{"cooling_down", "Pause after a submission", "You can hand in again on", TRUE},
	{"closed", "Closed", "This assignment has closed."},
	{"no_attempts", "No attempts left", "You have used all your attempts."},
	{"cooling_past_close", "Closed",
         "This assignment closes before the pause after your last submission is over."},
};

static int find_obstacle(const json_t *answer)
{
	for (int i = 0; i < (int)G_N_ELEMENTS(obstacles); i++)
		if (json_says(answer, "obstacle", obstacles[i].name))
			return i;
	return -1;
}

static void add_state(Page *page, const json_t *standing)
{
	int obstacle = find_obstacle(standing);

	if (!flag_of(standing, "enabled"))
		html_tag(page, "plain", "Closed");
	else if (obstacle >= 0)
		html_tag(page, "plain", obstacles[obstacle].label);
	else if (flag_of(standing, "is_past_due"))
		html_tag(page, "warn", "Open for late work");
	else
		html_tag(page, "good", "Open");
}

/* All in one cell, so that a phone shows it beside the grade. */
static void add_assignment_cell(Page *page, const json_t *standing)
{
	html(page, "<div class=\"lines\">");
	html_view_link(page, text_of(standing, "id"), "hand-in", "id", text_of(standing, "id"));
	add_state(page, standing);
	html(page, "<div>%s</div>", text_of(standing, "description"));
	if (json_get_text(standing, "due_at")) {
		html(page, "<div class=\"about\">Due ");
		html_time(page, json_get_text(standing, "due_at"));
		html(page, "</div>");
	}
	html(page, "</div>");
}

/* `job` is the one that counts, or else the latest; or NULL. */
static void add_grade(Page *page, const json_t *answer, const json_t *job)
{
	gboolean is_override = flag_of(answer, "is_override");

	if (!json_is_number(json_object_get(answer, "grade"))) {
		if (json_is_object(job))
			html_job_score(page, job);
		else
			html(page, "Not handed in");
		return;
	}
	html_percent(page, json_object_get(answer, "grade"));
	if (is_override)
		html_tag(page, "plain", "set by the staff");
	else if (json_is_number(json_object_get(answer, "adjustment")))
		html_tag(page, "plain", "adjusted");
	if (!is_override && flag_of(json_object_get(job, "result"), "provisional"))
		html_tag(page, "warn", "provisional");
}

static void add_grade_cell(Page *page, const json_t *standing)
{
	add_grade(page, standing, json_object_get(standing, "job"));
}

void handle_assignments_page(Request *request)
{
	static const Column columns[] = {
		{"Assignment", .cell = add_assignment_cell}, {"Your grade", .cell = add_grade_cell}, {}};
	json_auto_t *student = request_call(request, "api_student", TEXTS(NULL));

	if (!student)
		return;

	Page *page = page_begin(request, (Layout){.title = "Assignments"});

	if (json_is_number(json_object_get(student, "late_days_left")))
		html(page, "<p class=\"about\">Late days not yet spent: %.0f.</p>",
		     json_get_number(student, "late_days_left"));
	html_table(page, "Assignments", columns, json_object_get(student, "assignments"),
	           "This course has no assignments yet.");
	page_send(page, 200);
}

static const json_t *find_counting_job(const json_t *answer)
{
	const json_t *job;
	gsize i;

	json_array_foreach (json_object_get(answer, "submissions"), i, job)
		if (json_says(answer, "counting_job_id", text_of(job, "id")))
			return job;
	return NULL;
}

static void add_standing(Page *page, const json_t *answer)
{
	const json_t *job = find_counting_job(answer);

	if (job || json_is_number(json_object_get(answer, "grade"))) {
		html(page, "<p class=\"label\">Your grade so far</p><p class=\"score\">");
		add_grade(page, answer, job);
		html(page, "</p>");
	}
	html_staff_changes(page, answer);
	html_terms(page, answer);
}

static void add_obstacle(Page *page, const json_t *answer, int obstacle)
{
	html(page, "<p class=\"notice warn\">%s", obstacles[obstacle].explanation);
	if (obstacles[obstacle].has_time) {
		html(page, " ");
		html_time(page, json_get_text(answer, "next_allowed_at"));
		html(page, ".");
	}
	html(page, "</p>");
}

/* What it would cost to hand in now. */
static void add_warnings(Page *page, const json_t *answer)
{
	const json_t *late = json_object_get(answer, "late_now");
	const json_t *attempts = json_object_get(answer, "attempts_left");

	if (json_is_object(late)) {
		g_autofree char *lateness = describe_lateness(late);

		html_notice(page, "warn", "A submission now is %s.", lateness);
	}
	if (json_says(answer, "counts", "latest") && json_get_text(answer, "counting_job_id") &&
	    !flag_of(answer, "is_override"))
		html(page,
		     "<p>A new submission takes the place of the one that counts, even if it scores less.</p>");
	if (json_is_number(attempts) && json_number_value(attempts) == 1)
		html(page, "<p>This is the last attempt.</p>");
}

static void add_form(Page *page, const json_t *answer)
{
	int obstacle = find_obstacle(answer);
	gboolean takes_checks = flag_of(answer, "takes_checks") && !json_says(answer, "obstacle", "not_open");

	html(page, "<h2 id=\"hand-in\">Hand in</h2>");
	if (!flag_of(answer, "enabled")) {
		html_notice(page, "warn", "This assignment takes no submissions.");
		return;
	}
	if (obstacle >= 0)
		add_obstacle(page, answer, obstacle);
	else
		add_warnings(page, answer);
	if (obstacle >= 0 && !takes_checks)
		return;
	html_form_begin(page, NULL);
	html_file_picker(page,
	                 json_is_object(json_object_get(answer, "team")) ? "Your team's work" : "Your work");
	html(page, "<div>");
	if (obstacle < 0)
		html_button(page, "Submit for a grade", "mode", "grade", TRUE);
	if (takes_checks)
		html_button(page, "Only check it", "mode", "check", FALSE);
	html(page, "</div>");
	html_form_end(page, NULL);
}

static void add_task(Page *page, const json_t *handouts, const char *assignment)
{
	const json_t *files = json_object_get(handouts, "files"), *file;
	gsize i;

	if (json_get_text(handouts, "task"))
		html_markdown(page, json_get_text(handouts, "task"), assignment);
	if (!json_array_size(files))
		return;
	html(page, "<h2>Handout</h2><ul>");
	json_array_foreach (files, i, file) {
		html(page, "<li>");
		html_view_link(page, text_of(file, "path"), "handout", "id", assignment, "path",
		               text_of(file, "path"));
		html(page, " <small>");
		html_size(page, json_get_number(file, "size"));
		html(page, "</small>");
	}
	html(page, "</ul>");
}

void handle_hand_in_page(Request *request)
{
	const char *assignment = page_subject(request, "id");
	json_auto_t *answer = request_call(request, "api_submissions", TEXTS(assignment));
	json_auto_t *handouts = answer ? request_call(request, "api_handouts", TEXTS(assignment)) : NULL;

	if (!handouts)
		return;

	Page *page = page_begin(request, (Layout){.title = assignment});

	html(page, "<p class=\"about\">%s</p>", text_of(answer, "description"));
	add_standing(page, answer);
	if (json_get_text(handouts, "task"))
		html(page, "<p><a href=\"#hand-in\">Go to handing in, and your submissions</a></p>");
	add_task(page, handouts, assignment);
	add_form(page, answer);
	html(page, "<h2>Submissions</h2>");
	html_submissions(page, json_object_get(answer, "submissions"), answer);
	page_send(page, 200);
}

void handle_hand_in_form(Request *request)
{
	json_auto_t *receipt = submit_form(request, page_subject(request, "id"));

	if (receipt)
		page_redirect(request, view_address(request, "job", "job", text_of(receipt, "job_id"), NULL));
}

void handle_handout_file(Request *request)
{
	send_handout(request, page_subject(request, "id"));
}

/* The staff's view of what students read. */
void handle_task_page(Request *request)
{
	const char *assignment = page_subject(request, "id");
	json_auto_t *handouts = request_call(request, "api_handouts", TEXTS(assignment));

	if (!handouts)
		return;

	Page *page = page_begin(request, (Layout){.title = "Task and handout", .assignment = assignment});

	html(page,
	     "<p class=\"about\">Once the assignment is open, students can read its README.md, its starter "
	     "files and the files of its handout folder.</p>");
	add_task(page, handouts, assignment);
	page_send(page, 200);
}
