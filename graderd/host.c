/* What grading asks of a worker: the images and the job's history, which lie in the spool. */
#include "graderd/worker.h"

#define CHUNK_SIZE (2 * MIB)

/*
 * These run while the connection is lent to the heartbeat, so each call takes it back until its scope ends.
 */
typedef Worker Connected;

static Connected *take_connection(Worker *worker)
{
	heartbeat_take_connection(worker->heartbeat);
	return worker;
}

static void lend_connection(Connected *worker)
{
	heartbeat_lend_connection(worker->heartbeat);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connected, lend_connection)

static gboolean find_image(const Host *host, const char *inputs, json_t **image, GError **error)
{
	g_autoptr(Connected) worker = take_connection(host->data);

	return spool_image_find(worker->spool, worker->claim->version, inputs, image, error);
}

static gboolean store_chunk(const Host *host, const char *digest, guint number, GBytes *chunk, GError **error)
{
	g_autoptr(Connected) worker = take_connection(host->data);

	return spool_image_put_chunk(worker->spool, digest, number, chunk, error);
}

static gboolean keep_image(const Host *host, const char *inputs, const json_t *image, int archive,
                           GError **error)
{
	g_autofree char *block = g_malloc(CHUNK_SIZE);
	g_autofree char *description = json_to_text(image);
	guint count = 0;

	for (;;) {
		ssize_t size = pread(archive, block, CHUNK_SIZE, (off_t)(count * CHUNK_SIZE));

		if (size < 0)
			return fail_errno(error, "cannot read the image");
		if (size == 0)
			break;

		g_autoptr(GBytes) chunk = g_bytes_new_static(block, size);

		if (!store_chunk(host, json_get_text(image, "digest"), count, chunk, error))
			return FALSE;
		count++;
	}

	g_autoptr(Connected) worker = take_connection(host->data);

	return spool_image_keep(worker->spool, worker->claim->version, inputs, description, count, error);
}

static gboolean fetch_image(const Host *host, const char *digest, int archive, GError **error)
{
	for (guint number = 0;; number++) {
		g_autoptr(Connected) worker = take_connection(host->data);
		g_autoptr(GBytes) chunk = NULL;

		if (!spool_image_get_chunk(worker->spool, digest, number, &chunk, error))
			return FALSE;
		if (!chunk)
			return TRUE;
		if (!wire_write(archive, g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk)))
			return fail_errno(error, "cannot hold the image in /var/tmp");
	}
}

static json_t *fetch_history(const Job *job, GError **error)
{
	g_autoptr(Connected) worker = take_connection(job->data);

	return spool_job_history(worker->spool, worker->claim->job_id, error);
}

static gboolean is_wanted(const Job *job)
{
	g_autoptr(Connected) worker = take_connection(job->data);

	return spool_worker_is_wanted(worker->spool, &worker->name);
}

Host host_of_worker(Worker *worker)
{
	return (Host){.find_image = find_image,
	              .keep_image = keep_image,
	              .fetch_image = fetch_image,
	              .data = worker};
}

/* The place of `name` in a list that ends in NULL, or else 0. */
static int place_of(const char *name, const char *const *names)
{
	for (int place = 0; names[place]; place++)
		if (g_str_equal(name, names[place]))
			return place;
	return 0;
}

Job job_of_worker(Worker *worker)
{
	static const char *const mode_names[] = {[JOB_WHOLE] = "whole",
	                                         [JOB_CHECK] = "check",
	                                         [JOB_VISIBLE] = "visible",
	                                         [JOB_WITHHELD] = "withheld",
	                                         NULL};
	const Claim *claim = worker->claim;

	return (Job){.mode = place_of(claim->mode, mode_names),
	             .last_shown = place_of(claim->last_shown, visibility_names),
	             .visible_report = claim->visible_report,
	             .progress = heartbeat_note_progress,
	             .is_wanted = is_wanted,
	             .checkpoint = claim->checkpoint,
	             .fetch_history = fetch_history,
	             .data = worker};
}
