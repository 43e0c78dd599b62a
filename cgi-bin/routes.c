/* Every route, with who may use it. The dispatcher enforces that before a handler runs. */
#include "cgi-bin/http/path.h"
#include "cgi-bin/http/request.h"
#include "cgi-bin/lti/lti.h"
#include "config/lib/json.h"

#include <string.h>

typedef enum {
	ANYONE,
	ANY_KEY,
	STUDENT_OR_OTHER, /* any key, and with a client's a username */
	COURSE,           /* this and what follows is for no monitor's key */
	STUDENT,          /* a key and a username */
	STUDENT_OR_STAFF, /* the same, or the key of staff or an assistant alone */
	SENDER,           /* as STUDENT, but no assistant's key */
	ASSISTANT,        /* or staff */
	STAFF,
	/* The path starts with a signed link. */
	LINK,
	STUDENT_LINK,
	STAFF_LINK, /* an assistant's too */
} Access;

typedef struct {
	const char *method, *path;
	Access access;
	Handler *handle;
} Route;

#define JOBE "/jobe/index.php/restapi"
#define PAGES "/pages/"
#define LTI "/lti/"
#define VIEWS PAGES "*/*/"

static const Route routes[] = {
	{"GET", "/health", ANYONE, handle_health},
	{"GET", "/openapi.json", ANYONE, handle_openapi},
	{"GET", "/version", ANY_KEY, handle_version},
	{"GET", "/config", ANY_KEY, handle_config},
	{"GET", "/metrics", ANY_KEY, handle_metrics},
	{"GET", "/queue", STUDENT_OR_OTHER, handle_queue},
	{"POST", "/submit", SENDER, handle_submit},
	{"GET", "/status/*", STUDENT_OR_STAFF, handle_status},
	{"DELETE", "/status/*", STUDENT_OR_STAFF, handle_cancel},
	{"GET", "/status/*/upload", STUDENT_OR_STAFF, handle_download},
	{"GET", "/status/*/files", STUDENT_OR_STAFF, handle_download_unpacked},
	{"GET", "/status/*/history", ASSISTANT, handle_history},
	{"GET", "/grades", ASSISTANT, handle_gradebook},
	{"GET", "/roster", ASSISTANT, handle_roster},
	{"POST", "/roster", STAFF, handle_set_roster},
	{"GET", "/student", STUDENT_OR_STAFF, handle_student},
	{"POST", "/course-link", SENDER, handle_course_link},
	{"POST", "/staff-link", ASSISTANT, handle_staff_link},
	{"GET", "/assignments", COURSE, handle_assignments},
	{"PUT", "/assignments/*", STAFF, handle_publish},
	{"GET", "/assignments/*/versions/*", STAFF, handle_version_status},
	{"GET", "/assignments/*/submissions", STUDENT, handle_submissions},
	{"POST", "/assignments/*/upload-link", SENDER, handle_upload_link},
	{"POST", "/assignments/*/overview-link", ASSISTANT, handle_overview_link},
	{"GET", "/assignments/*/leaderboard", STUDENT_OR_STAFF, handle_leaderboard},
	{"GET", "/assignments/*/grades", ASSISTANT, handle_grades},
	{"GET", "/assignments/*/uploads", ASSISTANT, handle_uploads},
	{"POST", "/assignments/*/extension", ASSISTANT, handle_extend},
	{"GET", "/assignments/*/handout", STUDENT_OR_STAFF, handle_handout},
	{"GET", "/assignments/*/overview", ASSISTANT, handle_assignment_overview},
	{"GET", "/assignments/*/files", ASSISTANT, handle_class_download},
	{"GET", "/assignments/*/teams", ASSISTANT, handle_teams},
	{"POST", "/assignments/*/teams", STAFF, handle_set_teams},
	{"POST", "/assignments/*/hand-in", STAFF, handle_hand_in},
	{"POST", "/assignments/*/adjustment", ASSISTANT, handle_adjust},
	{"POST", "/assignments/*/override", STAFF, handle_override},
	{"POST", "/assignments/*/release", STAFF, handle_release},
	{"POST", "/assignments/*/regrades", STAFF, handle_regrade},
	{"GET", "/assignments/*/regrades/*", STAFF, handle_regrade_status},
	{"GET", "/assignments/*/similar", STAFF, handle_similar},
	{"POST", "/assignments/*/similar", STAFF, handle_start_search},
	{"GET", "/assignments/*/similar/*", STAFF, handle_similar_pair},
	{"GET", JOBE "/languages", COURSE, handle_jobe_languages},
	{"POST", JOBE "/runs", COURSE, handle_jobe_run},
	{"POST", JOBE "/runs/", COURSE, handle_jobe_run},
	{"PUT", JOBE "/files/*", COURSE, handle_jobe_put_file},
	{"HEAD", JOBE "/files/*", COURSE, handle_jobe_has_file},
	{"GET", PAGES "assets/*", ANYONE, handle_asset},
	{"GET", PAGES "*/*", LINK, handle_start_page},
	{"POST", PAGES "*/*", STUDENT_LINK, handle_hand_in_form},
	{"GET", VIEWS "start", LINK, handle_start_page},
	{"POST", VIEWS "start", STUDENT_LINK, handle_hand_in_form},
	{"GET", VIEWS "job", LINK, handle_job_page},
	{"GET", VIEWS "files", LINK, handle_files_page},
	{"GET", VIEWS "changes", LINK, handle_changes_page},
	{"GET", VIEWS "upload", LINK, handle_upload_file},
	{"GET", VIEWS "files.zip", LINK, handle_files_zip_file},
	{"GET", VIEWS "handout", LINK, handle_handout_file},
	{"GET", VIEWS "assignments", STUDENT_LINK, handle_assignments_page},
	{"GET", VIEWS "hand-in", STUDENT_LINK, handle_hand_in_page},
	{"POST", VIEWS "hand-in", STUDENT_LINK, handle_hand_in_form},
	{"GET", VIEWS "gradebook", STAFF_LINK, handle_gradebook_page},
	{"GET", VIEWS "grades.csv", STAFF_LINK, handle_grades_file},
	{"GET", VIEWS "class.zip", STAFF_LINK, handle_class_zip_file},
	{"GET", VIEWS "task", STAFF_LINK, handle_task_page},
	{"GET", VIEWS "version", STAFF_LINK, handle_version_page},
	{"GET", VIEWS "assignment", STAFF_LINK, handle_assignment_page},
	{"POST", VIEWS "assignment", STAFF_LINK, handle_assignment_page},
	{"GET", VIEWS "student", STAFF_LINK, handle_student_page},
	{"POST", VIEWS "student", STAFF_LINK, handle_student_page},
	{"GET", VIEWS "people", STAFF_LINK, handle_people_page},
	{"POST", VIEWS "people", STAFF_LINK, handle_people_page},
	{"GET", VIEWS "teams", STAFF_LINK, handle_teams_page},
	{"POST", VIEWS "teams", STAFF_LINK, handle_teams_page},
	{"GET", VIEWS "settings", STAFF_LINK, handle_settings_page},
	{"POST", VIEWS "settings", STAFF_LINK, handle_settings_page},
	{"GET", VIEWS "publish", STAFF_LINK, handle_publish_page},
	{"POST", VIEWS "publish", STAFF_LINK, handle_publish_page},
	{"GET", VIEWS "regrade", STAFF_LINK, handle_regrade_page},
	{"POST", VIEWS "regrade", STAFF_LINK, handle_regrade_page},
	{"GET", VIEWS "similar", STAFF_LINK, handle_similar_page},
	{"POST", VIEWS "similar", STAFF_LINK, handle_similar_page},
	{"GET", VIEWS "pair", STAFF_LINK, handle_pair_page},
	{"GET", VIEWS "platform", STAFF_LINK, handle_platform_page},
	{"POST", VIEWS "platform", STAFF_LINK, handle_platform_page},
	/* Each of these has its own proof: an invitation, a platform's token, or a teacher's launch. */
	{"GET", LTI "jwks", ANYONE, handle_lti_keys},
	{"GET", LTI "lti.js", ANYONE, handle_lti_script},
	{"GET", LTI "register", ANYONE, handle_lti_register},
	{"GET", LTI "login", ANYONE, handle_lti_login},
	{"POST", LTI "login", ANYONE, handle_lti_login},
	{"POST", LTI "launch", ANYONE, handle_lti_launch},
	{"GET", LTI "setup", ANYONE, handle_lti_setup},
	{"POST", LTI "setup", ANYONE, handle_lti_setup_form},
};

