#include "spool/search.h"

#include "config/lib/json.h"
#include "spool/connection.h"

void search_claim_clear(SearchClaim *claim)
{
	json_decref(claim->plan);
	g_bytes_unref(claim->solutions);
}

void stored_upload_clear(StoredUpload *upload)
{
	g_free(upload->name);
	g_bytes_unref(upload->content);
	json_decref(upload->listing);
}

gboolean spool_search_claim(Spool *spool, const WorkerName *worker, SearchClaim *claim, GError **error)
{
	g_autoptr(PGresult) result =
		spool_call(spool, "worker_search_claim", PARAMETERS({worker->id}, {worker->node}), error);

	if (result && PQntuples(result))
		*claim = (SearchClaim){result_json(result, 0, NULL), result_bytes(result, 1)};
	return result != NULL;
}

gboolean spool_search_handout(Spool *spool, const char *version, const char *path, GBytes **content,
                              GError **error)
{
	g_autoptr(PGresult) result =
		spool_call(spool, "worker_search_handout", PARAMETERS({version}, {path}), error);

	*content = result ? result_bytes(result, 0) : NULL;
	return result != NULL;
}

gboolean spool_search_upload(Spool *spool, const WorkerName *worker, const char *search,
                             const char *submission, StoredUpload *upload, GError **error)
{
	g_autoptr(PGresult) result = spool_call(spool, "worker_search_upload",
	                                        PARAMETERS({worker->id}, {search}, {submission}), error);

	if (!result || !PQntuples(result))
		return FALSE;
	*upload =
		(StoredUpload){result_text(result, 0), result_bytes(result, 1), result_json(result, 2, NULL)};
	return TRUE;
}

gboolean spool_search_record(Spool *spool, const WorkerName *worker, const char *search,
                             const json_t *findings, GError **error)
{
	g_autofree char *text = json_to_text(findings);
	g_autoptr(PGresult) result =
		spool_call(spool, "worker_search_record", PARAMETERS({worker->id}, {search}, {text}), error);

	return result && *PQgetvalue(result, 0, 0);
}
