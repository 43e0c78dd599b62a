/* A submission's files, and what changed in them since the submission before. */
#include "cgi-bin/api/files.h"
#include "cgi-bin/pages/parts.h"

#include <git2.h>
#include <string.h>

#define MAX_SHOWN_FILE (256 * KIB)
#define MAX_PAGE (2 * MIB)
#define MAX_LISTED 500
/* More than so many files start closed. */
#define MOST_OPEN 8

static gboolean is_binary(GBytes *content)
{
	gsize size;
	const char *data = bytes_text(content, &size);

	return memchr(data, '\0', size) != NULL;
}

/* NULL if its text can be shown. */
static const char *why_not_shown(const Page *page, const File *file)
{
	if (!file)
		return NULL;
	if (g_bytes_get_size(file->content) > MAX_SHOWN_FILE)
		return "too large to show";
	if (is_binary(file->content))
		return "not text";
	return page->text->len > MAX_PAGE ? "not shown, since the page is full" : NULL;
}

/* For `g_free`. A file that does not exist is empty. */
static char *printable_text(const File *file)
{
	if (!file)
		return g_strdup("");

	g_autoptr(GBytes) plain = bytes_unix_text(file->content);
	gsize size;
	const char *data = bytes_text(plain, &size);

	return text_printable(data, (gssize)size);
}

/* Returns whether there is a body to follow, after which the caller closes the <details>. */
static gboolean begin_file(Page *page, const char *path, const char *remark, gboolean has_body,
                           gboolean is_open)
{
	g_autofree char *name = text_printable(path, -1);

	if (has_body)
		html(page, "<details class=\"item\"%s><summary class=\"heading\">", is_open ? " open" : "");
	else
		html(page, "<div class=\"item\"><div class=\"heading\">");
	html(page, "<span class=\"name\"><bdi>%s</bdi></span><small>%s</small>", name, remark);
	if (has_body)
		html(page, "</summary>");
	else
		html(page, "</div></div>");
	return has_body;
}

static void add_file(Page *page, const File *file, gboolean is_open)
{
	const char *obstacle = why_not_shown(page, file);
	g_autofree char *size = g_format_size(g_bytes_get_size(file->content));

	if (!begin_file(page, file->path, obstacle ? obstacle : size, !obstacle, is_open))
		return;

	g_autofree char *text = printable_text(file);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	html(page, "<pre class=\"source\"><code>");
	for (char **line = lines; *line && (**line || line[1]); line++)
		html(page, "<span>%s\n</span>", *line);
	html(page, "</code></pre></details>");
}

static Page *begin(Request *request, const char *title, const json_t *job)
{
	const char *id = text_of(job, "id");
	Page *page = page_begin(
		request,
		(Layout){.title = title, .assignment = text_of(job, "assignment_id"), .is_wide = TRUE});

	html(page, "<p class=\"about\"><bdi>%s</bdi> · <bdi>%s</bdi> · ", text_of(job, "username"),
	     text_of(job, "filename"));
	html_time(page, json_get_text(job, "created_at"));
	html(page, "</p><p class=\"links\">");
	html_view_link(page, "Report", "job", "job", id);
	html_view_link(page, "Download as it was sent", "upload", "job", id);
	html_view_link(page, "Download unpacked", "files.zip", "job", id);
	html(page, "</p>");
	return page;
}

void handle_files_page(Request *request)
{
	g_auto(Unpacked) upload = {};

	if (!unpacked_fetch(request, page_subject(request, "job"), &upload))
		return;

	Page *page = begin(request, "Files", upload.job);
	g_autoptr(GPtrArray) files = files_glob(upload.files, "**");

	if (upload.problem)
		html_notice(page, "bad", "%s", upload.problem->message);
	for (guint i = 0; i < MIN(files->len, MAX_LISTED); i++)
		add_file(page, files->pdata[i], files->len <= MOST_OPEN);
	if (files->len > MAX_LISTED)
		html_notice(page, "plain", "%u more files are in the download.", files->len - MAX_LISTED);
	/* Others wait until it is cleared, and the browser may be slow to take the page. */
	unpacked_clear(&upload);
	page_send(page, 200);
}

