/* Dynamic registration. The platform's admin opens an invitation, and we tell the platform what we are. */
#include "cgi-bin/lti/lti.h"
#include "cgi-bin/pages/html.h"

static const guchar script[] = {
#embed "cgi-bin/lti/lti.js"
};

static const guchar constant_part[] = {
#embed "cgi-bin/lti/registration.json"
};

void handle_lti_script(Request *request)
{
	reply_content(request, 200, "text/javascript", (const char *)script, sizeof script);
}

static json_t *description(const Request *request)
{
	json_t *client = json_loadb((const char *)constant_part, sizeof constant_part, 0, NULL);
	json_t *tool = json_object_get(client, "https://purl.imsglobal.org/spec/lti-tool-configuration");
	g_autofree char *login = lti_address(request, "/lti/login");
	g_autofree char *launch = lti_address(request, "/lti/launch");
	g_autofree char *keys = lti_address(request, "/lti/jwks");
	/* The scheme, nothing, the host with any port, and the path. */
	g_auto(GStrv) parts = g_strsplit(launch, "/", 4);
	json_t *message;
	gsize i;

	json_object_update_new(client, json_pack("{s:s, s:[s], s:s}", "initiate_login_uri", login,
	                                         "redirect_uris", launch, "jwks_uri", keys));
	json_object_update_new(tool, json_pack("{s:s, s:s}", "domain", parts[2], "target_link_uri", launch));
	json_array_foreach (json_object_get(tool, "messages"), i, message)
		json_object_set_new(message, "target_link_uri", json_string(launch));
	return client;
}

/* The database checks each step before we take the next. Returns FALSE once it has answered the request. */
static gboolean may_go_on(Request *request, const json_t *configuration, const json_t *reply)
{
	g_autofree char *configuration_text = configuration ? json_to_text(configuration) : NULL;
	g_autofree char *reply_text = reply ? json_to_text(reply) : NULL;
	json_auto_t *answer = request_call(request, "api_lti_register",
	                                   TEXTS(request_query(request, "invitation"),
	                                         request_query(request, "openid_configuration"),
	                                         configuration_text, reply_text));

	return answer != NULL;
}

/* Answers the request unless it succeeds. */
static json_t *ask(Request *request, const char *url, const json_t *body, const char *otherwise)
{
	g_autoptr(GError) error = NULL;
	json_t *reply = lti_ask(request, url, request_query(request, "registration_token"), body, &error);

	/* With a 502, a web server would show its own page. */
	if (!reply)
		reply_error(request, 424, "%s: %s. The invitation still holds.", otherwise, error->message);
	return reply;
}

static void show_success(Request *request)
{
	Page *page = page_begin(request, (Layout){.title = "Gradespool is registered"});

	html(page, "<p data-registered>Now activate it in the platform.</p><script src=\"lti.js\"></script>");
	page_send(page, 200);
}

void handle_lti_register(Request *request)
{
	const char *token = request_query(request, "registration_token");

	/* It goes into a header. */
	if (token && !g_regex_match_simple("^[!-~]+\\z", token, G_REGEX_RAW, 0)) {
		reply_error(request, 400, "The registration_token is malformed");
		return;
	}
	if (!may_go_on(request, NULL, NULL))
		return;

	json_auto_t *configuration = ask(request, request_query(request, "openid_configuration"), NULL,
	                                 "The platform's configuration could not be read");

	if (!configuration || !may_go_on(request, configuration, NULL))
		return;

	json_auto_t *client = description(request);
	json_auto_t *reply = ask(request, json_get_text(configuration, "registration_endpoint"), client,
	                         "The platform did not take the registration");

	if (reply && may_go_on(request, configuration, reply))
		show_success(request);
}
