/* PUT /assignments/{id} and GET /assignments/{id}/versions/{number} */
#include "cgi-bin/http/upload.h"
#include "config/lib/json.h"
#include "config/registry.h"

static gboolean settings_are_valid(const char *text)
{
	json_auto_t *settings = text ? json_loads(text, 0, NULL) : NULL;

	return json_unpack_ex(settings, NULL, JSON_VALIDATE_ONLY,
	                      "{s:s, s:b, s?b, s:{s?[*], s?{s?F *} *}, s?o, s?o !}", "description", "enabled",
	                      "rebuild", "options", "requires", "resources", "cpu_limit", "policy",
	                      "course") == 0 &&
	       policy_json_is_valid(json_object_get(settings, "policy"), json_object_get(settings, "course"));
}

static json_t *store(const Request *request, const char *assignment, const char *settings, GBytes *bundle,
                     GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, request->lane, error);

	if (!spool)
		return NULL;
	return spool_version_publish(spool, request->credentials, assignment, settings, bundle, error);
}

json_t *publish_bundle(Request *request, const char *assignment, const char *settings, GBytes *bundle)
{
	g_autoptr(GError) error = NULL;

	if (!assignment_id_is_valid(assignment)) {
		reply_error(request, 400, "Invalid assignment ID format");
		return NULL;
	}
	return reply_unless_accepted(request, store(request, assignment, settings, bundle, &error), &error);
}

void handle_publish(Request *request)
{
	g_auto(Body) form = {};

	if (!form_receive(request, ASSIGNMENT_MAX_SIZE, &form))
		return;

	const Part *bundle = form_get(form.parts, "bundle");
	g_autofree char *settings = form_get_text(form.parts, "settings");

	if (bundle && settings_are_valid(settings))
		reply_with_answer(request,
		                  publish_bundle(request, request->arguments[0], settings, bundle->content));
	else
		reply_error(request, 400,
		            "The form needs a bundle, and the settings that /openapi.json describes");
}

static json_t *look(Request *request, Spool *spool, GError **error)
{
	return spool_api_call(spool, "api_version", request->credentials, request->data, error);
}

static gboolean is_prepared(const json_t *version)
{
	return !json_says(version, "state", "preparing");
}

json_t *version_await(Request *request, const char *assignment, const char *number)
{
	gboolean is_number = g_ascii_string_to_unsigned(number, 10, 1, G_MAXINT32, NULL, NULL);

	request->data = TEXTS(assignment, is_number ? number : NULL);
	return wait_as_asked(request, (Wait){assignment, look, is_prepared});
}

void handle_version_status(Request *request)
{
	reply_with_answer(request, version_await(request, request->arguments[0], request->arguments[1]));
}
