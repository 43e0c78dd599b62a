/* Handing in: POST /submit, the student's form, and staff on a student's behalf. */
#include "cgi-bin/http/upload.h"
#include "config/lib/files.h"
#include "config/registry.h"
#include "graders/report/report.h"

#include <string.h>

#define MAX_FILENAME 255
#define MAX_IDEMPOTENCY_KEY 255

static const char *filename_of(const Part *part)
{
	return part->filename && *part->filename ? part->filename : "submission";
}

/* The part named `file` and all that have a file name. A browser sends an empty one for an unused picker. */
static GPtrArray *file_parts(const GPtrArray *form)
{
	GPtrArray *files = g_ptr_array_new();

	EACH (Part, part, form)
		if (part->filename ? *part->filename || g_bytes_get_size(part->content)
		                   : g_strcmp0(part->name, "file") == 0)
			g_ptr_array_add(files, part);
	return files;
}

/* As PHP's CURLFile names a file, by its place on the sender's machine. */
static gboolean is_full_path(const char *name)
{
	return *name == '/' || g_str_has_prefix(name, "../") ||
	       (g_ascii_isalpha(*name) && g_str_has_prefix(name + 1, ":/"));
}

/* The length of the folder that all the full paths lie in, with its slash. */
static gsize shared_folder_length(const GPtrArray *names)
{
	const char *first = NULL;
	gsize length = 0;

	EACH (char, name, names) {
		if (!is_full_path(name))
			continue;
		if (!first) {
			first = name;
			length = strlen(first);
		}
		while (length > 0 && (first[length - 1] != '/' || strncmp(first, name, length) != 0))
			length--;
	}
	return length;
}

/* Several files are stored as one archive, and their names are checked when it is unpacked like any other. */
static GBytes *pack_parts(const GPtrArray *parts, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Files) files = files_new();

	EACH (Part, part, parts)
		g_ptr_array_add(names, g_strdelimit(g_strdup(filename_of(part)), "\\", '/'));

	gsize shared = shared_folder_length(names);

	for (guint i = 0; i < parts->len; i++) {
		const char *name = names->pdata[i];
		const Part *part = parts->pdata[i];

		name += is_full_path(name) ? shared : 0;
		if (files_get(files, name)) {
			fail(error, FAULT_SUBMISSION,
			     "Two of the files have the same name. Send a zip with their folders.");
			return NULL;
		}
		files_add(files, name, MODE_FILE, part->content);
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

static char *find_assignment(const Request *request, const Body *form)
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
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, request->lane, error);

	if (!spool)
		return NULL;
	if (submission->student)
		return spool_job_hand_in(spool, request->credentials, submission, error);
	return spool_job_submit(spool, request->credentials, submission, error);
}

/* A page's form is sent again by a second click or a reload, and with other files after going back. */
static char *key_of_form(const GPtrArray *form, const NewSubmission *submission)
{
	g_autofree char *once = form_get_text(form, "once");

	if (!once)
		return NULL;

	g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, submission->content);
	g_autofree char *whole = g_strjoin(" ", once, digest, submission->mode, submission->received, NULL);

	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
}

/* If there are no files or too many bytes, answers the request and returns NULL. */
static GPtrArray *files_to_submit(Request *request, const GPtrArray *form)
{
	g_autoptr(GPtrArray) parts = file_parts(form);
	guint64 most = request->settings->max_upload, size = 0;

	EACH (Part, part, parts)
		size += g_bytes_get_size(part->content);
	if (parts->len == 0)
		reply_error(request, 400, "%s",
		            request->audience == FOR_BROWSER ? "No file was chosen"
		                                             : "Unable to get file from form");
	else if (size > most)
		reply_error(request, 400, "File too large. File size: %.2f MB, Maximum allowed: %g MB",
		            (double)size / MIB, (double)most / MIB);
	else
		return g_steal_pointer(&parts);
	return NULL;
}

static json_t *submit(Request *request, NewSubmission *submission, const GPtrArray *form,
                      const GPtrArray *parts)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GBytes) content =
		parts->len == 1 ? g_bytes_ref(((Part *)parts->pdata[0])->content) : pack_parts(parts, &error);
	g_autofree char *job_id = new_job_id();
	g_autofree char *filename = stored_filename(parts);

	if (!content) {
		reply_error(request, 400, "%s", error->message);
		return NULL;
	}
	submission->job_id = job_id;
	submission->filename = filename;
	submission->content = content;
	submission->address = request_address(request);
	request->assignment = g_strdup(submission->assignment);

	g_autofree char *form_key = request->audience == FOR_BROWSER ? key_of_form(form, submission) : NULL;

	if (form_key)
		submission->idempotency_key = form_key;

	json_t *receipt = store(request, submission, &error);

	/* The same work is being graded already, and its report is what the student came for. */
	if (request->audience == FOR_BROWSER && json_says(receipt, "refusal", "active")) {
		json_object_set(receipt, "job_id", json_object_get(receipt, "existing_job_id"));
		json_object_del(receipt, "refusal");
	}
	receipt = reply_unless_accepted(request, receipt, &error);
	if (receipt)
		json_object_set(request->log, "job_id", json_object_get(receipt, "job_id"));
	return receipt;
}

