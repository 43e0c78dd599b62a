/* What a teacher sees after a launch: first the connection of their course, then the choice of an assignment.
 */
#include "cgi-bin/http/upload.h"
#include "cgi-bin/lti/lti.h"
#include "cgi-bin/lti/token.h"
#include "cgi-bin/pages/html.h"

#include <string.h>

static void add_copy_form(Page *page, const json_t *taught)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	const json_t *course;
	gsize i;

	if (!json_array_size(taught))
		return;
	json_array_foreach (taught, i, course) {
		g_autofree char *label =
			g_strdup_printf("%s (%s)", text_of(course, "title"), text_of(course, "name"));

		g_strv_builder_add_many(builder, text_of(course, "name"), label, NULL);
	}

	g_auto(GStrv) choices = g_strv_builder_end(builder);

	html(page, "<h2>Copy a course that you teach</h2>"
	           "<p>The copy has its assignments, with no students and no dates.</p>");
	html_form_begin(page, NULL);
	html_control(page, (Control){"Course", "taught", .choices = (const char *const *)choices});
	html_button(page, "Copy its assignments", "choice", "copy", TRUE);
	html_form_end(page, NULL);
}

static void add_new_form(Page *page, const json_t *setup)
{
	html(page, "<h2>Start a new course</h2>");
	html_form_begin(page, NULL);
	html_control(page, (Control){"Time zone of its deadlines", "time_zone",
	                             .value = text_of(setup, "time_zone"), .hint = "Such as Europe/Berlin",
	                             .is_required = TRUE});
	html_button(page, "Make the course", "choice", "new", !flag_of(setup, "is_copy"));
	html_form_end(page, NULL);
}

static void show_courses(Request *request, const json_t *setup)
{
	g_autofree char *title = g_strconcat("Connect ", text_of(setup, "title"), NULL);
	Page *page = page_begin(request, (Layout){.title = title});

	if (flag_of(setup, "is_copy")) {
		html_notice(page, "plain",
		            "This is a copy of an earlier course. Copy that one's assignments too.");
		add_copy_form(page, json_object_get(setup, "taught"));
		add_new_form(page, setup);
	} else {
		add_new_form(page, setup);
		add_copy_form(page, json_object_get(setup, "taught"));
	}
	html(page,
	     "<h2>Use a course whose staff key you have</h2>"
	     "<p>Once linked, every teacher of this course is its staff, and the platform's roster replaces its own.</p>");
	html_form_begin(page, NULL);
	html_control(page, (Control){"Staff key", "key", "password", .is_required = TRUE});
	html_button(page, "Link to it", "choice", "link", FALSE);
	html_button(page, "Copy only its assignments", "choice", "copy", FALSE);
	html_form_end(page, NULL);
	page_send(page, 200);
}

static void add_choice_cell(Page *page, const json_t *assignment)
{
	if (json_says(assignment, "state", "failed")) {
		html_tag(page, "bad", "failed its checks");
		html_code(page, text_of(assignment, "log"));
		return;
	}

	g_autofree char *label = g_strconcat("Use ", text_of(assignment, "id"), NULL);

	html_button(page, label, "assignment", text_of(assignment, "id"), TRUE);
}

/* The one that the query's `id` names has just been uploaded. */
static gboolean awaits_upload(const Request *request, const json_t *assignments)
{
	const json_t *assignment;
	gsize i;

	json_array_foreach (assignments, i, assignment)
		if (json_says(assignment, "id", request_query(request, "id")))
			return json_says(assignment, "state", "preparing");
	return FALSE;
}

static void show_assignments(Request *request, const json_t *assignments)
{
	static const Column columns[] = {
		{"Id", "id"}, {"Description", "description"}, {"Choice", .cell = add_choice_cell}, {}};
	gboolean is_live = awaits_upload(request, assignments);
	Page *page = page_begin(request, (Layout){.title = "Choose an assignment", .is_live = is_live});

	if (is_live) {
		html_progress(page, 0, 0, "Your upload is being prepared and checked.");
		page_send(page, 200);
		return;
	}
	html_form_begin(page, "pick");
	html_table(page, "Assignments", columns, assignments, "This course has none yet.");
	html_form_end(page, NULL);
	html(page,
	     "<h2>Upload a new one</h2><p class=\"about\">When you first open its activity, you give it "
	     "dates and enable it.</p>");
	html_form_begin(page, "upload");
	html_control(page, (Control){"Id", "assignment", .hint = "Up to 50 letters, digits, - and _",
	                             .is_required = TRUE});
	html_control(page, (Control){"Description", "description"});
	html_control(page,
	             (Control){"The assignment's folder, as a zip", "file", "file", .is_required = TRUE});
	html_button(page, "Upload", NULL, NULL, !json_array_size(assignments));
	html_form_end(page, NULL);
	page_send(page, 200);
}

