/* A roster or a list of teams, as Moodle, Canvas and spreadsheets export them. Errors quote none of it. */
#pragma once

#include "config/lib/json.h"

#define ROSTER_MAX_SIZE (8 * MIB)
#define MAX_USERNAME 255

gboolean username_is_valid(const char *username);

/*
 * Both give a list of objects with a `username`: the first with any of `name`, `email`, `id`, `canvas_id`,
 * `section` and `role`, and the second with a `team`. `by_email` says that addresses had to serve as
 * usernames.
 */
json_t *roster_read(GBytes *file, gboolean *by_email, GError **error);
json_t *teams_read(GBytes *file, gboolean *by_email, GError **error);
