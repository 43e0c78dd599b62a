/* The staff's pages of one student: across the course, and in one assignment with the forms that change it.
 */
#include "cgi-bin/pages/parts.h"

static void add_assignment_cell(Page *page, const json_t *standing)
{
	html_view_link(page, text_of(standing, "id"), "student", "name", request_query(page->request, "name"),
	               "id", text_of(standing, "id"));
}

static void add_grade_cell(Page *page, const json_t *standing)
{
	const json_t *job = json_object_get(standing, "job");

	if (flag_of(standing, "is_pending"))
		html(page, "Pending");
	else if (json_is_number(json_object_get(standing, "grade")))
		html_percent(page, json_object_get(standing, "grade"));
	else if (json_is_object(job))
		html_job_score(page, job);
	else
		html(page, "Nothing handed in");
}

static void add_due_cell(Page *page, const json_t *standing)
{
	html_time(page, json_get_text(standing, "due_at"));
}

static void add_notes_cell(Page *page, const json_t *standing)
{
	if (json_get_number(standing, "days_late") > 0)
		html_tag(page, "warn", "late");
	if (json_is_object(json_object_get(standing, "extension")))
		html_tag(page, "plain", "extension");
	if (json_is_number(json_object_get(standing, "adjustment")))
		html_tag(page, "plain", "adjusted");
	if (flag_of(standing, "is_override"))
		html_tag(page, "plain", "override");
}

static Page *begin(Request *request, const json_t *student, const char *assignment)
{
	static const char *const details[] = {"email", "id", "section"};
	const char *name = json_get_text(student, "name"), *username = text_of(student, "username");
	Page *page = page_begin(request, (Layout){.title = name ? name : username, .assignment = assignment});

	html(page, "<p class=\"about\"><bdi>%s</bdi>", username);
	for (gsize i = 0; i < G_N_ELEMENTS(details); i++)
		if (json_get_text(student, details[i]))
			html(page, " · <bdi>%s</bdi>", json_get_text(student, details[i]));
	if (json_is_number(json_object_get(student, "late_days_left")))
		html(page, " · late days left: %.0f", json_get_number(student, "late_days_left"));
	html(page, "</p>");
	if (!flag_of(student, "is_known"))
		html_notice(
			page, "warn",
			"Nobody of this name is on the roster or has handed anything in. Check its spelling.");
	return page;
}

static void show_course(Request *request, const json_t *student)
{
	static const Column columns[] = {
		{"Assignment", .cell = add_assignment_cell}, {"Grade", .cell = add_grade_cell},
		{"Attempts", "attempts", .is_number = TRUE}, {"Due", .cell = add_due_cell},
		{"Notes", .cell = add_notes_cell},           {}};
	Page *page = begin(request, student, NULL);

	html_table(page, "Assignments", columns, json_object_get(student, "assignments"),
	           "This course has no assignments yet.");
	page_send(page, 200);
}

static void add_standing(Page *page, const json_t *standing)
{
	const json_t *extension = json_object_get(standing, "extension");
	const json_t *late = json_object_get(json_object_get(standing, "job"), "late");

	html(page, "<p class=\"label\">Grade in %s</p><p class=\"score\">", text_of(standing, "id"));
	add_grade_cell(page, standing);
	html(page, "</p>");
	if (json_is_number(json_object_get(standing, "raw_score"))) {
		g_autofree char *lateness = late ? describe_lateness(late) : NULL;

		html(page, "<p class=\"about\">The tests give ");
		html_percent(page, json_object_get(standing, "raw_score"));
		html(page, "%s%s</p>", late ? " · " : "", late ? lateness : "");
	}
	html_staff_changes(page, standing);
	if (json_get_text(standing, "override_reason"))
		html(page, "<p>The override's reason: <bdi>%s</bdi></p>",
		     json_get_text(standing, "override_reason"));
	if (json_is_object(extension))
		html_notice(page, "plain", "The terms below include an extension. %s",
		            text_of(extension, "reason"));
	html_terms(page, standing);
}

static void begin_action(Page *page, const char *title, const char *action)
{
	html(page,
	     "<details class=\"item\"><summary class=\"heading\"><span class=\"name\">%s</span></summary>",
	     title);
	html_form_begin(page, action);
}

/* `removal` labels a second button, or is NULL. */
static void end_action(Page *page, const char *button, const char *removal)
{
	html(page, "<div>");
	html_button(page, button, NULL, NULL, TRUE);
	if (removal)
		html(page,
		     "<button class=\"other\" name=\"remove\" value=\"true\" formnovalidate>%s</button>",
		     removal);
	html(page, "</div>");
	html_form_end(page, NULL);
	html(page, "</details>");
}

/* For `g_free`. NULL unless it is a number. */
static char *number_text(const json_t *object, const char *key)
{
	if (!json_is_number(json_object_get(object, key)))
		return NULL;
	return g_strdup_printf("%.10g", json_get_number(object, key));
}

static void add_extend(Page *page, const json_t *standing)
{
	gboolean has_deadline = json_get_text(standing, "due_at") != NULL;
	gboolean has_attempts = json_is_number(json_object_get(standing, "attempts_left"));
	gboolean is_extended = json_is_object(json_object_get(standing, "extension"));

	if (!has_deadline && !has_attempts)
		return;
	begin_action(page, "Extend", "extend");
	if (has_deadline) {
		html_control(page, (Control){"Days", "days", "number",
		                             .hint = "Counted from the assignment's own dates"});
		html_control(page, (Control){"Or due at", "due", "datetime-local",
		                             .hint = text_of(standing, "time_zone")});
	}
	if (has_attempts)
		html_control(page,
		             (Control){"Attempts more than the assignment allows", "attempts", "number"});
	html_control(page, (Control){"Reason", "reason", .hint = "Only staff see it"});
	end_action(page, "Extend", is_extended ? "Remove the extension" : NULL);
}