static int note_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *text)
{
	g_string_append_printf(text, "  … line %d\n", MAX(hunk->new_start, 1));
	return 0;
}

static int note_line(const git_diff_delta *delta, const git_diff_hunk *hunk, const git_diff_line *line,
                     void *text)
{
	gboolean has_newline = line->content_len && line->content[line->content_len - 1] == '\n';

	if (strchr(" +-", line->origin))
		g_string_append_printf(text, "%c %.*s\n", line->origin, (int)line->content_len - has_newline,
		                       line->content);
	return 0;
}

static void add_diff(Page *page, const File *before, const File *after)
{
	static gsize is_ready;
	git_diff_options options = GIT_DIFF_OPTIONS_INIT;
	g_autofree char *old_text = printable_text(before);
	g_autofree char *new_text = printable_text(after);
	g_autoptr(GString) text = g_string_new(NULL);

	/* Not at start-up, since it reads the system's certificates. */
	if (g_once_init_enter(&is_ready)) {
		git_libgit2_init();
		g_once_init_leave(&is_ready, TRUE);
	}
	options.flags = GIT_DIFF_FORCE_TEXT;
	git_diff_buffers(old_text, strlen(old_text), NULL, new_text, strlen(new_text), NULL, &options, NULL,
	                 NULL, note_hunk, note_line, text);
	html_diff(page, text->str, FALSE);
}

/* Either may be NULL. Returns whether they differ. */
static gboolean add_change(Page *page, const char *path, const File *before, const File *after)
{
	const char *obstacle = why_not_shown(page, after);
	const char *change = "changed";

	if (before && after && g_bytes_equal(before->content, after->content))
		return FALSE;
	if (!before)
		change = "new";
	else if (!after)
		change = "removed";
	if (!obstacle)
		obstacle = why_not_shown(page, before);

	g_autofree char *remark = g_strjoin(", ", change, obstacle, NULL);

	if (begin_file(page, path, remark, !obstacle, TRUE)) {
		add_diff(page, before, after);
		html(page, "</details>");
	}
	return TRUE;
}

static void add_changes(Page *page, Files *before, Files *after)
{
	g_autoptr(Files) both = files_new();
	guint changed = 0;

	files_add_all(both, before);
	files_add_all(both, after);

	g_autoptr(GPtrArray) all = files_glob(both, "**");

	EACH (File, file, all)
		if (changed < MAX_LISTED)
			changed += add_change(page, file->path, files_get(before, file->path),
			                      files_get(after, file->path));
	if (changed == 0)
		html(page, "<p>The files are the same.</p>");
	if (changed == MAX_LISTED)
		html_notice(page, "plain", "Only the first %d files that differ are listed.", MAX_LISTED);
}

void handle_changes_page(Request *request)
{
	const char *id = page_subject(request, "job");
	json_auto_t *answer = request_call(request, "api_job", TEXTS(id));
	const char *previous = json_get_text(answer, "previous_job_id");
	g_auto(Unpacked) after = {};
	g_auto(Unpacked) before = {};

	if (!answer)
		return;
	if (!previous) {
		reply_error(request, 404, "There is no earlier submission to compare this one with");
		return;
	}
	if (!unpacked_fetch(request, id, &after) || !unpacked_fetch(request, previous, &before))
		return;

	Page *page = begin(request, "What changed", after.job);

	html(page, "<p>Compared with ");
	html_view_link(page, "the submission before", "job", "job", previous);
	html(page, ", of ");
	html_time(page, json_get_text(before.job, "created_at"));
	html(page, ".</p>");
	if (after.problem || before.problem)
		html_notice(page, "bad", "%s: %s", after.problem ? "This upload" : "The earlier upload",
		            (after.problem ? after.problem : before.problem)->message);
	else
		add_changes(page, before.files, after.files);
	unpacked_clear(&before);
	unpacked_clear(&after);
	page_send(page, 200);
}

void handle_upload_file(Request *request)
{
	send_upload(request, page_subject(request, "job"));
}

void handle_files_zip_file(Request *request)
{
	send_unpacked(request, page_subject(request, "job"));
}

void handle_class_zip_file(Request *request)
{
	send_class_unpacked(request, page_subject(request, "id"));
}
