/* A report as text. */
#include "graders/report/report.h"

#include <string.h>

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define PLAIN "\033[0m"

typedef struct {
	GString *text;
	gboolean colour;
} Page;

static void add_styled(Page *page, const char *style, const char *text, gssize size)
{
	g_autofree char *printable = text_printable(text ? text : "", size);

	if (page->colour && style)
		g_string_append_printf(page->text, "%s%s" PLAIN, style, printable);
	else
		g_string_append(page->text, printable);
}

/* A line with a plus is the student's, and wrong. */
static const char *style_of_diff_line(const char *line)
{
	if (*line == '-')
		return GREEN;
	return *line == '+' ? RED : NULL;
}

static void add_lines(Page *page, int indent, const char *text, gboolean is_diff)
{
	while (text && *text) {
		gsize length = strcspn(text, "\n");

		g_string_append_printf(page->text, "%*s", length ? indent : 0, "");
		add_styled(page, is_diff ? style_of_diff_line(text) : NULL, text, (gssize)length);
		g_string_append_c(page->text, '\n');
		text += length + (text[length] == '\n');
	}
}

static void add_section(Page *page, const char *title, const char *text)
{
	if (!text)
		return;
	if (title) {
		add_styled(page, BOLD, title, -1);
		g_string_append_c(page->text, '\n');
	}
	add_lines(page, title ? 4 : 0, text, FALSE);
	g_string_append_c(page->text, '\n');
}

static char *describe_score(const json_t *object)
{
	return g_strdup_printf("%.10g/%.10g", json_get_number(object, "score"),
	                       json_get_number(object, "max_score"));
}

static void add_findings(Page *page, int indent, const json_t *test)
{
	g_autofree char *hint =
		json_get_text(test, "hint") ? g_strconcat("Hint: ", json_get_text(test, "hint"), NULL) : NULL;
	const json_t *detail;
	gsize i;

	if (!json_says(test, "verdict", "passed"))
		add_lines(page, indent, json_get_text(test, "description"), FALSE);
	add_lines(page, indent, json_get_text(test, "message"), FALSE);
	json_array_foreach (json_object_get(test, "details"), i, detail) {
		g_string_append_printf(page->text, "%*s", indent, "");
		add_styled(page, NULL, json_get_text(detail, "label"), -1);
		g_string_append(page->text, ":\n");
		add_lines(page, indent + 2, json_get_text(detail, "text"),
		          json_says(detail, "format", "diff"));
	}
	add_lines(page, indent, hint, FALSE);
}

gboolean report_is_partial(const json_t *test)
{
	return json_says(test, "verdict", "wrong_output") && json_get_number(test, "score") > 0;
}

char *report_describe_verdict(const json_t *test)
{
	if (report_is_partial(test))
		return g_strdup("partial credit");
	return g_strdelimit(g_strdup(json_get_text(test, "verdict")), "_", ' ');
}

double report_short_percentage(double percentage)
{
	return percentage < 100 ? MIN(percentage, 99.99) : percentage;
}

static void add_test(Page *page, const json_t *test)
{
	gboolean passed = json_says(test, "verdict", "passed"),
		 skipped = json_says(test, "verdict", "skipped");
	g_autofree char *score = describe_score(test);
	g_autofree char *verdict = report_describe_verdict(test);
	const char *visibility = json_get_text(test, "visibility");

	if (passed)
		add_styled(page, GREEN, "PASS  ", -1);
	else if (skipped)
		add_styled(page, YELLOW, "SKIP  ", -1);
	else if (report_is_partial(test))
		add_styled(page, YELLOW, "PART  ", -1);
	else
		add_styled(page, RED, "FAIL  ", -1);
	add_styled(page, BOLD, json_get_text(test, "name"), -1);
	g_string_append_printf(page->text, " (%s)", score);
	if (visibility && !g_str_equal(visibility, "visible"))
		g_string_append_printf(page->text, " [%s]", visibility);
	if (!passed && !skipped)
		g_string_append_printf(page->text, ": %s", verdict);
	g_string_append_c(page->text, '\n');
	add_findings(page, 6, test);
}

char *report_render_test(const json_t *test)
{
	Page page = {g_string_new(NULL)};

	add_findings(&page, 0, test);
	return g_string_free(page.text, FALSE);
}

static void add_lateness(GString *text, const json_t *late)
{
	double days = json_get_number(late, "days"), used = json_get_number(late, "late_days_used");

	g_string_append_printf(text, "This was handed in on day %.0f after the deadline", days);
	if (used > 0)
		g_string_append_printf(text, ", and takes %.0f of your late days", used);
	if (json_get_number(late, "penalty") > 0)
		g_string_append_printf(text, ". %.10g%% of its score is taken off",
		                       json_get_number(late, "penalty"));
	g_string_append(text, ".\n");
}

