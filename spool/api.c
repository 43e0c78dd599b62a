#include "spool/api.h"

#include "spool/connection.h"

json_t *spool_api_call(Spool *spool, const char *function, GBytes *key, const Texts *texts, GError **error)
{
	Parameter parameters[MAX_PARAMETERS] = {{.bytes = key}};
	gsize count = key != NULL;

	for (gsize i = 0; texts && i < texts->count && count < MAX_PARAMETERS; i++)
		parameters[count++] = (Parameter){texts->each[i]};
	return spool_call(spool, function, parameters, count, error);
}

void spool_note_refusal(Spool *spool, GBytes *key, const Refused *refused)
{
	g_autofree char *status = g_strdup_printf("%d", refused->status);

	json_decref(spool_call(spool, "api_note_refusal",
	                       PARAMETERS({.bytes = key}, {refused->route}, {status}, {refused->reason},
	                                  {refused->assignment}, {refused->username}, {refused->address}),
	                       NULL));
}

json_t *spool_job_submit(Spool *spool, GBytes *key, const NewSubmission *job, GError **error)
{
	g_autofree char *max_queue = g_strdup_printf("%" G_GUINT64_FORMAT, job->max_queue);
	g_autofree char *waited =
		g_strdup_printf("%" G_GINT64_FORMAT " us", g_get_monotonic_time() - job->whole_at);

	return spool_call(spool, "api_submit",
	                  PARAMETERS({.bytes = key}, {job->job_id}, {job->assignment}, {job->username},
	                             {job->filename}, {.bytes = job->content}, {job->address}, {max_queue},
	                             {job->mode}, {job->idempotency_key}, {waited}),
	                  error);
}

json_t *spool_job_upload(Spool *spool, GBytes *key, const char *job_id, const char *username, GBytes **upload,
                         GError **error)
{
	g_autoptr(PGresult) result = spool_query(spool, "SELECT * FROM gradespool.api_upload($1, $2, $3)",
	                                         PARAMETERS({.bytes = key}, {job_id}, {username}), error);

	*upload = result ? result_bytes(result, 1) : NULL;
	return result ? json_loads(PQgetvalue(result, 0, 0), 0, NULL) : NULL;
}

json_t *spool_version_publish(Spool *spool, GBytes *key, const char *assignment, const char *settings,
                              GBytes *bundle, GError **error)
{
	return spool_call(spool, "api_publish",
	                  PARAMETERS({.bytes = key}, {assignment}, {settings}, {.bytes = bundle}), error);
}

json_t *spool_jobe_run(Spool *spool, GBytes *key, const JobeRun *run, GError **error)
{
	return spool_call(spool, "api_jobe_run",
	                  PARAMETERS({.bytes = key}, {run->id}, {run->language}, {run->file_ids},
	                             {.bytes = run->spec}, {run->address}),
	                  error);
}

json_t *spool_jobe_put_file(Spool *spool, GBytes *key, const char *id, GBytes *content, GError **error)
{
	return spool_call(spool, "api_jobe_file", PARAMETERS({.bytes = key}, {id}, {.bytes = content}),
	                  error);
}
