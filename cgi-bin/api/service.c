/* /health, /version, /config and /queue: about the service itself, with ByteGrader's keys. */
#include "cgi-bin/http/request.h"
#include "config/registry.h"

static json_t *check_database(GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, LANE_HEALTH, error);

	if (!spool || !spool_check(spool, error))
		return NULL;
	return spool_api_call(spool, "api_health", "{}", NULL, error);
}

void handle_health(Request *request)
{
	g_autoptr(GError) error = NULL;
	json_auto_t *body = reply_unless_accepted(request, check_database(&error), &error);

	if (body)
		reply_json(request, 200, body);
}

void handle_version(Request *request)
{
	json_auto_t *body = json_pack("{s:s, s:s, s:s, s:s}", "version", GRADESPOOL_VERSION, "build_time",
	                              BUILD_TIME, "git_commit", BUILD_COMMIT, "server", "gradespool");

	reply_json(request, 200, body);
}

static const guchar openapi[] = {
#embed "docs/openapi.json"
};

void handle_openapi(Request *request)
{
	g_autoptr(GBytes) document = EMBEDDED(openapi);

	reply_content(request, 200, "application/json", g_bytes_get_data(document, NULL),
	              g_bytes_get_size(document));
}

void handle_metrics(Request *request)
{
	json_auto_t *metrics = request_call(request, "api_metrics", NULL);
	const json_t *text = json_object_get(metrics, "text");

	if (metrics)
		reply_content(request, 200, "text/plain; version=0.0.4", json_string_value(text),
		              json_string_length(text));
}

void handle_queue(Request *request)
{
	json_auto_t *body = request_call(request, "api_overview", NULL);

	if (!body)
		return;
	json_object_del(body, "keys");
	json_object_set_new(body, "max_queue_size", json_integer((json_int_t)request->settings->max_queue));
	json_object_set_new(body, "worker_running",
	                    json_boolean(json_integer_value(json_object_get(body, "max_concurrent")) > 0));
	reply_json(request, 200, body);
}

/* Nothing expires, and only the web server could count its allowlist. */
static const char not_ours[] =
	"{\"cleanup_interval_hours\":0, \"completed_job_ttl_hours\":0, \"failed_job_ttl_hours\":0,"
	"\"old_file_ttl_hours\":0, \"allowed_ips_count\":null, \"grader_registry_path\":\"\"}";

static json_t *describe_guards(const Request *request)
{
	gboolean has_allowlist = request_variable(request, "GRADESPOOL_ALLOWLIST") != NULL;

	return json_pack("{s:o, s:b, s:I, s:i}", "ip_whitelist_enabled",
	                 has_allowlist ? json_true() : json_null(), "rate_limit_enabled", TRUE,
	                 "rate_limit_requests", (json_int_t)request->settings->submits_per_minute,
	                 "rate_limit_window_min", 1);
}

void handle_config(Request *request)
{
	const ApiSettings *settings = request->settings;
	json_auto_t *state = request_call(request, "api_overview", NULL);

	if (!state)
		return;

	json_auto_t *body =
		json_pack("{s:I, s:i, s:I, s:I, s:O, s:O, s:b}", "max_file_size_mb",
	                  (json_int_t)(settings->max_upload / MIB), "grading_timeout_minutes",
	                  DEFAULT_TIMEOUT_MINUTES, "max_queue_size", (json_int_t)settings->max_queue,
	                  "queue_buffer_size", (json_int_t)settings->max_queue, "max_concurrent_jobs",
	                  json_object_get(state, "max_concurrent"), "api_keys_configured",
	                  json_object_get(state, "keys"), "require_api_key", TRUE);

	json_object_update_new(body, json_loads(not_ours, 0, NULL));
	json_object_update_new(body, describe_guards(request));
	reply_json(request, 200, body);
}
