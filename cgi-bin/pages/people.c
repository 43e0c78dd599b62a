/* The staff's pages of the roster, and of an assignment's teams. */
#include "cgi-bin/pages/parts.h"

static void add_username_cell(Page *page, const json_t *person)
{
	html_view_link(page, text_of(person, "username"), "student", "name", text_of(person, "username"));
}

static void show_roster(Request *request, const json_t *outcome)
{
	static const Column columns[] = {{"Username", "username", add_username_cell},
	                                 {"Name", "name"},
	                                 {"Email", "email"},
	                                 {"ID", "id"},
	                                 {"Section", "section"},
	                                 {"Role", "role"},
	                                 {}};
	json_auto_t *roster = request_call(request, "api_roster", NULL);
	const json_t *people = json_object_get(roster, "people");

	if (!roster)
		return;

	Page *page = page_begin(request, (Layout){.title = "People", .is_wide = TRUE});

	html_outcome(page, outcome);
	if (may_publish(request)) {
		html_form_begin(page, "roster");
		html_control(
			page,
			(Control){
				"The whole roster, as CSV", "file", "file",
				.hint = "As Moodle or Canvas exports it, or with the columns username, and any of "
					"name, email, id, section and role. Nobody's work or grade is removed.",
				.is_required = TRUE});
		html_form_end(page, "Set the roster");
	}
	if (json_array_size(people))
		html_sorted_table(page, "Roster", columns, people, "people");
	else
		html(page,
		     "<p class=\"about\">This course has no roster. Students appear as they hand in.</p>");
	page_send(page, 200);
}

void handle_people_page(Request *request)
{
	serve_with_action(request, show_roster);
}

static void add_members_cell(Page *page, const json_t *team)
{
	html_people(page, json_object_get(team, "members"), page_subject(page->request, "id"));
}

static void show_teams(Request *request, const json_t *outcome)
{
	static const Column columns[] = {{"Team", "name"}, {"Members", .cell = add_members_cell}, {}};
	const char *id = page_subject(request, "id");
	json_auto_t *teams = request_call(request, "api_teams", TEXTS(id));

	if (!teams)
		return;

	Page *page = page_begin(request, (Layout){.title = "Teams", .assignment = id});

	html_outcome(page, outcome);
	if (may_publish(request)) {
		html_form_begin(page, "teams");
		html_control(page,
		             (Control){"All the teams, as CSV", "file", "file",
		                       .hint = "With the columns username and team", .is_required = TRUE});
		html_control(
			page,
			(Control){
				"Also share what members have handed in already, which may change their grades",
				"share", "checkbox"});
		html_form_end(page, "Set the teams");
	}
	html_table(page, "Teams", columns, json_object_get(teams, "teams"), "Everybody works alone.");
	page_send(page, 200);
}

void handle_teams_page(Request *request)
{
	serve_with_action(request, show_teams);
}
