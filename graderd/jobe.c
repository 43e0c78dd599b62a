/* A worker for the Jobe protocol, whose runs neither wait behind submissions nor hold them up. */
#include "graders/jobe/jobe.h"
#include "graderd/worker.h"

static gboolean fetch_files(Worker *worker, const JobeClaim *claim, const json_t *spec, Files *files,
                            GError **error)
{
	const json_t *pair;
	gsize i;

	json_array_foreach (json_object_get(spec, "file_list"), i, pair) {
		g_autoptr(GBytes) content = NULL;

		if (!spool_jobe_file(worker->spool, claim->course, json_string_value(json_array_get(pair, 0)),
		                     &content, error))
			return FALSE;
		if (content)
			files_add(files, json_string_value(json_array_get(pair, 1)), MODE_FILE, content);
	}
	return TRUE;
}

static gboolean announce_languages(Worker *worker, GError **error)
{
	static char *versions;

	if (!versions) {
		json_auto_t *found = jobe_probe_languages(worker->sandbox, error);

		if (!found)
			return FALSE;
		versions = json_to_text(found);
	}
	return spool_jobe_languages(worker->spool, versions, error);
}

gboolean serve_jobe(Worker *worker, GError **error)
{
	g_auto(JobeClaim) claim = {};

	if (worker->is_first && g_get_monotonic_time() >= worker->next_prune_at) {
		if (!announce_languages(worker, error))
			return FALSE;
		worker->next_prune_at = g_get_monotonic_time() + G_TIME_SPAN_HOUR;
	}
	if (!spool_jobe_claim(worker->spool, &worker->name, &claim, error) || !claim.id)
		return FALSE;

	gint64 start = g_get_monotonic_time();
	json_auto_t *spec = json_from_bytes(claim.spec, JSON_ALLOW_NUL);
	g_autoptr(Files) files = files_new();

	if (!fetch_files(worker, &claim, spec, files, error))
		return FALSE;

	json_auto_t *result = jobe_run(worker->sandbox, claim.course, spec, files);
	g_autofree char *answer = json_to_text(result);

	log_event("jobe_run", json_pack("{s:s, s:O*, s:O*, s:o}", "job_id", claim.id, "language",
	                                json_object_get(spec, "language_id"), "outcome",
	                                json_object_get(result, "outcome"), "ms", milliseconds_since(start)));
	/* Only from the first run on: a site that has no Moodle keeps no container waiting for it. */
	sandbox_warm(worker->sandbox, NULL);
	return spool_jobe_record(worker->spool, &worker->name, claim.id, answer, error);
}