/* Callers prove themselves with a header, never a cookie, so any origin may ask. */
static const char cors[] = "Access-Control-Allow-Origin: *\r\n"
			   "Access-Control-Expose-Headers: Content-Length, Content-Type, Retry-After\r\n";
static const char cors_preflight[] =
	"Access-Control-Allow-Methods: GET, POST, PUT, DELETE, OPTIONS\r\nAccess-Control-Max-Age: 86400\r\n"
	"Access-Control-Allow-Headers: Content-Type, Authorization, X-Requested-With, X-API-Key, X-Username, "
	"X-Person, X-Assignment-ID, Idempotency-Key\r\n";

static gboolean takes_method(const Route *route, const char *method)
{
	return g_str_equal(route->method, method) ||
	       (g_str_equal(route->method, "GET") && g_str_equal(method, "HEAD"));
}

/* The route of that path and method, or else any route of that path. */
static const Route *find_route(const char *method, const char *path)
{
	const Route *other_method = NULL;

	for (const Route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
		g_auto(GStrv) arguments = path_match(route->path, path);

		if (!arguments)
			continue;
		if (takes_method(route, method))
			return route;
		other_method = route;
	}
	return other_method;
}

static const char *presented_secret(const Request *request)
{
	const char *secret = request_variable(request, "HTTP_X_API_KEY");
	const char *authorization = request_variable(request, "HTTP_AUTHORIZATION");

	if (!secret && authorization && g_ascii_strncasecmp(authorization, "Bearer ", strlen("Bearer ")) == 0)
		return authorization + strlen("Bearer ");
	return secret;
}

