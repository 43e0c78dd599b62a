#include "config/policy.h"

static gboolean read_percent(const Yaml *yaml, void *out, GError **error)
{
	char *rest = NULL;
	double percent = yaml->kind == YAML_SCALAR ? g_ascii_strtod(yaml->text, &rest) : -1;

	*(double *)out = percent;
	return (percent >= 0 && percent <= 100 && rest > yaml->text && (!*rest || g_str_equal(rest, "%"))) ||
	       yaml_fail(yaml, error, "expected a percentage from 0 to 100");
}

static gboolean read_choice(const Yaml *yaml, const char *what, const char *const *names, void *out,
                            GError **error)
{
	int index = fields_choose(yaml, what, names, error);

	return index >= 0 && (*(const char **)out = names[index]);
}

static gboolean read_per(const Yaml *yaml, void *out, GError **error)
{
	return read_choice(yaml, "period", (const char *[]){"day", "hour", "once", NULL}, out, error);
}

static gboolean read_counts(const Yaml *yaml, void *out, GError **error)
{
	return read_choice(yaml, "choice", (const char *[]){"best", "latest", NULL}, out, error);
}

static const FieldType field_percent = {read_percent}, field_per = {read_per}, field_counts = {read_counts};

static const Field penalty_fields[] = {
	{"percent", &field_percent, offsetof(struct LatePenalty, percent)},
	{"per", &field_per, offsetof(struct LatePenalty, per)},
	{"most", &field_percent, offsetof(struct LatePenalty, most)},
	{0},
};

static const FieldType field_penalty = {.fields = penalty_fields};

const Field policy_fields[] = {
	{"open", &field_text, offsetof(Policy, open)},
	{"due", &field_text, offsetof(Policy, due)},
	{"close", &field_text, offsetof(Policy, close)},
	{"grace_minutes", &field_whole, offsetof(Policy, grace_minutes)},
	{"late_penalty", &field_penalty, offsetof(Policy, late_penalty)},
	{"attempts", &field_count, offsetof(Policy, attempts)},
	{"cooldown", &field_duration, offsetof(Policy, cooldown_ms)},
	{"checks", &field_flag, offsetof(Policy, checks)},
	{"counts", &field_counts, offsetof(Policy, counts)},
	{"leaderboard", &field_flag, offsetof(Policy, leaderboard)},
	{0},
};

const Field course_policy_fields[] = {
	{"time_zone", &field_text, offsetof(CoursePolicy, time_zone)},
	{"late_days", &field_whole, offsetof(CoursePolicy, late_days)},
	{0},
};

gboolean policy_check(const Yaml *entry, const Policy *policy, const CoursePolicy *course, GError **error)
{
	const Yaml *penalty = yaml_get(entry, "late_penalty");

	if ((policy->open || policy->due || policy->close) && !course->time_zone)
		return yaml_fail(
			entry, error,
			"dates need the course's zone, such as 'time_zone: Europe/Berlin' above 'assignments'");
	return !penalty || yaml_get(penalty, "percent") ||
	       yaml_fail(penalty, error, "the key 'percent' is missing");
}

json_t *policy_to_json(const Policy *policy)
{
	const struct LatePenalty *late = &policy->late_penalty;

	return json_pack("{s:s*, s:s*, s:s*, s:s*, s:I, s:o*, s:o*, s:o*, s:b, s:o*}", "open", policy->open,
	                 "due", policy->due, "close", policy->close, "counts", policy->counts,
	                 "grace_minutes", (json_int_t)policy->grace_minutes, "attempts",
	                 count_or_null(policy->attempts), "cooldown_ms", count_or_null(policy->cooldown_ms),
	                 "checks", policy->checks >= 0 ? json_boolean(policy->checks) : NULL, "leaderboard",
	                 policy->leaderboard, "late_penalty",
	                 late->percent > 0 ? json_pack("{s:f, s:f, s:s*}", "percent", late->percent, "most",
	                                               late->most, "per", late->per)
	                                   : NULL);
}

json_t *course_policy_to_json(const CoursePolicy *course)
{
	return json_pack("{s:s*, s:o*}", "time_zone", course->time_zone, "late_days",
	                 course->late_days >= 0 ? json_integer(course->late_days) : NULL);
}

gboolean policy_json_is_valid(json_t *policy, json_t *course)
{
	return (!policy ||
	        json_unpack_ex(policy, NULL, JSON_VALIDATE_ONLY | JSON_STRICT,
	                       "{s?s, s?s, s?s, s?s, s?i, s?i, s?i, s?b, s?b, s?{s:F, s?F, s?s}}", "open",
	                       "due", "close", "counts", "grace_minutes", "attempts", "cooldown_ms", "checks",
	                       "leaderboard", "late_penalty", "percent", "most", "per") == 0) &&
	       (!course || json_unpack_ex(course, NULL, JSON_VALIDATE_ONLY | JSON_STRICT, "{s?s, s?i}",
	                                  "time_zone", "late_days") == 0);
}
