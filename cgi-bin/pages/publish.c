/* The staff's pages that publish a zip, and that follow a new version or a regrade to its end. */
#include "cgi-bin/pages/parts.h"
#include "config/registry.h"

static void show_form(Request *request, const json_t *outcome)
{
	const char *id = request_query(request, "id");
	Page *page = page_begin(request,
	                        (Layout){.title = id ? "New version" : "New assignment", .assignment = id});

	html(page, "<p class=\"about\">%s</p>",
	     id ? "It is checked first. If that fails, the live version stays. Grades change only with a regrade."
	        : "It is checked first. Students see it once you have given it dates and enabled it.");
	html_form_begin(page, "publish");
	if (!id) {
		html_control(page, (Control){"Id", "assignment", .hint = "Up to 50 letters, digits, - and _",
		                             .is_required = TRUE});
		html_control(page, (Control){"Description", "description"});
	}
	html_control(page,
	             (Control){"The assignment's folder, as a zip", "file", "file", .is_required = TRUE});
	html_form_end(page, "Publish");
	page_send(page, 200);
}

void handle_publish_page(Request *request)
{
	serve_with_action(request, show_form);
}

json_t *publish_zip(Request *request, const GPtrArray *form)
{
	const Part *bundle = form_get(form, "file");
	g_autofree char *new_id = form_get_text(form, "assignment");
	g_autofree char *description = form_get_text(form, "description");
	const char *id = new_id ? g_strstrip(new_id) : page_subject(request, "id");
	json_auto_t *settings = json_object();

	if (!bundle || g_bytes_get_size(bundle->content) == 0) {
		reply_error(request, 400, "Choose the zip first");
		return NULL;
	}
	if (new_id)
		json_object_update_new(settings,
		                       json_pack("{s:b, s:b, s:s}", "is_new", TRUE, "enabled", FALSE,
		                                 "description", description ? description : ""));

	g_autofree char *text = json_to_text(settings);
	json_auto_t *version = publish_bundle(request, id, text, bundle->content);
	g_autofree char *number = g_strdup_printf("%.0f", json_get_number(version, "version"));

	if (version)
		page_redirect(request, view_address(request, "version", "id", id, "number", number, NULL));
	return NULL;
}

static void add_verdict(Page *page, const json_t *version, const char *id)
{
	if (json_says(version, "state", "ready")) {
		html_notice(page, "good", "It passed its checks, and is published.");
		html(page, "<p class=\"links\">");
		html_view_link(page, "Dates and rules", "settings", "id", id);
		html_view_link(page, "Grades, and regrading", "assignment", "id", id);
	} else {
		html_notice(page, "bad", "It failed its checks, and nothing has changed for students.");
		html(page, "<p class=\"links\">");
		html_view_link(page, "Try another zip", "publish", "id", id);
	}
	html(page, "</p>");
	html_code(page, text_of(version, "log"));
}

void handle_version_page(Request *request)
{
	const char *id = page_subject(request, "id");
	json_auto_t *version = version_await(request, id, page_subject(request, "number"));
	gboolean is_live = json_says(version, "state", "preparing");

	if (!version)
		return;

	g_autofree char *title =
		g_strdup_printf("Version %.0f of %s", json_get_number(version, "version"), id);
	Page *page = page_begin(request, (Layout){.title = title, .is_live = is_live});

	if (!is_live)
		add_verdict(page, version, id);
	else if (json_get_number(version, "workers") > 0)
		html_progress(page, 0, 0, "It is being prepared and checked.");
	else
		html_progress(page, 0, 0, "It waits, since no node that suits it is ready.");
	page_send(page, 200);
}

static void add_failure_cell(Page *page, const json_t *failure)
{
	html_view_link(page, text_of(failure, "username"), "job", "job", text_of(failure, "job_id"));
}

static void add_cause_cell(Page *page, const json_t *failure)
{
	html_code(page, text_of(failure, "cause"));
}

static void add_confirmation(Page *page, const json_t *regrade)
{
	html_form_begin(page, "regrade");
	html_hidden(page, "username", json_get_text(regrade, "username"));
	html_hidden(page, "latest", flag_of(regrade, "latest") ? "true" : NULL);
	html(page, "<p>This was a preview, and has changed nothing.</p>");
	html_form_end(page, "Regrade now");
}

static void add_results(Page *page, const json_t *regrade)
{
	static const Column failures[] = {{"Student", .cell = add_failure_cell},
	                                  {"Fault", "fault"},
	                                  {"Cause", .cell = add_cause_cell},
	                                  {}};
	gboolean is_preview = flag_of(regrade, "dry_run");
	double total = json_get_number(regrade, "total");

	html(page, "<p>%.0f submission%s ran on version %.0f.</p>", total, plural(total),
	     json_get_number(regrade, "version"));
	if (json_get_number(regrade, "expired") > 0)
		html_notice(page, "warn", "%.0f more stay as they were, since their uploads have expired.",
		            json_get_number(regrade, "expired"));
	if (is_preview)
		add_confirmation(page, regrade);
	html(page, "<h2>Grades that %s</h2>", is_preview ? "would change" : "changed");
	html_grade_changes(page, json_object_get(regrade, "changes"), "None.");
	html(page, "<h2>Runs that failed, and leave any earlier grade standing</h2>");
	html_table(page, "Failures", failures, json_object_get(regrade, "failures"), "None.");
}

static void show_regrade(Request *request, const json_t *outcome)
{
	const char *id = page_subject(request, "id");
	json_auto_t *regrade = regrade_await(request, id, page_subject(request, "regrade"));
	gboolean is_live = !json_object_get(regrade, "changes");
	double done = json_get_number(regrade, "done"), total = json_get_number(regrade, "total");

	if (!regrade)
		return;

	const char *title = flag_of(regrade, "dry_run") ? "Preview of a regrade" : "Regrade";
	Page *page = page_begin(request, (Layout){.title = title, .assignment = id, .is_live = is_live});

	if (is_live)
		html_progress(page, done, total, "%.0f of %.0f submissions done.", done, total);
	else
		add_results(page, regrade);
	page_send(page, 200);
}

void handle_regrade_page(Request *request)
{
	serve_with_action(request, show_regrade);
}
