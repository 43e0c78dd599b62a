/* A student's grade, terms and submissions, as both they and the staff read them. */
#include "cgi-bin/pages/parts.h"

#include <math.h>

static const struct {
	const char *outcome, *words;
} outcomes[] = {
	{"cancelled", "Cancelled"},       {"rejected", "Upload refused"},
	{"fault", "Could not be graded"}, {"check", "Only a check"},
	{"only_checks", "Only checks"},   {"unmet", "Required test failed"},
	{"closed", "Too late to count"},  {"withheld", "Score not shown yet"},
	{"graded", "No points to earn"},
};

const char *describe_outcome(const char *outcome)
{
	for (gsize i = 0; i < G_N_ELEMENTS(outcomes); i++)
		if (g_strcmp0(outcome, outcomes[i].outcome) == 0)
			return outcomes[i].words;
	return "Being graded";
}

void html_job_score(Page *page, const json_t *job)
{
	const json_t *result = json_object_get(job, "result"), *score = json_object_get(result, "score");

	if (!json_is_number(score)) {
		html(page, "%s", describe_outcome(json_get_text(job, "outcome")));
		return;
	}
	html_percent(page, score);
	if (flag_of(result, "provisional"))
		html_tag(page, "warn", "provisional");
}

char *describe_lateness(const json_t *late)
{
	double days = json_get_number(late, "days"), used = json_get_number(late, "late_days_used");
	double penalty = json_get_number(late, "penalty");
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%.0f day%s late: ", days, plural(days));
	if (used > 0)
		g_string_append_printf(text, "it takes %.0f late day%s, and ", used, plural(used));
	if (penalty > 0)
		g_string_append_printf(text, "%.10g%% comes off", penalty);
	else
		g_string_append(text, "nothing comes off");
	return g_string_free(text, FALSE);
}

void html_staff_changes(Page *page, const json_t *answer)
{
	gboolean is_override = flag_of(answer, "is_override");
	const char *effect = "";

	if (is_override)
		html_notice(page, "plain", "The staff have set the grade to %.10g%%, whatever is handed in.",
		            json_get_number(answer, "grade"));
	if (!json_is_number(json_object_get(answer, "adjustment")))
		return;
	if (is_override)
		effect = ", which has no effect on a grade that is set";
	else if (!json_is_number(json_object_get(answer, "grade")))
		effect = ", which applies once there is a grade";
	html(page,
	     "<p class=\"notice plain\"><b>Adjusted by %+.10g percentage points%s:</b> <bdi>%s</bdi></p>",
	     json_get_number(answer, "adjustment"), effect, text_of(answer, "adjustment_comment"));
}

static void add_span(Page *page, double seconds)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {{"day", 86400}, {"hour", 3600}, {"minute", 60}, {"second", 1}};
	gsize i = 0;

	while (i + 1 < G_N_ELEMENTS(units) && seconds < 2 * units[i].seconds)
		i++;

	double count = floor(seconds / units[i].seconds);

	html(page, "%.0f %s%s", count, units[i].name, plural(count));
}

/* How long there is to go means the same in every zone, also with no script. */
static void add_date(Page *page, const char *label, const char *moment)
{
	g_autoptr(GDateTime) then = g_date_time_new_from_iso8601(moment, NULL);
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	GTimeSpan left = g_date_time_difference(then, now);

	html(page, "<dt>%s<dd>", label);
	html_time(page, moment);
	if (left <= 0)
		return;
	html(page, " <span class=\"about\">in ");
	add_span(page, (double)left / G_TIME_SPAN_SECOND);
	html(page, "</span>");
}

static void add_penalty(Page *page, const json_t *penalty)
{
	html(page, "<dt>Late penalty<dd>%.10g%% of the score", json_get_number(penalty, "percent"));
	if (json_says(penalty, "per", "once"))
		return;
	html(page, " for each %s that has begun", text_of(penalty, "per"));
	if (json_get_number(penalty, "most") < 100)
		html(page, ", up to %.10g%%", json_get_number(penalty, "most"));
}

