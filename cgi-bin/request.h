/* One HTTP request, and the ways to answer it. */
#pragma once

#include "config/settings.h"
#include "spool/api.h"

#include <fcgiapp.h>

#define MAX_ROUTE_ARGUMENTS 2

typedef struct {
	const ApiSettings *settings;
	FCGX_Stream *in, *out;
	char **variables;
	const char *method;
	GHashTable *query;
	char *arguments[MAX_ROUTE_ARGUMENTS]; /* the parts of the path that stand for `*` in its route */
	GBytes *key;                          /* the SHA-256 of the caller's secret */
	const char *username;                 /* NULL if none was given */
	GString *headers;                     /* more for the reply, each with its CRLF */
} Request;

/* A CGI variable, or NULL if it is missing or empty. */
const char *request_variable(const Request *request, const char *name);
/* Likewise for the query string. */
const char *request_query(const Request *request, const char *name);

void reply_json(Request *request, int status, const json_t *body);
/* Clients show errors as HTML, so these never quote what the request said. */
void reply_error(Request *request, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
void reply_empty(Request *request);
/* Takes what a spool call gave. If that is an error or a refusal, answers the request and returns NULL. */
json_t *reply_unless_accepted(Request *request, json_t *answer, GError **error);

/* pool.c: threads share a few connections, and hold one only for the length of a call. */
void pool_start(const ApiSettings *settings);
Spool *pool_take(void);
void pool_return(Spool *spool);
typedef Spool Pooled;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pooled, pool_return)

/* wait.c */
void waits_start(const ApiSettings *settings);
/* Wakes every request that waits, for good. */
void waits_stop(void);
typedef json_t *(*Look)(Request *request, Spool *spool, GError **error);
/* Answers with what `look` gives once `is_final` holds, or when the `wait` parameter's time is up. */
json_t *wait_for(Request *request, const char *topic, Look look, gboolean (*is_final)(const json_t *answer));

/* routes.c */
void routes_dispatch(Request *request);

/* The handlers. */
void handle_health(Request *request);
void handle_version(Request *request);
void handle_config(Request *request);
void handle_queue(Request *request);
void handle_submit(Request *request);
void handle_status(Request *request);
void handle_publish(Request *request);
void handle_version_status(Request *request);
