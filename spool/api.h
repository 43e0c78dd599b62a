/* The calls of gradespool.fcgi. Each returns what its SQL function does, which may be a refusal. */
#pragma once

#include "spool/spool.h"

typedef struct {
	const char *job_id, *assignment, *username, *filename, *address;
	GBytes *content;
	guint64 max_queue;
} NewSubmission;

/* `key` is the SHA-256 of the caller's secret. */
json_t *spool_key_authenticate(Spool *spool, GBytes *key, GError **error);
json_t *spool_overview(Spool *spool, GBytes *key, GError **error);
json_t *spool_job_submit(Spool *spool, GBytes *key, const NewSubmission *job, GError **error);
json_t *spool_job_status(Spool *spool, GBytes *key, const char *job_id, const char *username, GError **error);
json_t *spool_version_publish(Spool *spool, GBytes *key, const char *assignment, const char *settings,
                              GBytes *bundle, GError **error);
json_t *spool_version_status(Spool *spool, GBytes *key, const char *assignment, const char *number,
                             GError **error);
