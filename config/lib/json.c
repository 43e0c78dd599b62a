#include "config/lib/json.h"

#include "config/lib/text.h"

void json_set_text(json_t *object, const char *key, const char *text, gssize size)
{
	g_autofree char *printable = text ? text_printable(text, size) : NULL;

	if (printable && *printable)
		json_object_set_new(object, key, json_string_nocheck(printable));
}

const char *json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

gboolean json_says(const json_t *object, const char *key, const char *text)
{
	return g_strcmp0(json_get_text(object, key), text) == 0;
}

double json_get_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

json_t *json_from_bytes(GBytes *text, size_t flags)
{
	gsize size;
	const char *data = bytes_text(text, &size);

	return json_loadb(data, size, flags, NULL);
}

char *json_to_text(const json_t *value)
{
	return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

char *json_describe(const json_t *value)
{
	return json_is_string(value) ? g_strdup(json_string_value(value)) : json_to_text(value);
}
