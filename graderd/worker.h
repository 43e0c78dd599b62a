#pragma once

#include "config/settings.h"
#include "graders/assignment.h"
#include "spool/worker.h"

/* A worker exits with this when no new worker would fare better. */
#define EXIT_FOR_GOOD 3

/* Claims and grades until SIGTERM, which must be blocked. Returns the exit status. */
int worker_run(const GraderdSettings *settings, const char *id, Sandbox *sandbox);

/* heartbeat.c: keeps a claim alive while the worker is busy with it, on the worker's own connection. */
typedef struct Heartbeat Heartbeat;
Heartbeat *heartbeat_start(Spool *spool, const WorkerName *name, guint64 lease_ms);
/* From this call until `heartbeat_pause`, the connection is the heartbeat's. */
void heartbeat_resume(Heartbeat *heartbeat);
void heartbeat_pause(Heartbeat *heartbeat);

typedef struct {
	const GraderdSettings *settings;
	WorkerName name;
	Spool *spool;
	Sandbox *sandbox;
	Heartbeat *heartbeat;
	Host host;
	const Claim *claim; /* while it has one */
	int stop_signal;
	char *last_complaint;
	gint64 next_prune_at;
} Worker;

/* host.c */
Host host_of_worker(Worker *worker);

/* cache.c: the versions that this worker used last, ready to grade. */
const Assignment *cache_find(const char *version);
/* Takes `assignment`. */
const Assignment *cache_add(const char *version, Assignment *assignment, gsize size);
