/* What the files of spool/ share. */
#pragma once

#include "spool/spool.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Text, or else bytes, or else NULL. */
typedef struct {
	const char *text;
	GBytes *bytes;
} Parameter;

#define MAX_PARAMETERS 12
#define PARAMETERS(...) (const Parameter[]){__VA_ARGS__}, G_N_ELEMENTS(((const Parameter[]){__VA_ARGS__}))

PGconn *connection_open(const char *database, GError **error);
/* Returns FALSE, with an error from the last thing that the connection did. */
gboolean connection_fail(PGconn *connection, const PGresult *result, GError **error);

/* Calls an `api_` or `worker_` function through its entry point. Columns come back in binary. The call is
 * repeated if the connection broke, so it must be safe to repeat. */
PGresult *spool_call(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                     GError **error);
/* The same for one that returns JSON. NULL, with no error, if it returned NULL. */
json_t *spool_call_json(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                        GError **error);
/* The same for a function that admins call, which has no entry point. */
json_t *spool_call_as_admin(Spool *spool, const char *function, const Parameter *parameters, gsize count,
                            GError **error);

/* Of the first row; NULL for NULL. */
json_t *result_json(const PGresult *result, int column, GError **error);
char *result_text(const PGresult *result, int column);
GBytes *result_bytes(const PGresult *result, int column);
