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

static json_t *store(const Request *request, const char *settings, GBytes *bundle, GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, request->lane, error);

	if (!spool)
		return NULL;
	return spool_version_publish(spool, request->credentials, request->arguments[0], settings, bundle,
	                             error);
}

void handle_publish(Request *request)
{
	g_auto(Body) form = {};

	if (!form_receive(request, ASSIGNMENT_MAX_SIZE, &form))
		return;

	const Part *bundle = form_get(form.parts, "bundle");
	g_autofree char *settings = form_get_text(form.parts, "settings");
	g_autoptr(GError) error = NULL;

	if (!assignment_id_is_valid(request->arguments[0])) {
		reply_error(request, 400, "Invalid assignment ID format");
	} else if (!bundle || !settings_are_valid(settings)) {
		reply_error(request, 400,
		            "The form needs a bundle, and the settings that /openapi.json describes");
	} else {
		json_auto_t *version = reply_unless_accepted(
			request, store(request, settings, bundle->content, &error), &error);

		if (version)
			reply_json(request, 200, version);
	}
}

static json_t *look(Request *request, Spool *spool, GError **error)
{
	if (!g_ascii_string_to_unsigned(request->arguments[1], 10, 1, G_MAXINT32, NULL, NULL))
		return json_pack("{s:s}", "refusal", "version_unknown");
	return spool_api_call(spool, "api_version", request->credentials,
	                      TEXTS(request->arguments[0], request->arguments[1]), error);
}

static gboolean is_prepared(const json_t *version)
{
	return !json_says(version, "state", "preparing");
}

void handle_version_status(Request *request)
{
	json_auto_t *version = wait_as_asked(request, (Wait){request->arguments[0], look, is_prepared});

	if (version)
		reply_json(request, 200, version);
}
