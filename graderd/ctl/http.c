#include "graderd/ctl/ctl.h"

#include <curl/curl.h>
#include <string.h>

#define STALL_SECONDS 120L
#define MAX_RATE_RETRIES 30
#define NOT_JSON "not with JSON; is GRADESPOOL_URL right?"

typedef struct curl_slist Headers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Headers, curl_slist_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_mime, curl_mime_free)

const char *http_key(const char *variable, const char *other, GError **error)
{
	const char *key = g_getenv(variable);

	if (!key && other)
		key = g_getenv(other);
	if (key && g_getenv("GRADESPOOL_URL"))
		return key;
	fail(error, FAULT_SERVICE,
	     "set GRADESPOOL_URL and %s; `gradectl setup` prints them, and `make up` puts them in build/stack.env",
	     variable);
	return NULL;
}

static size_t collect(char *data, size_t size, size_t count, void *body)
{
	g_string_append_len(body, data, (gssize)(size * count));
	return size * count;
}

static Headers *add_header(Headers *headers, const char *name, const char *value)
{
	g_autofree char *line =
		value ? g_strdelimit(g_strconcat(name, ": ", value, NULL), "\r\n", ' ') : NULL;

	return line ? curl_slist_append(headers, line) : headers;
}

static Headers *make_headers(const HttpCall *call)
{
	g_autofree char *bearer = call->key ? g_strconcat("Bearer ", call->key, NULL) : NULL;
	const char *person = g_getenv("GRADESPOOL_PERSON");
	Headers *headers = NULL;

	headers = add_header(headers, "X-Person", person ? person : g_get_user_name());
	headers = add_header(headers, "Authorization", bearer);
	headers = add_header(headers, "X-Username", call->username);
	return add_header(headers, "Content-Type", call->json ? "application/json" : NULL);
}

static curl_mime *make_form(CURL *curl, const FormField *fields)
{
	curl_mime *form = curl_mime_init(curl);

	for (; fields->name; fields++) {
		curl_mimepart *part = curl_mime_addpart(form);
		gsize size;
		const char *data = bytes_text(fields->content, &size);

		curl_mime_name(part, fields->name);
		curl_mime_filename(part, fields->filename);
		curl_mime_data(part, data, size);
	}
	return form;
}

/* Returns the HTTP status, or 0. */
static long perform(const HttpCall *call, const char *url, GString *body, GError **error)
{
	/* One handle keeps one connection for all calls. */
	static CURL *curl;
	char cause[CURL_ERROR_SIZE] = "";
	long status = 0;

	if (!curl)
		curl = curl_easy_init();

	g_autoptr(Headers) headers = make_headers(call);
	g_autoptr(curl_mime) form = call->fields ? make_form(curl, call->fields) : NULL;

	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	if (form)
		curl_easy_setopt(curl, CURLOPT_MIMEPOST, form);
	if (call->json)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->json);
	if (g_getenv("GRADESPOOL_CA"))
		curl_easy_setopt(curl, CURLOPT_CAINFO, g_getenv("GRADESPOOL_CA"));
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
	curl_easy_setopt(curl, CURLOPT_NOPROXY, "localhost,127.0.0.1");
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, g_string_truncate(body, 0));
	if (curl_easy_perform(curl) == CURLE_OK)
		curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	else
		fail(error, FAULT_SERVICE, "cannot reach %s: %s", g_getenv("GRADESPOOL_URL"), cause);
	curl_easy_reset(curl);
	return status;
}

GBytes *http_fetch(const HttpCall *call, const char *path, GError **error)
{
	const char *base = g_getenv("GRADESPOOL_URL");
	/* The path starts with a slash, and one is enough. */
	g_autofree char *url = g_strconcat(base, g_str_has_suffix(base, "/") ? path + 1 : path, NULL);
	g_autoptr(GString) body = g_string_new(NULL);

	for (int retries = 0;; retries++) {
		long status = perform(call, url, body, error);

		if (status == 0)
			return NULL;
		if (status == 200)
			return g_string_free_to_bytes(g_steal_pointer(&body));

		json_auto_t *reply = json_loadb(body->str, body->len, 0, NULL);

		/* The web server's limit passes in seconds, unlike an assignment's cooldown. */
		if (status != 429 || retries == MAX_RATE_RETRIES ||
		    json_object_get(reply, "next_allowed_at")) {
			fail(error, FAULT_SERVICE, "the server answered %ld: %s", status,
			     json_get_text(reply, "error") ? json_get_text(reply, "error") : NOT_JSON);
			return NULL;
		}
		g_usleep(G_USEC_PER_SEC);
	}
}

json_t *http_call(const HttpCall *call, GError **error, const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	g_autofree char *path = g_strdup_vprintf(path_format, args);
	va_end(args);

	g_autoptr(GBytes) body = http_fetch(call, path, error);
	json_t *reply = body ? json_from_bytes(body, 0) : NULL;

	if (body && !reply)
		fail(error, FAULT_SERVICE, "the server answered " NOT_JSON);
	return reply;
}

json_t *staff_call(const char *assignment, const char *what, json_t *ask, GError **error)
{
	json_auto_t *taken = ask;
	g_autofree char *json = taken ? json_to_text(taken) : NULL;
	g_autofree char *id = assignment ? g_uri_escape_string(assignment, NULL, FALSE) : NULL;
	const char *key = http_key("GRADESPOOL_STAFF_KEY", NULL, error);
	HttpCall call = {.method = json ? "POST" : "GET", .key = key, .json = json};

	if (!key)
		return NULL;
	return id ? http_call(&call, error, "/assignments/%s/%s", id, what)
	          : http_call(&call, error, "/%s", what);
}
