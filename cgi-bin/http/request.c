#include "cgi-bin/http/request.h"
#include "graders/report/report.h"

#include <stdio.h>
#include <string.h>
#include <sys/random.h>

gsize request_read(Request *request, char *buffer, gsize size)
{
	return request->in ? (gsize)FCGX_GetStr(buffer, (int)size, request->in)
	                   : fread(buffer, 1, size, stdin);
}

void request_write(Request *request, const char *data, gsize size)
{
	if (!request->out) {
		fwrite(data, 1, size, stdout);
		return;
	}
	/* It takes the size as an int. */
	for (gsize done = 0; done < size; done += GIB)
		FCGX_PutStr(data + done, (int)MIN(size - done, GIB), request->out);
}

const char *request_variable(const Request *request, const char *name)
{
	const char *value = FCGX_GetParam(name, request->variables);

	return value && *value ? value : NULL;
}

/* Pair by pair, so that one that is malformed or has no value does not hide the others. */
void query_read(GHashTable *query, const char *text)
{
	g_auto(GStrv) pairs = g_strsplit(text ? text : "", "&", -1);

	for (char **pair = pairs; *pair; pair++) {
		GUriParamsIter iter;
		char *name, *value;

		g_uri_params_iter_init(&iter, *pair, -1, "&", G_URI_PARAMS_WWW_FORM);
		if (g_uri_params_iter_next(&iter, &name, &value, NULL))
			g_hash_table_insert(query, name, value);
	}
}

const char *request_query(const Request *request, const char *name)
{
	const char *value = g_hash_table_lookup(request->query, name);

	return value && *value ? value : NULL;
}

const char *request_address(const Request *request)
{
	const char *address = request_variable(request, "REMOTE_ADDR");

	return address && g_str_is_ascii(address) ? address : NULL;
}

gboolean require_username(Request *request, const char *username)
{
	if (username && username_is_valid(username))
		return TRUE;
	reply_error(request, 400, "The username must be UTF-8 text of up to %d bytes", MAX_USERNAME);
	return FALSE;
}

static char *own_address(const Request *request)
{
	const char *host = request_variable(request, "HTTP_HOST"),
		   *prefix = request_variable(request, "SCRIPT_NAME");

	if (request->settings->public_url || !host || !g_str_is_ascii(host))
		return g_strdup(request->settings->public_url);
	return g_strconcat(request_variable(request, "HTTPS") ? "https://" : "http://", host, prefix, NULL);
}

void request_make_absolute(const Request *request, json_t *object, const char *key)
{
	g_autofree char *base = own_address(request);
	const char *path = json_get_text(object, key);

	if (base && path)
		json_object_set_new(object, key,
		                    json_sprintf("%s%s", base, path + g_str_has_suffix(base, "/")));
}

static json_t *call(const Request *request, const char *function, const Texts *texts, GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, request->lane, error);

	if (!spool)
		return NULL;
	return spool_api_call(spool, function, request->credentials, texts, error);
}

json_t *request_call(Request *request, const char *function, const Texts *texts)
{
	g_autoptr(GError) error = NULL;

	return reply_unless_accepted(request, call(request, function, texts, &error), &error);
}

char *new_job_id(void)
{
	guchar bits[16];

	if (getentropy(bits, sizeof bits) < 0)
		g_error("the kernel gave no random bytes");

	/* It then starts with a letter, and never looks like an option on a command line. */
	bits[0] &= 0x7f;

	char *id = g_strdelimit(g_strdelimit(g_base64_encode(bits, sizeof bits), "+", '-'), "/", '_');

	id[22] = '\0';
	return id;
}
