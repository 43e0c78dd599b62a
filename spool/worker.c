#include "spool/worker.h"

#include "spool/connection.h"

void claim_clear(Claim *claim)
{
	g_free(claim->entry);
	g_free(claim->number);
	g_free(claim->version);
	g_free(claim->job_id);
	g_free(claim->filename);
	g_free(claim->mode);
	g_free(claim->last_shown);
	json_decref(claim->visible_report);
	json_decref(claim->checkpoint);
	g_bytes_unref(claim->upload);
}

void stored_version_clear(StoredVersion *version)
{
	g_free(version->options);
	g_free(version->course);
	g_bytes_unref(version->bundle);
	g_bytes_unref(version->prepared);
}

void claim_end_clear(ClaimEnd *end)
{
	g_free(end->report);
	g_free(end->fault);
	g_free(end->log);
	g_free(end->cause);
	g_bytes_unref(end->prepared);
	g_clear_pointer(&end->handout, g_tree_unref);
}

static gboolean perform(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                        GError **error)
{
	g_autoptr(PGresult) result = spool_call(spool, function, parameters, count, error);

	return result != NULL;
}

gboolean spool_worker_beat(Spool *spool, const WorkerName *worker, GError **error)
{
	return perform(spool, "worker_heartbeat",
	               PARAMETERS({worker->id}, {worker->description}, {worker->trouble}), error);
}

gboolean spool_worker_retire(Spool *spool, const WorkerName *worker, GError **error)
{
	return perform(spool, "worker_retire", PARAMETERS({worker->id}), error);
}

gboolean spool_note_speedups(Spool *spool, const char *counts, GError **error)
{
	return perform(spool, "worker_note_speedups", PARAMETERS({counts}), error);
}

json_t *spool_job_history(Spool *spool, const char *job_id, GError **error)
{
	return spool_call_json(spool, "worker_job_history", PARAMETERS({job_id}), error);
}

gboolean spool_image_find(Spool *spool, const char *version, const char *inputs, json_t **image,
                          GError **error)
{
	*image = spool_call_json(spool, "worker_image_find", PARAMETERS({version}, {inputs}), error);
	return *error == NULL;
}

gboolean spool_image_get_chunk(Spool *spool, const char *digest, guint number, GBytes **chunk, GError **error)
{
	g_autofree char *place = g_strdup_printf("%u", number);
	g_autoptr(PGresult) result =
		spool_call(spool, "worker_image_get_chunk", PARAMETERS({digest}, {place}), error);

	*chunk = result ? result_bytes(result, 0) : NULL;
	return result != NULL;
}

gboolean spool_image_put_chunk(Spool *spool, const char *digest, guint number, GBytes *chunk, GError **error)
{
	g_autofree char *place = g_strdup_printf("%u", number);

	return perform(spool, "worker_image_put_chunk", PARAMETERS({digest}, {place}, {.bytes = chunk}),
	               error);
}

gboolean spool_image_keep(Spool *spool, const char *version, const char *inputs, const char *description,
                          guint chunks, GError **error)
{
	g_autofree char *count = g_strdup_printf("%u", chunks);

	return perform(spool, "worker_image_keep", PARAMETERS({version}, {inputs}, {description}, {count}),
	               error);
}

gboolean spool_upkeep(Spool *spool, const WorkerName *worker, GError **error)
{
	return perform(spool, "worker_upkeep", PARAMETERS({worker->node}), error);
}

gboolean spool_expire_uploads(Spool *spool, GError **error)
{
	g_autoptr(PGresult) result = spool_call(spool, "worker_expire_uploads", NULL, 0, error);

	return result && *PQgetvalue(result, 0, 0);
}

gboolean spool_prune(Spool *spool, GError **error)
{
	if (!perform(spool, "worker_images_prune", NULL, 0, error))
		return FALSE;
	return perform(spool, "worker_jobe_prune", NULL, 0, error);
}

gboolean spool_claim_take(Spool *spool, const WorkerName *worker, Claim *claim, GError **error)
{
	g_autoptr(PGresult) result =
		spool_call(spool, "worker_claim", PARAMETERS({worker->id}, {worker->description}), error);

	if (result && PQntuples(result))
		*claim = (Claim){
			.entry = result_text(result, 0),
			.number = result_text(result, 1),
			.version = result_text(result, 2),
			.job_id = result_text(result, 3),
			.filename = result_text(result, 4),
			.upload = result_bytes(result, 5),
			.mode = result_text(result, 6),
			.last_shown = result_text(result, 7),
			.visible_report = result_json(result, 8, NULL),
			.checkpoint = result_json(result, 9, NULL),
		};
	return result != NULL;
}

