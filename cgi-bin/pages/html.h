/* Pages. Every text that is not ours goes through `html`, which escapes it. */
#pragma once

#include "cgi-bin/http/request.h"
#include "graders/report/report.h"

/* Like printf, with each argument escaped for text and for quoted attributes. */
void html(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `is_live` has the page fetch itself again until it no longer is. */
GString *page_begin(const char *title, gboolean is_live);
/* Takes `page`. */
void page_send(Request *request, int status, GString *page);
void page_error(Request *request, int status, const char *message);

/* A time of RFC 3339, in the `time_zone` of `answer`. */
void html_time(GString *page, const char *moment, const json_t *answer);
