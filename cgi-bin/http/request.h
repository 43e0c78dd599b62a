/* One HTTP request, and the ways to answer it. */
#pragma once

#include "config/roster.h"
#include "config/settings.h"
#include "spool/api.h"

#include <fcgiapp.h>

/* Who reads the reply, which decides how an error is put. */
typedef enum { FOR_API, FOR_LEARNDASH, FOR_JOBE, FOR_BROWSER } Audience;

/* A kind of request, with its own share of the connections and its own patience. */
typedef enum { LANE_ORDINARY, LANE_STAFF, LANE_SUBMIT, LANE_HEALTH } Lane;

typedef struct {
	const ApiSettings *settings;
	FCGX_Stream *in, *out; /* NULL under plain CGI */
	char **variables;
	const char *method;
	Audience audience;
	Lane lane;
	GHashTable *query;
	/* The parts of the path that stand for `*` in its route. */
	GStrv arguments;
	char *credentials; /* what the caller has shown, as JSON for the database */
	char *username;    /* NULL if none was given */
	json_t *caller;    /* of a link that works, as api_authenticate describes them; or NULL */
	char *to_views;    /* the relative address of that link's views */
	GString *headers;  /* more for the reply, each with its CRLF */
	void *data;        /* the handler's own */
	char *assignment;  /* that an upload is for, once that is known */
	int status;        /* of the reply, once it is sent */
	char *refusal;     /* why, if the request was refused */
	json_t *log;       /* what its line in the log will say */
} Request;

/* request.c */

/* Both move all of it, unless the stream ends. */
gsize request_read(Request *request, char *buffer, gsize size);
void request_write(Request *request, const char *data, gsize size);

/* A CGI variable, or NULL if it is missing or empty. */
const char *request_variable(const Request *request, const char *name);
/* Likewise for the query string. */
const char *request_query(const Request *request, const char *name);
/* Adds the pairs of a query string, or of a form that is encoded like one. `text` may be NULL. */
void query_read(GHashTable *query, const char *text);
const char *request_address(const Request *request);
/* Answers the request unless that is a username. */
gboolean require_username(Request *request, const char *username);
/* Puts the service's own address before the path that `object` has under `key`. */
void request_make_absolute(const Request *request, json_t *object, const char *key);
/* Calls an SQL function with the caller's credentials. If that fails or refuses, answers the request and
 * returns NULL. */
json_t *request_call(Request *request, const char *function, const Texts *texts);
/* 127 random bits as 22 characters of base64url. */
char *new_job_id(void);

/* reply.c */

void reply_content(Request *request, int status, const char *type, const char *body, gsize size);
void reply_json(Request *request, int status, const json_t *body);
/* For the browser to save under that name. */
void reply_file(Request *request, const char *name, const char *type, GBytes *content);
/* Clients show errors as HTML, so these never quote what the request said. */
void reply_error(Request *request, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Takes what a spool call gave. If that is an error or a refusal, answers the request and returns NULL. */
json_t *reply_unless_accepted(Request *request, json_t *answer, GError **error);
/* Takes `answer`, which is NULL if the request has been answered. */
void reply_with_answer(Request *request, json_t *answer);
void reply_with_call(Request *request, const char *function, const Texts *texts);

/* pool.c */

typedef struct {
	Spool *spool;
	Lane lane;
	gboolean has_ticket;
	GError **error;
} Loan;

void pool_start(const ApiSettings *settings);
/* A connection until the loan is cleared, or NULL. Give calls on it the same `error`. */
Spool *pool_borrow(Loan *loan, Lane lane, GError **error);
void pool_return(Loan *loan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loan, pool_return)

/* main.c: while a thread waits, another takes its place, up to `max_waiting`. */
void threads_begin_wait(void);
void threads_end_wait(void);

/* wait.c */

typedef struct {
	const char *topic; /* of the notification that is worth another look */
	json_t *(*look)(Request *request, Spool *spool, GError **error);
	gboolean (*is_final)(const json_t *answer);
	double seconds;
	gboolean or_refuse; /* if too many wait, give the refusal `busy` instead of one look */
} Wait;

/* Wakes every request that waits, for good. */
void waits_stop(void);
/* What `look` gave once it was final or a refusal, or when the time was up. */
json_t *wait_until(Request *request, const Wait *wait, GError **error);
/* The same for the time that the `wait` parameter asks. Like `request_call`, it answers unless it succeeds.
 */
json_t *wait_as_asked(Request *request, Wait wait);

/* routes.c */
void routes_dispatch(Request *request);

/* What the API and the pages share. Each answers the request unless it succeeds. */
json_t *submit_form(Request *request, const char *assignment);
json_t *hand_in_for_student(Request *request, const char *assignment, const GPtrArray *form);
json_t *roster_from_form(Request *request, const GPtrArray *form);
json_t *teams_from_form(Request *request, const char *assignment, const GPtrArray *form);
json_t *publish_bundle(Request *request, const char *assignment, const char *settings, GBytes *bundle);
json_t *version_await(Request *request, const char *assignment, const char *number);
json_t *regrade_await(Request *request, const char *assignment, const char *id);
json_t *search_from_form(Request *request, const char *assignment, const GPtrArray *form);
json_t *search_await(Request *request, const char *assignment);

gboolean search_has_ended(const json_t *search);
/* Of an answer that has a `job`. */
gboolean job_has_ended(const json_t *answer);

/* The handlers. */
typedef void Handler(Request *request);
Handler handle_metrics, handle_health, handle_version, handle_config, handle_queue, handle_openapi;
Handler handle_submit, handle_status, handle_cancel, handle_download;
Handler handle_assignments, handle_submissions, handle_upload_link, handle_overview_link;
Handler handle_extend, handle_override, handle_release, handle_regrade, handle_regrade_status;
Handler handle_gradebook, handle_grades, handle_uploads, handle_history, handle_leaderboard;
Handler handle_publish, handle_version_status;
Handler handle_start_search, handle_similar, handle_similar_pair, handle_similar_page, handle_pair_page;
Handler handle_jobe_languages, handle_jobe_run, handle_jobe_put_file, handle_jobe_has_file;
Handler handle_course_link, handle_staff_link, handle_adjust, handle_hand_in, handle_assignment_overview;
Handler handle_roster, handle_set_roster, handle_teams, handle_set_teams, handle_student;
Handler handle_handout, handle_download_unpacked, handle_class_download;
Handler handle_asset, handle_start_page, handle_job_page, handle_files_page, handle_changes_page;
Handler handle_upload_file, handle_files_zip_file, handle_handout_file, handle_class_zip_file,
	handle_grades_file;
Handler handle_assignments_page, handle_hand_in_page, handle_hand_in_form;
Handler handle_gradebook_page, handle_people_page, handle_teams_page, handle_assignment_page,
	handle_student_page;
Handler handle_task_page, handle_settings_page, handle_publish_page, handle_version_page, handle_regrade_page;
