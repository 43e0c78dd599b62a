/* One statement and its result, within a time. */
#pragma once

#include "spool/connection.h"

/*
 * For a statement that has been given to PQsendQueryParams. `deadline` is a monotonic time, or 0 for none.
 * Fails if that passes, or if the statement's commit is not durable; the connection is then of no more use.
 */
PGresult *exchange_finish(PGconn *connection, gint64 deadline, GError **error);
