/* The API's answers to staff, as both gradectl and the pages put them. */
#pragma once

#include "config/lib/json.h"

typedef struct {
	enum { FOR_SPREADSHEET, FOR_MOODLE, FOR_CANVAS } layout;
	guint out_of_range; /* counts the grades above 100 or below 0 */
} Gradebook;

/* Both give rows for `csv_write`. `only` names the one assignment that is wanted, or is NULL. */
json_t *gradebook_of_course(Gradebook *book, json_t *answer, const char *only);
json_t *gradebook_of_assignment(Gradebook *book, json_t *answer);

#define UNSIGNED_NUMBER "(\\d+\\.?\\d*|\\.\\d+)"

/* The percentage that 85, 85% or 17/20 stands for. NAN for anything else. */
double grade_parse(const char *text);

/* changes.c: what staff should know of a change beside the grades that it moved, a line for each thing. */
char *change_remarks(const json_t *answer);
