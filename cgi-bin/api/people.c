/* The roster, the teams, and one student. */
#include "cgi-bin/http/upload.h"
#include "config/roster.h"

typedef json_t *(*ListReader)(GBytes *file, gboolean *by_email, GError **error);

/* The form's file as JSON, for `g_free`. If it cannot be read, answers the request. */
static char *read_list(Request *request, const GPtrArray *form, ListReader read, gboolean *by_email)
{
	const Part *file = form_get(form, "file");
	g_autoptr(GError) error = NULL;
	json_auto_t *people = file ? read(file->content, by_email, &error) : NULL;

	if (people)
		return json_to_text(people);
	reply_error(request, 400, "%s", error ? error->message : "The form needs a file");
	return NULL;
}

static json_t *with_source(json_t *answer, gboolean by_email)
{
	json_object_set_new(answer, "by_email", json_boolean(by_email));
	return answer;
}

json_t *roster_from_form(Request *request, const GPtrArray *form)
{
	gboolean by_email = FALSE;
	g_autofree char *people = read_list(request, form, roster_read, &by_email);

	return people ? with_source(request_call(request, "api_set_roster", TEXTS(people)), by_email) : NULL;
}

json_t *teams_from_form(Request *request, const char *assignment, const GPtrArray *form)
{
	gboolean by_email = FALSE;
	g_autofree char *members = read_list(request, form, teams_read, &by_email);
	g_autofree char *asked = form_get_text(form, "share");
	const char *share = g_strcmp0(asked, "true") == 0 ? "true" : "false";

	if (!members)
		return NULL;
	return with_source(request_call(request, "api_set_teams", TEXTS(assignment, members, share)),
	                   by_email);
}

void handle_roster(Request *request)
{
	reply_with_call(request, "api_roster", NULL);
}

void handle_set_roster(Request *request)
{
	g_auto(Body) form = {};

	if (form_receive(request, ROSTER_MAX_SIZE, &form))
		reply_with_answer(request, roster_from_form(request, form.parts));
}

void handle_teams(Request *request)
{
	reply_with_call(request, "api_teams", TEXTS(request->arguments[0]));
}

void handle_set_teams(Request *request)
{
	g_auto(Body) form = {};

	if (form_receive(request, ROSTER_MAX_SIZE, &form))
		reply_with_answer(request, teams_from_form(request, request->arguments[0], form.parts));
}

void handle_student(Request *request)
{
	reply_with_call(request, "api_student", TEXTS(request_query(request, "username")));
}

void handle_assignment_overview(Request *request)
{
	reply_with_call(request, "api_assignment_overview", TEXTS(request->arguments[0]));
}
