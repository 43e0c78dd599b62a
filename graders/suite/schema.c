#include "graders/suite/schema.h"

#include "graders/suite/expand.h"
#include "graders/suite/load.h"

static json_t *describe_fields(const Field *fields);

static json_t *describe_names(const void *table)
{
	json_t *names = json_array();

	for (const char *const *const *row = table; *row; row++)
		json_array_append_new(names, json_string(**row));
	return json_pack("{s:o}", "enum", names);
}

static json_t *describe_type(const FieldType *type)
{
	if (type->schema) {
		g_autofree char *text = g_strdelimit(g_strdup(type->schema), "'", '"');
		json_t *plain = json_loads(text, 0, NULL);

		if (type->otherwise)
			return json_pack("{s:[o, o]}", "anyOf", describe_type(type->otherwise), plain);
		return plain;
	}
	if (type->items)
		return json_pack("{s:s, s:o}", "type", "array", "items", describe_fields(type->items));
	if (type->fields && type->rows)
		return json_pack("{s:[o, o]}", "anyOf", describe_names(type->rows),
		                 describe_fields(type->fields));
	return type->rows ? describe_names(type->rows) : describe_fields(type->fields);
}

/* Under `each`, a placeholder may stand for any value. */
static void add_properties(json_t *properties, const Field *fields)
{
	for (const Field *field = fields; field && field->key; field++)
		if (!json_object_get(properties, field->key))
			json_object_set_new(properties, field->key,
			                    json_pack("{s:s, s:[o, {s:s}]}", "description", field->help,
			                              "anyOf", describe_type(field->type), "$ref",
			                              "#/$defs/placeholder"));
}

static json_t *describe_fields(const Field *fields)
{
	json_t *properties = json_object();

	add_properties(properties, fields);
	return json_pack("{s:s, s:b, s:o}", "type", "object", "additionalProperties", FALSE, "properties",
	                 properties);
}

json_t *suite_schema(void)
{
	json_t *entry = describe_fields(NULL);
	g_autoptr(GPtrArray) tables = entry_tables();
	json_t *schema =
		json_pack("{s:s, s:s, s:[s]}", "$schema", "https://json-schema.org/draft/2020-12/schema",
	                  "title", "A Gradespool assignment", "required", "tests");

	EACH (Field, table, tables)
		add_properties(json_object_get(entry, "properties"), table);
	json_object_update_new(schema, describe_fields(suite_fields));
	json_object_set_new(schema, "$defs",
	                    json_pack("{s:o, s:{s:s, s:s}}", "entry", entry, "placeholder", "type", "string",
	                              "pattern", "^\\{\\w+\\}$"));
	return schema;
}
