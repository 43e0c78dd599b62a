/* POST /submit */
#include "cgi-bin/upload.h"
#include "config/files.h"
#include "config/registry.h"
#include "graders/report/report.h"

#include <string.h>
#include <sys/random.h>

#define MAX_FILENAME 255

/* 128 random bits as 22 characters of base64url. */
static char *new_job_id(void)
{
	guchar bits[16];

	if (getentropy(bits, sizeof bits) < 0)
		g_error("the kernel gave no random bytes");

	char *id = g_strdelimit(g_strdelimit(g_base64_encode(bits, sizeof bits), "+", '-'), "/", '_');

	id[22] = '\0';
	return id;
}

static const char *filename_of(const Part *part)
{
	return part->filename && *part->filename ? part->filename : "submission";
}

/* The part named `file` and all that have a file name. A browser sends an empty one for an unused picker. */
static GPtrArray *file_parts(const Form *form)
{
	GPtrArray *files = g_ptr_array_new();

	EACH (Part, part, form->parts)
		if (part->filename ? *part->filename || g_bytes_get_size(part->content)
		                   : g_strcmp0(part->name, "file") == 0)
			g_ptr_array_add(files, part);
	return files;
}

/* Several files are stored as one archive, and their names are checked when it is unpacked like any other. */
static GBytes *pack_parts(const GPtrArray *parts, GError **error)
{
	g_autoptr(Files) files = files_new();

	EACH (Part, part, parts) {
		if (files_get(files, filename_of(part))) {
			fail(error, FAULT_SUBMISSION,
			     "Two of the files have the same name. Send a zip with their folders.");
			return NULL;
		}
		files_add(files, filename_of(part), MODE_FILE, part->content);
	}
	return files_pack(files, error);
}

static char *stored_filename(const GPtrArray *parts)
{
	const char *name = parts->len == 1 ? filename_of(parts->pdata[0]) : "submission.tar";
	gsize length = strlen(name);

	/* Its ending matters most. */
	return text_printable(name + (length > MAX_FILENAME ? length - MAX_FILENAME : 0), -1);
}

static char *find_assignment(const Request *request, const Form *form)
{
	const char *candidates[] = {request_query(request, "assignment_id"),
	                            request_query(request, "assignment"),
	                            request_variable(request, "HTTP_X_ASSIGNMENT_ID")};
	char *id = form_get_text(form->parts, "assignment_id");

	for (gsize i = 0; !id && i < G_N_ELEMENTS(candidates); i++)
		id = g_strdup(candidates[i]);
	return id;
}

static json_t *store(const Request *request, const NewSubmission *submission, GError **error)
{
	g_autoptr(Pooled) spool = pool_take();

	return spool_job_submit(spool, request->key, submission, error);
}

static void reply_active(Request *request, json_t *answer)
{
	json_object_del(answer, "refusal");
	json_object_set_new(
		answer, "error",
		json_sprintf("You already have an active submission for this assignment (Job ID: %s). "
	                     "Please wait for it to complete before submitting again.",
	                     report_text(answer, "existing_job_id")));
	reply_json(request, 409, answer);
}

static void submit(Request *request, const char *assignment, const GPtrArray *parts)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GBytes) content =
		parts->len == 1 ? g_bytes_ref(((Part *)parts->pdata[0])->content) : pack_parts(parts, &error);
	g_autofree char *job_id = new_job_id(), *filename = stored_filename(parts);
	const char *address = request_variable(request, "REMOTE_ADDR");
	NewSubmission submission = {job_id,
	                            assignment,
	                            request->username,
	                            filename,
	                            address && g_str_is_ascii(address) ? address : NULL,
	                            content,
	                            request->settings->max_queue};

	if (!content) {
		reply_error(request, 400, "%s", error->message);
		return;
	}

	json_auto_t *answer = store(request, &submission, &error);

	if (report_says(answer, "refusal", "active")) {
		reply_active(request, answer);
	} else if ((answer = reply_unless_accepted(request, answer, &error))) {
		json_auto_t *body =
			json_pack("{s:s, s:s, s:s}", "job_id", job_id, "status", "queued", "message",
		                  "File submitted for grading. Use job_id to check status.");

		reply_json(request, 200, body);
	}
}

void handle_submit(Request *request)
{
	guint64 most = request->settings->max_upload, size = 0;
	g_auto(Form) form = {0};

	if (!form_receive(request, most, &form))
		return;

	g_autoptr(GPtrArray) parts = file_parts(&form);
	g_autofree char *assignment = find_assignment(request, &form);

	EACH (Part, part, parts)
		size += g_bytes_get_size(part->content);
	if (parts->len == 0)
		reply_error(request, 400, "Unable to get file from form");
	else if (size > most)
		reply_error(request, 400, "File too large. File size: %.2f MB, Maximum allowed: %g MB",
		            (double)size / MIB, (double)most / MIB);
	else if (!assignment)
		reply_error(request, 400,
		            "Assignment ID required (form field, query param, or X-Assignment-ID header)");
	else if (!assignment_id_is_valid(assignment))
		reply_error(request, 400, "Invalid assignment ID format");
	else
		submit(request, assignment, parts);
}
