#include "cgi-bin/pages/html.h"

static const guchar style[] = {
#embed "cgi-bin/pages/style.css"
};
static const guchar script[] = {
#embed "cgi-bin/pages/live.js"
};

/* A page's address is its key, so it must not travel on as a referrer. A platform may frame the page. */
static const char guards[] =
	"Content-Security-Policy: default-src 'none'; style-src 'self'; script-src 'self'; "
	"connect-src 'self'; form-action 'self'; base-uri 'none'\r\nReferrer-Policy: no-referrer\r\n";

void html(GString *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_markup_vprintf_escaped(format, args);
	va_end(args);
	g_string_append(page, text);
}

GString *page_begin(const char *title, gboolean is_live)
{
	GString *page = g_string_new(NULL);

	html(page,
	     "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">"
	     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><meta name=\"robots\" content=\"noindex\">"
	     "<title>%s</title><link rel=\"stylesheet\" href=\"../assets/style.css\">",
	     title);
	if (is_live)
		g_string_append(page, "<script defer src=\"../assets/live.js\"></script>"
		                      "<noscript><meta http-equiv=\"refresh\" content=\"5\"></noscript>");
	g_string_append(page, is_live ? "<main data-live>" : "<main>");
	return page;
}

void page_send(Request *request, int status, GString *page)
{
	g_string_append(page, "</main></html>\n");
	g_string_append(request->headers, guards);
	reply_content(request, status, "text/html; charset=utf-8", page->str, page->len);
	g_string_free(page, TRUE);
}

void page_error(Request *request, int status, const char *message)
{
	GString *page = page_begin("Gradespool", FALSE);

	html(page, "<h1>That did not work</h1><p class=\"notice\" role=\"alert\">%s</p>", message);
	page_send(request, status, page);
}

void html_time(GString *page, const char *moment, const json_t *answer)
{
	g_autofree char *text = time_in_zone(moment, json_get_text(answer, "time_zone"));

	html(page, "<time datetime=\"%s\">%s</time>", moment, text);
}

void handle_asset(Request *request)
{
	gboolean is_style = g_str_equal(request->arguments[0], "style.css");
	g_autoptr(GBytes) content = is_style ? EMBEDDED(style) : EMBEDDED(script);

	if (is_style || g_str_equal(request->arguments[0], "live.js"))
		reply_content(request, 200, is_style ? "text/css" : "text/javascript",
		              g_bytes_get_data(content, NULL), g_bytes_get_size(content));
	else
		reply_error(request, 404, "No such file");
}
