#include "config/lib/fields.h"

#include <math.h>
#include <string.h>

#define MAX_SUGGESTED_LENGTH 40

typedef struct {
	const char *name;
	guint64 factor;
} Unit;

static gboolean expect_kind(const Yaml *yaml, YamlKind kind, GError **error)
{
	static const char *const names[] = {"a single value", "a list", "a map of keys"};

	if (yaml->kind != kind)
		return yaml_fail(yaml, error, "expected %s, found %s", names[kind], names[yaml->kind]);
	return TRUE;
}

static gboolean read_text(const Yaml *yaml, void *out, GError **error)
{
	if (!expect_kind(yaml, YAML_SCALAR, error))
		return FALSE;
	if (strlen(yaml->text) != yaml->size)
		return yaml_fail(yaml, error, "this text cannot hold a NUL character");
	*(const char **)out = yaml->text;
	return TRUE;
}

static gboolean read_flag(const Yaml *yaml, void *out, GError **error)
{
	static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on"};

	for (gsize i = 0; yaml->kind == YAML_SCALAR && i < G_N_ELEMENTS(spellings); i++) {
		if (g_ascii_strcasecmp(yaml->text, spellings[i]) == 0) {
			*(gboolean *)out = i % 2 == 1;
			return TRUE;
		}
	}
	return yaml_fail(yaml, error, "expected true or false");
}

/* Returns what follows the number, or NULL if there is none. */
static const char *parse_number(const Yaml *yaml, double *number)
{
	char *rest;

	if (yaml->kind != YAML_SCALAR || !(g_ascii_isdigit(yaml->text[0]) || yaml->text[0] == '.'))
		return NULL;
	*number = g_ascii_strtod(yaml->text, &rest);
	if (rest == yaml->text || *number >= 1e15)
		return NULL;
	return rest + strspn(rest, " ");
}

static gboolean read_number(const Yaml *yaml, void *out, GError **error)
{
	const char *rest = parse_number(yaml, out);

	if (!rest || *rest)
		return yaml_fail(yaml, error, "expected a number that is not negative, such as 2 or 0.5");
	return TRUE;
}

static gboolean parse_whole(const Yaml *yaml, guint64 least, guint64 most, guint64 *out)
{
	if (yaml->kind != YAML_SCALAR)
		return FALSE;
	return g_ascii_string_to_unsigned(yaml->text, 10, least, most, out, NULL);
}

static gboolean read_count(const Yaml *yaml, void *out, GError **error)
{
	if (!parse_whole(yaml, 1, G_MAXINT32, out))
		return yaml_fail(yaml, error, "expected a whole number above 0");
	return TRUE;
}

static gboolean read_whole(const Yaml *yaml, void *out, GError **error)
{
	if (!parse_whole(yaml, 0, 1000000, out))
		return yaml_fail(yaml, error, "expected a whole number");
	return TRUE;
}

