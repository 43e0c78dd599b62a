/* Finds where a submission names paths that are the grader's business. That alone changes no score. */
#pragma once

#include "config/lib/files.h"
#include "graders/report/report.h"

/* The staff's file of the same name and content, or else of the same name, in any folder; or NULL. */
const File *mentions_staffs_copy(Files *staffs, const File *file);

/*
 * Returns a sentence for each file that names one of `paths`. Comments and documents do not count, and
 * neither does a line that the staff's file of that name also has.
 */
GPtrArray *mentions_find(Files *submission, Files *staffs, const char *const *paths);
void mentions_flag(json_t *report, const GPtrArray *mentions);
