/* What all pages share: the head, the way back, the headers, and the two files that they load. */
#include "cgi-bin/pages/html.h"

#include <string.h>

static const guchar style[] = {
#embed "cgi-bin/pages/style.css"
};
static const guchar script[] = {
#embed "cgi-bin/pages/pages.js"
};

/* A page's address is its key, so it must not travel on as a referrer. A platform may frame the page. */
static const char guards[] =
	"Content-Security-Policy: default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
	"connect-src 'self'; form-action 'self'; base-uri 'none'\r\nReferrer-Policy: no-referrer\r\n";

gboolean caller_is(const Request *request, const char *role)
{
	return json_says(request->caller, "role", role);
}

gboolean caller_has_scope(const Request *request, const char *scope)
{
	return json_says(request->caller, "page", scope);
}

const char *page_subject(const Request *request, const char *name)
{
	const char *asked = request_query(request, name);

	return asked ? asked : text_of(request->caller, "subject");
}

/* The way up from this page to the service's root. */
static char *root_of(const Request *request)
{
	const char *path = request_variable(request, "PATH_INFO");
	GString *root = g_string_new(NULL);

	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
		g_string_append(root, "../");
	return g_string_free(root, FALSE);
}

static void add_head(Page *page, const Layout *layout)
{
	g_autofree char *root = root_of(page->request);

	html(page,
	     "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">"
	     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><meta name=\"robots\" content=\"noindex\">"
	     "<title>%s</title><link rel=\"icon\" href=\"data:,\"><link rel=\"stylesheet\" href=\"%spages/assets/style.css\">"
	     "<script defer src=\"%spages/assets/pages.js\"></script>",
	     layout->title, root, root);
	if (layout->is_live)
		html(page, "<noscript><meta http-equiv=\"refresh\" content=\"5\"></noscript>");
	html(page, "<body class=\"%s\">", layout->is_wide ? "wide" : "narrow");
}

static void add_course_links(Page *page)
{
	const Request *request = page->request;

	if (caller_has_scope(request, "course"))
		html_view_link(page, "Assignments", "assignments");
	if (!caller_has_scope(request, "staff"))
		return;
	html_view_link(page, "Gradebook", "gradebook");
	html_view_link(page, "People", "people");
	if (flag_of(request->caller, "has_platform"))
		html_view_link(page, "Platform", "platform");
	if (caller_is(request, "staff"))
		html_view_link(page, "New assignment", "publish");
}

static void add_navigation(Page *page, const Layout *layout)
{
	const Request *request = page->request;
	const char *reader = request->username ? request->username : text_of(request->caller, "person");

	html(page, "<header><nav aria-label=\"Course\"><b>%s</b>", text_of(request->caller, "course"));
	add_course_links(page);
	html(page, "<span class=\"reader\"><bdi>%s</bdi>", reader);
	if (!caller_is(request, "student"))
		html_tag(page, "plain", text_of(request->caller, "role"));
	html(page, "</span></nav></header>");
}

static void add_way_back(Page *page, const char *assignment)
{
	g_autofree char *label = g_strconcat("← ", assignment, NULL);

	/* Such a link may have been passed on, and must not lead to more than its report. */
	if (caller_has_scope(page->request, "report"))
		return;
	html(page, "<p class=\"back\">");
	html_view_link(page, label, caller_is(page->request, "student") ? "hand-in" : "assignment", "id",
	               assignment);
	html(page, "</p>");
}

Page *page_begin(Request *request, Layout layout)
{
	Page *page = g_new0(Page, 1);

	page->request = request;
	page->text = g_string_new(NULL);
	page->zone = g_time_zone_new_identifier(text_of(request->caller, "time_zone"));
	if (!page->zone)
		page->zone = g_time_zone_new_utc();
	add_head(page, &layout);
	if (request->caller)
		add_navigation(page, &layout);
	html(page, "<main%s>", layout.is_live ? " data-live" : "");
	if (layout.assignment)
		add_way_back(page, layout.assignment);
	html(page, "<h1 dir=\"auto\">%s</h1>", layout.title);
	return page;
}

void page_send(Page *page, int status)
{
	html(page, "</main></html>\n");
	g_string_append(page->request->headers, guards);
	reply_content(page->request, status, "text/html; charset=utf-8", page->text->str, page->text->len);
	g_string_free(page->text, TRUE);
	g_time_zone_unref(page->zone);
	g_free(page);
}

void page_error(Request *request, int status, const char *message)
{
	Page *page = page_begin(request, (Layout){.title = "That did not work"});

	html(page, "<p class=\"notice bad\" role=\"alert\">%s</p><p>", message);
	/* A form posts to the address of its page. */
	if (g_str_equal(request->method, "POST") && (request->caller || status >= 500))
		html(page, "<a href=\"\">Back to the form</a>");
	else if (status >= 500)
		html(page, "<a href=\"\">Try again</a>");
	else if (request->caller)
		html_view_link(page, "Back to the start", "start");
	html(page, "</p>");
	page_send(page, status);
}

void page_redirect(Request *request, char *address)
{
	g_string_append_printf(request->headers, "Location: %s\r\nReferrer-Policy: no-referrer\r\n", address);
	reply_content(request, 303, "text/plain", "", 0);
	g_free(address);
}

void handle_asset(Request *request)
{
	if (g_str_equal(request->arguments[0], "style.css"))
		reply_content(request, 200, "text/css", (const char *)style, sizeof style);
	else if (g_str_equal(request->arguments[0], "pages.js"))
		reply_content(request, 200, "text/javascript", (const char *)script, sizeof script);
	else
		reply_error(request, 404, "No such file");
}

void handle_start_page(Request *request)
{
	if (caller_has_scope(request, "report"))
		handle_job_page(request);
	else if (caller_has_scope(request, "upload"))
		handle_hand_in_page(request);
	else if (caller_has_scope(request, "course"))
		handle_assignments_page(request);
	else if (caller_has_scope(request, "overview"))
		handle_assignment_page(request);
	else
		handle_gradebook_page(request);
}
