/* The staff's page of one assignment. */
#include "cgi-bin/pages/parts.h"

#define MOST_TESTS_AT_ONCE 10

static void add_figure(Page *page, const char *label, double count)
{
	html(page, "<li><b>%.0f</b> %s", count, label);
}

static void add_percentage_figure(Page *page, const char *label, const json_t *percentage)
{
	html(page, "<li><b>");
	html_percent(page, percentage);
	html(page, "</b> %s", label);
}

/* Gives each row its `state` in words, to show, sort and search by. Returns how many have sent nothing. */
static guint describe_states(const json_t *rows)
{
	guint absent = 0;
	json_t *row;
	gsize i;

	json_array_foreach (rows, i, row) {
		json_t *latest = json_object_get(row, "latest");
		const char *state = "Graded";

		if (flag_of(row, "is_override"))
			state = "Set by the staff";
		else if (flag_of(row, "is_pending"))
			state = "Pending";
		else if (latest)
			state = describe_outcome(json_get_text(latest, "outcome"));
		else if (!json_get_text(row, "job_id"))
			state = "Nothing handed in";
		absent += !latest && !json_get_text(row, "job_id");
		json_object_update_missing(row, latest);
		json_object_set_new(row, "state", json_string(state));
	}
	return absent;
}

static void add_figures(Page *page, const json_t *overview, guint absent)
{
	html(page, "<ul class=\"figures\">");
	add_figure(page, "with a grade", json_get_number(overview, "students"));
	add_figure(page, "handed nothing in", absent);
	if (json_get_number(overview, "pending") > 0)
		add_figure(page, "pending on withheld tests", json_get_number(overview, "pending"));
	add_percentage_figure(page, "median", json_object_get(overview, "median"));
	add_percentage_figure(page, "mean", json_object_get(overview, "mean"));
	html(page, "</ul>");
}

static void add_links(Page *page, const char *id)
{
	html(page, "<p class=\"links\"><a href=\"#students\">Students</a>");
	html_view_link(page, "Task", "task", "id", id);
	html_view_link(page, "Grades as CSV", "grades.csv", "id", id);
	html_view_link(page, "All work, unpacked", "class.zip", "id", id);
	if (may_extend(page->request))
		html_view_link(page, "Teams", "teams", "id", id);
	if (may_publish(page->request)) {
		html_view_link(page, "Similar submissions", "similar", "id", id);
		html_view_link(page, "Dates and rules", "settings", "id", id);
		html_view_link(page, "New version", "publish", "id", id);
		html(page, "<a href=\"#regrade\">Regrade and release</a>");
	}
	html(page, "</p>");
}

static void add_bar(Page *page, double count, double most)
{
	html(page,
	     "<progress aria-hidden=\"true\" value=\"%.0f\" max=\"%.0f\"></progress><span class=\"number\">%.0f</span>",
	     count, most, count);
}

static void add_distribution(Page *page, const json_t *overview)
{
	const json_t *histogram = json_object_get(overview, "histogram"), *count;
	double most = 1;
	gsize i;

	json_array_foreach (histogram, i, count)
		most = MAX(most, json_number_value(count));
	html(page, "<section><h2>Grades</h2><ul class=\"bars\">");
	json_array_foreach (histogram, i, count) {
		html(page, "<li><span>%zu–%zu%%</span>", 10 * i, i == 9 ? 100 : 10 * i + 9);
		add_bar(page, json_number_value(count), most);
	}
	html(page, "</ul></section>");
}

static void add_answers(Page *page, const json_t *answers)
{
	const json_t *answer;
	gsize i;

	json_array_foreach (answers, i, answer) {
		double students = json_get_number(answer, "students");
		json_t *test = json_object_get(answer, "test");

		html(page, "<p><b>%.0f student%s</b>, as in ", students, plural(students));
		html_view_link(page, "this submission", "job", "job", text_of(answer, "job_id"));
		html(page, ":</p>");
		json_object_del(test, "hint");
		json_object_del(test, "description");
		html_findings(page, test);
	}
}

static void add_failed_test(Page *page, const json_t *test, double students)
{
	const json_t *answers = json_object_get(test, "answers");

	if (json_is_array(answers))
		html(page, "<details class=\"item\"><summary class=\"heading\">");
	else
		html(page, "<div class=\"item\"><div class=\"heading\">");
	html(page, "<span class=\"name\">%s</span>", text_of(test, "name"));
	add_bar(page, json_get_number(test, "students"), students);
	if (!json_is_array(answers)) {
		html(page, "</div></div>");
		return;
	}
	html(page, "</summary>");
	add_answers(page, answers);
	html(page, "</details>");
}

