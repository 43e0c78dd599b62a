/* The staff's pages of a search for similar submissions, and of one pair in it. */
#include "cgi-bin/pages/parts.h"

#include <string.h>

static void add_caution(Page *page)
{
	html_notice(
		page, "plain",
		"This is evidence for a person to weigh, and no proof of copying. Independent work can be alike, "
		"most of all in a short exercise. No grade depends on it, and students do not see it.");
}

/* Those of another course have no page here. */
static void add_author(Page *page, const json_t *work)
{
	const json_t *people = json_object_get(work, "people"), *person;
	gsize i;

	if (json_get_text(work, "known")) {
		html(page, "<bdi>%s</bdi> ", text_of(work, "known"));
		html_tag(page, "plain", "known solution");
	} else if (json_get_text(work, "course")) {
		json_array_foreach (people, i, person)
			html(page, "%s<bdi>%s</bdi>", i ? ", " : "", text_of(person, "username"));
		html(page, " in <bdi>%s</bdi>", text_of(work, "course"));
	} else {
		html_people(page, people, page_subject(page->request, "id"));
	}
}

static void add_pair_link(Page *page, const char *text, const json_t *pair_id)
{
	g_autofree char *number = json_to_text(pair_id);

	html_view_link(page, text, "pair", "id", page_subject(page->request, "id"), "pair", number);
}

static void add_score_cell(Page *page, const json_t *pair)
{
	g_autofree char *text = g_strdup_printf("%.0f%% alike", 100 * json_get_number(pair, "score"));

	add_pair_link(page, text, json_object_get(pair, "id"));
	html(page, " ");
	if (flag_of(pair, "stands_out"))
		html_tag(page, "warn", "stands out");
}

static void add_one_cell(Page *page, const json_t *pair)
{
	add_author(page, json_object_get(pair, "a"));
}

static void add_other_cell(Page *page, const json_t *pair)
{
	add_author(page, json_object_get(pair, "b"));
}

static void add_members_cell(Page *page, const json_t *group)
{
	const json_t *members = json_object_get(group, "members"), *member;
	gsize i;

	json_array_foreach (members, i, member) {
		html(page, "%s", i ? " · " : "");
		add_author(page, member);
	}
	if (json_get_number(group, "size") > (double)i)
		html(page, " and %.0f more", json_get_number(group, "size") - (double)i);
}

static void add_closest_cell(Page *page, const json_t *group)
{
	if (json_is_integer(json_object_get(group, "pair")))
		add_pair_link(page, "Compare", json_object_get(group, "pair"));
}

static void add_usual(Page *page, const json_t *answer)
{
	if (json_is_number(json_object_get(answer, "usual")))
		html(page, "Two submissions of this class are usually %.0f%% alike.",
		     100 * json_get_number(answer, "usual"));
	else
		html(page, "The class is too small to tell what is usual in it.");
}

static void add_findings(Page *page, const json_t *search)
{
	static const Column groups[] = {{"Size", "size"},
	                                {"Members", .cell = add_members_cell},
	                                {"Closest pair", .cell = add_closest_cell},
	                                {}};
	static const Column pairs[] = {{"Pair", .cell = add_score_cell},
	                               {"One", .cell = add_one_cell},
	                               {"The other", .cell = add_other_cell},
	                               {}};
	double compared = json_get_number(search, "compared");

	html(page, "<p>The search of ");
	html_time(page, json_get_text(search, "asked_at"));
	html(page, " compared %.0f submission%s. ", compared, plural(compared));
	if (json_get_number(search, "passed_over") > 0)
		html(page,
		     "It passed over %.0f with nothing to compare: only the starter code, or unreadable, or expired. ",
		     json_get_number(search, "passed_over"));
	add_usual(page, search);
	html(page, " A pair stands out from %.0f%%.</p><h2>Groups</h2>",
	     100 * json_get_number(search, "threshold"));
	html_table(page, "Groups", groups, json_object_get(search, "groups"),
	           "No three or more are connected by pairs that stand out.");
	html(page, "<h2>Pairs</h2>");
	html_table(page, "Pairs", pairs, json_object_get(search, "pairs"), "None.");
}

static void add_search_form(Page *page, const json_t *search)
{
	html_form_begin(page, "similar");
	html_control(page, (Control){"Also each student's other attempts", "attempts", "checkbox",
	                             flag_of(search, "attempts") ? "true" : NULL});
	if (flag_of(search, "has_earlier"))
		html_control(page, (Control){"Also the courses that this one was copied from", "earlier",
		                             "checkbox", flag_of(search, "earlier") ? "true" : NULL});
	html_control(page, (Control){"Also known solutions, as a zip", "file", "file",
	                             .hint = "Each file or folder in it is one solution."});
	html_form_end(page, "Search");
}

