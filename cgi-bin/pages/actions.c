/* What the staff's forms do. Each calls the function that the API's route calls, and is safe to send twice.
 */
#include "cgi-bin/http/upload.h"
#include "cgi-bin/pages/parts.h"
#include "graders/report/gradebook.h"

#include <math.h>

#define ID_LENGTH 22

gboolean may_extend(const Request *request)
{
	return caller_has_scope(request, "staff");
}

gboolean may_publish(const Request *request)
{
	return may_extend(request) && caller_is(request, "staff");
}

/* How a form's field goes into the JSON that the API would have got. */
typedef struct {
	const char *name;
	enum { AS_TEXT, AS_NUMBER, AS_GRADE, AS_FLAG } kind;
} Asked;

#define ASKED(...) ((const Asked[]){__VA_ARGS__, {}})

/* NULL unless all of it is a number. */
static json_t *number_from(const Asked *field, const char *text)
{
	char *rest = "";
	double number = field->kind == AS_GRADE ? grade_parse(text) : g_ascii_strtod(text, &rest);

	return *rest || !isfinite(number) ? NULL : json_real(number);
}

/* Sets what is not empty. Answers the request, and returns FALSE, if a number is none. */
static gboolean read_ask(Request *request, const GPtrArray *form, const Asked *fields, json_t *ask)
{
	for (const Asked *field = fields; field->name; field++) {
		g_autofree char *text = form_get_text(form, field->name);

		if (field->kind == AS_FLAG)
			json_object_set_new(ask, field->name, json_boolean(text != NULL));
		else if (field->kind == AS_TEXT)
			json_set_text(ask, field->name, text, -1);
		else if (text && json_object_set_new(ask, field->name, number_from(field, text)) < 0) {
			reply_error(request, 400, "The field for the %s needs a number", field->name);
			return FALSE;
		}
	}
	return TRUE;
}

static json_t *change_student(Request *request, const GPtrArray *form, const char *function,
                              const Asked *fields)
{
	const char *username = request_query(request, "name");
	json_auto_t *ask = json_pack("{s:s?}", "username", username);

	if (!require_username(request, username) || !read_ask(request, form, fields, ask))
		return NULL;

	g_autofree char *text = json_to_text(ask);

	return request_call(request, function, TEXTS(page_subject(request, "id"), text));
}

static json_t *extend(Request *request, const GPtrArray *form)
{
	return change_student(request, form, "api_extend",
	                      ASKED({"days", AS_NUMBER}, {"due"}, {"attempts", AS_NUMBER}, {"reason"},
	                            {"remove", AS_FLAG}));
}

static json_t *adjust(Request *request, const GPtrArray *form)
{
	return change_student(request, form, "api_adjust",
	                      ASKED({"points", AS_NUMBER}, {"comment"}, {"remove", AS_FLAG}));
}

static json_t * override(Request *request, const GPtrArray *form)
{
	return change_student(request, form, "api_override",
	                      ASKED({"grade", AS_GRADE}, {"reason"}, {"remove", AS_FLAG}));
}

static json_t *release(Request *request, const GPtrArray *form)
{
	const char *ask = form_get(form, "released") ? "{\"released\": true}" : "{\"released\": false}";

	return request_call(request, "api_release", TEXTS(page_subject(request, "id"), ask));
}

/* The form's `once` is the regrade's id, so a second click starts no second regrade. */
static json_t *regrade(Request *request, const GPtrArray *form)
{
	const char *assignment = page_subject(request, "id");
	g_autofree char *once = form_get_text(form, "once");
	g_autofree char *id =
		once ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, once, -1) : new_job_id();
	json_auto_t *ask = json_object();

	id[ID_LENGTH] = '\0';
	if (!read_ask(request, form, ASKED({"username"}, {"latest", AS_FLAG}, {"dry_run", AS_FLAG}), ask))
		return NULL;

	g_autofree char *text = json_to_text(ask);
	json_auto_t *state = request_call(request, "api_regrade", TEXTS(assignment, text, id));

	if (state)
		page_redirect(request,
		              view_address(request, "regrade", "id", assignment, "regrade", id, NULL));
	return NULL;
}

static json_t *hand_in(Request *request, const GPtrArray *form)
{
	json_auto_t *receipt = hand_in_for_student(request, page_subject(request, "id"), form);

	if (receipt)
		page_redirect(request, view_address(request, "job", "job", text_of(receipt, "job_id"), NULL));
	return NULL;
}

static json_t *search_similar(Request *request, const GPtrArray *form)
{
	const char *assignment = page_subject(request, "id");
	json_auto_t *search = search_from_form(request, assignment, form);

	if (search)
		page_redirect(request, view_address(request, "similar", "id", assignment, NULL));
	return NULL;
}

static json_t *set_teams(Request *request, const GPtrArray *form)
{
	return teams_from_form(request, page_subject(request, "id"), form);
}

static const struct {
	const char *name;
	/* Returns the API's answer, or NULL if it has answered the request. */
	json_t *(*run)(Request *request, const GPtrArray *form);
	gboolean (*is_allowed)(const Request *request);
} actions[] = {
	{"extend", extend, may_extend},        {"adjust", adjust, may_extend},
	{"override", override, may_publish},   {"release", release, may_publish},
	{"regrade", regrade, may_publish},     {"similar", search_similar, may_publish},
	{"hand-in", hand_in, may_publish},     {"roster", roster_from_form, may_publish},
	{"teams", set_teams, may_publish},     {"settings", settings_save, may_publish},
	{"publish", publish_zip, may_publish},
};

static json_t *carry_out(Request *request)
{
	g_auto(Body) form = {};

	if (!form_receive(request, request->settings->max_upload, &form))
		return NULL;

	g_autofree char *name = form_get_text(form.parts, "do");

	for (gsize i = 0; i < G_N_ELEMENTS(actions); i++) {
		if (g_strcmp0(name, actions[i].name) != 0)
			continue;
		if (actions[i].is_allowed(request))
			return actions[i].run(request, form.parts);
		reply_error(request, 403, "Your role, or this link, does not allow that change");
		return NULL;
	}
	reply_error(request, 400, "The form does not say what to do");
	return NULL;
}

void serve_with_action(Request *request, void (*show)(Request *request, const json_t *outcome))
{
	gboolean is_post = g_str_equal(request->method, "POST");
	json_auto_t *outcome = is_post ? carry_out(request) : NULL;

	if (outcome || !is_post)
		show(request, outcome);
}

void html_outcome(Page *page, const json_t *outcome)
{
	if (!outcome)
		return;

	g_autofree char *remarks = g_strchomp(change_remarks(outcome));

	html(page, "<div role=\"status\"><p class=\"notice good\">Saved.</p>");
	if (*remarks)
		html_notice(page, "warn", "%s", remarks);
	if (json_object_get(outcome, "changes"))
		html_grade_changes(page, json_object_get(outcome, "changes"), "No grade has changed.");
	html(page, "</div>");
}
