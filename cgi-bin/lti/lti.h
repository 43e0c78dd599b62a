/* Gradespool as an LTI 1.3 tool. docs/lti.md has the whole way, and sql/code/6* decides who gets where. */
#pragma once

#include "cgi-bin/http/request.h"

/* keys.c */

/* Our public keys, of which it makes one if need be. Like `request_call`, it answers unless it succeeds. */
json_t *lti_keys(Request *request);
/* From its first call on, a thread signs what couriers need to ask a platform for a token. */
void lti_signer_start(const ApiSettings *settings);

/* launch.c */

/* The absolute address of one of our paths. */
char *lti_address(const Request *request, const char *path);
/* Sends the browser to the `path` of a database's answer. */
void lti_go_on(Request *request, const json_t *answer);

/* remote.c */

/* The JSON object that a platform answers to a GET, or with a `body` to a POST. `bearer` may be NULL. */
json_t *lti_ask(const Request *request, const char *url, const char *bearer, const json_t *body,
                GError **error);

Handler handle_lti_keys, handle_lti_login, handle_lti_launch, handle_lti_register, handle_lti_script;
Handler handle_lti_setup, handle_lti_setup_form, handle_platform_page;
