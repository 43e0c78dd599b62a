#include "cgi-bin/api/files.h"

#include "cgi-bin/http/upload.h"
#include "graders/intake/intake.h"
#include "graders/report/report.h"

#define MAX_CLASS_ZIP (4 * GIB)

/* An archive may unpack to far more than its size, so one thread at a time holds any. */
static GRecMutex unpacking;

static json_t *call_for_file(Request *request, const char *function, const Texts *texts, GBytes **content,
                             GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, request->lane, error);

	if (!spool)
		return NULL;
	return spool_api_call_for_file(spool, function, request->credentials, texts, content, error);
}

/* Like `request_call`. */
static json_t *fetch(Request *request, const char *function, const Texts *texts, GBytes **content)
{
	g_autoptr(GError) error = NULL;

	return reply_unless_accepted(request, call_for_file(request, function, texts, content, &error),
	                             &error);
}

void send_upload(Request *request, const char *job_id)
{
	g_auto(Body) body = {};

	body_take_large_turn(&body);

	json_auto_t *answer = fetch(request, "api_upload", TEXTS(job_id), &body.content);

	if (answer)
		reply_file(request, json_get_text(json_object_get(answer, "job"), "filename"),
		           "application/octet-stream", body.content);
}

/* A task's text may show pictures. As attachments, they are never a page of their own. */
static const char *type_of(const char *path)
{
	static const char *const types[][2] = {{".png", "image/png"},
	                                       {".jpg .jpeg", "image/jpeg"},
	                                       {".gif", "image/gif"},
	                                       {".webp", "image/webp"},
	                                       {".svg", "image/svg+xml"}};

	for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
		if (path_ends_in(path, types[i][0]))
			return types[i][1];
	return "application/octet-stream";
}

void send_handout(Request *request, const char *assignment)
{
	const char *path = request_query(request, "path");
	g_auto(Body) body = {};

	body_take_large_turn(&body);

	json_auto_t *answer = fetch(request, "api_handout", TEXTS(assignment, path), &body.content);

	if (answer)
		reply_file(request, path_name(path), type_of(path), body.content);
}

gboolean unpacked_fetch(Request *request, const char *job_id, Unpacked *unpacked)
{
	threads_begin_wait();
	g_rec_mutex_lock(&unpacking);
	threads_end_wait();
	unpacked->files = files_new();

	json_auto_t *answer = fetch(request, "api_upload", TEXTS(job_id), &unpacked->upload);

	if (!answer)
		return FALSE;
	unpacked->job = json_incref(json_object_get(answer, "job"));

	Upload upload = {json_get_text(unpacked->job, "filename"), unpacked->upload};
	g_autoptr(Files) files = intake_submission(NULL, &upload, NULL, &unpacked->problem);
	g_autoptr(GPtrArray) regular = files ? files_glob(files, "**") : g_ptr_array_new();

	/* No links, which could lead anywhere on the reader's machine. */
	EACH (File, file, regular)
		files_add(unpacked->files, file->path, file->mode, file->content);
	return TRUE;
}

void unpacked_clear(Unpacked *unpacked)
{
	if (!unpacked->files)
		return;
	json_decref(unpacked->job);
	g_clear_pointer(&unpacked->upload, g_bytes_unref);
	g_clear_pointer(&unpacked->files, g_tree_unref);
	g_clear_error(&unpacked->problem);
	g_rec_mutex_unlock(&unpacking);
}

/* Adds a job's files in that folder, or its upload if that cannot be unpacked. If not, it answers the
 * request. */
static gboolean add_job(Request *request, Zip *zip, const char *job_id, const char *owner)
{
	g_auto(Unpacked) unpacked = {};
	g_autoptr(Files) files = files_new();
	g_autoptr(GError) error = NULL;

	if (!unpacked_fetch(request, job_id, &unpacked))
		return FALSE;

	g_autofree char *folder = text_as_file_name(owner);
	g_autofree char *name = text_as_file_name(json_get_text(unpacked.job, "filename"));

	if (unpacked.problem)
		files_add(unpacked.files, name, MODE_FILE, unpacked.upload);
	files_add_below(files, folder, unpacked.files);
	if (!zip_add(zip, files, MAX_CLASS_ZIP, &error)) {
		reply_error(request, 500, "%s", error->message);
		return FALSE;
	}
	return TRUE;
}

/* `uploads` are as api_uploads lists them. The zip lies in a temporary file, since it may be large. */
static void send_zip(Request *request, const char *name, const json_t *uploads)
{
	g_autoptr(Zip) zip = zip_new();
	g_autofree char *file_name = g_strconcat(name, ".zip", NULL);
	g_autoptr(GError) error = NULL;
	const json_t *upload;
	gsize i;

	json_array_foreach (uploads, i, upload)
		if (!json_is_true(json_object_get(upload, "is_expired")) &&
		    !add_job(request, zip, json_get_text(upload, "job_id"),
		             json_get_text(upload, "username")))
			return;

	g_autoptr(GBytes) content = zip_finish(zip, &error);

	if (content)
		reply_file(request, file_name, "application/zip", content);
	else
		reply_error(request, 500, "%s", error->message);
}

void send_unpacked(Request *request, const char *job_id)
{
	json_auto_t *uploads = json_pack("[{s:s, s:s}]", "job_id", job_id, "username", job_id);

	send_zip(request, job_id, uploads);
}

void send_class_unpacked(Request *request, const char *assignment)
{
	json_auto_t *answer = request_call(request, "api_uploads", TEXTS(assignment, "false", NULL));

	if (answer)
		send_zip(request, assignment, json_object_get(answer, "uploads"));
}

void handle_download(Request *request)
{
	send_upload(request, request->arguments[0]);
}

void handle_download_unpacked(Request *request)
{
	send_unpacked(request, request->arguments[0]);
}

void handle_class_download(Request *request)
{
	json_auto_t *credentials = json_loads(request->credentials, 0, NULL);

	/* Staff who name a student would reach only that student's uploads. */
	json_object_del(credentials, "username");
	g_free(request->credentials);
	request->credentials = json_to_text(credentials);
	send_class_unpacked(request, request->arguments[0]);
}

void handle_handout(Request *request)
{
	if (request_query(request, "path"))
		send_handout(request, request->arguments[0]);
	else
		reply_with_call(request, "api_handouts", TEXTS(request->arguments[0]));
}
