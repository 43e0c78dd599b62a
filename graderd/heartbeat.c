#include "graderd/worker.h"

#define BEATS_PER_LEASE 5
#define PROGRESS_US 500000

struct Heartbeat {
	Spool *spool;
	const WorkerName *name;
	gulong interval_us;
	GMutex connection; /* held by the worker, except while it grades */
};

static guint progress; /* tests done in its high half, and in all in its low half */

void heartbeat_note_progress(guint done, guint total)
{
	g_atomic_int_set(&progress, done << 16 | total);
}

static gpointer beat(gpointer data)
{
	Heartbeat *heartbeat = data;

	for (guint told = 0;;) {
		g_usleep(MIN(heartbeat->interval_us, PROGRESS_US));
		/* A worker that has the connection is claiming or recording, and needs no help. */
		if (!g_mutex_trylock(&heartbeat->connection))
			continue;

		guint now = g_atomic_int_get(&progress);

		spool_worker_beat(heartbeat->spool, heartbeat->name, NULL);
		if (now && now != told)
			spool_worker_progress(heartbeat->spool, heartbeat->name, now >> 16, now & 0xffff,
			                      NULL);
		told = now;
		g_mutex_unlock(&heartbeat->connection);
	}
	return NULL;
}

Heartbeat *heartbeat_start(Spool *spool, const WorkerName *name, guint64 lease_ms)
{
	Heartbeat *heartbeat =
		g_memdup2(&(Heartbeat){spool, name, lease_ms * 1000 / BEATS_PER_LEASE}, sizeof *heartbeat);

	heartbeat_pause(heartbeat);
	g_thread_unref(g_thread_new("heartbeat", beat, heartbeat));
	return heartbeat;
}

void heartbeat_resume(Heartbeat *heartbeat)
{
	g_mutex_unlock(&heartbeat->connection);
}

void heartbeat_pause(Heartbeat *heartbeat)
{
	g_mutex_lock(&heartbeat->connection);
}
