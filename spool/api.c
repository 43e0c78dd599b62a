#include "spool/api.h"

#include "spool/connection.h"

static json_t *call(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                    GError **error)
{
	g_autoptr(GString) sql = g_string_new(NULL);
	json_error_t problem;

	g_string_printf(sql, "SELECT gradespool.%s(", function);
	for (gsize i = 1; i <= count; i++)
		g_string_append_printf(sql, "$%zu%s", i, i < count ? ", " : ")::text");

	g_autoptr(PGresult) result = spool_query(spool, sql->str, parameters, count, error);
	json_t *answer = result ? json_loads(PQgetvalue(result, 0, 0), 0, &problem) : NULL;

	if (result && !answer)
		g_set_error(error, SPOOL_ERROR, SPOOL_REFUSED, "%s returned bad JSON: %s", function,
		            problem.text);
	return answer;
}

json_t *spool_key_authenticate(Spool *spool, GBytes *key, GError **error)
{
	return call(spool, "api_authenticate", PARAMETERS({.bytes = key}), error);
}

json_t *spool_overview(Spool *spool, GBytes *key, GError **error)
{
	return call(spool, "api_overview", PARAMETERS({.bytes = key}), error);
}

json_t *spool_job_submit(Spool *spool, GBytes *key, const NewSubmission *job, GError **error)
{
	g_autofree char *max_queue = g_strdup_printf("%" G_GUINT64_FORMAT, job->max_queue);

	return call(spool, "api_submit",
	            PARAMETERS({.bytes = key}, {job->job_id}, {job->assignment}, {job->username},
	                       {job->filename}, {.bytes = job->content}, {job->address}, {max_queue}),
	            error);
}

json_t *spool_job_status(Spool *spool, GBytes *key, const char *job_id, const char *username, GError **error)
{
	return call(spool, "api_status", PARAMETERS({.bytes = key}, {job_id}, {username}), error);
}

json_t *spool_version_publish(Spool *spool, GBytes *key, const char *assignment, const char *settings,
                              GBytes *bundle, GError **error)
{
	return call(spool, "api_publish",
	            PARAMETERS({.bytes = key}, {assignment}, {settings}, {.bytes = bundle}), error);
}

json_t *spool_version_status(Spool *spool, GBytes *key, const char *assignment, const char *number,
                             GError **error)
{
	return call(spool, "api_version", PARAMETERS({.bytes = key}, {assignment}, {number}), error);
}
