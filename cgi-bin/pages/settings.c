/* The staff's page of an assignment's dates and rules: the registry's policy, as a form. */
#include "cgi-bin/pages/parts.h"
#include "config/policy.h"

static void add_number(Page *page, const char *label, const char *name, const json_t *value, const char *hint)
{
	g_autofree char *text = json_number_value(value) > 0 ? json_describe(value) : NULL;

	html_control(page, (Control){label, name, "number", text, hint});
}

static void add_tick(Page *page, const char *label, const char *name, gboolean is_ticked)
{
	html_control(page, (Control){label, name, "checkbox", is_ticked ? "true" : NULL});
}

static void add_dates(Page *page, const json_t *settings)
{
	html(page, "<fieldset><legend>Dates</legend>");
	html_control(page,
	             (Control){"The course's time zone", "time_zone", NULL, text_of(settings, "time_zone"),
	                       "Such as Europe/Berlin", .is_required = TRUE});
	html_control(page, (Control){"Opens", "open", "datetime-local", json_get_text(settings, "open")});
	html_control(page, (Control){"Due", "due", "datetime-local", json_get_text(settings, "due")});
	html_control(page, (Control){"Late work until", "close", "datetime-local",
	                             json_get_text(settings, "close"), "Empty to take none"});
	add_number(page, "Minutes of grace", "grace_minutes", json_object_get(settings, "grace_minutes"),
	           NULL);
	html(page, "</fieldset>");
}

static void add_penalty(Page *page, const json_t *settings)
{
	static const char *const periods[] = {"day",  "for each day", "hour", "for each hour",
	                                      "once", "once",         NULL};
	const json_t *penalty = json_object_get(settings, "late_penalty");

	html(page, "<fieldset><legend>Late work</legend>");
	add_number(page, "Per cent of the score that comes off", "percent",
	           json_object_get(penalty, "percent"), NULL);
	html_control(page, (Control){"How often", "per", .value = json_get_text(penalty, "per"),
	                             .choices = periods});
	add_number(page, "Per cent at most", "most", json_object_get(penalty, "most"), NULL);
	add_number(page, "Late days", "late_days", json_object_get(settings, "late_days"),
	           "For each student, in the whole course");
	html(page, "</fieldset>");
}

static void add_attempts(Page *page, const json_t *settings)
{
	static const char *const choices[] = {"latest", "the latest", "best", "the best", NULL};
	double seconds = json_get_number(settings, "cooldown_seconds");
	g_autofree char *cooldown = seconds > 0 ? g_strdup_printf("%.10gs", seconds) : NULL;

	html(page, "<fieldset><legend>Submissions</legend>");
	add_number(page, "Attempts", "attempts", json_object_get(settings, "attempts"), "Empty for no limit");
	html_control(page,
	             (Control){"Pause after each", "cooldown", NULL, cooldown, "Such as 90s, 10m or 1h"});
	html_control(page, (Control){"Which counts", "counts", .value = text_of(settings, "counts"),
	                             .choices = choices});
	add_tick(page, "Students may check their work for no grade, without limit", "checks",
	         flag_of(settings, "takes_checks"));
	add_tick(page, "Platforms may show a leaderboard", "leaderboard", flag_of(settings, "leaderboard"));
	html(page, "</fieldset>");
}

static void show(Request *request, const json_t *outcome)
{
	const char *id = page_subject(request, "id");
	json_auto_t *settings = request_call(request, "api_settings", TEXTS(id));

	if (!settings)
		return;

	Page *page = page_begin(request, (Layout){.title = "Dates and rules", .assignment = id});

	html(page, "<p class=\"about\">They apply at once, also to what has been handed in. "
	           "The next <code>gradectl apply</code> of this assignment replaces them.</p>");
	html_outcome(page, outcome);
	html_form_begin(page, "settings");
	html_control(page, (Control){"Description", "description", NULL, text_of(settings, "description")});
	add_tick(page, "Enabled: students see it, and can hand it in", "enabled",
	         flag_of(settings, "enabled"));
	add_dates(page, settings);
	add_penalty(page, settings);
	add_attempts(page, settings);
	html_form_end(page, "Save");
	page_send(page, 200);
}

void handle_settings_page(Request *request)
{
	serve_with_action(request, show);
}

static json_t *fields_of(const GPtrArray *form, const char *const *names)
{
	json_t *fields = json_object();

	for (; *names; names++) {
		g_autofree char *text = form_get_text(form, *names);

		json_set_text(fields, *names, text, -1);
	}
	return fields;
}

/* The form as the registry would have it, so that one reader checks both. */
static Yaml *as_registry_entry(const GPtrArray *form, GError **error)
{
	json_auto_t *entry =
		fields_of(form, (const char *[]){"time_zone", "late_days", "open", "due", "close",
	                                         "grace_minutes", "attempts", "cooldown", "counts", NULL});
	json_auto_t *penalty = fields_of(form, (const char *[]){"percent", "per", "most", NULL});

	if (json_object_get(penalty, "percent"))
		json_object_set(entry, "late_penalty", penalty);
	json_object_update_missing_new(entry, json_pack("{s:s, s:b, s:b}", "late_days", "0", "checks",
	                                                form_get(form, "checks") != NULL, "leaderboard",
	                                                form_get(form, "leaderboard") != NULL));

	g_autofree char *text = json_to_text(entry);
	g_autoptr(GBytes) source = bytes_from_text(text);

	return yaml_parse("The form", source, error);
}

json_t *settings_save(Request *request, const GPtrArray *form)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Yaml) entry = as_registry_entry(form, &error);
	json_auto_t *course = entry ? course_policy_read(entry, &error) : NULL;
	json_auto_t *policy = course ? policy_read(entry, course, &error) : NULL;
	g_autofree char *description = form_get_text(form, "description");

	if (!policy) {
		reply_error(request, 400, "%s", error->message);
		return NULL;
	}

	json_auto_t *settings =
		json_pack("{s:s, s:b, s:O, s:O}", "description", description ? description : "", "enabled",
	                  form_get(form, "enabled") != NULL, "policy", policy, "course", course);
	g_autofree char *text = json_to_text(settings);

	return request_call(request, "api_set_settings", TEXTS(page_subject(request, "id"), text));
}
