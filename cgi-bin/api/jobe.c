/* The Jobe protocol, through which Moodle's CodeRunner runs code. Its errors are bare JSON strings. */
#include "cgi-bin/http/upload.h"
#include "config/lib/json.h"

#include <string.h>

#define MAX_CPU_SECONDS 120
#define MAX_BODY (16 * MIB)
#define MAX_FILES 100
#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

/* The one outcome that CodeRunner takes for no fault of the student's. */
#define OVERLOAD 21

typedef struct {
	JobeRun run;
	gboolean queued;
} Pending;

static gboolean is_made_of(const char *text, const char *characters, gsize least)
{
	gsize length = text ? strspn(text, characters) : 0;

	return text && !text[length] && length >= least && length < 200;
}

static gboolean is_source_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (g_ascii_iscntrl(*at) || strchr("`|<>:\"/\\?*#[]@!$&'()+,;={}^~", *at))
			return FALSE;
	return *name != '.' && *name != '-' && strlen(name) < 200;
}

static json_t *read_json(Request *request, Body *body)
{
	if (!body_receive(request, MAX_BODY, body))
		return NULL;

	json_t *value = json_from_bytes(body->content, JSON_ALLOW_NUL);

	if (!value)
		reply_error(request, 400, "The request is not JSON");
	return value;
}

static gboolean check_files(Request *request, const json_t *list, json_t *ids)
{
	const json_t *pair;
	gsize i;

	json_array_foreach (list, i, pair) {
		const char *name = json_string_value(json_array_get(pair, 1));

		if (i == MAX_FILES ||
		    !is_made_of(json_string_value(json_array_get(pair, 0)), ALPHANUMERIC, 8) ||
		    !is_made_of(name, ALPHANUMERIC "-_.", 1) || !name[strspn(name, ".")]) {
			reply_error(
				request, 400,
				"Invalid file specifier: file_list takes up to %d pairs of an id and a plain name",
				MAX_FILES);
			return FALSE;
		}
		json_array_append(ids, json_array_get(pair, 0));
	}
	return TRUE;
}

static double cpu_seconds(const json_t *spec)
{
	const json_t *value = json_object_get(json_object_get(spec, "parameters"), "cputime");

	return json_is_string(value) ? g_ascii_strtod(json_string_value(value), NULL)
	                             : json_number_value(value);
}

static gboolean check_spec(Request *request, const json_t *spec)
{
	const char *name = json_get_text(spec, "sourcefilename");

	if (!json_is_object(spec))
		reply_error(request, 400, "No run_spec attribute found in post data");
	else if (!json_get_text(spec, "language_id") || !json_get_text(spec, "sourcecode"))
		reply_error(request, 400, "run_spec is missing the required attribute '%s'",
		            json_get_text(spec, "sourcecode") ? "language_id" : "sourcecode");
	else if (name && !is_source_name(name))
		reply_error(request, 400, "The sourcefilename is illegal");
	else if (cpu_seconds(spec) > MAX_CPU_SECONDS)
		reply_error(request, 400, "cputime exceeds maximum allowed on this Jobe server (%d secs)",
		            MAX_CPU_SECONDS);
	else
		return TRUE;
	return FALSE;
}

static json_t *look(Request *request, Spool *spool, GError **error)
{
	Pending *pending = request->data;
	JobeRun run = pending->run;

	if (pending->queued)
		run.spec = NULL;
	pending->queued = TRUE;
	return spool_jobe_run(spool, request->credentials, &run, error);
}

static gboolean has_result(const json_t *answer)
{
	return json_get_text(answer, "result") != NULL;
}

static void reply_overload(Request *request, const char *id)
{
	json_auto_t *result = json_pack("{s:s, s:i, s:s, s:s, s:s}", "run_id", id, "outcome", OVERLOAD,
	                                "cmpinfo", "", "stdout", "", "stderr", "");

	reply_json(request, 200, result);
}

/* No worker had room for it, its worker was lost, or the time is up. */
static gboolean was_not_run(const json_t *answer)
{
	if (json_says(answer, "refusal", "busy") || json_says(answer, "refusal", "run_lost"))
		return TRUE;
	return answer && !json_get_text(answer, "refusal");
}

