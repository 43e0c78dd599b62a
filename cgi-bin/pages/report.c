/* The page of one job. */
#include "cgi-bin/pages/html.h"

#include <string.h>

/* The first few failures are open, so that a long report can still be taken in. */
#define MOST_OPEN 5

static void add_diff(GString *page, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line && (**line || line[1]); line++) {
		if (**line == '-')
			html(page, "<del>%s</del>\n", *line);
		else if (**line == '+')
			html(page, "<ins>%s</ins>\n", *line);
		else
			html(page, "%s\n", *line);
	}
}

static void add_findings(GString *page, const json_t *test)
{
	const json_t *detail;
	gsize i;

	if (json_get_text(test, "description"))
		html(page, "<p class=\"about\">%s</p>", json_get_text(test, "description"));
	if (json_get_text(test, "message"))
		html(page, "<p class=\"message\">%s</p>", json_get_text(test, "message"));
	json_array_foreach (json_object_get(test, "details"), i, detail) {
		const char *text = json_get_text(detail, "text");

		/* A newline right after the tag is no part of the text. */
		html(page, "<h3>%s</h3><pre>\n", json_get_text(detail, "label"));
		if (json_says(detail, "format", "diff"))
			add_diff(page, text ? text : "");
		else
			html(page, "%s", text ? text : "");
		g_string_append(page, "</pre>");
	}
	if (json_get_text(test, "hint"))
		html(page, "<p class=\"notice\"><b>Hint:</b> %s</p>", json_get_text(test, "hint"));
}

static void add_heading(GString *page, const json_t *test)
{
	const char *name = json_get_text(test, "name");
	g_autofree char *verdict = NULL;

	if (json_says(test, "verdict", "passed")) {
		html(page, "<b class=\"passed\">Passed</b>");
	} else if (json_says(test, "verdict", "skipped")) {
		html(page, "<b class=\"skipped\">Skipped</b>");
	} else {
		html(page, "<b class=\"failed\">%s</b>", report_is_partial(test) ? "Partly" : "Failed");
		verdict = report_describe_verdict(test);
	}
	html(page, "<span class=\"name\">%s", name ? name : "");
	if (verdict)
		html(page, ": %s", verdict);
	html(page, "</span><span>%.10g/%.10g</span>", json_get_number(test, "score"),
	     json_get_number(test, "max_score"));
}

static void add_test(GString *page, const json_t *test, guint *opened)
{
	gboolean passed = json_says(test, "verdict", "passed");
	g_autoptr(GString) findings = g_string_new(NULL);

	add_findings(findings, test);
	if (findings->len && !passed)
		*opened += 1;
	if (findings->len)
		html(page, "<details class=\"test\"%s><summary class=\"heading\">",
		     !passed && *opened <= MOST_OPEN ? " open" : "");
	else
		g_string_append(page, "<div class=\"test\"><div class=\"heading\">");
	add_heading(page, test);
	if (findings->len)
		g_string_append_printf(page, "</summary>%s</details>", findings->str);
	else
		g_string_append(page, "</div></div>");
}

static void add_section(GString *page, const char *title, const char *text)
{
	if (text)
		html(page, "<h2>%s</h2><pre>\n%s</pre>", title, text);
}

static void add_report(GString *page, const json_t *report)
{
	const json_t *build = json_object_get(report, "build"), *tests = json_object_get(report, "tests"),
		     *test;
	gboolean build_failed = json_is_false(json_object_get(build, "ok"));
	double score = json_get_number(report, "score"), most = json_get_number(report, "max_score");
	g_autofree char *remarks = report_remarks(report);
	g_autofree char *files = report_describe_files(report);
	guint opened = 0;
	gsize i;

	if (most > 0)
		html(page,
		     "<p class=\"score\">%.10g/%.10g <small>%.4g%%</small></p><progress aria-label=\"Score\" value=\"%f\" max=\"%f\"></progress>",
		     score, most, report_short_percentage(100 * score / most), MAX(score, 0), most);
	if (json_get_text(report, "error"))
		html(page, "<p class=\"notice\">%s</p>", json_get_text(report, "error"));
	if (*remarks)
		html(page, "<p class=\"notice\">%s</p>", g_strchomp(remarks));
	add_section(page, "The build failed", build_failed ? json_get_text(build, "log") : NULL);
	add_section(page, "Feedback", json_get_text(report, "feedback"));
	if (json_array_size(tests))
		g_string_append(page, "<h2>Tests</h2>");
	json_array_foreach (tests, i, test)
		add_test(page, test, &opened);
	add_section(page, "Your files", files);
	add_section(page, "The build said", build_failed ? NULL : json_get_text(build, "log"));
	add_section(page, "The grader said", json_get_text(report, "log"));
}

static void add_progress(GString *page, const json_t *job)
{
	const json_t *progress = json_object_get(job, "progress");

	if (json_says(job, "status", "queued"))
		html(page, "<p role=\"status\">Waiting: number %.0f in the queue.</p>",
		     json_get_number(job, "queue_position"));
	else if (progress)
		html(page, "<p role=\"status\">Grading: %.0f of %.0f tests done.</p>",
		     json_get_number(progress, "done"), json_get_number(progress, "total"));
	else
		g_string_append(page, "<p role=\"status\">Grading has begun.</p>");
	if (progress)
		html(page, "<progress aria-label=\"Tests done\" value=\"%.0f\" max=\"%.0f\"></progress>",
		     json_get_number(progress, "done"), json_get_number(progress, "total"));
	else
		g_string_append(page, "<progress aria-label=\"Working\"></progress>");
}

void handle_report_page(Request *request)
{
	json_auto_t *answer = status_await(request);
	const json_t *job = json_object_get(answer, "job"), *report = json_object_get(job, "report");

	if (!answer)
		return;

	GString *page = page_begin(json_get_text(job, "assignment_id"), !report);

	html(page, "<h1>%s</h1><p class=\"about\">%s sent %s on ", json_get_text(job, "assignment_id"),
	     json_get_text(job, "username"), json_get_text(job, "filename"));
	html_time(page, json_get_text(job, "created_at"), answer);
	g_string_append(page, "</p>");
	if (report)
		add_report(page, report);
	else
		add_progress(page, job);
	page_send(request, 200, page);
}
