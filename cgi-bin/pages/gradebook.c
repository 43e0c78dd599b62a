/* The staff's page of the course, and its gradebook as CSV. */
#include "graders/report/gradebook.h"
#include "cgi-bin/pages/parts.h"
#include "config/lib/csv.h"

/* As many as api_gradebook_part gives. */
#define PART 100

static void add_name_cell(Page *page, const json_t *assignment)
{
	html_view_link(page, text_of(assignment, "id"), "assignment", "id", text_of(assignment, "id"));
	if (!flag_of(assignment, "enabled"))
		html_tag(page, "warn", "not enabled");
}

static void add_open_cell(Page *page, const json_t *assignment)
{
	html_time(page, json_get_text(assignment, "open_at"));
}

static void add_due_cell(Page *page, const json_t *assignment)
{
	html_time(page, json_get_text(assignment, "due_at"));
}

static gboolean is_pending(const json_t *student, const json_t *assignment)
{
	const json_t *each;
	gsize i;

	json_array_foreach (json_object_get(student, "pending"), i, each)
		if (json_equal(each, assignment))
			return TRUE;
	return FALSE;
}

static void add_student(Page *page, const json_t *student, const json_t *book)
{
	const char *username = text_of(student, "username");
	const json_t *assignment;
	gsize i;

	html(page, "<tr><th scope=\"row\">");
	html_view_link(page, username, "student", "name", username);
	if (flag_of(book, "has_roster"))
		html(page, "<td><bdi>%s</bdi>", text_of(student, "name"));
	if (!json_says(student, "role", "student"))
		html_tag(page, "plain", text_of(student, "role"));
	else if (flag_of(book, "has_roster") && !flag_of(student, "is_listed"))
		html_tag(page, "warn", "not on the roster");
	json_array_foreach (json_object_get(book, "assignments"), i, assignment) {
		const char *id = json_string_value(assignment);
		g_autofree char *address =
			view_address(page->request, "student", "name", username, "id", id, NULL);

		html(page, "<td class=\"number\"><a href=\"%s\">", address);
		if (is_pending(student, assignment))
			html(page, "pending");
		else
			html_percent(page, json_object_get(json_object_get(student, "grades"), id));
		html(page, "</a>");
	}
}

/* Its columns are the course's own, so it is no table of `Column`s. */
static void add_grades(Page *page, const json_t *book)
{
	const json_t *each;
	gsize i;

	html(page,
	     "<div class=\"scroll\" tabindex=\"0\" role=\"region\" aria-label=\"Grades\"><table><thead><tr>"
	     "<th scope=\"col\">Username");
	if (flag_of(book, "has_roster"))
		html(page, "<th scope=\"col\">Name");
	json_array_foreach (json_object_get(book, "assignments"), i, each) {
		html(page, "<th scope=\"col\" class=\"number\">");
		html_view_link(page, json_string_value(each), "assignment", "id", json_string_value(each));
	}
	html(page, "<tbody>");
	json_array_foreach (json_object_get(book, "students"), i, each)
		add_student(page, each, book);
	html(page, "</table></div>");
}

static void add_parts(Page *page, guint64 skipped, guint64 found)
{
	html(page, "<p class=\"links\">");
	for (guint64 first = 0; found > PART && first < found; first += PART) {
		g_autofree char *from = g_strdup_printf("%" G_GUINT64_FORMAT, first);
		g_autofree char *label = g_strdup_printf("%" G_GUINT64_FORMAT "–%" G_GUINT64_FORMAT,
		                                         first + 1, MIN(first + PART, found));

		if (first == skipped)
			html(page, "<b aria-current=\"page\">%s</b>", label);
		else
			html_view_link(page, label, "gradebook", "q", request_query(page->request, "q"),
			               "skip", from);
	}
	html(page, "</p>");
}

void handle_gradebook_page(Request *request)
{
	static const Column columns[] = {{"Assignment", .cell = add_name_cell},
	                                 {"Description", "description"},
	                                 {"Opens", .cell = add_open_cell},
	                                 {"Due", .cell = add_due_cell},
	                                 {}};
	const char *search = request_query(request, "q"), *asked = request_query(request, "skip");
	guint64 skipped = asked ? MIN(g_ascii_strtoull(asked, NULL, 10), G_MAXINT / 2) : 0;
	g_autofree char *skip = g_strdup_printf("%" G_GUINT64_FORMAT, skipped);
	json_auto_t *course = request_call(request, "api_assignments", NULL);
	json_auto_t *book = course ? request_call(request, "api_gradebook_part", TEXTS(search, skip)) : NULL;

	if (!book)
		return;

	Page *page =
		page_begin(request, (Layout){.title = text_of(request->caller, "course"), .is_wide = TRUE});

	html(page, "<h2>Assignments</h2>");
	html_table(page, "Assignments", columns, json_object_get(course, "assignments"),
	           "Nothing has been published yet.");
	html(page, "<h2>Gradebook</h2><p class=\"links\">");
	html_view_link(page, "CSV", "grades.csv");
	html_view_link(page, "CSV for Moodle", "grades.csv", "for", "moodle");
	html_view_link(page, "CSV for Canvas", "grades.csv", "for", "canvas");
	html(page, "</p>");
	html_search_form(page, "gradebook", NULL);
	if (json_array_size(json_object_get(book, "students")))
		add_grades(page, book);
	else
		html(page, "<p class=\"about\">%s</p>",
		     search ? "Nobody matches." : "Nobody has a grade yet.");
	add_parts(page, skipped, (guint64)json_get_number(book, "found"));
	page_send(page, 200);
}

void handle_grades_file(Request *request)
{
	const char *assignment = page_subject(request, "id"), *platform = request_query(request, "for");
	json_auto_t *answer = *assignment ? request_call(request, "api_grades", TEXTS(assignment))
	                                  : request_call(request, "api_gradebook", NULL);
	Gradebook book = {};

	if (!answer)
		return;
	if (g_strcmp0(platform, "moodle") == 0)
		book.layout = FOR_MOODLE;
	else if (g_strcmp0(platform, "canvas") == 0)
		book.layout = FOR_CANVAS;

	json_auto_t *table = *assignment ? gradebook_of_assignment(&book, answer)
	                                 : gradebook_of_course(&book, answer, NULL);
	g_autoptr(GBytes) text = csv_write(table, TRUE);
	g_autofree char *name =
		g_strconcat(*assignment ? assignment : text_of(request->caller, "course"), ".csv", NULL);

	reply_file(request, name, "text/csv; charset=utf-8", text);
}
