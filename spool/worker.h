/* The calls of a graderd worker. */
#pragma once

#include "config/lib/files.h"
#include "spool/spool.h"

typedef struct {
	const char *id; /* a UUID */
	const char *node;
	char *description; /* of the node, as JSON */
	char *trouble;     /* why it claims nothing, or NULL */
} WorkerName;

typedef struct {
	char *entry, *number; /* NULL if there was nothing to claim */
	char *version;
	char *job_id, *filename; /* NULL for a version to prepare */
	GBytes *upload;
	char *mode, *last_shown; /* as worker_claim names them */
	json_t *visible_report;  /* NULL unless it is for the withheld part */
	json_t *checkpoint;      /* NULL unless the run has given way */
} Claim;

typedef struct {
	char *options;
	GBytes *bundle, *prepared;
	char *course;
} StoredVersion;

void claim_clear(Claim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claim, claim_clear)
void stored_version_clear(StoredVersion *version);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredVersion, stored_version_clear)

gboolean spool_worker_beat(Spool *spool, const WorkerName *worker, GError **error);
gboolean spool_worker_progress(Spool *spool, const WorkerName *worker, guint done, guint total,
                               GError **error);
/* Whether its run keeps others waiting. FALSE if the database does not answer. */
gboolean spool_worker_is_wanted(Spool *spool, const WorkerName *worker);
/* `counts` is JSON, as `tally_take` gives it. */
gboolean spool_note_speedups(Spool *spool, const char *counts, GError **error);
gboolean spool_worker_retire(Spool *spool, const WorkerName *worker, GError **error);
/* Counts as a heartbeat. */
gboolean spool_claim_take(Spool *spool, const WorkerName *worker, Claim *claim, GError **error);
gboolean spool_version_fetch(Spool *spool, const char *id, StoredVersion *version, GError **error);

json_t *spool_job_history(Spool *spool, const char *job_id, GError **error);

/* Both leave their answer NULL if there is none. */
gboolean spool_image_find(Spool *spool, const char *version, const char *inputs, json_t **image,
                          GError **error);
gboolean spool_image_get_chunk(Spool *spool, const char *digest, guint number, GBytes **chunk,
                               GError **error);
gboolean spool_image_put_chunk(Spool *spool, const char *digest, guint number, GBytes *chunk, GError **error);
gboolean spool_image_keep(Spool *spool, const char *version, const char *inputs, const char *description,
                          guint chunks, GError **error);
/* Seals the audit log, and does whatever else has fallen due. */
gboolean spool_upkeep(Spool *spool, const WorkerName *worker, GError **error);
/* Expires a batch of uploads, and says whether there may be more. */
gboolean spool_expire_uploads(Spool *spool, GError **error);
/* Images, and the files of Jobe runs. */
gboolean spool_prune(Spool *spool, GError **error);

typedef struct {
	char *id; /* NULL if there was nothing to claim */
	GBytes *spec;
	char *course;
} JobeClaim;

void jobe_claim_clear(JobeClaim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobeClaim, jobe_claim_clear)

gboolean spool_jobe_languages(Spool *spool, const char *versions, GError **error);
gboolean spool_jobe_claim(Spool *spool, const WorkerName *worker, JobeClaim *claim, GError **error);
gboolean spool_jobe_file(Spool *spool, const char *course, const char *id, GBytes **content, GError **error);
gboolean spool_jobe_record(Spool *spool, const WorkerName *worker, const char *id, const char *result,
                           GError **error);

/* Requests as config/lib/outbound.h takes them, each with a `ticket`. NULL, with no error, if none is due. */
json_t *spool_errands_take(Spool *spool, guint most, GError **error);
gboolean spool_errand_end(Spool *spool, const char *ticket, const char *outcome, GError **error);

/* How a claim ends: with a report, with a version's log, or else with the cause for which it is given back.
 */
typedef struct {
	char *report, *fault;
	gboolean gave_way; /* the report is only a checkpoint */
	char *log;
	GBytes *prepared; /* NULL if the version failed */
	Files *handout;
	guint64 memory; /* that its runs may use */
	char *cause;
} ClaimEnd;

void claim_end_clear(ClaimEnd *end);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClaimEnd, claim_end_clear)

/* `held` is FALSE if the claim had passed to another, in which case nothing changed. */
gboolean spool_claim_end(Spool *spool, const WorkerName *worker, const Claim *claim, const ClaimEnd *end,
                         gboolean *held, GError **error);
