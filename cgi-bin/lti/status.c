/* The staff's page about their platform: its activities, its roster, and the grades that have not reached it.
 */
#include "cgi-bin/http/upload.h"
#include "cgi-bin/lti/lti.h"
#include "cgi-bin/pages/html.h"

#define MOST_FORM_BYTES (4 * KIB)

static void add_contexts(Page *page, const json_t *contexts)
{
	const json_t *context;
	gsize i;

	if (!json_array_size(contexts))
		html(page, "<p>This course is connected to no learning platform.</p>");
	json_array_foreach (contexts, i, context) {
		html(page, "<p><b><bdi>%s</bdi></b> on %s. ", text_of(context, "title"),
		     text_of(context, "platform"));
		if (json_get_text(context, "roster_read_at"))
			html(page, "Its roster was read on ");
		else if (!flag_of(context, "has_roster"))
			html(page, "It offers no roster, so people appear when they first open an activity.");
		html_time(page, json_get_text(context, "roster_read_at"));
		html(page, "</p>");
		if (json_get_text(context, "roster_error"))
			html_notice(page, "warn", "The roster could not be read. %s",
			            text_of(context, "roster_error"));
	}
}

static void add_unopened(Page *page, const json_t *assignments)
{
	const json_t *assignment;
	gsize i;

	json_array_foreach (assignments, i, assignment) {
		const char *id = text_of(assignment, "id");

		if (json_says(assignment, "state", "preparing")) {
			html_notice(page, "plain", "%s is being prepared. Load this page again in a moment.",
			            id);
		} else if (json_says(assignment, "state", "failed")) {
			html_notice(page, "bad", "%s failed its checks.", id);
			html_code(page, text_of(assignment, "log"));
		} else if (!flag_of(assignment, "enabled") && !json_get_text(assignment, "due_at") &&
		           caller_is(page->request, "staff")) {
			html(page, "<p class=\"notice warn\">%s takes no work yet. ", id);
			html_view_link(page, "Give it dates and enable it", "settings", "id", id);
			html(page, "</p>");
		}
	}
}

static void add_grade_cell(Page *page, const json_t *score)
{
	html_percent(page, json_object_get(score, "grade"));
}

static void add_next_cell(Page *page, const json_t *score)
{
	html_time(page, json_get_text(score, "next_attempt_at"));
}

static void add_undelivered(Page *page, const json_t *status)
{
	static const Column columns[] = {{"Student", "username"},
	                                 {"Assignment", "assignment"},
	                                 {"Grade", .cell = add_grade_cell, .is_number = TRUE},
	                                 {"Cause", "cause"},
	                                 {"Next attempt", .cell = add_next_cell},
	                                 {}};
	const json_t *rows = json_object_get(status, "undelivered");
	double count = json_get_number(status, "undelivered_count");

	html(page, "<h2>Undelivered grades</h2>");
	if (count > (double)json_array_size(rows))
		html(page, "<p>The oldest %zu of %.0f.</p>", json_array_size(rows), count);
	html_table(page, "Undelivered grades", columns, rows, "None.");
	html_form_begin(page, NULL);
	html_button(page, "Try now, and read the roster", "change", "retry", count > 0);
	html_form_end(page, NULL);
}

static void add_strangers(Page *page, const json_t *names)
{
	const json_t *name;
	gsize i;

	if (!json_array_size(names))
		return;
	html(page,
	     "<p class=\"notice warn\">These have handed in, but the platform has not named them as its "
	     "students, so it gets no grade for them: ");
	json_array_foreach (names, i, name)
		html(page, "%s<bdi>%s</bdi>", i ? ", " : "", json_string_value(name));
	html(page, "</p>");
}

static void add_kind_cell(Page *page, const json_t *activity)
{
	double differing = json_get_number(activity, "differing");

	if (!flag_of(activity, "has_column")) {
		html_tag(page, "warn", "nothing: it has no grade column");
		return;
	}
	html(page, "%s", flag_of(activity, "sends_final") ? "Final grades" : "What students see");
	if (differing > 0)
		html(page, "<br><small>%.0f differ%s from the gradebook here</small>", differing,
		     differing == 1 ? "s" : "");
}

static void add_changes_cell(Page *page, const json_t *activity)
{
	if (!caller_is(page->request, "staff"))
		return;
	html_form_begin(page, NULL);
	html_hidden(page, "activity", text_of(activity, "id"));
	html_button(page, "Send all again", "change", "resend", FALSE);
	if (flag_of(activity, "sends_final"))
		html_button(page, "Send what students see", "change", "visible", FALSE);
	else
		html_button(page, "Send final grades", "change", "final", FALSE);
	html_button(page, "Forget", "change", "forget", FALSE);
	html_form_end(page, NULL);
}

static void add_activities(Page *page, const json_t *activities)
{
	static const Column columns[] = {{"Activity", "title"},
	                                 {"In", "context"},
	                                 {"Assignment", "assignment"},
	                                 {"Gets", .cell = add_kind_cell},
	                                 {"Delivered", "sent", .is_number = TRUE},
	                                 {"Change", .cell = add_changes_cell},
	                                 {}};

	html(page, "<h2>Activities</h2>");
	html_table(page, "Activities", columns, activities, "None has been opened yet.");
	html(page,
	     "<p class=\"about\">Final grades count hidden tests too, so students can read those totals in "
	     "the platform. Each is sent once its student and any teammates can no longer hand in. Forget an activity that "
	     "you have deleted there; opening one brings it back.</p>");
}

static void make_change(Request *request)
{
	g_auto(Body) form = {};

	if (!form_receive(request, MOST_FORM_BYTES, &form))
		return;

	g_autofree char *change = form_get_text(form.parts, "change");
	g_autofree char *activity = form_get_text(form.parts, "activity");
	json_auto_t *answer = activity ? request_call(request, "api_lti_change", TEXTS(activity, change))
	                               : request_call(request, "api_lti_retry", NULL);

	if (answer)
		page_redirect(request, view_address(request, "platform", NULL));
}

void handle_platform_page(Request *request)
{
	if (g_str_equal(request->method, "POST")) {
		make_change(request);
		return;
	}

	json_auto_t *status = request_call(request, "api_lti_status", NULL);

	if (!status)
		return;

	Page *page = page_begin(request, (Layout){.title = "Learning platform", .is_wide = TRUE});

	add_contexts(page, json_object_get(status, "contexts"));
	add_unopened(page, json_object_get(status, "assignments"));
	add_undelivered(page, status);
	add_strangers(page, json_object_get(status, "strangers"));
	add_activities(page, json_object_get(status, "activities"));
	page_send(page, 200);
}
