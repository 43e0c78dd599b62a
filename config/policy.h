/* What the registry says about who may hand in when, and what counts. The database enforces it. */
#pragma once

#include "config/lib/fields.h"

#include <jansson.h>

/* Zero, NULL and for `checks` -1 mean unset. The times are the database's to read, which knows the zone. */
typedef struct {
	const char *open, *due, *close, *counts;
	guint64 grace_minutes, attempts, cooldown_ms;
	gboolean checks, leaderboard;
	struct LatePenalty {
		double percent, most;
		const char *per;
	} late_penalty;
} Policy;

#define POLICY_UNSET ((Policy){.checks = -1, .late_penalty.most = 100})

typedef struct {
	const char *time_zone;
	gint64 late_days; /* -1 if unset */
} CoursePolicy;

extern const Field policy_fields[], course_policy_fields[];

/* `entry` is the map that `policy` was read from. */
gboolean policy_check(const Yaml *entry, const Policy *policy, const CoursePolicy *course, GError **error);

json_t *policy_to_json(const Policy *policy);
json_t *course_policy_to_json(const CoursePolicy *course);
/* Whether they have the shape that those two give. Either may be NULL. */
gboolean policy_json_is_valid(json_t *policy, json_t *course);
