/* The staff's page of one assignment. */
#include "cgi-bin/pages/html.h"

static void add_bar(GString *page, const char *label, double count, double students)
{
	html(page,
	     "<tr><th scope=\"row\">%s<td class=\"bar\"><progress aria-hidden=\"true\" value=\"%.0f\" max=\"%.0f\"></progress><td>%.0f",
	     label, count, students, count);
}

static void add_scores(GString *page, const json_t *overview)
{
	double students = json_get_number(overview, "students");
	const json_t *failed = json_object_get(overview, "failed_tests"), *each;
	gsize i;

	html(page,
	     "<h2>Scores</h2><p>The grades of %.0f student%s, with all tests counted. The median is %.4g%%.</p><table>",
	     students, students == 1 ? "" : "s",
	     report_short_percentage(json_get_number(overview, "median")));
	json_array_foreach (json_object_get(overview, "histogram"), i, each) {
		g_autofree char *band = g_strdup_printf("%zu–%zu%%", 10 * i, i == 9 ? 100 : 10 * i + 9);

		add_bar(page, band, json_number_value(each), students);
	}
	g_string_append(page, "</table><h2>Tests most often failed</h2>");
	g_string_append(page, json_array_size(failed) ? "<table>" : "<p>None.</p>");
	json_array_foreach (failed, i, each)
		add_bar(page, json_get_text(each, "name") ? json_get_text(each, "name") : "",
		        json_get_number(each, "students"), students);
	g_string_append(page, json_array_size(failed) ? "</table>" : "");
}

static void add_faults(GString *page, const json_t *overview)
{
	const json_t *faults = json_object_get(overview, "faults"), *fault;
	gsize i;

	g_string_append(page,
	                json_array_size(faults) ? "<h2>Latest faults</h2>" : "<h2>Faults</h2><p>None.</p>");
	json_array_foreach (faults, i, fault) {
		html(page,
		     "<details class=\"test\"><summary class=\"heading\"><b class=\"failed\">%s</b><span class=\"name\">%s, job %s</span>",
		     json_get_text(fault, "fault"), json_get_text(fault, "username"),
		     json_get_text(fault, "job_id"));
		html_time(page, json_get_text(fault, "received_at"), overview);
		html(page, "</summary><pre>\n%s</pre></details>",
		     json_get_text(fault, "log") ? json_get_text(fault, "log") : "");
	}
}

static void add_flags(GString *page, const json_t *overview)
{
	const json_t *flagged = json_object_get(overview, "flags"), *job;
	gsize i;

	if (json_array_size(flagged))
		g_string_append(page, "<h2>Flagged for you to look at</h2>");
	json_array_foreach (flagged, i, job) {
		g_autofree char *flags = report_describe_flags(job);

		html(page,
		     "<details class=\"test\"><summary class=\"heading\"><span class=\"name\">%s, job %s</span>",
		     json_get_text(job, "username"), json_get_text(job, "job_id"));
		html_time(page, json_get_text(job, "received_at"), overview);
		html(page, "</summary><pre>\n%s</pre></details>", flags);
	}
}

void handle_overview_page(Request *request)
{
	json_auto_t *overview =
		request_call(request, "api_assignment_overview", TEXTS(request->arguments[0]));
	const json_t *queue = json_object_get(overview, "queue");

	if (!overview)
		return;

	GString *page = page_begin(request->arguments[0], FALSE);

	html(page, "<h1>%s</h1><p class=\"about\">%s</p>", request->arguments[0],
	     json_get_text(overview, "description"));
	if (json_get_number(overview, "students") > 0)
		add_scores(page, overview);
	else
		g_string_append(page, "<p>Nobody has a grade yet.</p>");
	if (json_get_number(overview, "pending") > 0)
		html(page,
		     "<p class=\"notice\">Grades that are pending, since their withheld tests have not ended or have failed: %.0f.</p>",
		     json_get_number(overview, "pending"));
	add_faults(page, overview);
	add_flags(page, overview);
	html(page,
	     "<h2>Queue</h2><p>Of this assignment: %.0f. In all: %.0f waiting and %.0f running, on %.0f workers.</p>",
	     json_get_number(queue, "own"), json_get_number(queue, "queue_length"),
	     json_get_number(queue, "active_jobs"), json_get_number(queue, "max_concurrent"));
	page_send(request, 200, page);
}