static void show_search(Request *request, const json_t *outcome)
{
	const char *id = page_subject(request, "id");
	json_auto_t *search = search_await(request, id);

	if (!search)
		return;

	gboolean is_live = !search_has_ended(search);
	Page *page = page_begin(
		request, (Layout){.title = "Similar submissions", .assignment = id, .is_live = is_live});

	add_caution(page);
	if (is_live) {
		html_progress(page, 0, 0, "%s",
		              json_says(search, "state", "waiting") ? "Waiting for a free worker."
		                                                    : "Comparing.");
	} else if (json_says(search, "state", "done")) {
		html(page,
		     "<details class=\"item\"><summary class=\"heading\"><span class=\"name\">Search again</span>"
		     "</summary>");
		add_search_form(page, search);
		html(page, "</details>");
		add_findings(page, search);
	} else {
		if (json_get_text(search, "error"))
			html_notice(page, "bad", "%s", text_of(search, "error"));
		add_search_form(page, search);
	}
	page_send(page, 200);
}

void handle_similar_page(Request *request)
{
	serve_with_action(request, show_search);
}

/* `passages` are in order, and `next` is the first of them that may still hold a line. */
static gboolean is_in_passage(const json_t *passages, gsize *next, json_int_t line)
{
	for (const json_t *passage; (passage = json_array_get(passages, *next)); ++*next)
		if (line <= json_integer_value(json_array_get(passage, 1)))
			return line >= json_integer_value(json_array_get(passage, 0));
	return FALSE;
}

static void add_file(Page *page, const json_t *file)
{
	const json_t *passages = json_object_get(file, "passages");
	g_autofree char *name = text_printable(text_of(file, "path"), -1);
	g_auto(GStrv) lines = g_strsplit(text_of(file, "text"), "\n", -1);
	gsize count = json_array_size(passages), next = 0;

	html(page,
	     "<details class=\"item\"%s><summary class=\"heading\"><span class=\"name\"><bdi>%s</bdi></span>",
	     count ? " open" : "", name);
	html(page, "<small>%zu shared passage%s</small></summary><pre class=\"source alike\"><code>", count,
	     plural((double)count));
	for (char **line = lines; *line && (**line || line[1]); line++) {
		const char *tag = is_in_passage(passages, &next, line - lines + 1) ? "mark" : "span";

		html(page, "<%s>%s\n</%s>", tag, *line, tag);
	}
	html(page, "</code></pre></details>");
}

static void add_side(Page *page, const json_t *work, const json_t *other)
{
	const char *received = json_get_text(work, "received_at");
	const char *other_received = json_get_text(other, "received_at");
	const json_t *file;
	gsize i;

	html(page, "<section><h2>");
	add_author(page, work);
	html(page, "</h2><p class=\"about\">");
	if (received && !json_get_text(work, "course"))
		html_view_link(page, "Handed in", "job", "job", text_of(work, "job_id"));
	else
		html(page, "%s", received ? "Handed in" : "Given with the search");
	html(page, " ");
	html_time(page, received);
	html(page, " ");
	/* Both are in UTC, with the same digits. */
	if (received && other_received && strcmp(received, other_received) < 0)
		html_tag(page, "plain", "first");
	if (received && !json_says(work, "began_at", received)) {
		html(page, "<br>Their first attempt came ");
		html_time(page, json_get_text(work, "began_at"));
	}
	html(page, "</p>");
	json_array_foreach (json_object_get(work, "files"), i, file)
		add_file(page, file);
	html(page, "</section>");
}

static void add_failures(Page *page, const json_t *failures)
{
	const json_t *failure;
	gsize i;

	if (json_array_size(failures))
		html(page, "<h2>Rare wrong output that both share</h2>");
	json_array_foreach (failures, i, failure) {
		const json_t *test = json_object_get(failure, "test");
		double students = json_get_number(failure, "students");

		html(page,
		     "<details class=\"item\"%s><summary class=\"heading\"><span class=\"name\">%s</span>",
		     i ? "" : " open", text_of(test, "name"));
		html(page, "<small>%.0f student%s in the class</small></summary>", students,
		     plural(students));
		html_findings(page, test);
		html(page, "</details>");
	}
}

void handle_pair_page(Request *request)
{
	const char *id = page_subject(request, "id");
	json_auto_t *pair =
		request_call(request, "api_similar_pair", TEXTS(id, request_query(request, "pair")));
	const json_t *a = json_object_get(pair, "a"), *b = json_object_get(pair, "b");

	if (!pair)
		return;

	Page *page =
		page_begin(request, (Layout){.title = "Side by side", .assignment = id, .is_wide = TRUE});

	html(page, "<p class=\"score\">%.0f%% alike</p><p>", 100 * json_get_number(pair, "score"));
	add_usual(page, pair);
	html(page,
	     " Marked lines are in both, whatever their names and layout, and are not the starter code. ");
	html_view_link(page, "All pairs", "similar", "id", id);
	html(page, "</p>");
	add_caution(page);
	add_failures(page, json_object_get(pair, "failures"));
	html(page, "<div class=\"pair\">");
	add_side(page, a, b);
	add_side(page, b, a);
	html(page, "</div>");
	page_send(page, 200);
}