gboolean spool_version_fetch(Spool *spool, const char *id, StoredVersion *version, GError **error)
{
	g_autoptr(PGresult) result = spool_call(spool, "worker_version", PARAMETERS({id}), error);

	if (result)
		*version = (StoredVersion){
			.options = result_text(result, 0),
			.bundle = result_bytes(result, 1),
			.prepared = result_bytes(result, 2),
			.course = result_text(result, 3),
		};
	return result != NULL;
}

static PGresult *send_end(Spool *spool, const WorkerName *worker, const Claim *claim, const ClaimEnd *end,
                          GError **error)
{
	g_autofree char *memory = g_strdup_printf("%" G_GUINT64_FORMAT, end->memory);

	if (end->report)
		return spool_call(spool, "worker_record_run",
		                  PARAMETERS({worker->id}, {claim->entry}, {claim->number}, {end->report}),
		                  error);
	if (end->log)
		return spool_call(spool, "worker_record_version",
		                  PARAMETERS({worker->id}, {claim->entry}, {claim->number},
		                             {.bytes = end->prepared}, {end->log}, {memory}),
		                  error);
	return spool_call(spool, "worker_release",
	                  PARAMETERS({worker->id}, {claim->entry}, {claim->number}, {end->cause}), error);
}

static gboolean put_handout(Spool *spool, const char *version, Files *handout, GError **error)
{
	g_autoptr(GPtrArray) files = files_list(handout);

	EACH (File, file, files)
		if (!perform(spool, "worker_handout_put",
		             PARAMETERS({version}, {file->path}, {.bytes = file->content}), error))
			return FALSE;
	return TRUE;
}

gboolean spool_claim_end(Spool *spool, const WorkerName *worker, const Claim *claim, const ClaimEnd *end,
                         gboolean *held, GError **error)
{
	if (end->prepared && !put_handout(spool, claim->version, end->handout, error))
		return FALSE;

	g_autoptr(PGresult) result = send_end(spool, worker, claim, end, error);

	*held = result && *PQgetvalue(result, 0, 0);
	return result != NULL;
}

gboolean spool_worker_progress(Spool *spool, const WorkerName *worker, guint done, guint total,
                               GError **error)
{
	g_autofree char *part = g_strdup_printf("%u", done), *whole = g_strdup_printf("%u", total);

	return perform(spool, "worker_progress", PARAMETERS({worker->id}, {part}, {whole}), error);
}

gboolean spool_worker_is_wanted(Spool *spool, const WorkerName *worker)
{
	g_autoptr(PGresult) result = spool_call(spool, "worker_is_wanted", PARAMETERS({worker->id}), NULL);

	return result && *PQgetvalue(result, 0, 0);
}

void jobe_claim_clear(JobeClaim *claim)
{
	g_free(claim->id);
	g_free(claim->course);
	g_bytes_unref(claim->spec);
}

gboolean spool_jobe_languages(Spool *spool, const char *versions, GError **error)
{
	return perform(spool, "worker_jobe_languages", PARAMETERS({versions}), error);
}

gboolean spool_jobe_claim(Spool *spool, const WorkerName *worker, JobeClaim *claim, GError **error)
{
	g_autoptr(PGresult) result =
		spool_call(spool, "worker_jobe_claim", PARAMETERS({worker->id}, {worker->node}), error);

	if (result && PQntuples(result))
		*claim = (JobeClaim){result_text(result, 0), result_bytes(result, 1), result_text(result, 2)};
	return result != NULL;
}

gboolean spool_jobe_file(Spool *spool, const char *course, const char *id, GBytes **content, GError **error)
{
	g_autoptr(PGresult) result = spool_call(spool, "worker_jobe_file", PARAMETERS({course}, {id}), error);

	*content = result ? result_bytes(result, 0) : NULL;
	return result != NULL;
}

gboolean spool_jobe_record(Spool *spool, const WorkerName *worker, const char *id, const char *result,
                           GError **error)
{
	return perform(spool, "worker_jobe_record", PARAMETERS({worker->id}, {id}, {result}), error);
}

json_t *spool_errands_take(Spool *spool, guint most, GError **error)
{
	g_autofree char *count = g_strdup_printf("%u", most);

	return spool_call_json(spool, "worker_errands_take", PARAMETERS({count}), error);
}

gboolean spool_errand_end(Spool *spool, const char *ticket, const char *outcome, GError **error)
{
	return perform(spool, "worker_errand_end", PARAMETERS({ticket}, {outcome}), error);
}
