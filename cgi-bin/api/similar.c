/* Searches for similar submissions. */
#include "cgi-bin/http/upload.h"
#include "config/lib/json.h"

static gboolean is_ticked(const GPtrArray *form, const char *name)
{
	g_autofree char *value = form_get_text(form, name);

	return g_strcmp0(value, "true") == 0;
}

static json_t *start(Request *request, const NewSearch *search, GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, request->lane, error);

	return spool ? spool_search_start(spool, request->credentials, search, error) : NULL;
}

json_t *search_from_form(Request *request, const char *assignment, const GPtrArray *form)
{
	const Part *file = form_get(form, "file");
	g_autofree char *id = new_job_id();
	g_autoptr(GError) error = NULL;
	/* A browser sends an empty part when no file is chosen. */
	NewSearch search = {.id = id,
	                    .assignment = assignment,
	                    .with_attempts = is_ticked(form, "attempts"),
	                    .with_earlier = is_ticked(form, "earlier"),
	                    .solutions = file && g_bytes_get_size(file->content) ? file->content : NULL};

	return reply_unless_accepted(request, start(request, &search, &error), &error);
}

static json_t *look(Request *request, Spool *spool, GError **error)
{
	return spool_api_call(spool, "api_similar", request->credentials, request->data, error);
}

gboolean search_has_ended(const json_t *search)
{
	return !json_says(search, "state", "waiting") && !json_says(search, "state", "running");
}

json_t *search_await(Request *request, const char *assignment)
{
	request->data = TEXTS(assignment);
	return wait_as_asked(request, (Wait){assignment, look, search_has_ended});
}

void handle_start_search(Request *request)
{
	g_auto(Body) form = {};

	if (form_receive(request, request->settings->max_upload, &form))
		reply_with_answer(request, search_from_form(request, request->arguments[0], form.parts));
}

void handle_similar(Request *request)
{
	reply_with_answer(request, search_await(request, request->arguments[0]));
}

void handle_similar_pair(Request *request)
{
	reply_with_call(request, "api_similar_pair", TEXTS(request->arguments[0], request->arguments[1]));
}
