/* A request's body. Large ones lie in a file, and only two at a time are brought into memory. */
#pragma once

#include "cgi-bin/http/form.h"
#include "cgi-bin/http/request.h"

typedef struct {
	GBytes *content;
	GPtrArray *parts; /* of a form */
	gint64 whole_at;  /* the monotonic time by which all of it had arrived */
	gboolean is_large;
} Body;

/* Both answer the request and return FALSE if the body is far larger than `max_file`, or is no form. */
gboolean body_receive(Request *request, guint64 max_file, Body *body);
gboolean form_receive(Request *request, guint64 max_file, Body *body);
/* For a large reply. The turn ends with `body_clear`. */
void body_take_large_turn(Body *body);
void body_clear(Body *body);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Body, body_clear)
