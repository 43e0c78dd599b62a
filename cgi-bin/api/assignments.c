/* What a client can list, and the links that it can ask for. */
#include "cgi-bin/http/request.h"

#define DEFAULT_LINK_SECONDS "7200"
#define MAX_LINK_SECONDS (30 * 86400)

void handle_assignments(Request *request)
{
	reply_with_call(request, "api_assignments", NULL);
}

void handle_submissions(Request *request)
{
	json_auto_t *answer = request_call(request, "api_submissions", TEXTS(request->arguments[0]));
	json_t *job;
	gsize i;

	json_array_foreach (json_object_get(answer, "submissions"), i, job)
		request_make_absolute(request, job, "report_url");
	if (answer)
		reply_json(request, 200, answer);
}

void handle_leaderboard(Request *request)
{
	reply_with_call(request, "api_leaderboard", TEXTS(request->arguments[0]));
}

/* As `expires_in` asks. If that makes no sense, answers the request and returns NULL. */
static const char *link_seconds(Request *request)
{
	const char *given = request_query(request, "expires_in");

	if (!given || g_ascii_string_to_unsigned(given, 10, 1, MAX_LINK_SECONDS, NULL, NULL))
		return given ? given : DEFAULT_LINK_SECONDS;
	reply_error(request, 400, "expires_in must be from 1 to %d seconds", MAX_LINK_SECONDS);
	return NULL;
}

static void reply_with_link(Request *request, const char *function, const char *assignment)
{
	const char *seconds = link_seconds(request);
	json_t *link = seconds ? request_call(request, function, TEXTS(assignment, seconds)) : NULL;

	request_make_absolute(request, link, "url");
	reply_with_answer(request, link);
}

void handle_upload_link(Request *request)
{
	reply_with_link(request, "api_upload_link", request->arguments[0]);
}

void handle_overview_link(Request *request)
{
	reply_with_link(request, "api_overview_link", request->arguments[0]);
}

void handle_course_link(Request *request)
{
	reply_with_link(request, "api_course_link", request_query(request, "assignment"));
}

void handle_staff_link(Request *request)
{
	reply_with_link(request, "api_staff_link", request_query(request, "assignment"));
}
