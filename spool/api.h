/*
 * The calls of gradespool.fcgi. Each returns what its SQL function does, which may be a refusal, or else NULL
 * with an error. `credentials` is the JSON from which sql/code/060_callers.sql tells who is calling.
 */
#pragma once

#include "spool/spool.h"

typedef struct {
	const char *const *each; /* any may be NULL */
	gsize count;
} Texts;

#define TEXTS(...) (&(Texts){(const char *[]){__VA_ARGS__}, G_N_ELEMENTS(((const char *[]){__VA_ARGS__}))})

typedef struct {
	const char *job_id, *assignment, *filename, *address;
	GBytes *content;
	guint64 max_queue;
	const char *mode, *idempotency_key;
	gint64 whole_at; /* the monotonic time at which all of it had arrived */
	/* When staff hand in: for whom, and as of what time. The time may be NULL. */
	const char *student, *received;
	gboolean may_replace; /* work that came after that time */
} NewSubmission;

typedef struct {
	const char *id, *language, *file_ids;
	GBytes *spec; /* NULL to ask only how the run stands */
	const char *address;
} JobeRun;

typedef struct {
	const char *id, *assignment;
	gboolean with_attempts, with_earlier;
	GBytes *solutions; /* an archive, or NULL */
} NewSearch;

typedef struct {
	const char *route;
	int status;
	const char *reason, *assignment, *address;
} Refused;

/* For a function that takes texts after its caller. `texts` may be NULL. */
json_t *spool_api_call(Spool *spool, const char *function, const char *credentials, const Texts *texts,
                       GError **error);

/* The same for one that also returns a file. Sets `content` unless it is a refusal. */
json_t *spool_api_call_for_file(Spool *spool, const char *function, const char *credentials,
                                const Texts *texts, GBytes **content, GError **error);

/* Each text may be NULL. */
void spool_note_refusal(Spool *spool, const char *credentials, const Refused *refused);

json_t *spool_job_submit(Spool *spool, const char *credentials, const NewSubmission *job, GError **error);
json_t *spool_job_hand_in(Spool *spool, const char *credentials, const NewSubmission *job, GError **error);
json_t *spool_version_publish(Spool *spool, const char *credentials, const char *assignment,
                              const char *settings, GBytes *bundle, GError **error);
json_t *spool_search_start(Spool *spool, const char *credentials, const NewSearch *search, GError **error);
json_t *spool_jobe_run(Spool *spool, const char *credentials, const JobeRun *run, GError **error);
/* With no content, it only asks whether the file is there. */
json_t *spool_jobe_put_file(Spool *spool, const char *credentials, const char *id, GBytes *content,
                            GError **error);