/* Takes `credentials`, and returns who the database takes the caller for. NULL once it has refused. */
static json_t *authenticate(Request *request, json_t *credentials)
{
	request->credentials = json_to_text(credentials);
	json_decref(credentials);
	return request_call(request, "api_authenticate", NULL);
}

static json_t *authenticate_key(Request *request)
{
	const char *secret = presented_secret(request);

	if (!secret)
		return reply_unless_accepted(request, json_pack("{s:s}", "refusal", "key"), NULL);

	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
	const char *person = request_variable(request, "HTTP_X_PERSON");

	if (person && !require_username(request, person))
		return NULL;
	return authenticate(request, json_pack("{s:s, s:s*, s:s*}", "key_sha256", digest, "username",
	                                       request->username, "person", person));
}

/* The database decides for itself on every call. This only words the refusal, before a body is read. */
static gboolean admit(Request *request, Access access)
{
	const char *username = request_variable(request, "HTTP_X_USERNAME");

	if (username && username_is_valid(username))
		request->username = g_strdup(username);

	json_auto_t *caller = authenticate_key(request);

	if (!caller)
		return FALSE;

	gboolean is_staff = json_says(caller, "role", "staff");
	gboolean is_assistant = json_says(caller, "role", "assistant");
	gboolean is_client = json_says(caller, "role", "student");
	gboolean needs_username = access == STUDENT || access == SENDER ||
	                          (is_client && (access == STUDENT_OR_STAFF || access == STUDENT_OR_OTHER));

	json_object_set(request->log, "key", json_object_get(caller, "key_name"));
	if (is_assistant && (access == STAFF || access == SENDER))
		reply_error(request, 403, "An assistant can read, adjust and extend, and nothing else");
	else if (access >= ASSISTANT && !is_staff && !is_assistant)
		reply_error(request, 403, "This needs a staff key");
	else if (access > STUDENT_OR_OTHER && json_says(caller, "role", "monitor"))
		reply_error(request, 403, "A monitor key reaches no assignment and no student");
	else if (!username && needs_username)
		reply_error(request, 400, "Username required (X-Username header)");
	else if (username && !request->username)
		reply_error(request, 400, "X-Username must be UTF-8 text of up to %d bytes", MAX_USERNAME);
	else
		return TRUE;
	return FALSE;
}

static gboolean open_link(Request *request, const Route *route)
{
	const char *scope = request->arguments[0], *token = request->arguments[1];

	request->caller = authenticate(request, json_pack("{s:s, s:s}", "page", scope, "token", token));
	if (!request->caller)
		return FALSE;
	request->username = g_strdup(json_get_text(request->caller, "username"));
	request->to_views =
		g_str_has_prefix(route->path, VIEWS) ? g_strdup("") : g_strconcat(token, "/", NULL);
	if (route->access != LINK &&
	    json_says(request->caller, "role", "student") != (route->access == STUDENT_LINK)) {
		reply_error(request, 403, "This link does not lead to that page");
		return FALSE;
	}
	return TRUE;
}

static const char *refused_assignment(const Request *request)
{
	if (request->assignment)
		return request->assignment;
	return request->audience == FOR_BROWSER ? json_get_text(request->caller, "subject")
	                                        : request->arguments[0];
}

static void note_refusal(const Request *request, const Route *route)
{
	g_autofree char *name = route ? g_strconcat(route->method, " ", route->path, NULL) : NULL;
	Refused refused = {
		.route = name,
		.status = request->status,
		.reason = request->refusal,
		.assignment = refused_assignment(request),
		.address = request_address(request),
	};
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, LANE_ORDINARY, NULL);

	if (spool)
		spool_note_refusal(spool, request->credentials, &refused);
}