static void add_adjust(Page *page, const json_t *standing)
{
	g_autofree char *points = number_text(standing, "adjustment");

	begin_action(page, "Adjust", "adjust");
	html_control(page, (Control){"Percentage points", "points", "number", points,
	                             "Such as 10 or -5, on top of whichever submission counts",
	                             .is_required = TRUE});
	html_control(page,
	             (Control){"Comment", "comment", NULL, json_get_text(standing, "adjustment_comment"),
	                       "The student sees it", .is_required = TRUE});
	end_action(page, "Adjust", points ? "Remove the adjustment" : NULL);
}

static void add_override(Page *page, const json_t *standing)
{
	g_autofree char *grade = flag_of(standing, "is_override") ? number_text(standing, "grade") : NULL;

	begin_action(page, "Override", "override");
	html_control(page,
	             (Control){"Grade", "grade", NULL, grade,
	                       "Such as 85% or 17/20. It stands whatever is handed in", .is_required = TRUE});
	html_control(page, (Control){"Reason", "reason", NULL, json_get_text(standing, "override_reason"),
	                             "Only staff see it", .is_required = TRUE});
	end_action(page, "Override", grade ? "Remove the override" : NULL);
}

static void add_hand_in(Page *page, const json_t *standing)
{
	g_autofree char *hint = g_strconcat(text_of(standing, "time_zone"), ". Empty for now", NULL);
	gboolean has_team = json_is_object(json_object_get(standing, "team"));

	begin_action(page, has_team ? "Hand in for the whole team" : "Hand in for the student", "hand-in");
	html_hidden(page, "username", request_query(page->request, "name"));
	html_file_picker(page, "Their work");
	html_control(page, (Control){"Count it as received at", "received", "datetime-local", .hint = hint});
	if (json_says(standing, "counts", "latest"))
		html_control(page,
		             (Control){"It replaces later work, if there is any", "replace", "checkbox"});
	end_action(page, "Hand in", NULL);
}

static void add_regrade(Page *page)
{
	begin_action(page, "Regrade", "regrade");
	html_hidden(page, "username", request_query(page->request, "name"));
	html_hidden(page, "dry_run", "true");
	end_action(page, "Preview a regrade", NULL);
}

static void add_actions(Page *page, const json_t *standing, gboolean has_submissions)
{
	html(page, "<h2>Change</h2>");
	add_extend(page, standing);
	add_adjust(page, standing);
	if (!may_publish(page->request))
		return;
	add_override(page, standing);
	add_hand_in(page, standing);
	if (has_submissions)
		add_regrade(page);
}

static void add_when_cell(Page *page, const json_t *event)
{
	html_time(page, json_get_text(event, "at"));
}

static void add_who_cell(Page *page, const json_t *event)
{
	const char *person = json_get_text(json_object_get(event, "detail"), "by");

	html(page, "<bdi>%s</bdi>", person ? person : text_of(event, "actor"));
}

static void add_what_cell(Page *page, const json_t *event)
{
	g_autofree char *action = g_strdelimit(g_strdup(text_of(event, "action")), "_", ' ');
	const char *key;
	json_t *value;

	html(page, "%s", action);
	json_object_foreach (json_object_get(event, "detail"), key, value) {
		if (json_is_object(value) || json_is_null(value) || g_str_equal(key, "by"))
			continue;

		g_autofree char *text = json_describe(value);

		html(page, " · %s: <bdi>%s</bdi>", key, text);
	}
}

static void show_assignment(Request *request, const json_t *student, const json_t *standing,
                            const json_t *outcome)
{
	static const Column events[] = {{"When", .cell = add_when_cell},
	                                {"Who", .cell = add_who_cell},
	                                {"What", .cell = add_what_cell},
	                                {}};
	const char *id = text_of(standing, "id"), *username = text_of(student, "username");
	json_auto_t *history = request_call(request, "api_student_history", TEXTS(id, username));
	const json_t *submissions = json_object_get(history, "submissions");

	if (!history)
		return;

	Page *page = begin(request, student, id);

	html_outcome(page, outcome);
	if (caller_has_scope(request, "staff")) {
		html(page, "<p class=\"links\">");
		html_view_link(page, "All their assignments", "student", "name", username);
		html(page, "</p>");
	}
	add_standing(page, standing);
	html(page, "<h2>Submissions</h2>");
	html_submissions(page, submissions, standing);
	if (may_extend(request))
		add_actions(page, standing, json_array_size(submissions) > 0);
	html(page, "<h2>History</h2>");
	html_table(page, "History", events, json_object_get(history, "events"),
	           "The staff have changed nothing.");
	page_send(page, 200);
}

static void show(Request *request, const json_t *outcome)
{
	const char *id = page_subject(request, "id");
	json_auto_t *student = request_call(request, "api_student", TEXTS(request_query(request, "name")));
	const json_t *standing;
	gsize i;

	if (!student)
		return;
	if (!*id) {
		show_course(request, student);
		return;
	}
	json_array_foreach (json_object_get(student, "assignments"), i, standing) {
		if (json_says(standing, "id", id)) {
			show_assignment(request, student, standing, outcome);
			return;
		}
	}
	reply_error(request, 404, "Assignment not found");
}

void handle_student_page(Request *request)
{
	serve_with_action(request, show);
}