static void add_failed_tests(Page *page, const json_t *overview)
{
	const json_t *tests = json_object_get(overview, "failed_tests"), *test;
	double broken = json_get_number(overview, "build_failures");
	gsize i;

	html(page, "<section><h2>Failures by test</h2><p class=\"about\">%s</p>",
	     json_array_size(tests)
	             ? "Students whose submission that counts fails each. Open one for its commonest wrong answers."
	             : "No test is failed by a submission that counts.");
	if (broken > 0)
		html(page, "<p>Apart from these, the work of %.0f student%s does not build.</p>", broken,
		     plural(broken));
	json_array_foreach (tests, i, test) {
		if (i == MOST_TESTS_AT_ONCE)
			html(page, "<details><summary>%zu more</summary>", json_array_size(tests) - i);
		add_failed_test(page, test, json_get_number(overview, "students"));
	}
	if (json_array_size(tests) > MOST_TESTS_AT_ONCE)
		html(page, "</details>");
	html(page, "</section>");
}

static void add_job_link(Page *page, const json_t *job)
{
	html_view_link(page, text_of(job, "username"), "job", "job", text_of(job, "job_id"));
}

static void add_fault(Page *page, const json_t *fault, gboolean is_open)
{
	double students = json_get_number(fault, "students");
	const json_t *job;
	gsize i;

	html(page,
	     "<details class=\"item\"%s><summary class=\"heading\"><span class=\"name\">%.0f student%s: a fault of the %s</span></summary><p>",
	     is_open ? " open" : "", students, plural(students), text_of(fault, "fault"));
	json_array_foreach (json_object_get(fault, "jobs"), i, job) {
		html(page, "%s", i ? ", " : "");
		add_job_link(page, job);
		html(page, "%s", flag_of(job, "is_regrade") ? " (in a regrade)" : "");
	}
	html(page, "</p><p class=\"label\">The end of the latest log</p>");
	html_code(page, text_of(fault, "cause"));
	html(page, "</details>");
}

static void add_faults(Page *page, const json_t *overview)
{
	double students = json_get_number(overview, "students_with_faults");
	const json_t *fault;
	gsize i;

	if (students == 0)
		return;
	html(page, "<h2>Open faults</h2>");
	html_notice(
		page, "bad",
		"The work of %.0f student%s could not be graded, through no fault of theirs. Mend the cause, and regrade.",
		students, plural(students));
	json_array_foreach (json_object_get(overview, "faults"), i, fault)
		add_fault(page, fault, i == 0);
}

static void add_flags_cell(Page *page, const json_t *job)
{
	g_autofree char *flags = report_describe_flags(job);

	html(page, "<span class=\"message\">%s</span>", g_strchomp(flags));
}

static void add_received_cell(Page *page, const json_t *row)
{
	if (!json_get_text(row, "job_id"))
		return;

	g_autofree char *address = view_address(page->request, "job", "job", text_of(row, "job_id"), NULL);

	html(page, "<a href=\"%s\">", address);
	html_time(page, json_get_text(row, "received_at"));
	html(page, "</a>");
}

static void add_flags(Page *page, const json_t *overview)
{
	static const Column columns[] = {{"Student", .cell = add_job_link},
	                                 {"Sent", .cell = add_received_cell},
	                                 {"Flags", .cell = add_flags_cell},
	                                 {}};
	const json_t *flags = json_object_get(overview, "flags");
	double count = json_get_number(overview, "flagged");

	if (count == 0)
		return;
	html(page, "<h2>Flagged for you to look at</h2>");
	if (count > (double)json_array_size(flags))
		html(page, "<p class=\"about\">The latest %zu of %.0f.</p>", json_array_size(flags), count);
	html_table(page, "Flags", columns, flags, "");
}

static void add_student_cell(Page *page, const json_t *row)
{
	const char *username = text_of(row, "username");

	html_view_link(page, username, "student", "name", username, "id", page_subject(page->request, "id"));
	if (json_get_text(row, "role"))
		html_tag(page, "plain", json_get_text(row, "role"));
}

static void add_grade_cell(Page *page, const json_t *row)
{
	html_percent(page, json_object_get(row, "grade"));
}

static void add_state_cell(Page *page, const json_t *row)
{
	html(page, "%s", text_of(row, "state"));
	if (json_get_text(row, "unmet"))
		html(page, ": <bdi>%s</bdi>", json_get_text(row, "unmet"));
	if (json_object_get(row, "adjustment"))
		html(page, " <span class=\"tag plain\">adjusted %+.10g</span>",
		     json_get_number(row, "adjustment"));
	if (flag_of(row, "has_extension"))
		html_tag(page, "plain", "extension");
}

