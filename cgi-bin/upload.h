/* A request's form. Large ones lie in a file, and only two at a time are brought into memory. */
#pragma once

#include "cgi-bin/form.h"
#include "cgi-bin/request.h"

typedef struct {
	GPtrArray *parts;
	gboolean is_large;
} Form;

/* Answers the request and returns FALSE if it has no form, or one far larger than `max_file`. */
gboolean form_receive(Request *request, guint64 max_file, Form *form);
void form_clear(Form *form);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Form, form_clear)
