/* A report's tests and logs. */
#include "cgi-bin/pages/parts.h"

/* The first few failures are open, so that a long report can still be taken in. */
#define MOST_OPEN 5

static gboolean has_findings(const json_t *test)
{
	return json_get_text(test, "description") || json_get_text(test, "message") ||
	       json_get_text(test, "hint") || json_array_size(json_object_get(test, "details"));
}

void html_findings(Page *page, const json_t *test)
{
	const json_t *detail;
	gsize i;

	if (json_get_text(test, "description"))
		html(page, "<p class=\"about\">%s</p>", json_get_text(test, "description"));
	if (json_get_text(test, "message"))
		html(page, "<p class=\"message\">%s</p>", json_get_text(test, "message"));
	json_array_foreach (json_object_get(test, "details"), i, detail) {
		html(page, "<p class=\"label\">%s</p>", text_of(detail, "label"));
		if (json_says(detail, "format", "diff"))
			html_diff(page, text_of(detail, "text"), TRUE);
		else
			html_code(page, text_of(detail, "text"));
	}
	if (json_get_text(test, "hint"))
		html(page, "<p class=\"notice warn\"><b>Hint:</b> %s</p>", json_get_text(test, "hint"));
}

static void add_heading(Page *page, const json_t *test)
{
	g_autofree char *verdict = NULL;
	g_autofree char *visibility = g_strdup(text_of(test, "visibility"));

	if (json_says(test, "verdict", "passed")) {
		html(page, "<b class=\"good\">Passed</b>");
	} else if (json_says(test, "verdict", "skipped")) {
		html(page, "<b class=\"warn\">Skipped</b>");
	} else {
		html(page, "<b class=\"bad\">%s</b>", report_is_partial(test) ? "Partly" : "Failed");
		verdict = report_describe_verdict(test);
	}
	html(page, "<span class=\"name\">%s", text_of(test, "name"));
	if (verdict)
		html(page, ": %s", verdict);
	if (*visibility && !g_str_equal(visibility, "visible") && !caller_is(page->request, "student"))
		html_tag(page, "plain", g_strdelimit(visibility, "_", ' '));
	html(page, "</span><span class=\"number\">%.10g/%.10g</span>", json_get_number(test, "score"),
	     json_get_number(test, "max_score"));
}

static void add_test(Page *page, const json_t *test, guint *failures)
{
	gboolean passed = json_says(test, "verdict", "passed");

	if (!has_findings(test)) {
		html(page, "<div class=\"item\"><div class=\"heading\">");
		add_heading(page, test);
		html(page, "</div></div>");
		return;
	}
	*failures += !passed;
	html(page, "<details class=\"item\"%s><summary class=\"heading\">",
	     !passed && *failures <= MOST_OPEN ? " open" : "");
	add_heading(page, test);
	html(page, "</summary>");
	html_findings(page, test);
	html(page, "</details>");
}

static void add_log(Page *page, const char *title, const char *text)
{
	if (!text)
		return;
	html(page, "<h2>%s</h2>", title);
	html_code(page, text);
}

static void add_prose(Page *page, const char *title, const char *text)
{
	if (text)
		html(page, "<h2>%s</h2><pre class=\"prose\">\n%s</pre>", title, text);
}

void html_report(Page *page, const json_t *report)
{
	const json_t *build = json_object_get(report, "build"), *tests = json_object_get(report, "tests");
	gboolean build_failed = json_is_false(json_object_get(build, "ok"));
	g_autofree char *files = report_describe_files(report);
	g_autofree char *flags = report_describe_flags(report);
	const json_t *test;
	guint failures = 0;
	gsize i;

	add_prose(page, "Flagged for you to look at", flags);
	add_log(page, "The build failed", build_failed ? json_get_text(build, "log") : NULL);
	add_prose(page, "Feedback", json_get_text(report, "feedback"));
	if (json_array_size(tests))
		html(page, "<h2>Tests</h2>");
	json_array_foreach (tests, i, test)
		add_test(page, test, &failures);
	add_prose(page, "Which files were graded", files);
	add_log(page, "The build said", build_failed ? NULL : json_get_text(build, "log"));
	add_log(page, "The grader said", json_get_text(report, "log"));
}