static void await_run(Request *request, const JobeRun *run, double seconds)
{
	g_autoptr(GError) error = NULL;

	request->data = &(Pending){*run};

	/* Ten seconds for a worker, then twice the CPU time on the clock for each of compiling and running,
	 * and some slack. */
	Wait wait = {.topic = run->id,
	             .look = look,
	             .is_final = has_result,
	             .seconds = 60 + 4 * MAX(seconds, 10),
	             .or_refuse = TRUE};
	json_auto_t *answer = wait_until(request, &wait, &error);

	if (has_result(answer))
		reply_content(request, 200, "application/json", json_get_text(answer, "result"),
		              strlen(json_get_text(answer, "result")));
	else if (json_says(answer, "refusal", "language_unknown"))
		reply_error(request, 400, "Language '%s' is not known", run->language);
	else if (was_not_run(answer))
		reply_overload(request, run->id);
	else
		reply_unless_accepted(request, g_steal_pointer(&answer), &error);
}

/* Returns the spec as a worker is to get it. A long wait then holds nothing else of the request. */
static json_t *receive_spec(Request *request, json_t *file_ids)
{
	g_auto(Body) body = {};
	json_auto_t *value = read_json(request, &body);
	json_t *spec = json_object_get(value, "run_spec");

	if (!value || !check_spec(request, spec) ||
	    !check_files(request, json_object_get(spec, "file_list"), file_ids))
		return NULL;

	/* It is quoted in an error, which clients may show as HTML. */
	g_autofree char *language =
		g_strcanon(g_ascii_strdown(json_get_text(spec, "language_id"), 50), ALPHANUMERIC "_+#", '?');

	json_object_set_new(spec, "language_id", json_string(language));
	json_object_del(json_object_get(spec, "parameters"), "jobeapikey");
	return json_incref(spec);
}

void handle_jobe_run(Request *request)
{
	json_auto_t *file_ids = json_array();
	json_auto_t *spec = receive_spec(request, file_ids);

	if (!spec)
		return;

	g_autofree char *id = new_job_id();
	g_autofree char *ids = json_to_text(file_ids);
	g_autofree char *language = g_strdup(json_get_text(spec, "language_id"));
	char *text = json_to_text(spec);
	g_autoptr(GBytes) content = g_bytes_new_take(text, strlen(text));
	double seconds = cpu_seconds(spec);
	JobeRun run = {.id = id,
	               .language = language,
	               .file_ids = ids,
	               .spec = content,
	               .address = request_address(request)};

	g_clear_pointer(&spec, json_decref);
	json_object_set_new(request->log, "job_id", json_string(id));
	await_run(request, &run, seconds);
}

void handle_jobe_languages(Request *request)
{
	reply_with_call(request, "api_jobe_languages", NULL);
}

static json_t *store_file(Request *request, GBytes *content, GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, request->lane, error);

	if (!spool)
		return NULL;
	return spool_jobe_put_file(spool, request->credentials, request->arguments[0], content, error);
}

static void reply_about_file(Request *request, GBytes *content)
{
	g_autoptr(GError) error = NULL;

	if (!is_made_of(request->arguments[0], ALPHANUMERIC, 1)) {
		reply_error(request, 400, "A file's id is letters and digits");
		return;
	}

	json_auto_t *answer = reply_unless_accepted(request, store_file(request, content, &error), &error);

	if (json_is_true(json_array_get(answer, 0)))
		reply_content(request, 204, "application/json", "", 0);
	else if (answer)
		reply_error(request, 404, "There is no such file");
}

void handle_jobe_has_file(Request *request)
{
	reply_about_file(request, NULL);
}

void handle_jobe_put_file(Request *request)
{
	g_auto(Body) body = {};
	json_auto_t *value = read_json(request, &body);
	const char *encoded = json_get_text(value, "file_contents");
	gsize size;

	if (!value)
		return;
	if (!encoded || encoded[strspn(encoded, ALPHANUMERIC "+/= \r\n")]) {
		reply_error(request, 400, "put: file_contents is missing, or is not valid base-64");
		return;
	}

	guchar *decoded = g_base64_decode(encoded, &size);
	g_autoptr(GBytes) content = g_bytes_new_take(decoded, size);

	reply_about_file(request, content);
}
