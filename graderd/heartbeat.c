#include "graderd/worker.h"

#define BEATS_PER_LEASE 5

struct Heartbeat {
	Spool *spool;
	const WorkerName *name;
	gulong interval_us;
	GMutex connection; /* held by the worker, except while it grades */
};

static gpointer beat(gpointer data)
{
	Heartbeat *heartbeat = data;

	for (;;) {
		g_usleep(heartbeat->interval_us);
		/* A worker that has the connection is claiming or recording, and needs no help. */
		if (g_mutex_trylock(&heartbeat->connection)) {
			spool_worker_beat(heartbeat->spool, heartbeat->name, NULL);
			g_mutex_unlock(&heartbeat->connection);
		}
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
