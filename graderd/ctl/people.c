/* gradectl roster, teams and open. */
#include "graderd/ctl/ctl.h"

#include <string.h>

static gboolean share, only_print;

/* With the staff key, sends that file to `path`. */
static json_t *send_list(const char *file, const char *path, GError **error)
{
	const char *key = http_key("GRADESPOOL_STAFF_KEY", NULL, error);
	g_autofree char *name = NULL;
	g_autoptr(GBytes) content = key ? upload_read(file, &name, error) : NULL;
	g_autoptr(GBytes) shares = bytes_from_text(share ? "true" : "false");

	if (!content)
		return NULL;

	const FormField fields[] = {{"file", name, content}, {"share", NULL, shares}, {0}};
	json_t *answer =
		http_call(&(HttpCall){.method = "POST", .key = key, .fields = fields}, error, "%s", path);

	if (!answer)
		g_prefix_error(error, "%s: ", file);
	return answer;
}

static gboolean roster(char **operands, GError **error)
{
	json_auto_t *answer = send_list(operands[0], "/roster", error);

	if (!answer)
		return FALSE;
	print_format("People on the roster: %.0f, of whom new: %.0f.", json_get_number(answer, "people"),
	             json_get_number(answer, "added"));
	print_remarks(answer);
	return TRUE;
}

static gboolean teams(char **operands, GError **error)
{
	g_autofree char *id = g_uri_escape_string(operands[0], NULL, FALSE);
	g_autofree char *path = g_strdup_printf("/assignments/%s/teams", id);
	json_auto_t *answer = send_list(operands[1], path, error);
	const json_t *changes = json_object_get(answer, "changes");

	if (!answer)
		return FALSE;
	print_grade_changes(changes);
	print_format("%s: teams: %zu. Grades that changed: %zu.", operands[0],
	             json_array_size(json_object_get(answer, "teams")), json_array_size(changes));
	print_remarks(answer);
	return TRUE;
}

static gboolean open_pages(char **operands, GError **error)
{
	g_autofree char *id = g_uri_escape_string(operands ? operands[0] : "", NULL, FALSE);
	g_autofree char *route = g_strconcat("staff-link?assignment=", id, NULL);
	json_auto_t *link = staff_call(NULL, route, json_object(), error);
	const char *url = json_get_text(link, "url");

	if (!url)
		return FALSE;
	print_line(url);
	/* With no desktop, the address is all that there is to give. */
	if (!only_print && g_str_has_prefix(url, "http") &&
	    (g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY")))
		g_spawn_async(NULL, (char *[]){"xdg-open", (char *)url, NULL}, NULL,
		              G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL);
	return TRUE;
}

static const GOptionEntry teams_options[] = {
	{"share", 0, 0, G_OPTION_ARG_NONE, &share,
         "Also count what members have handed in already for their teams"},
	{},
};
static const GOptionEntry open_options[] = {
	{"print", 0, 0, G_OPTION_ARG_NONE, &only_print, "Only print the address"},
	{},
};

const Command command_roster = {
	.name = "roster",
	.operands = "ROSTER.csv",
	.summary = "Set the course's roster",
	.least = 1,
	.most = 1,
	.run = roster,
};

const Command command_teams = {
	.name = "teams",
	.operands = "ASSIGNMENT TEAMS.csv",
	.summary = "Set an assignment's teams",
	.least = 2,
	.most = 2,
	.options = teams_options,
	.run = teams,
};

const Command command_open = {
	.name = "open",
	.operands = "[ASSIGNMENT]",
	.summary = "Open the staff's pages in a browser",
	.most = 1,
	.options = open_options,
	.run = open_pages,
};
