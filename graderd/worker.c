/* What every worker does: serve while there is work, sleep until there is more, and ride out the database. */
#include "graderd/worker.h"

#include "graders/sandbox/speedups/cache/cache.h"
#include "graders/sandbox/speedups/tally.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#define POLL_MS 1000
#define RETRY_MS 250
#define TALLY_PAUSE_US G_TIME_SPAN_SECOND

gboolean worker_told_to_stop(const Worker *worker, int wait_ms)
{
	return poll(&(struct pollfd){worker->stop_signal, POLLIN}, 1, wait_ms) > 0;
}

void worker_complain(Worker *worker, const GError *error)
{
	if (g_strcmp0(worker->last_complaint, error ? error->message : NULL) != 0)
		say("%s", error ? error->message : "the database is back");
	g_free(worker->last_complaint);
	worker->last_complaint = g_strdup(error ? error->message : NULL);
}

/* Counts that the database does not take are lost, which costs a metric little. */
static void report_speedups(const Worker *worker)
{
	static gint64 next_at;

	if (g_get_monotonic_time() < next_at)
		return;
	next_at = g_get_monotonic_time() + TALLY_PAUSE_US;

	json_auto_t *tally = tally_take();
	g_autofree char *counts = json_to_text(tally);

	if (json_object_size(tally) > 0)
		spool_note_speedups(worker->spool, counts, NULL);
}

int worker_run(const GraderdSettings *settings, const Post *post)
{
	/* The heartbeat's thread uses this until the process ends. */
	static Worker worker;
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	worker = (Worker){
		.settings = settings,
		.is_first = post->is_first,
		.name = {post->id, settings->name,
	                 post->sandbox ? node_describe(settings, post->daemon, post->sandbox) : NULL},
		.spool = spool_new(settings->database, settings->notifications ? NULL : post->duty->channel),
		.sandbox = post->sandbox,
		.stop_signal = signalfd(-1, &stop, SFD_CLOEXEC)};

	Spool *listener = settings->notifications ? spool_new(settings->notifications, post->duty->channel)
	                                          : worker.spool;

	for (guint idle_rounds = 0; !worker_told_to_stop(&worker, 0);) {
		g_autoptr(GError) error = NULL;
		gboolean found_work = post->duty->serve(&worker, &error);

		if (found_work && worker.sandbox)
			cache_tend(worker.sandbox);
		if (!error)
			report_speedups(&worker);
		idle_rounds = found_work ? 0 : idle_rounds + 1;
		/* Not between the jobs of a busy queue, which would only fault the same pages in again. */
		if (idle_rounds == 2)
			malloc_trim(0);
		worker_complain(&worker, error);
		if (g_error_matches(error, SPOOL_ERROR, SPOOL_WRONG_SCHEMA))
			return EXIT_FOR_GOOD;
		if (error)
			worker_told_to_stop(&worker, RETRY_MS);
		else if (!found_work || listener != worker.spool)
			spool_wait(listener, found_work ? 0 : (int)MIN(POLL_MS, settings->lease_ms / 4),
			           worker.stop_signal, NULL);
	}
	spool_worker_retire(worker.spool, &worker.name, NULL);
	return 0;
}
