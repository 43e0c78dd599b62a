#include "config/policy.h"

#include "config/lib/json.h"

typedef struct Key Key;

/* A kind of value. It has either `field` or `keys`. */
typedef struct {
	json_type json;         /* JSON_TRUE stands for either truth value, and JSON_REAL for any number */
	const FieldType *field; /* reads it, as the C type that goes with `json` in a Scalar */
	const Key *keys;        /* of a map */
} Kind;

typedef union {
	const char *text;
	guint64 integer;
	double real;
	gboolean flag;
} Scalar;

/* A table ends with an empty row. */
struct Key {
	const char *name;
	const Kind *kind;
	const char *json_name; /* if it differs */
	const char *otherwise; /* the JSON that is sent if the key is absent; NULL sends nothing */
	gboolean is_required;
};

static gboolean read_percent(const Yaml *yaml, void *out, GError **error)
{
	if (yaml->kind == YAML_SCALAR) {
		char *rest;
		double percent = g_ascii_strtod(yaml->text, &rest);
		gboolean is_number = rest > yaml->text && (!*rest || g_str_equal(rest, "%"));

		if (is_number && percent >= 0 && percent <= 100) {
			*(double *)out = percent;
			return TRUE;
		}
	}
	return yaml_fail(yaml, error, "expected a percentage from 0 to 100");
}

static gboolean read_choice(const Yaml *yaml, const char *what, const char *const *names, void *out,
                            GError **error)
{
	int index = fields_choose(yaml, what, names, error);

	if (index < 0)
		return FALSE;
	*(const char **)out = names[index];
	return TRUE;
}

static gboolean read_per(const Yaml *yaml, void *out, GError **error)
{
	return read_choice(yaml, "period", (const char *[]){"day", "hour", "once", NULL}, out, error);
}

static gboolean read_counts(const Yaml *yaml, void *out, GError **error)
{
	return read_choice(yaml, "choice", (const char *[]){"best", "latest", NULL}, out, error);
}

static const Kind kind_text = {JSON_STRING, &field_text};
/* The database reads it, since that knows the course's zone. */
static const Kind kind_date = {JSON_STRING, &field_text};
static const Kind kind_flag = {JSON_TRUE, &field_flag};
static const Kind kind_whole = {JSON_INTEGER, &field_whole};
static const Kind kind_count = {JSON_INTEGER, &field_count};
static const Kind kind_duration = {JSON_INTEGER, &field_duration};
static const Kind kind_percent = {JSON_REAL, &(const FieldType){.read = read_percent}};
static const Kind kind_per = {JSON_STRING, &(const FieldType){.read = read_per}};
static const Kind kind_counts = {JSON_STRING, &(const FieldType){.read = read_counts}};

static const Key penalty_keys[] = {
	{"percent", &kind_percent, .is_required = TRUE},
	{"per", &kind_per},
	{"most", &kind_percent, .otherwise = "100.0"},
	{},
};

static const Kind kind_penalty = {JSON_OBJECT, .keys = penalty_keys};

static const Key assignment_keys[] = {
	{"open", &kind_date},
	{"due", &kind_date},
	{"close", &kind_date},
	{"grace_minutes", &kind_whole, .otherwise = "0"},
	{"late_penalty", &kind_penalty},
	{"attempts", &kind_count},
	{"cooldown", &kind_duration, .json_name = "cooldown_ms"},
	{"checks", &kind_flag},
	{"counts", &kind_counts},
	{"leaderboard", &kind_flag, .otherwise = "false"},
	{},
};

static const Key course_keys[] = {
	{"time_zone", &kind_text},
	{"late_days", &kind_whole},
	{},
};

static const char *json_name_of(const Key *key)
{
	return key->json_name ? key->json_name : key->name;
}

static gboolean skip_value(const Yaml *yaml, void *out, GError **error)
{
	return TRUE;
}

/* A table of fields that knows the names of `keys`, and stores nothing. */
static Field *fields_naming(const Key *keys)
{
	static const FieldType skipped = {.read = skip_value};
	GArray *fields = g_array_new(TRUE, TRUE, sizeof(Field));

	for (const Key *key = keys; key->name; key++) {
		Field field = {.key = key->name, .type = &skipped};

		g_array_append_val(fields, field);
	}
	return (Field *)g_array_free(fields, FALSE);
}

