/* The clerk does what the database cannot do by itself as time passes, and runs its errands. */
#include "graderd/worker.h"

#define UPKEEP_US (5 * G_TIME_SPAN_SECOND)

gboolean serve_as_clerk(Worker *worker, GError **error)
{
	static gint64 next_upkeep_at;
	gint64 now = g_get_monotonic_time();
	gboolean more_expire = FALSE;

	if (now >= next_upkeep_at) {
		next_upkeep_at = now + UPKEEP_US;
		if (!spool_upkeep(worker->spool, &worker->name, error))
			return FALSE;
	}
	if (now >= worker->next_prune_at) {
		more_expire = spool_expire_uploads(worker->spool, error);
		if (!more_expire)
			worker->next_prune_at = now + G_TIME_SPAN_HOUR;
		if (*error)
			return FALSE;
	}

	gboolean has_errands = courier_run(worker, error);

	return has_errands || more_expire;
}
