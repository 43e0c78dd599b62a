/* One worker: claim, grade or prepare, record. */
#include "graderd/worker.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

#define POLL_MS 1000
#define RETRY_MS 250
/* How long a worker that was told to stop keeps trying to record its last result. */
#define LAST_RECORD_US (60 * G_TIME_SPAN_SECOND)

static gboolean told_to_stop(const Worker *worker, int wait_ms)
{
	return poll(&(struct pollfd){worker->stop_signal, POLLIN}, 1, wait_ms) > 0;
}

/* Once, however long the trouble lasts. */
static void complain(Worker *worker, const GError *error)
{
	if (g_strcmp0(worker->last_complaint, error ? error->message : NULL) != 0)
		say("%s", error ? error->message : "the database is back");
	g_free(worker->last_complaint);
	worker->last_complaint = g_strdup(error ? error->message : NULL);
}

static void grade(const Assignment *assignment, const Claim *claim, const GError *error, ClaimEnd *end)
{
	json_auto_t *report =
		assignment ? assignment_grade(assignment, &(Upload){claim->filename, claim->upload})
			   : report_from_error(error);

	if (report_says(report, "fault", "service"))
		end->cause = g_strdup(report_text(report, "log"));
	else
		end->report = report_dump(report);
}

static void prepare(const Assignment *assignment, GString *log, GError **error, ClaimEnd *end)
{
	if (assignment && assignment_check(assignment, log, error))
		end->prepared = assignment_pack_prepared(assignment, error);
	if (*error && fault_of(*error) == FAULT_SERVICE)
		end->cause = text_printable((*error)->message, -1);
	else
		end->log = text_printable(g_string_append(log, *error ? (*error)->message : "")->str, -1);
}

static gboolean has_network(const Worker *worker, const char *course)
{
	const Node *courses = worker->settings->networked_courses;

	for (guint i = 0; i < node_count(courses); i++)
		if (g_strcmp0(node_at(courses, i)->text, course) == 0)
			return TRUE;
	return FALSE;
}

static void work(Worker *worker, const Claim *claim, const StoredVersion *stored, ClaimEnd *end)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) log = g_string_new(NULL);
	AssignmentSource source = {stored->bundle, stored->options, stored->prepared, has_network(worker, stored->course)};

	worker->claim = claim;
	worker->host.log = log;

	g_autoptr(Assignment) opened = stored->bundle ? assignment_open(worker->sandbox, &worker->host, &source, &error) : NULL;

	worker->host.log = NULL;
	if (!claim->job_id) {
		prepare(opened, log, &error, end);
		worker->next_prune_at = 0;
		return;
	}
	if (opened)
		cache_add(claim->version, g_steal_pointer(&opened),
		          g_bytes_get_size(stored->bundle) + g_bytes_get_size(stored->prepared));
	grade(cache_find(claim->version), claim, error, end);
}

/* A database that is away is waited for: the claim may well be good when it is back. */
static gboolean should_retry(Worker *worker, GError **error, gint64 *give_up_at)
{
	gboolean passing = (*error)->code == SPOOL_UNREACHABLE;

	complain(worker, *error);
	g_clear_error(error);
	if (!*give_up_at && told_to_stop(worker, 0))
		*give_up_at = g_get_monotonic_time() + LAST_RECORD_US;
	g_usleep(RETRY_MS * G_TIME_SPAN_MILLISECOND);
	return passing && (!*give_up_at || g_get_monotonic_time() < *give_up_at);
}

/* Returns whether the sandbox gave cause for doubt. */
static gboolean serve_claim(Worker *worker, const Claim *claim)
{
	const char *subject = claim->job_id ? claim->job_id : claim->version;
	g_auto(StoredVersion) stored = {0};
	g_auto(ClaimEnd) end = {0};
	g_autoptr(GError) error = NULL;
	gint64 give_up_at = 0;
	gboolean held;

	while (!cache_find(claim->version) &&
	       !spool_version_fetch(worker->spool, claim->version, &stored, &error))
		if (!should_retry(worker, &error, &give_up_at))
			return FALSE;
	heartbeat_resume(worker->heartbeat);
	work(worker, claim, &stored, &end);
	sandbox_warm(worker->sandbox, NULL);
	heartbeat_pause(worker->heartbeat);
	if (end.cause)
		say("%s %s is given back: %s", claim->job_id ? "job" : "version", subject, end.cause);
	while (!spool_claim_end(worker->spool, &worker->name, claim, &end, &held, &error))
		if (!should_retry(worker, &error, &give_up_at))
			return FALSE;
	if (!held)
		say("the claim on %s %s had ended, so its outcome is dropped",
		    claim->job_id ? "job" : "version", subject);
	return end.cause != NULL;
}

/* A worker never claims without a sandbox that works: it would only use up the retries of one job after
 * another. */
static void await_sandbox(Worker *worker)
{
	g_autoptr(GError) error = NULL;

	for (int pause_ms = POLL_MS; !sandbox_check(worker->sandbox, &error);
	     pause_ms = MIN(2 * pause_ms, 60000)) {
		say("not claiming: %s", error->message);
		g_clear_error(&error);
		if (told_to_stop(worker, pause_ms))
			return;
	}
}

static void idle(Worker *worker, int poll_ms)
{
	if (g_get_monotonic_time() < worker->next_prune_at) {
		spool_wait(worker->spool, poll_ms, worker->stop_signal, NULL);
		return;
	}
	worker->next_prune_at = g_get_monotonic_time() + G_TIME_SPAN_HOUR;
	spool_images_prune(worker->spool, NULL);
	sandbox_prune_images(worker->sandbox);
}

static int claim_until_stopped(Worker *worker, int poll_ms)
{
	while (!told_to_stop(worker, 0)) {
		g_auto(Claim) claim = {0};
		g_autoptr(GError) error = NULL;

		spool_claim_take(worker->spool, &worker->name, &claim, &error);
		complain(worker, error);
		if (g_error_matches(error, SPOOL_ERROR, SPOOL_WRONG_SCHEMA))
			return EXIT_FOR_GOOD;
		if (error)
			told_to_stop(worker, RETRY_MS);
		else if (!claim.entry)
			idle(worker, poll_ms);
		else if (serve_claim(worker, &claim))
			await_sandbox(worker);
	}
	spool_worker_retire(worker->spool, &worker->name, NULL);
	return 0;
}

int worker_run(const GraderdSettings *settings, const char *id, Sandbox *sandbox)
{
	/* The heartbeat's thread uses this until the process ends. */
	static Worker worker;
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	worker = (Worker){.settings = settings,
		.name = {id, g_get_host_name(), g_strdup_printf("%" G_GUINT64_FORMAT, settings->lease_ms)},
		.spool = spool_new(settings->database, SPOOL_CHANNEL_WORK),
		.sandbox = sandbox,
		.stop_signal = signalfd(-1, &stop, SFD_CLOEXEC)};
	worker.heartbeat = heartbeat_start(worker.spool, &worker.name, settings->lease_ms);
	worker.host = host_of_worker(&worker);
	sandbox_warm(sandbox, NULL);
	return claim_until_stopped(&worker, (int)MIN(POLL_MS, settings->lease_ms / 4));
}