static json_t *next_step(Request *request)
{
	return request_call(request, "api_lti_setup", TEXTS(request_query(request, "launch")));
}

void handle_lti_setup(Request *request)
{
	json_auto_t *setup = next_step(request);

	if (json_says(setup, "step", "course"))
		show_courses(request, setup);
	else if (setup)
		show_assignments(request, json_object_get(setup, "assignments"));
}

/* Takes `credentials`. */
static void act_with(Request *request, json_t *credentials)
{
	g_free(request->credentials);
	request->credentials = json_to_text(credentials);
	json_decref(credentials);
}

static void connect_course(Request *request, const GPtrArray *form)
{
	g_autofree char *choice = form_get_text(form, "choice");
	g_autofree char *taught = form_get_text(form, "taught");
	g_autofree char *zone = form_get_text(form, "time_zone");
	g_autofree char *key = form_get_text(form, "key");

	if (key) {
		g_autofree char *digest =
			g_compute_checksum_for_string(G_CHECKSUM_SHA256, g_strstrip(key), -1);

		act_with(request, json_pack("{s:s}", "key_sha256", digest));
	}

	json_auto_t *answer = request_call(
		request, "api_lti_connect",
		TEXTS(request_query(request, "launch"), choice, taught, zone, request_address(request)));

	if (answer)
		lti_go_on(request, answer);
}

/* As the teacher's link to the staff's pages would. */
static void upload_assignment(Request *request, const GPtrArray *form, const char *staff_path)
{
	const Part *bundle = form_get(form, "file");
	g_autofree char *id = form_get_text(form, "assignment");
	g_autofree char *description = form_get_text(form, "description");
	g_autofree char *token = g_path_get_basename(staff_path);

	if (!id || !bundle || g_bytes_get_size(bundle->content) == 0) {
		reply_error(request, 400, "Give an id, and choose the zip");
		return;
	}
	act_with(request, json_pack("{s:s, s:s}", "page", "staff", "token", token));

	json_auto_t *settings = json_pack("{s:b, s:b, s:s}", "is_new", TRUE, "enabled", FALSE, "description",
	                                  description ? description : "");
	g_autofree char *text = json_to_text(settings);
	json_auto_t *version = publish_bundle(request, g_strstrip(id), text, bundle->content);

	/* The database has taken both, so neither needs escaping. */
	if (version)
		page_redirect(request, g_strconcat("setup?launch=", request_query(request, "launch"),
		                                   "&id=", id, NULL));
}

/* The only page whose form leaves this site. */
static void return_to_platform(Request *request, const json_t *answer)
{
	g_autofree char *token =
		token_sign(json_object_get(answer, "key"), json_object_get(answer, "claims"));
	g_autoptr(GString) text = g_string_new(NULL);
	Page page = {.request = request, .text = text};

	html(&page,
	     "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>Back to your course</title>"
	     "<form method=\"post\" action=\"%s\" data-return>",
	     text_of(answer, "return_url"));
	html_hidden(&page, "JWT", token);
	html_form_end(&page, "Back to your course");
	html(&page, "<script src=\"lti.js\"></script></html>\n");
	g_string_append(request->headers, "Content-Security-Policy: default-src 'none'; script-src 'self'\r\n"
	                                  "Referrer-Policy: strict-origin\r\n");
	reply_content(request, 200, "text/html; charset=utf-8", text->str, text->len);
}

static void pick_assignment(Request *request, const GPtrArray *form)
{
	g_autofree char *id = form_get_text(form, "assignment");
	json_auto_t *keys = lti_keys(request);
	json_auto_t *answer =
		keys ? request_call(request, "api_lti_pick", TEXTS(request_query(request, "launch"), id))
		     : NULL;

	if (json_object_get(answer, "claims"))
		return_to_platform(request, answer);
	else if (answer)
		lti_go_on(request, answer);
}

void handle_lti_setup_form(Request *request)
{
	/* Before a body is read. */
	json_auto_t *setup = next_step(request);
	g_auto(Body) form = {};

	if (!setup || !form_receive(request, request->settings->max_upload, &form))
		return;

	g_autofree char *action = form_get_text(form.parts, "do");

	request->lane = LANE_STAFF;
	if (!action || json_says(setup, "step", "course"))
		connect_course(request, form.parts);
	else if (g_str_equal(action, "upload"))
		upload_assignment(request, form.parts, text_of(setup, "staff_path"));
	else
		pick_assignment(request, form.parts);
}
