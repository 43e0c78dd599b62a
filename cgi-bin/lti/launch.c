/*
 * A launch. The platform sends the browser to /lti/login, which sends it back with a state and a nonce; the
 * platform then has it post a signed token to /lti/launch. The state holds only with the browser's cookie,
 * so nobody can have another's browser finish their launch.
 */
#include "cgi-bin/http/upload.h"
#include "cgi-bin/lti/lti.h"
#include "cgi-bin/lti/token.h"
#include "cgi-bin/pages/html.h"

#include <string.h>

#define MOST_FORM_BYTES (64 * KIB)
#define MOST_HINT_BYTES 3000

static const char *const login_fields[] = {"iss", "client_id", "login_hint", "lti_message_hint"};

char *lti_address(const Request *request, const char *path)
{
	json_auto_t *holder = json_pack("{s:s}", "url", path);

	request_make_absolute(request, holder, "url");
	return g_strdup(json_get_text(holder, "url"));
}

void lti_go_on(Request *request, const json_t *answer)
{
	page_redirect(request, lti_address(request, json_get_text(answer, "path")));
}

/* Adds the fields of a posted form to the request's query. Answers the request unless it succeeds. */
static gboolean read_fields(Request *request)
{
	g_auto(Body) body = {};
	gsize size;

	if (!g_str_equal(request->method, "POST"))
		return TRUE;
	if (!body_receive(request, MOST_FORM_BYTES, &body))
		return FALSE;

	const char *data = bytes_text(body.content, &size);
	g_autofree char *text = g_strndup(data, size);

	query_read(request->query, text);
	return TRUE;
}

static gboolean is_secure(const Request *request)
{
	g_autofree char *own = lti_address(request, "/");

	return g_str_has_prefix(own, "https:");
}

/* With the prefix, no other site of the university's domain can set it. */
static const char *cookie_name(const Request *request)
{
	return is_secure(request) ? "__Host-gradespool" : "gradespool";
}

/* The cookie's value, or NULL. */
static char *browser_of(const Request *request)
{
	const char *header = request_variable(request, "HTTP_COOKIE");
	g_auto(GStrv) cookies = g_strsplit(header ? header : "", ";", -1);
	g_autofree char *start = g_strconcat(cookie_name(request), "=", NULL);

	for (char **cookie = cookies; *cookie; cookie++)
		if (g_str_has_prefix(g_strstrip(*cookie), start) && g_str_is_ascii(*cookie))
			return g_strdup(*cookie + strlen(start));
	return NULL;
}

/* A partitioned cookie is kept even by most browsers that block those of third parties. */
static char *mark_browser(Request *request)
{
	char *browser = new_job_id();

	g_string_append_printf(request->headers, "Set-Cookie: %s=%s; Path=/; HttpOnly%s\r\n",
	                       cookie_name(request), browser,
	                       is_secure(request) ? "; Secure; SameSite=None; Partitioned" : "");
	return browser;
}

static void add_parameter(GString *url, const char *name, const char *value)
{
	if (!value)
		return;
	g_string_append_printf(url, "%c%s=", strchr(url->str, '?') ? '&' : '?', name);
	g_string_append_uri_escaped(url, value, NULL, FALSE);
}

static GString *login_again(const Request *request)
{
	GString *url = g_string_new("login");

	for (gsize i = 0; i < G_N_ELEMENTS(login_fields); i++)
		add_parameter(url, login_fields[i], request_query(request, login_fields[i]));
	return url;
}

/*
 * A frame may not get to keep the cookie. That must show before the platform is asked for a token, since
 * Moodle gives only one for each click.
 */
static void try_cookie(Request *request)
{
	g_autoptr(GString) url = login_again(request);

	if (!request_query(request, "marked")) {
		g_free(mark_browser(request));
		add_parameter(url, "marked", "1");
		page_redirect(request, g_strdup(url->str));
		return;
	}

	Page *page = page_begin(request, (Layout){.title = "Open in a new window"});

	html(page,
	     "<p>This browser keeps no cookie inside another site's page, and "
	     "Gradespool needs one to sign you in.</p>"
	     "<p><a href=\"%s\" target=\"_blank\">Open Gradespool</a></p>",
	     url->str);
	page_send(page, 200);
}