/* The route's pattern stands for the path, which for a page is a secret. No line names a student. */
static void log_request(const Request *request, const Route *route, gint64 start)
{
	gboolean is_about_job = route && g_str_has_prefix(route->path, "/status/");
	g_autofree char *method = g_utf8_make_valid(request->method, (gssize)strnlen(request->method, 16));

	json_object_update_new(
		request->log,
		json_pack("{s:s, s:s?, s:i, s:o, s:s*, s:s*}", "method", method, "route",
	                  route ? route->path : NULL, "status", request->status, "ms",
	                  milliseconds_since(start), "address", request_address(request), "job_id",
	                  is_about_job && request->status < 400 ? request->arguments[0] : NULL));
	log_event("request", request->log);
}

/* Its plugin sends WordPress's usual headers. Other code in WordPress can ask for JSON. */
static gboolean is_from_learndash(const Request *request, const char *path)
{
	const char *agent = request_variable(request, "HTTP_USER_AGENT");
	const char *accepted = request_variable(request, "HTTP_ACCEPT");

	if (!g_str_equal(path, "/submit") && !g_str_has_prefix(path, "/status/"))
		return FALSE;
	return agent && g_str_has_prefix(agent, "WordPress/") && !(accepted && strstr(accepted, "json"));
}

static Audience audience_of(const Request *request, const char *path)
{
	if (g_str_has_prefix(path, JOBE))
		return FOR_JOBE;
	if (g_str_has_prefix(path, PAGES) || g_str_has_prefix(path, LTI))
		return FOR_BROWSER;
	return is_from_learndash(request, path) ? FOR_LEARNDASH : FOR_API;
}

static Lane lane_of(const Request *request, const Route *route)
{
	gboolean is_by_staffs_link = request->caller && !json_says(request->caller, "role", "student");

	if (route->handle == handle_submit || route->handle == handle_hand_in_form)
		return LANE_SUBMIT;
	if (route->access == STAFF || route->access == ASSISTANT || is_by_staffs_link)
		return LANE_STAFF;
	return LANE_ORDINARY;
}

/* Answers the request unless the caller may use the route. */
static gboolean authorize(Request *request, const Route *route)
{
	if (route->access == ANYONE)
		return TRUE;
	return route->access >= LINK ? open_link(request, route) : admit(request, route->access);
}

static void route_request(Request *request, const Route *route)
{
	if (request->audience != FOR_BROWSER)
		g_string_append(request->headers, cors);
	if (g_str_equal(request->method, "OPTIONS")) {
		g_string_append(request->headers, cors_preflight);
		reply_content(request, 200, "application/json", "", 0);
		return;
	}
	if (!route) {
		reply_error(request, 404, "No such route; docs/api.md lists them");
		return;
	}
	/* Until it has shown a key, nobody gets the staff's patience. */
	request->lane = lane_of(request, route) == LANE_SUBMIT ? LANE_SUBMIT : LANE_ORDINARY;
	if (!authorize(request, route))
		return;
	request->lane = lane_of(request, route);
	if (!takes_method(route, request->method)) {
		g_string_append_printf(request->headers, "Allow: %s\r\n", route->method);
		reply_error(request, 405, "Only %s method allowed", route->method);
		return;
	}
	route->handle(request);
}

void routes_dispatch(Request *request)
{
	gint64 start = g_get_monotonic_time();
	g_autoptr(GHashTable) query = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GString) headers = g_string_new(NULL);
	const char *method = request_variable(request, "REQUEST_METHOD");
	const char *given_path = request_variable(request, "PATH_INFO");
	const char *path = given_path ? given_path : "/";

	if (request->in)
		lti_signer_start(request->settings);
	query_read(query, request_variable(request, "QUERY_STRING"));
	request->method = method ? method : "GET";
	request->audience = audience_of(request, path);
	request->query = query;
	request->headers = headers;
	request->log = json_object();

	const Route *route = find_route(request->method, path);
	g_auto(GStrv) arguments = route ? path_match(route->path, path) : g_new0(char *, 1);

	request->arguments = arguments;
	route_request(request, route);
	if (request->refusal)
		note_refusal(request, route);
	log_request(request, route, start);
	g_free(request->refusal);
	g_free(request->assignment);
	g_free(request->credentials);
	g_free(request->username);
	g_free(request->to_views);
	json_decref(request->caller);
}
