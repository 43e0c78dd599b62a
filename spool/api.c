#include "spool/api.h"

#include "spool/connection.h"

json_t *spool_key_authenticate(Spool *spool, GBytes *key, GError **error)
{
	return spool_call(spool, "api_authenticate", PARAMETERS({.bytes = key}), error);
}

json_t *spool_overview(Spool *spool, GBytes *key, GError **error)
{
	return spool_call(spool, "api_overview", PARAMETERS({.bytes = key}), error);
}

json_t *spool_job_submit(Spool *spool, GBytes *key, const NewSubmission *job, GError **error)
{
	g_autofree char *max_queue = g_strdup_printf("%" G_GUINT64_FORMAT, job->max_queue);

	return spool_call(spool, "api_submit",
	            PARAMETERS({.bytes = key}, {job->job_id}, {job->assignment}, {job->username},
	                       {job->filename}, {.bytes = job->content}, {job->address}, {max_queue}),
	            error);
}

json_t *spool_job_status(Spool *spool, GBytes *key, const char *job_id, const char *username, GError **error)
{
	return spool_call(spool, "api_status", PARAMETERS({.bytes = key}, {job_id}, {username}), error);
}

json_t *spool_version_publish(Spool *spool, GBytes *key, const char *assignment, const char *settings,
                              GBytes *bundle, GError **error)
{
	return spool_call(spool, "api_publish",
	            PARAMETERS({.bytes = key}, {assignment}, {settings}, {.bytes = bundle}), error);
}

json_t *spool_version_status(Spool *spool, GBytes *key, const char *assignment, const char *number,
                             GError **error)
{
	return spool_call(spool, "api_version", PARAMETERS({.bytes = key}, {assignment}, {number}), error);
}