static void ask_for_token(Request *request, const json_t *login)
{
	g_autoptr(GString) url = g_string_new(json_get_text(login, "auth_url"));
	g_autofree char *launch_url = lti_address(request, "/lti/launch");

	add_parameter(url, "scope", "openid");
	add_parameter(url, "response_type", "id_token");
	add_parameter(url, "response_mode", "form_post");
	add_parameter(url, "prompt", "none");
	add_parameter(url, "client_id", json_get_text(login, "client_id"));
	add_parameter(url, "redirect_uri", launch_url);
	add_parameter(url, "state", json_get_text(login, "state"));
	add_parameter(url, "nonce", json_get_text(login, "nonce"));
	add_parameter(url, "login_hint", request_query(request, "login_hint"));
	add_parameter(url, "lti_message_hint", request_query(request, "lti_message_hint"));
	page_redirect(request, g_strdup(url->str));
}

/* They come back in a header, of which web servers take 4 KiB from a program. */
static gboolean has_usable_hints(const Request *request)
{
	g_autoptr(GString) url = login_again(request);

	return request_query(request, "login_hint") && url->len <= MOST_HINT_BYTES;
}

void handle_lti_login(Request *request)
{
	if (!read_fields(request))
		return;
	if (!has_usable_hints(request)) {
		reply_error(
			request, 400,
			"A login needs a login_hint, and hints of up to 3,000 bytes. Open this from your course.");
		return;
	}

	g_autofree char *browser = browser_of(request);
	const char *destination = request_variable(request, "HTTP_SEC_FETCH_DEST");

	if (!browser && destination && g_str_has_suffix(destination, "frame")) {
		try_cookie(request);
		return;
	}
	if (!browser)
		browser = mark_browser(request);

	json_auto_t *login = request_call(
		request, "api_lti_login",
		TEXTS(request_query(request, "iss"), request_query(request, "client_id"), browser));

	if (login)
		ask_for_token(request, login);
}

/* Replaces the key set in `expected`, or notes why not. Returns FALSE once it has answered the request. */
static gboolean refresh_keys(Request *request, json_t *expected)
{
	const char *platform = json_get_text(expected, "platform");
	json_auto_t *allowance = request_call(request, "api_lti_may_fetch_keys", TEXTS(platform));
	g_autoptr(GError) error = NULL;

	if (!flag_of(allowance, "may_fetch"))
		return allowance != NULL;

	json_auto_t *keys = lti_ask(request, json_get_text(expected, "jwks_url"), NULL, NULL, &error);

	if (!json_is_array(json_object_get(keys, "keys"))) {
		json_set_text(expected, "trouble", error ? error->message : "the reply is no key set", -1);
		return TRUE;
	}
	json_object_set(expected, "key_set", keys);

	g_autofree char *text = json_to_text(keys);
	json_auto_t *kept = request_call(request, "api_lti_keep_keys", TEXTS(platform, text));

	return kept != NULL;
}

/* The keys that we have serve while they are fresh and fit, and also while no others can be had. */
static json_t *signed_claims(Request *request, const char *token, json_t *expected)
{
	json_t *claims = NULL;

	if (flag_of(expected, "is_fresh"))
		claims = token_verify(token, json_object_get(expected, "key_set"));
	if (claims || !refresh_keys(request, expected))
		return claims;
	claims = token_verify(token, json_object_get(expected, "key_set"));
	if (!claims && json_object_get(expected, "trouble"))
		reply_error(request, 403, "The platform's keys could not be fetched: %s.",
		            json_get_text(expected, "trouble"));
	else if (!claims)
		reply_error(request, 403, "The platform's token was refused: its signature does not hold.");
	return claims;
}

void handle_lti_launch(Request *request)
{
	if (!read_fields(request))
		return;

	const char *state = request_query(request, "state"), *token = request_query(request, "id_token");
	g_autofree char *browser = browser_of(request);

	if (!token) {
		reply_error(request, 403,
		            "The platform did not sign you in. Open this again from your course.");
		return;
	}

	json_auto_t *expected = request_call(request, "api_lti_expect", TEXTS(state, browser));
	json_auto_t *claims = expected ? signed_claims(request, token, expected) : NULL;

	if (!claims)
		return;

	const char *objection = token_objection(claims, expected, (double)g_get_real_time() / G_USEC_PER_SEC);

	if (objection) {
		reply_error(request, 403, "The platform's token was refused: %s.", objection);
		return;
	}

	g_autofree char *text = json_to_text(claims);
	json_auto_t *answer = request_call(request, "api_lti_launch",
	                                   TEXTS(state, browser, text, request_address(request)));

	if (answer)
		lti_go_on(request, answer);
}
