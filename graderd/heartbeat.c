/*
 * A thread that keeps a worker's claim alive. While the worker grades, it beats on the worker's connection.
 * While the worker has that connection for long, as for a large version or an image, it opens a spare one.
 */
#include "graderd/worker.h"

#define BEATS_PER_LEASE 5
#define PROGRESS_US 500000

struct Heartbeat {
	Spool *spool;
	GMutex spool_lock; /* held by the worker, except while it grades */
	WorkerName name;   /* a copy, with no trouble: a worker that has any claims nothing */
	const char *database;
	gint64 interval_us;

	GMutex lock; /* for the fields below, and held during each beat */
	gboolean is_needed;
	gint64 last_beat_at;
	Spool *spare; /* or NULL */
	guint told_progress;
};

static guint progress; /* tests done in its high half, and in all in its low half */

void heartbeat_note_progress(guint done, guint total)
{
	g_atomic_int_set(&progress, done << 16 | total);
}

static void beat_on(Heartbeat *heartbeat, Spool *spool)
{
	guint now = g_atomic_int_get(&progress);

	heartbeat->last_beat_at = g_get_monotonic_time();
	spool_worker_beat(spool, &heartbeat->name, NULL);
	if (now && now != heartbeat->told_progress)
		spool_worker_progress(spool, &heartbeat->name, now >> 16, now & 0xffff, NULL);
	heartbeat->told_progress = now;
}

static void beat(Heartbeat *heartbeat)
{
	if (g_mutex_trylock(&heartbeat->spool_lock)) {
		beat_on(heartbeat, heartbeat->spool);
		g_mutex_unlock(&heartbeat->spool_lock);
		g_clear_pointer(&heartbeat->spare, spool_free);
		return;
	}
	/* Nearly every call of the worker's is over long before this. */
	if (g_get_monotonic_time() - heartbeat->last_beat_at < heartbeat->interval_us)
		return;
	if (!heartbeat->spare)
		heartbeat->spare = spool_new(heartbeat->database, NULL);
	beat_on(heartbeat, heartbeat->spare);
}

static gpointer keep_beating(gpointer data)
{
	Heartbeat *heartbeat = data;

	for (;;) {
		g_usleep(MIN(heartbeat->interval_us, PROGRESS_US));
		g_mutex_lock(&heartbeat->lock);
		if (heartbeat->is_needed)
			beat(heartbeat);
		g_mutex_unlock(&heartbeat->lock);
	}
	return NULL;
}

Heartbeat *heartbeat_start(const Worker *worker)
{
	Heartbeat *heartbeat = g_new0(Heartbeat, 1);

	heartbeat->spool = worker->spool;
	heartbeat->name = worker->name;
	heartbeat->name.trouble = NULL;
	heartbeat->database = worker->settings->database;
	heartbeat->interval_us = (gint64)worker->settings->lease_ms * 1000 / BEATS_PER_LEASE;
	heartbeat_take_connection(heartbeat);
	g_thread_unref(g_thread_new("heartbeat", keep_beating, heartbeat));
	return heartbeat;
}

void heartbeat_begin_claim(Heartbeat *heartbeat)
{
	heartbeat_note_progress(0, 0);
	g_mutex_lock(&heartbeat->lock);
	heartbeat->is_needed = TRUE;
	/* Taking a claim counts as a beat. */
	heartbeat->last_beat_at = g_get_monotonic_time();
	heartbeat->told_progress = 0;
	g_mutex_unlock(&heartbeat->lock);
}

void heartbeat_end_claim(Heartbeat *heartbeat)
{
	g_mutex_lock(&heartbeat->lock);
	heartbeat->is_needed = FALSE;
	g_clear_pointer(&heartbeat->spare, spool_free);
	g_mutex_unlock(&heartbeat->lock);
}

void heartbeat_lend_connection(Heartbeat *heartbeat)
{
	g_mutex_unlock(&heartbeat->spool_lock);
}

void heartbeat_take_connection(Heartbeat *heartbeat)
{
	g_mutex_lock(&heartbeat->spool_lock);
}
