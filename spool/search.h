/* A worker's calls for a search for similar submissions. sql/code/320_searches.sql describes their JSON. */
#pragma once

#include "spool/worker.h"

typedef struct {
	json_t *plan;      /* NULL if there was nothing to claim */
	GBytes *solutions; /* an archive, or NULL */
} SearchClaim;

typedef struct {
	char *name;
	GBytes *content; /* NULL if it is gone */
	json_t *listing; /* the `files` of its report, or NULL */
} StoredUpload;

void search_claim_clear(SearchClaim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SearchClaim, search_claim_clear)
void stored_upload_clear(StoredUpload *upload);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredUpload, stored_upload_clear)

gboolean spool_search_claim(Spool *spool, const WorkerName *worker, SearchClaim *claim, GError **error);
gboolean spool_search_handout(Spool *spool, const char *version, const char *path, GBytes **content,
                              GError **error);
/* Both return FALSE, with no error, if the worker no longer holds the search. */
gboolean spool_search_upload(Spool *spool, const WorkerName *worker, const char *search,
                             const char *submission, StoredUpload *upload, GError **error);
gboolean spool_search_record(Spool *spool, const WorkerName *worker, const char *search,
                             const json_t *findings, GError **error);