static gboolean any_row_has(const json_t *rows, const char *key)
{
	const json_t *row;
	gsize i;

	json_array_foreach (rows, i, row)
		if (json_object_get(row, key))
			return TRUE;
	return FALSE;
}

static void add_class(Page *page, const json_t *rows)
{
	static const Column all[] = {{"Username", "username", add_student_cell},
	                             {"Name", "name"},
	                             {"Grade", "grade", add_grade_cell, TRUE},
	                             {"State", "state", add_state_cell},
	                             {"Sent", "received_at", add_received_cell},
	                             {"Days late", "days_late", .is_number = TRUE},
	                             {"Attempts", "attempts", .is_number = TRUE},
	                             {"Team", "team"},
	                             {"Section", "section"}};
	Column columns[G_N_ELEMENTS(all) + 1] = {};
	gsize count = 0;

	for (gsize i = 0; i < G_N_ELEMENTS(all); i++)
		if (any_row_has(rows, all[i].key))
			columns[count++] = all[i];
	html(page, "<h2 id=\"students\">Students</h2>");
	if (json_array_size(rows))
		html_sorted_table(page, "Students", columns, rows, "assignment");
	else
		html(page,
		     "<p class=\"about\">Nobody has handed anything in, and the course has no roster.</p>");
	if (!may_extend(page->request))
		return;

	g_autofree char *address = view_address(page->request, "student", NULL);

	html(page, "<form class=\"inline\" action=\"%s\">", address);
	html_hidden(page, "id", page_subject(page->request, "id"));
	html_control(page,
	             (Control){"The username of somebody who is not listed", "name", .is_required = TRUE});
	html_button(page, "Open", NULL, NULL, FALSE);
	html_form_end(page, NULL);
}

static void add_actions(Page *page, const json_t *overview)
{
	gboolean is_released = flag_of(overview, "released");

	html(page, "<div class=\"pair\"><section><h2 id=\"regrade\">Regrade</h2>");
	html_form_begin(page, "regrade");
	html(page,
	     "<p>Runs the submissions on version %.0f, and shows whose grade would change. Nothing changes until you agree.</p>",
	     json_get_number(overview, "version"));
	html_hidden(page, "dry_run", "true");
	html_control(page, (Control){"Only the submissions that count, or could", "latest", "checkbox"});
	html_form_end(page, "Preview a regrade");
	html(page, "</section><section><h2>Release</h2>");
	html_form_begin(page, "release");
	html(page, "<p>Tests that are marked after_published are %s.</p>",
	     is_released ? "shown to each student whose time has ended" : "withheld from students");
	html_hidden(page, "released", is_released ? NULL : "true");
	html_form_end(page, is_released ? "Withhold them again" : "Release them");
	html(page, "</section></div>");
}

static void add_about(Page *page, const json_t *overview)
{
	const json_t *queue = json_object_get(overview, "queue");

	html(page, "<p class=\"about\">");
	if (*text_of(overview, "description"))
		html(page, "%s · ", text_of(overview, "description"));
	html(page, "version %.0f", json_get_number(overview, "version"));
	if (json_get_text(overview, "due_at"))
		html(page, " · due ");
	html_time(page, json_get_text(overview, "due_at"));
	html(page, "</p>");
	if (!flag_of(overview, "enabled"))
		html_notice(page, "warn",
		            "This assignment is not enabled: students cannot see it or hand it in.");
	if (json_get_number(queue, "own") > 0)
		html_notice(
			page, "plain",
			"%.0f of its runs have not ended. In all, %.0f wait and %.0f run, on %.0f workers.",
			json_get_number(queue, "own"), json_get_number(queue, "queue_length"),
			json_get_number(queue, "active_jobs"), json_get_number(queue, "max_concurrent"));
}

static void show(Request *request, const json_t *outcome)
{
	const char *id = page_subject(request, "id");
	json_auto_t *overview = request_call(request, "api_assignment_overview", TEXTS(id));
	const json_t *rows = json_object_get(overview, "class");

	if (!overview)
		return;

	Page *page = page_begin(request, (Layout){.title = id, .is_wide = TRUE});

	add_about(page, overview);
	html_outcome(page, outcome);
	add_links(page, id);
	add_figures(page, overview, describe_states(rows));
	add_faults(page, overview);
	if (json_get_number(overview, "students") > 0) {
		html(page, "<div class=\"pair\">");
		add_distribution(page, overview);
		add_failed_tests(page, overview);
		html(page, "</div>");
	}
	add_flags(page, overview);
	add_class(page, rows);
	if (may_publish(request))
		add_actions(page, overview);
	page_send(page, 200);
}

void handle_assignment_page(Request *request)
{
	serve_with_action(request, show);
}
