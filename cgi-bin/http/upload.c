#include "cgi-bin/http/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define MAX_IN_MEMORY (256 * KIB)
#define MAX_LARGE_BODIES 2

static GMutex lock;
static GCond room;
static guint large_bodies;

void body_take_large_turn(Body *body)
{
	[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	while (large_bodies == MAX_LARGE_BODIES)
		g_cond_wait(&room, &lock);
	large_bodies++;
	body->is_large = TRUE;
}

void body_clear(Body *body)
{
	g_clear_pointer(&body->parts, g_ptr_array_unref);
	g_clear_pointer(&body->content, g_bytes_unref);
	if (body->is_large) {
		[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

		large_bodies--;
		g_cond_signal(&room);
	}
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Reads to the end of the stream, or until `*size` passes `most`: a chunked request states no length. */
static GBytes *read_body(Request *request, guint64 most, guint64 *size, GError **error)
{
	g_autofree char *buffer = g_malloc(MAX_IN_MEMORY);
	gsize count = request_read(request, buffer, MAX_IN_MEMORY);

	*size = count;
	if (count < MAX_IN_MEMORY)
		return g_bytes_new_take(g_steal_pointer(&buffer), count);

	g_autoptr(FILE) file = tmpfile();
	gboolean written = file != NULL;

	for (; written && count && *size <= most; *size += count) {
		written = fwrite(buffer, 1, count, file) == count;
		count = request_read(request, buffer, MAX_IN_MEMORY);
	}
	if (!written || fflush(file) != 0) {
		fail_errno(error, "cannot hold an upload in a temporary file");
		return NULL;
	}

	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fileno(file), FALSE, error);

	return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* A request may wait for a thread, and that must not make it late. The web server says when it had all of it.
 */
static gint64 time_of_receipt(const Request *request)
{
	const char *stated = request_variable(request, "REQUEST_RECEIVED");
	double waited =
		stated ? (double)g_get_real_time() - g_ascii_strtod(stated, NULL) * G_USEC_PER_SEC : 0;

	return g_get_monotonic_time() - (waited > 0 ? (gint64)MIN(waited, (double)G_TIME_SPAN_HOUR) : 0);
}

gboolean body_receive(Request *request, guint64 max_file, Body *body)
{
	const char *stated = request_variable(request, "CONTENT_LENGTH");
	guint64 most = 2 * max_file, size = stated ? g_ascii_strtoull(stated, NULL, 10) : 0;
	g_autoptr(GError) error = NULL;
	/* Apache passes a body on as it arrives, and slow senders must not take all the threads. */
	gboolean may_be_slow = !request_variable(request, "REQUEST_RECEIVED");

	if (may_be_slow)
		threads_begin_wait();
	body->content = size <= most ? read_body(request, most, &size, &error) : NULL;
	if (may_be_slow)
		threads_end_wait();
	body->whole_at = time_of_receipt(request);
	if (size > most) {
		reply_error(request, 400,
		            "Request too large. Content-Length: %" G_GUINT64_FORMAT
		            " bytes, Maximum file size: %g MB",
		            size, (double)max_file / MIB);
		return FALSE;
	}
	if (!body->content) {
		say("%s", error->message);
		reply_error(request, 500, "Unable to save the upload; the server's log says why");
		return FALSE;
	}
	if (size >= MAX_IN_MEMORY)
		body_take_large_turn(body);
	return TRUE;
}

gboolean form_receive(Request *request, guint64 max_file, Body *body)
{
	g_autoptr(GError) error = NULL;

	if (!body_receive(request, max_file, body))
		return FALSE;
	body->parts = form_parse(request_variable(request, "CONTENT_TYPE"), body->content, &error);
	if (!body->parts)
		reply_error(request, 400, "Unable to parse form - %s", error->message);
	return body->parts != NULL;
}