static gboolean read_idempotency_key(Request *request, NewSubmission *submission)
{
	const char *once = request_variable(request, "HTTP_IDEMPOTENCY_KEY");

	if (once && (strlen(once) > MAX_IDEMPOTENCY_KEY || !g_str_is_ascii(once))) {
		reply_error(request, 400, "An Idempotency-Key must be ASCII text of up to %d bytes",
		            MAX_IDEMPOTENCY_KEY);
		return FALSE;
	}
	submission->idempotency_key = once;
	return TRUE;
}

static gboolean take_from_allowance(Request *request)
{
	g_autofree char *at_once = g_strdup_printf("%" G_GUINT64_FORMAT, request->settings->submits_at_once);
	g_autofree char *per_minute =
		g_strdup_printf("%" G_GUINT64_FORMAT, request->settings->submits_per_minute);
	json_auto_t *answer = request_call(request, "api_begin_submit", TEXTS(at_once, per_minute));

	return answer != NULL;
}

json_t *submit_form(Request *request, const char *fixed_assignment)
{
	g_auto(Body) form = {};

	if (!take_from_allowance(request) || !form_receive(request, request->settings->max_upload, &form))
		return NULL;

	g_autoptr(GPtrArray) parts = files_to_submit(request, form.parts);
	g_autofree char *assignment =
		fixed_assignment ? g_strdup(fixed_assignment) : find_assignment(request, &form);
	g_autofree char *chosen_mode = form_get_text(form.parts, "mode");
	const char *mode = chosen_mode ? chosen_mode : request_query(request, "mode");
	NewSubmission submission = {.assignment = assignment,
	                            .max_queue = request->settings->max_queue,
	                            .mode = mode ? mode : "grade",
	                            .whole_at = form.whole_at};

	if (!parts)
		return NULL;
	if (!assignment)
		reply_error(request, 400,
		            "Assignment ID required (form field, query param, or X-Assignment-ID header)");
	else if (!assignment_id_is_valid(assignment))
		reply_error(request, 400, "Invalid assignment ID format");
	else if (mode && !g_str_equal(mode, "grade") && !g_str_equal(mode, "check"))
		reply_error(request, 400, "The mode must be grade or check");
	else if (read_idempotency_key(request, &submission))
		return submit(request, &submission, form.parts, parts);
	return NULL;
}

json_t *hand_in_for_student(Request *request, const char *assignment, const GPtrArray *form)
{
	g_autofree char *student = form_get_text(form, "username");
	g_autofree char *received = form_get_text(form, "received");
	g_autofree char *replace = form_get_text(form, "replace");
	NewSubmission submission = {.assignment = assignment,
	                            .mode = "grade",
	                            .student = student,
	                            .received = received,
	                            .may_replace = g_strcmp0(replace, "true") == 0};

	if (!require_username(request, student) || !read_idempotency_key(request, &submission))
		return NULL;

	g_autoptr(GPtrArray) parts = files_to_submit(request, form);

	return parts ? submit(request, &submission, form, parts) : NULL;
}

void handle_hand_in(Request *request)
{
	g_auto(Body) form = {};

	if (!form_receive(request, request->settings->max_upload, &form))
		return;

	json_t *receipt = hand_in_for_student(request, request->arguments[0], form.parts);

	request_make_absolute(request, receipt, "report_url");
	reply_with_answer(request, receipt);
}

void handle_submit(Request *request)
{
	json_auto_t *receipt = submit_form(request, NULL);

	if (!receipt)
		return;
	request_make_absolute(request, receipt, "report_url");

	const char *message =
		json_object_get(receipt, "conditional")
			? "File stored. It is graded only if an earlier submission, which has not ended, turns out to cost no attempt."
			: "File submitted for grading. Use job_id to check status.";

	json_object_update_new(receipt, json_pack("{s:s, s:s}", "status", "queued", "message", message));
	reply_json(request, 200, receipt);
}