static void add_withheld(GString *text, const json_t *report)
{
	json_int_t hidden = json_integer_value(json_object_get(report, "never_shown"));
	json_int_t later = json_integer_value(json_object_get(report, "withheld")) - hidden;

	if (later)
		g_string_append_printf(text, "%lld more %s withheld for now, and not in this score.\n", later,
		                       later == 1 ? "test is" : "tests are");
	if (hidden)
		g_string_append_printf(
			text, "%lld hidden %s in the final grade, but never shown, and not in this score.\n",
			hidden, hidden == 1 ? "test is" : "tests are");
	if (!later && !hidden)
		g_string_append(text, "The score is withheld for now.\n");
}

char *report_remarks(const json_t *report)
{
	GString *text = g_string_new(NULL);

	if (json_object_get(report, "withheld"))
		add_withheld(text, report);
	if (json_object_get(report, "late"))
		add_lateness(text, json_object_get(report, "late"));
	if (json_get_text(report, "unmet"))
		g_string_append_printf(text, "This submission does not count until '%s' passes.\n",
		                       json_get_text(report, "unmet"));
	if (json_object_get(report, "closed"))
		g_string_append(
			text, "This submission does not count, since it came after the assignment closed.\n");
	if (json_object_get(report, "check"))
		g_string_append(text, "This was only a check, and is no grade.\n");
	return g_string_free(text, FALSE);
}

char *report_describe_files(const json_t *report)
{
	const json_t *files = json_object_get(report, "files"), *each;
	GString *text = g_string_new(NULL);
	gsize i;

	json_array_foreach (json_object_get(files, "graded"), i, each)
		g_string_append_printf(text, "%s%s", i ? ", " : "Graded: ", json_string_value(each));
	g_string_append(text, text->len ? "\n" : "");
	json_array_foreach (json_object_get(files, "set_aside"), i, each)
		g_string_append_printf(text, "Set aside: %s, since %s.\n", json_get_text(each, "path"),
		                       json_get_text(each, "reason"));
	if (json_get_number(files, "unlisted") > 0)
		g_string_append_printf(text, "%.0f more files are not listed.\n",
		                       json_get_number(files, "unlisted"));
	return g_string_free(text, text->len == 0);
}

char *report_describe_flags(const json_t *report)
{
	GString *text = g_string_new(NULL);
	const json_t *flag;
	gsize i;

	json_array_foreach (json_object_get(report, "flags"), i, flag)
		g_string_append_printf(text, "%s: %s\n", json_get_text(flag, "kind"),
		                       json_get_text(flag, "text"));
	return g_string_free(text, text->len == 0);
}

/* One file, and nothing beside it, leaves no doubt about what was graded. */
static void add_files(Page *page, const json_t *report)
{
	const json_t *files = json_object_get(report, "files");
	g_autofree char *text = report_describe_files(report);

	if (json_array_size(json_object_get(files, "graded")) > 1 ||
	    json_array_size(json_object_get(files, "set_aside")))
		add_section(page, NULL, text);
}

static void add_total(Page *page, const json_t *report)
{
	g_autofree char *score = describe_score(report), *line = g_strconcat("Score: ", score, NULL);
	g_autofree char *remarks = report_remarks(report);

	if (json_get_number(report, "max_score") > 0) {
		add_styled(page, BOLD, line, -1);
		g_string_append_c(page->text, '\n');
	}
	add_lines(page, 0, remarks, FALSE);
}

char *report_render(const json_t *report, gboolean colour)
{
	Page page = {g_string_new(NULL), colour};
	const json_t *build = json_object_get(report, "build"), *tests = json_object_get(report, "tests"),
		     *test;
	gboolean build_failed = json_is_false(json_object_get(build, "ok"));
	g_autofree char *flags = report_describe_flags(report);
	gsize i;

	add_section(&page, NULL, json_get_text(report, "error"));
	if (build_failed)
		add_section(&page, "The build failed:", json_get_text(build, "log"));
	add_section(&page, NULL, json_get_text(report, "feedback"));
	json_array_foreach (tests, i, test)
		add_test(&page, test);
	if (json_array_size(tests))
		g_string_append_c(page.text, '\n');
	if (!build_failed)
		add_section(&page, "The build said:", json_get_text(build, "log"));
	if (json_says(report, "status", "failed"))
		add_section(&page, "For the staff:", json_get_text(report, "log"));
	else if (json_says(json_object_get(report, "visibilities"), "log", "visible"))
		add_section(&page, "The grader said:", json_get_text(report, "log"));
	add_section(&page, "Flagged for the staff:", flags);
	add_files(&page, report);
	add_total(&page, report);
	return g_strchomp(g_string_free(page.text, FALSE));
}