FieldGroup policy_group(void)
{
	static Field *fields;

	if (!fields)
		fields = fields_naming(assignment_keys);
	/* Any address will do for the target. */
	return (FieldGroup){.fields = fields, .target = fields};
}

FieldGroup course_policy_group(void)
{
	static Field *fields;

	if (!fields)
		fields = fields_naming(course_keys);
	return (FieldGroup){.fields = fields, .target = fields};
}

static json_t *read_keys(const Yaml *map, const Key *keys, GError **error);

static json_t *read_value(const Yaml *yaml, const Kind *kind, GError **error)
{
	Scalar scalar;

	if (kind->keys) {
		g_autofree Field *known = fields_naming(kind->keys);

		if (!fields_read(yaml, known, &scalar, error))
			return NULL;
		return read_keys(yaml, kind->keys, error);
	}
	if (!kind->field->read(yaml, &scalar, error))
		return NULL;
	switch (kind->json) {
	case JSON_STRING:
		return json_string(scalar.text);
	case JSON_INTEGER:
		return json_integer((json_int_t)scalar.integer);
	case JSON_REAL:
		return json_real(scalar.real);
	default:
		return json_boolean(scalar.flag);
	}
}

static json_t *read_keys(const Yaml *map, const Key *keys, GError **error)
{
	json_auto_t *object = json_object();

	for (const Key *key = keys; key->name; key++) {
		const Yaml *yaml = yaml_get(map, key->name);

		if (yaml) {
			json_t *value = read_value(yaml, key->kind, error);

			if (!value)
				return NULL;
			json_object_set_new(object, json_name_of(key), value);
		} else if (key->otherwise) {
			json_object_set_new(object, json_name_of(key),
			                    json_loads(key->otherwise, JSON_DECODE_ANY, NULL));
		} else if (key->is_required) {
			yaml_fail(map, error, "the key '%s' is missing", key->name);
			return NULL;
		}
	}
	return g_steal_pointer(&object);
}

json_t *course_policy_read(const Yaml *map, GError **error)
{
	return read_keys(map, course_keys, error);
}

static gboolean has_date(const Yaml *map)
{
	for (const Key *key = assignment_keys; key->name; key++)
		if (key->kind == &kind_date && yaml_get(map, key->name))
			return TRUE;
	return FALSE;
}

json_t *policy_read(const Yaml *map, const json_t *course, GError **error)
{
	json_auto_t *policy = read_keys(map, assignment_keys, error);

	if (!policy)
		return NULL;
	if (has_date(map) && !json_object_get(course, "time_zone")) {
		yaml_fail(
			map, error,
			"dates need the course's zone, such as 'time_zone: Europe/Berlin' above 'assignments'");
		return NULL;
	}
	/* A penalty of nothing is no penalty. */
	if (json_get_number(json_object_get(policy, "late_penalty"), "percent") == 0)
		json_object_del(policy, "late_penalty");
	return g_steal_pointer(&policy);
}

static gboolean has_keys(const json_t *object, const Key *keys);

static gboolean has_kind(const json_t *value, const Kind *kind)
{
	switch (kind->json) {
	case JSON_OBJECT:
		return has_keys(value, kind->keys);
	case JSON_TRUE:
		return json_is_boolean(value);
	case JSON_REAL:
		return json_is_number(value);
	default:
		return json_typeof(value) == kind->json;
	}
}

/* Whether it has those that are required, and no others than `keys`, each of its kind. */
static gboolean has_keys(const json_t *object, const Key *keys)
{
	gsize known = 0;

	if (!json_is_object(object))
		return FALSE;
	for (const Key *key = keys; key->name; key++) {
		const json_t *value = json_object_get(object, json_name_of(key));

		if (!value && !key->is_required)
			continue;
		if (!value || !has_kind(value, key->kind))
			return FALSE;
		known++;
	}
	return known == json_object_size(object);
}

gboolean policy_json_is_valid(json_t *policy, json_t *course)
{
	if (policy && !has_keys(policy, assignment_keys))
		return FALSE;
	return !course || has_keys(course, course_keys);
}
