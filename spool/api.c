#include "spool/api.h"

#include "spool/connection.h"

/* The API has an answer to everything, so a function that returns NULL has a bug. */
static json_t *require_answer(json_t *answer, const char *function, GError *cause, GError **error)
{
	if (cause)
		g_propagate_error(error, cause);
	else if (!answer)
		g_set_error(error, SPOOL_ERROR, SPOOL_REFUSED, "database: %s returned NULL", function);
	return answer;
}

static json_t *call(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                    GError **error)
{
	GError *cause = NULL;
	json_t *answer = spool_call_json(spool, function, parameters, count, &cause);

	return require_answer(answer, function, cause, error);
}

/* Returns how many there are. */
static gsize list_parameters(Parameter parameters[MAX_PARAMETERS], const char *credentials,
                             const Texts *texts)
{
	gsize count = texts ? texts->count : 0;

	g_assert(count < MAX_PARAMETERS);
	parameters[0].text = credentials;
	for (gsize i = 0; i < count; i++)
		parameters[i + 1].text = texts->each[i];
	return count + 1;
}

json_t *spool_api_call(Spool *spool, const char *function, const char *credentials, const Texts *texts,
                       GError **error)
{
	Parameter parameters[MAX_PARAMETERS] = {};
	gsize count = list_parameters(parameters, credentials, texts);

	return call(spool, function, parameters, count, error);
}

void spool_note_refusal(Spool *spool, const char *credentials, const Refused *refused)
{
	g_autofree char *status = g_strdup_printf("%d", refused->status);
	const Texts *texts =
		TEXTS(refused->route, status, refused->reason, refused->assignment, refused->address);

	json_decref(spool_api_call(spool, "api_note_refusal", credentials, texts, NULL));
}

json_t *spool_job_submit(Spool *spool, const char *credentials, const NewSubmission *job, GError **error)
{
	g_autofree char *max_queue = g_strdup_printf("%" G_GUINT64_FORMAT, job->max_queue);
	g_autofree char *waited =
		g_strdup_printf("%" G_GINT64_FORMAT " us", g_get_monotonic_time() - job->whole_at);

	return call(spool, "api_submit",
	            PARAMETERS({credentials}, {job->job_id}, {job->assignment}, {job->filename},
	                       {.bytes = job->content}, {job->address}, {max_queue}, {job->mode},
	                       {job->idempotency_key}, {waited}),
	            error);
}

json_t *spool_job_hand_in(Spool *spool, const char *credentials, const NewSubmission *job, GError **error)
{
	return call(spool, "api_hand_in",
	            PARAMETERS({credentials}, {job->job_id}, {job->assignment}, {job->filename},
	                       {.bytes = job->content}, {job->address}, {job->student},
	                       {job->idempotency_key}, {job->received},
	                       {job->may_replace ? "true" : "false"}),
	            error);
}

json_t *spool_api_call_for_file(Spool *spool, const char *function, const char *credentials,
                                const Texts *texts, GBytes **content, GError **error)
{
	Parameter parameters[MAX_PARAMETERS] = {};
	gsize count = list_parameters(parameters, credentials, texts);
	g_autoptr(PGresult) result = spool_call(spool, function, parameters, count, error);
	GError *cause = NULL;

	if (!result)
		return NULL;

	json_t *answer = result_json(result, 0, &cause);

	*content = result_bytes(result, 1);
	return require_answer(answer, function, cause, error);
}

json_t *spool_version_publish(Spool *spool, const char *credentials, const char *assignment,
                              const char *settings, GBytes *bundle, GError **error)
{
	return call(spool, "api_publish",
	            PARAMETERS({credentials}, {assignment}, {settings}, {.bytes = bundle}), error);
}

json_t *spool_search_start(Spool *spool, const char *credentials, const NewSearch *search, GError **error)
{
	return call(spool, "api_similar_start",
	            PARAMETERS({credentials}, {search->assignment}, {search->id},
	                       {search->with_attempts ? "true" : "false"},
	                       {search->with_earlier ? "true" : "false"}, {.bytes = search->solutions}),
	            error);
}

json_t *spool_jobe_run(Spool *spool, const char *credentials, const JobeRun *run, GError **error)
{
	return call(spool, "api_jobe_run",
	            PARAMETERS({credentials}, {run->id}, {run->language}, {run->file_ids},
	                       {.bytes = run->spec}, {run->address}),
	            error);
}

json_t *spool_jobe_put_file(Spool *spool, const char *credentials, const char *id, GBytes *content,
                            GError **error)
{
	return call(spool, "api_jobe_file", PARAMETERS({credentials}, {id}, {.bytes = content}), error);
}
