/* A worker for submissions and versions: claim, grade or prepare, record. */
#include "graderd/worker.h"
#include "graders/handout.h"

#define RETRY_MS 250
/* How long a worker that was told to stop keeps trying to record its last result. */
#define LAST_RECORD_US (60 * G_TIME_SPAN_SECOND)

/* Without an assignment, `error` says why it did not open. */
static void grade(Worker *worker, const Assignment *assignment, const GError *error, ClaimEnd *end)
{
	Job job = job_of_worker(worker);
	Upload upload = {worker->claim->filename, worker->claim->upload};
	json_auto_t *report =
		assignment ? assignment_grade(assignment, &job, &upload) : report_from_error(error);

	if (json_says(report, "fault", "service"))
		end->cause = g_strdup(json_get_text(report, "log"));
	else
		end->report = json_to_text(report);
	end->gave_way = json_object_get(report, "checkpoint") != NULL;
	end->fault = g_strdup(json_get_text(report, "fault"));
}

static gboolean choose_handout(const Assignment *assignment, GString *log, ClaimEnd *end, GError **error)
{
	end->handout = handout_of(assignment, error);
	if (end->handout && g_tree_nnodes(end->handout)) {
		g_autofree char *names = files_describe(end->handout);

		g_string_append_printf(log, "students can read: %s\n", names);
	}
	return end->handout != NULL;
}

static void prepare(const Assignment *assignment, GString *log, GError **error, ClaimEnd *end)
{
	if (assignment && choose_handout(assignment, log, end, error) &&
	    assignment_check(assignment, &(Job){}, log, error))
		end->prepared = assignment_pack_prepared(assignment, error);
	end->memory = assignment ? assignment->memory : 0;
	if (*error && fault_of(*error) == FAULT_SERVICE) {
		end->cause = text_printable((*error)->message, -1);
		return;
	}
	if (*error)
		g_string_append(log, (*error)->message);
	end->log = text_printable(log->str, -1);
}

static gboolean has_network(const Worker *worker, const char *course)
{
	const Yaml *courses = worker->settings->networked_courses;

	for (guint i = 0; i < yaml_count(courses); i++)
		if (g_strcmp0(yaml_at(courses, i)->text, course) == 0)
			return TRUE;
	return FALSE;
}

static void work(Worker *worker, const Claim *claim, const StoredVersion *stored, ClaimEnd *end)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) log = g_string_new(NULL);
	AssignmentSource source = {.bundle = stored->bundle,
	                           .options = stored->options,
	                           .prepared = stored->prepared,
	                           .networked = has_network(worker, stored->course),
	                           .log = log};

	worker->claim = claim;

	g_autoptr(Assignment) opened =
		stored->bundle ? assignment_open(worker->sandbox, &worker->host, &source, &error) : NULL;

	if (!claim->job_id) {
		prepare(opened, log, &error, end);
		worker->next_prune_at = 0;
		return;
	}
	if (opened)
		cache_add(claim->version, g_steal_pointer(&opened),
		          g_bytes_get_size(stored->bundle) + g_bytes_get_size(stored->prepared));
	grade(worker, cache_find(claim->version), error, end);
}

/* Waits for a database that cannot be reached, since the claim may still hold when it is back. */
static gboolean should_retry(Worker *worker, GError **error, gint64 *give_up_at)
{
	gboolean is_temporary = (*error)->code == SPOOL_UNREACHABLE;

	worker_complain(worker, *error);
	g_clear_error(error);
	if (!*give_up_at && worker_told_to_stop(worker, 0))
		*give_up_at = g_get_monotonic_time() + LAST_RECORD_US;
	g_usleep(RETRY_MS * G_TIME_SPAN_MILLISECOND);
	return is_temporary && (!*give_up_at || g_get_monotonic_time() < *give_up_at);
}

/* Returns the outcome, as the log names it. */
static const char *carry_out(Worker *worker, const Claim *claim, ClaimEnd *end)
{
	g_auto(StoredVersion) stored = {};
	g_autoptr(GError) error = NULL;
	gint64 give_up_at = 0;
	gboolean held;

	while (!cache_find(claim->version) &&
	       !spool_version_fetch(worker->spool, claim->version, &stored, &error))
		if (!should_retry(worker, &error, &give_up_at))
			return "abandoned";
	heartbeat_lend_connection(worker->heartbeat);
	work(worker, claim, &stored, end);
	sandbox_warm(worker->sandbox, NULL);
	heartbeat_take_connection(worker->heartbeat);
	while (!spool_claim_end(worker->spool, &worker->name, claim, end, &held, &error))
		if (!should_retry(worker, &error, &give_up_at))
			return "abandoned";
	if (!held)
		return "claim_had_ended";
	if (end->gave_way)
		return "gave_way";
	return end->cause ? "given_back" : "recorded";
}

static void serve_claim(Worker *worker, const Claim *claim)
{
	gint64 start = g_get_monotonic_time();
	g_auto(ClaimEnd) end = {};
	const char *outcome = carry_out(worker, claim, &end);

	worker->doubts_sandbox = end.cause != NULL;
	log_event(claim->job_id ? "run" : "prepare",
	          json_pack("{s:s*, s:s, s:s, s:s, s:s*, s:s*, s:o}", "job_id", claim->job_id, "version_id",
	                    claim->version, "claim", claim->number, "outcome", outcome, "fault", end.fault,
	                    "cause", end.cause, "ms", milliseconds_since(start)));
}

gboolean serve_submissions(Worker *worker, GError **error)
{
	g_auto(Claim) claim = {};

	if (!worker->heartbeat) {
		worker->heartbeat = heartbeat_start(worker);
		worker->host = host_of_worker(worker);
	}
	if (!node_is_fit(worker)) {
		spool_worker_beat(worker->spool, &worker->name, error);
		return FALSE;
	}
	heartbeat_begin_claim(worker->heartbeat);

	gboolean answered = spool_claim_take(worker->spool, &worker->name, &claim, error);

	if (claim.entry)
		serve_claim(worker, &claim);

	gboolean searched = answered && !claim.entry && search_take_turn(worker, error);

	heartbeat_end_claim(worker->heartbeat);
	if (!answered || searched)
		return searched;
	if (!claim.entry && g_get_monotonic_time() >= worker->next_prune_at) {
		worker->next_prune_at = g_get_monotonic_time() + G_TIME_SPAN_HOUR;
		spool_prune(worker->spool, NULL);
		sandbox_prune_images(worker->sandbox);
	}
	return claim.entry != NULL;
}
