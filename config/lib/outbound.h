/*
 * An HTTP request to somebody else's server. It follows no redirect, and has limits on time and size.
 *
 * A request is JSON with `url`, `headers` (whole lines), `most` (bytes of the reply to keep) and, for a POST,
 * `body`. Its outcome has `status` and `body`, and any of `link`, `retry_after` (seconds) and `is_cut`. If
 * no whole answer came, it has only `failure`.
 */
#pragma once

#include "config/lib/json.h"

#include <curl/curl.h>

#define OUTBOUND_SECONDS 10L

/* A handle for libcurl, which keeps a reference to `request`. `ca_file` may be NULL. */
CURL *outbound_begin(json_t *request, const char *ca_file);
const json_t *outbound_request(CURL *handle);
/* Frees the handle, and returns the outcome. */
json_t *outbound_end(CURL *handle, CURLcode code);

/* All of that at once. */
json_t *outbound_perform(json_t *request, const char *ca_file);
