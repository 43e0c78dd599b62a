#pragma once

#include "config/settings.h"
#include "graders/assignment.h"
#include "spool/worker.h"

/* A worker exits with this when no new worker would fare better. */
#define EXIT_FOR_GOOD 3

typedef struct Worker Worker;

typedef struct {
	const char *name, *channel;
	/* Does one piece of work, and returns whether there was any. An error is the database's. */
	gboolean (*serve)(Worker *worker, GError **error);
} Duty;

/*
 * One of graderd's children. A replacement for a dead one keeps its id, and so gives its claim back at once.
 */
typedef struct {
	const Duty *duty;
	char *id;
	const char *daemon; /* a UUID for this start of graderd */
	Sandbox *sandbox;   /* or NULL */
	gboolean is_first;  /* of those with its duty */
	pid_t pid;
} Post;

/* worker.c: serves until SIGTERM, which must be blocked. Returns the exit status. */
int worker_run(const GraderdSettings *settings, const Post *post);
gboolean worker_told_to_stop(const Worker *worker, int wait_ms);
/* Logs an error once, however long the trouble lasts. NULL says that it is over. */
void worker_complain(Worker *worker, const GError *error);

/* The duties: grading.c, jobe.c and clerk.c. */
gboolean serve_submissions(Worker *worker, GError **error);
gboolean serve_jobe(Worker *worker, GError **error);
gboolean serve_as_clerk(Worker *worker, GError **error);

/* courier.c: starts the errands that are due, and attends to them for a moment. Returns whether there were
 * any. */
gboolean courier_run(Worker *worker, GError **error);

/* search.c: works on a search for similar submissions for a moment. Returns whether there was one. */
gboolean search_take_turn(Worker *worker, GError **error);

/* heartbeat.c: keeps a claim alive while the worker is busy with it. */
typedef struct Heartbeat Heartbeat;
Heartbeat *heartbeat_start(const Worker *worker);
/* It beats between these two calls. The first comes before the claim is taken, whose upload may be large. */
void heartbeat_begin_claim(Heartbeat *heartbeat);
void heartbeat_end_claim(Heartbeat *heartbeat);
/* Between these two calls, the worker must leave its connection alone. */
void heartbeat_lend_connection(Heartbeat *heartbeat);
void heartbeat_take_connection(Heartbeat *heartbeat);
/* A Progress. The heartbeat passes it on, about twice a second. */
void heartbeat_note_progress(guint done, guint total);

struct Worker {
	const GraderdSettings *settings;
	gboolean is_first;
	WorkerName name;
	Spool *spool;
	Sandbox *sandbox;
	gboolean doubts_sandbox; /* it failed a run, and has not been checked since */
	Heartbeat *heartbeat;
	Host host;
	const Claim *claim; /* while it has one */
	int stop_signal;
	char *last_complaint;
	gint64 next_prune_at;
};

/* node.c */
char *node_describe(const GraderdSettings *settings, const char *daemon, Sandbox *sandbox);
/* A worker claims nothing on an unfit node, where it would fail job after job and use up their retries. */
gboolean node_is_fit(Worker *worker);

/* host.c */
Host host_of_worker(Worker *worker);
/* For the submission that it has claimed. */
Job job_of_worker(Worker *worker);

/* cache.c: the versions that this worker used last, ready to grade. */
const Assignment *cache_find(const char *version);
/* Takes `assignment`. */
void cache_add(const char *version, Assignment *assignment, gsize size);
