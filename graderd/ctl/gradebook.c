/* gradectl grades, download and leaderboard: a class's work, from the server. */
#include "graders/report/gradebook.h"

#include "graderd/ctl/ctl.h"

#include <glib/gstdio.h>

static char *csv_path, *student;
static gboolean every, for_moodle, for_canvas;

/* A dash does not tell a pending grade from none. */
static void warn_of_pending(const json_t *answer)
{
	const json_t *each;
	gsize pending = 0, i;

	json_array_foreach (json_object_get(answer, "students"), i, each)
		pending += json_array_size(json_object_get(each, "pending"));
	json_array_foreach (json_object_get(answer, "grades"), i, each)
		pending += json_is_true(json_object_get(each, "is_pending"));
	if (pending)
		say("grades that are pending, since their withheld tests have not ended or have failed: %zu",
		    pending);
}

static gboolean grades(char **operands, GError **error)
{
	const char *assignment = operands ? operands[0] : NULL;
	Gradebook book = {.layout = for_moodle ? FOR_MOODLE : FOR_SPREADSHEET};

	if (for_moodle && for_canvas)
		return fail(error, FAULT_SERVICE, "give --moodle or --canvas, not both");

	json_auto_t *answer = staff_call(assignment, "grades", NULL, error);

	if (!answer)
		return FALSE;
	warn_of_pending(answer);
	/* Canvas's layout is that of a course, also for one assignment. */
	if (for_canvas && assignment) {
		json_decref(answer);
		answer = staff_call(NULL, "grades", NULL, error);
	}
	if (!answer)
		return FALSE;
	if (for_canvas)
		book.layout = FOR_CANVAS;

	json_auto_t *table = assignment && !for_canvas ? gradebook_of_assignment(&book, answer)
	                                               : gradebook_of_course(&book, answer, assignment);

	if (book.out_of_range && for_moodle)
		say("grades above 100 or below 0, which were written as those: %u", book.out_of_range);
	else if (book.out_of_range && !for_canvas)
		say("grades above 100 or below 0: %u. For one of them Moodle cancels a whole import, so give it --moodle",
		    book.out_of_range);
	return table_save(csv_path ? csv_path : "-", table, error);
}

static gboolean save_upload(const char *folder, const json_t *upload, GError **error)
{
	const char *job = json_get_text(upload, "job_id");
	g_autofree char *route = g_strdup_printf("/status/%s/upload", job);
	HttpCall call = {.method = "GET", .key = g_getenv("GRADESPOOL_STAFF_KEY")};
	g_autoptr(GBytes) content = http_fetch(&call, route, error);

	if (!content)
		return FALSE;

	g_autofree char *owner = text_as_file_name(json_get_text(upload, "username"));
	g_autofree char *name = text_as_file_name(json_get_text(upload, "filename"));
	g_autofree char *home = g_build_filename(folder, owner, NULL);
	g_autofree char *path = NULL;
	gsize size;
	const char *data = bytes_text(content, &size);

	if (every)
		path = g_strdup_printf("%s/%.10s-%s-%s", home, json_get_text(upload, "created_at"), job,
		                       name);
	else
		path = g_build_filename(home, name, NULL);
	if (g_mkdir_with_parents(home, 0777) < 0)
		return fail_errno(error, "cannot make %s", home);
	return g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static gboolean download(char **operands, GError **error)
{
	g_autofree char *name = g_uri_escape_string(student ? student : "", NULL, FALSE);
	g_autofree char *route =
		g_strdup_printf("uploads?all=%s&username=%s", every ? "true" : "false", name);
	json_auto_t *answer = staff_call(operands[0], route, NULL, error);
	const json_t *uploads = json_object_get(answer, "uploads"), *upload;
	guint saved = 0, expired = 0;
	gsize i;

	if (!answer)
		return FALSE;
	/* A new folder, so that no file of an earlier download is taken for today's. */
	if (g_mkdir(operands[1], 0700) < 0)
		return fail_errno(error, "cannot make %s", operands[1]);
	json_array_foreach (uploads, i, upload) {
		progress_show(i, json_array_size(uploads), "uploads");
		if (json_is_true(json_object_get(upload, "is_expired")))
			expired++;
		else if (save_upload(operands[1], upload, error))
			saved++;
		else
			return FALSE;
	}
	print_format("Uploads saved in %s: %u.", operands[1], saved);
	if (expired)
		print_format("Uploads that have expired: %u.", expired);
	return TRUE;
}

static gboolean leaderboard(char **operands, GError **error)
{
	json_auto_t *answer = staff_call(operands[0], "leaderboard", NULL, error);
	const json_t *row, *value;
	gsize i, j;

	json_array_foreach (json_object_get(answer, "leaderboard"), i, row) {
		g_autofree char *score = describe_grade(json_object_get(row, "score"));
		g_autoptr(GString) values = g_string_new(NULL);

		json_array_foreach (json_object_get(row, "values"), j, value) {
			g_autofree char *text = json_describe(json_object_get(value, "value"));

			g_string_append_printf(values, "  %s: %s", json_get_text(value, "name"), text);
		}
		print_format("%4.0f  %-22s %9s%s", json_get_number(row, "rank"), json_get_text(row, "name"),
		             score, g_strdelimit(values->str, "\n\t", ' '));
	}
	return answer != NULL;
}

static const GOptionEntry grades_options[] = {
	{"csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_path, "Write to FILE instead of the output", "FILE"},
	{"moodle", 0, 0, G_OPTION_ARG_NONE, &for_moodle,
         "Keep grades between 0 and 100, as Moodle's import needs"},
	{"canvas", 0, 0, G_OPTION_ARG_NONE, &for_canvas, "Use the layout of Canvas's import"},
	{},
};
static const GOptionEntry download_options[] = {
	{"all", 0, 0, G_OPTION_ARG_NONE, &every, "Every submission, not only the one that counts"},
	{"user", 'u', 0, G_OPTION_ARG_STRING, &student, "Only those of NAME", "NAME"},
	{},
};

const Command command_grades = {
	.name = "grades",
	.operands = "[ASSIGNMENT]",
	.summary = "Print the gradebook as CSV",
	.most = 1,
	.options = grades_options,
	.run = grades,
};

const Command command_download = {
	.name = "download",
	.operands = "ASSIGNMENT FOLDER",
	.summary = "Save students' uploads in a new folder",
	.least = 2,
	.most = 2,
	.options = download_options,
	.run = download,
};

const Command command_leaderboard = {
	.name = "leaderboard",
	.operands = "ASSIGNMENT",
	.summary = "Rank the class under pseudonyms",
	.least = 1,
	.most = 1,
	.run = leaderboard,
};
