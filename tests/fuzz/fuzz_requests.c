/* CGI variables, one to a line, then an empty line and the body. The database knows every key, and refuses
 * the rest. */
#include "cgi-bin/http/request.h"
#include "spool/connection.h"
#include "tests/fuzz/fuzz.h"

void threads_begin_wait(void)
{
}

void threads_end_wait(void)
{
}

json_t *spool_call_json(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                        GError **error)
{
	/* PostgreSQL would fail the statement, and the caller would get a 500. */
	for (gsize i = 0; i < count; i++)
		g_assert(!parameters[i].text || g_utf8_validate(parameters[i].text, -1, NULL));
	if (g_str_equal(function, "api_begin_submit"))
		return json_object();
	return g_str_equal(function, "api_authenticate") ? json_pack("{s:s}", "role", "staff")
	                                                 : json_pack("{s:s}", "refusal", "job_unknown");
}

Spool *spool_new(const char *database, const char *channel)
{
	return (Spool *)database;
}

void spool_set_patience(Spool *spool, guint seconds)
{
}

gboolean spool_check(Spool *spool, GError **error)
{
	return TRUE;
}

PGresult *spool_call(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                     GError **error)
{
	g_set_error_literal(error, SPOOL_ERROR, SPOOL_DECLINED, "job_unknown");
	return NULL;
}

json_t *result_json(const PGresult *result, int column, GError **error)
{
	return NULL;
}

GBytes *result_bytes(const PGresult *result, int column)
{
	return NULL;
}

void spool_wait(Spool *spool, int timeout_ms, int wake, SpoolNotice notice)
{
	pause();
}

static void end_stream(FCGX_Stream *stream)
{
	stream->isClosed = TRUE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const ApiSettings settings = {.database = "",
	                                     .notifications = "",
	                                     .max_upload = 2 * KIB,
	                                     .max_waiting = 1,
	                                     .connections = 1};
	static unsigned char reply[MIB];
	static gboolean started;
	g_autoptr(GBytes) input = g_bytes_new(data, size);
	g_autoptr(GPtrArray) variables = g_ptr_array_new_null_terminated(1, g_free, TRUE);

	if (!started) {
		fuzz_sandbox();
		pool_start(&settings);
		started = TRUE;
	}
	/* No request would get as far as a token's parsers without a state that the database has signed. */
	if (size && data[0] == '{') {
		fuzz_tokens(data, size);
		return 0;
	}
	do
		g_ptr_array_add(variables, fuzz_take_line(&input));
	while (*(char *)variables->pdata[variables->len - 1]);

	unsigned char *body = (unsigned char *)bytes_text(input, &size);
	FCGX_Stream in = {.rdNext = body,
	                  .stop = body + size,
	                  .stopUnget = body,
	                  .isReader = TRUE,
	                  .fillBuffProc = end_stream};
	FCGX_Stream out = {.wrNext = reply, .stop = reply + sizeof reply};

	routes_dispatch(&(Request){
		.settings = &settings, .in = &in, .out = &out, .variables = (char **)variables->pdata});
	g_assert(memcmp(reply, "Status: ", 8) == 0 && reply[8] != '5' && out.wrNext > reply);
	return 0;
}
