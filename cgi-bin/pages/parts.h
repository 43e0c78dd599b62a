/* What several pages show of a course, and what the staff's forms do. */
#pragma once

#include "cgi-bin/http/form.h"
#include "cgi-bin/pages/html.h"

/* standing.c: each takes the objects that the API gives. */

/* A job's score, or why it has none. */
void html_job_score(Page *page, const json_t *job);
/* Why a job with that `outcome` has no score, in a few words. */
const char *describe_outcome(const char *outcome);
/* Such as "2 days late: 20% comes off". For `g_free`. */
char *describe_lateness(const json_t *late);
/* Notices of the override and the adjustment that an answer names, if any. */
void html_staff_changes(Page *page, const json_t *answer);
/* The dates, attempts and team in an answer. */
void html_terms(Page *page, const json_t *answer);
/* `answer` has the `counting_job_id`. */
void html_submissions(Page *page, const json_t *jobs, const json_t *answer);
/* For staff, each is a link to the student's page. */
void html_person(Page *page, const json_t *person, const char *assignment);
void html_people(Page *page, const json_t *people, const char *assignment);
void html_grade_changes(Page *page, const json_t *changes, const char *if_none);

/* report.c */
void html_report(Page *page, const json_t *report);
/* What a test's result says beside its name and its score. */
void html_findings(Page *page, const json_t *test);

/* actions.c */

/* Serves a page that has the staff's forms. After a POST, `show` gets the API's answer as `outcome`. */
void serve_with_action(Request *request, void (*show)(Request *request, const json_t *outcome));
/* Says that it was saved, with the grades that changed and any warnings. Nothing for NULL. */
void html_outcome(Page *page, const json_t *outcome);
/* Whether the caller may make any change, or the changes that are not for assistants. */
gboolean may_extend(const Request *request);
gboolean may_publish(const Request *request);

/* settings.c and publish.c: actions. */
json_t *settings_save(Request *request, const GPtrArray *form);
json_t *publish_zip(Request *request, const GPtrArray *form);
