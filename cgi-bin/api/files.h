/* Replies that are files, for the API and the pages alike. Each function answers the request. */
#pragma once

#include "cgi-bin/http/request.h"
#include "config/lib/files.h"

void send_upload(Request *request, const char *job_id);
/* As a zip. */
void send_unpacked(Request *request, const char *job_id);
/* A zip with a folder for each student, which holds their work that counts, or else their latest. */
void send_class_unpacked(Request *request, const char *assignment);
/* The one that the query's `path` names. */
void send_handout(Request *request, const char *assignment);

typedef struct {
	json_t *job;
	GBytes *upload;
	Files *files;    /* as they are graded. None if there is a problem */
	GError *problem; /* with the upload, or NULL */
} Unpacked;

/* Answers the request only if it returns FALSE. */
gboolean unpacked_fetch(Request *request, const char *job_id, Unpacked *unpacked);
void unpacked_clear(Unpacked *unpacked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unpacked, unpacked_clear)
