/* gradectl submit: what a learning platform does. */
#include "graderd/ctl/ctl.h"

#define WAIT_SECONDS 25

static char *user;
static gboolean as_json, only_check;

static json_t *await_job(const char *id, const char *key, GError **error)
{
	for (;;) {
		gint64 asked_at = g_get_monotonic_time();
		HttpCall call = {.method = "GET", .key = key, .username = user};
		json_auto_t *reply = http_call(&call, error, "/status/%s?wait=%d", id, WAIT_SECONDS);
		json_t *job = json_object_get(reply, "job");

		if (!reply || json_object_get(job, "report"))
			return json_incref(job);
		/* A server with too many waiting answers at once. */
		g_usleep(MAX(asked_at + G_USEC_PER_SEC - g_get_monotonic_time(), 0));
	}
}

static gboolean submit(char **operands, GError **error)
{
	const char *key = http_key("GRADESPOOL_KEY", "GRADESPOOL_STAFF_KEY", error);
	g_autofree char *name = NULL;
	g_autofree char *assignment = g_uri_escape_string(operands[0], NULL, FALSE);
	g_autoptr(GBytes) content = key ? upload_read(operands[1], &name, error) : NULL;

	if (!content)
		return FALSE;
	if (!user)
		user = g_strdup(g_get_user_name());

	const FormField fields[] = {{"file", name, content}, {0}};
	HttpCall call = {.method = "POST", .key = key, .username = user, .fields = fields};
	json_auto_t *receipt = http_call(&call, error, "/submit?assignment=%s&mode=%s", assignment,
	                                 only_check ? "check" : "grade");
	json_auto_t *job = receipt ? await_job(json_get_text(receipt, "job_id"), key, error) : NULL;
	const json_t *report = json_object_get(job, "report");

	if (!job)
		return FALSE;
	if (!as_json)
		print_format("Job %s, also at %s", json_get_text(job, "id"),
		             json_get_text(job, "report_url"));
	print_report(report, as_json);
	return !report_is_our_fault(report);
}

static const GOptionEntry options[] = {
	{"user", 'u', 0, G_OPTION_ARG_STRING, &user, "Submit as NAME instead of your login", "NAME"},
	{"check", 0, 0, G_OPTION_ARG_NONE, &only_check, "Run the visible tests, and record no grade"},
	{"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the report as JSON"},
	{},
};

const Command command_submit = {
	.name = "submit",
	.operands = "ASSIGNMENT SUBMISSION",
	.summary = "Submit to the server and print the report",
	.least = 2,
	.most = 2,
	.options = options,
	.run = submit,
};