static void add_dates(Page *page, const json_t *answer)
{
	const char *due = json_get_text(answer, "due_at");
	double grace = json_get_number(answer, "grace_minutes");

	if (json_get_text(answer, "open_at"))
		add_date(page, "Opens", json_get_text(answer, "open_at"));
	if (!due)
		return;
	add_date(page, "Due", due);
	if (grace > 0)
		html(page, "<dt>Grace<dd>%.0f minute%s", grace, plural(grace));
	if (json_says(answer, "close_at", due))
		return;
	add_date(page, "Late work until", json_get_text(answer, "close_at"));
	if (!json_is_object(json_object_get(answer, "late_penalty")))
		return;
	add_penalty(page, json_object_get(answer, "late_penalty"));
	if (json_get_number(answer, "late_days_left") > 0)
		html(page, "<dt>Late days not yet spent<dd>%.0f", json_get_number(answer, "late_days_left"));
}

void html_terms(Page *page, const json_t *answer)
{
	const json_t *team = json_object_get(answer, "team");

	html(page, "<dl>");
	add_dates(page, answer);
	if (json_is_number(json_object_get(answer, "attempts_left")))
		html(page, "<dt>Attempts left<dd>%.0f", json_get_number(answer, "attempts_left"));
	if (json_get_number(answer, "cooldown_seconds") > 0) {
		html(page, "<dt>Pause between attempts<dd>");
		add_span(page, json_get_number(answer, "cooldown_seconds"));
	}
	html(page, "<dt>What counts<dd>The %s submission that has a grade", text_of(answer, "counts"));
	if (json_is_object(team)) {
		html(page, "<dt>Team<dd><bdi>%s</bdi>: ", text_of(team, "name"));
		html_people(page, json_object_get(team, "members"), page_subject(page->request, "id"));
	}
	html(page, "</dl>");
}

static void add_sent_cell(Page *page, const json_t *job)
{
	g_autofree char *address = view_address(page->request, "job", "job", text_of(job, "id"), NULL);

	html(page, "<a href=\"%s\">", address);
	html_time(page, json_get_text(job, "created_at"));
	html(page, "</a>");
}

static void add_score_cell(Page *page, const json_t *job)
{
	html_job_score(page, job);
	if (flag_of(job, "is_counting"))
		html_tag(page, "good", "counts");
	if (json_object_get(job, "late"))
		html_tag(page, "warn", "late");
}

void html_submissions(Page *page, const json_t *jobs, const json_t *answer)
{
	Column columns[] = {{"Sent", .cell = add_sent_cell},
	                    {"Score", .cell = add_score_cell},
	                    {"File", "filename"},
	                    {"By", "username"},
	                    {}};
	json_t *job;
	gsize i;

	if (!json_is_object(json_object_get(answer, "team")))
		columns[3] = (Column){};
	json_array_foreach (jobs, i, job)
		json_object_set_new(job, "is_counting",
		                    json_boolean(json_says(answer, "counting_job_id", text_of(job, "id"))));
	html_table(page, "Submissions", columns, jobs, "Nothing has been handed in yet.");
}

void html_person(Page *page, const json_t *person, const char *assignment)
{
	const char *username = text_of(person, "username");
	const char *name = json_get_text(person, "name") ? json_get_text(person, "name") : username;

	if (caller_is(page->request, "student"))
		html(page, "<bdi>%s</bdi>", name);
	else
		html_view_link(page, name, "student", "name", username, "id", assignment);
}

void html_people(Page *page, const json_t *people, const char *assignment)
{
	const json_t *person;
	gsize i;

	json_array_foreach (people, i, person) {
		html(page, "%s", i ? ", " : "");
		html_person(page, person, assignment);
	}
}

static void add_changed_student(Page *page, const json_t *change)
{
	html_person(page, change, json_get_text(change, "assignment_id"));
}

static void add_grade_or_pending(Page *page, const json_t *change, const char *key, const char *pending_key)
{
	if (flag_of(change, pending_key))
		html(page, "pending");
	else
		html_percent(page, json_object_get(change, key));
}

static void add_before(Page *page, const json_t *change)
{
	add_grade_or_pending(page, change, "before", "was_pending");
}

static void add_after(Page *page, const json_t *change)
{
	add_grade_or_pending(page, change, "after", "is_pending");
}

void html_grade_changes(Page *page, const json_t *changes, const char *if_none)
{
	static const Column columns[] = {{"Student", .cell = add_changed_student},
	                                 {"Assignment", "assignment_id"},
	                                 {"Before", .cell = add_before, .is_number = TRUE},
	                                 {"After", .cell = add_after, .is_number = TRUE},
	                                 {}};

	html_table(page, "Changes of grades", columns, changes, if_none);
}