static gboolean parse_quantity(const Yaml *yaml, const Unit *units, guint64 most, guint64 *out)
{
	double number;
	const char *rest = parse_number(yaml, &number);

	for (; rest && units->name; units++) {
		double value = round(number * (double)units->factor);

		if (g_ascii_strcasecmp(rest, units->name) == 0 && value >= 1 && value <= (double)most) {
			*out = (guint64)value;
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean read_size(const Yaml *yaml, void *out, GError **error)
{
	/* Limits are customarily binary, however they are spelled. */
	static const Unit units[] = {{"B", 1},     {"KiB", KIB}, {"KB", KIB}, {"K", KIB},
	                             {"MiB", MIB}, {"MB", MIB},  {"M", MIB},  {"GiB", GIB},
	                             {"GB", GIB},  {"G", GIB},   {0}};

	if (!parse_quantity(yaml, units, 1024 * GIB, out))
		return yaml_fail(yaml, error, "expected a size with its unit, such as 64KiB, 256MiB or 1GiB");
	return TRUE;
}

static gboolean read_duration(const Yaml *yaml, void *out, GError **error)
{
	static const Unit units[] = {{"ms", 1},      {"s", 1000},    {"m", 60000},
	                             {"min", 60000}, {"h", 3600000}, {0}};

	if (!parse_quantity(yaml, units, 86400000, out))
		return yaml_fail(yaml, error,
		                 "expected a time of up to 24h with its unit, such as 500ms, 2s or 5m");
	return TRUE;
}

static gboolean read_texts(const Yaml *yaml, void *out, GError **error)
{
	const char *text;

	for (guint i = 0; i < yaml_count(yaml); i++)
		if (!read_text(yaml_at(yaml, i), &text, error))
			return FALSE;
	*(const Yaml **)out = yaml;
	return TRUE;
}

static gboolean read_words(const Yaml *yaml, void *out, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (!read_texts(yaml, out, error))
		return FALSE;
	if (yaml->kind == YAML_SCALAR && !g_shell_parse_argv(yaml->text, NULL, NULL, &cause) &&
	    cause->code != G_SHELL_ERROR_EMPTY_STRING)
		return yaml_fail(yaml, error, "a quote is not closed; a list of words needs no quoting");
	return TRUE;
}

void fields_add_words(GPtrArray *words, const Yaml *yaml)
{
	g_auto(GStrv) split = NULL;

	if (yaml && yaml->kind == YAML_SCALAR) {
		g_shell_parse_argv(yaml->text, NULL, &split, NULL);
		for (char **word = split; word && *word; word++)
			g_ptr_array_add(words, g_strdup(*word));
		return;
	}
	for (guint i = 0; i < yaml_count(yaml); i++)
		g_ptr_array_add(words, g_strdup(yaml_at(yaml, i)->text));
}

static gboolean read_map(const Yaml *yaml, void *out, GError **error)
{
	*(const Yaml **)out = yaml;
	return expect_kind(yaml, YAML_MAP, error);
}

static gboolean read_list(const Yaml *yaml, void *out, GError **error)
{
	*(const Yaml **)out = yaml;
	return expect_kind(yaml, YAML_LIST, error);
}

static gboolean read_text_map(const Yaml *yaml, void *out, GError **error)
{
	const char *text;

	if (!read_map(yaml, out, error))
		return FALSE;
	EACH (Yaml, value, yaml->items)
		if (!read_text(value, &text, error))
			return FALSE;
	return TRUE;
}

#define SCALAR "{'type':['string','number','boolean']}"
#define SCALARS "{'type':['string','number','boolean','array'],'items':" SCALAR "}"

const FieldType field_text = {read_text, SCALAR};
const FieldType field_flag = {read_flag, "{'type':'boolean'}"};
const FieldType field_count = {read_count, "{'type':'integer','minimum':1}"};
const FieldType field_whole = {read_whole, "{'type':'integer','minimum':0}"};
const FieldType field_number = {read_number, "{'type':'number','minimum':0}"};
const FieldType field_size = {read_size, "{'type':'string','pattern':'^[0-9.]+ *([KMGkmg]i?)?[Bb]?$'}"};
const FieldType field_duration = {read_duration, "{'type':'string','pattern':'^[0-9.]+ *(ms|s|m|min|h)$'}"};
const FieldType field_texts = {read_texts, SCALARS};
const FieldType field_words = {read_words, SCALARS};
const FieldType field_text_map = {read_text_map, "{'type':'object','additionalProperties':" SCALAR "}"};
const FieldType field_map = {read_map, "{'type':'object'}"};
const FieldType field_list = {read_list, "{'type':'array'}"};

/* Edits that turn one word into the other, where swapping two neighbours is one edit. */
static guint edit_distance(const char *typed, const char *known)
{
	guint edits[MAX_SUGGESTED_LENGTH + 1][MAX_SUGGESTED_LENGTH + 1];
	gsize rows = strlen(typed), columns = strlen(known);

	if (rows > MAX_SUGGESTED_LENGTH || columns > MAX_SUGGESTED_LENGTH)
		return G_MAXUINT;
	for (gsize i = 0; i <= rows; i++) {
		for (gsize j = 0; j <= columns; j++) {
			if (i == 0 || j == 0) {
				edits[i][j] = i + j;
				continue;
			}
			guint best = edits[i - 1][j - 1] + (g_ascii_tolower(typed[i - 1]) != known[j - 1]);

			best = MIN(best, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
			if (i > 1 && j > 1 && typed[i - 1] == known[j - 2] && typed[i - 2] == known[j - 1])
				best = MIN(best, edits[i - 2][j - 2] + 1);
			edits[i][j] = best;
		}
	}
	return edits[rows][columns];
}

int fields_choose(const Yaml *yaml, const char *what, const char *const *names, GError **error)
{
	const char *typed = "", *nearest = NULL;

	if (!read_text(yaml, &typed, error))
		return -1;

	guint least = strlen(typed) > 4 ? 3 : 2;

	for (int i = 0; names[i]; i++)
		if (g_str_equal(typed, names[i]))
			return i;
	for (int i = 0; names[i]; i++) {
		guint distance = edit_distance(typed, names[i]);

		if (distance < least) {
			least = distance;
			nearest = names[i];
		}
	}

	g_autofree char *all = g_strjoinv(", ", (char **)names);

	if (nearest)
		yaml_fail(yaml, error, "unknown %s '%s'; did you mean '%s'?", what, typed, nearest);
	else
		yaml_fail(yaml, error, "unknown %s '%s'; expected one of: %s", what, typed, all);
	return -1;
}

const void *fields_choose_row(const Yaml *yaml, const char *what, const void *table, GError **error)
{
	const char *const *const *rows = table;
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (gsize i = 0; rows[i]; i++)
		g_ptr_array_add(names, (char *)*rows[i]);
	g_ptr_array_add(names, NULL);

	int index = fields_choose(yaml, what, (const char *const *)names->pdata, error);

	return index < 0 ? NULL : rows[index];
}

static gboolean read_key(const Yaml *key, const Yaml *value, const FieldGroup *groups, gsize count,
                         GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (const FieldGroup *group = groups; group < groups + count; group++) {
		for (const Field *field = group->fields; field && field->key; field++) {
			void *member = (char *)group->target + field->offset;

			g_ptr_array_add(names, (char *)field->key);
			if (!g_str_equal(field->key, key->text))
				continue;
			if (field->type->read)
				return field->type->read(value, member, error);
			if (field->type->fields)
				return fields_read(value, field->type->fields, member, error);
			*(const Yaml **)member = value;
			if (field->type->items)
				return expect_kind(value, YAML_LIST, error);
			return TRUE;
		}
	}
	g_ptr_array_add(names, NULL);
	fields_choose(key, "key", (const char *const *)names->pdata, error);
	return FALSE;
}

gboolean fields_read_groups(const Yaml *map, const FieldGroup *groups, gsize count, GError **error)
{
	if (!expect_kind(map, YAML_MAP, error))
		return FALSE;
	for (guint i = 0; i < map->keys->len; i++)
		if (!read_key(map->keys->pdata[i], map->items->pdata[i], groups, count, error))
			return FALSE;
	return TRUE;
}

gboolean fields_read(const Yaml *map, const Field *fields, void *target, GError **error)
{
	return fields_read_groups(map, &(FieldGroup){fields, target}, 1, error);
}
