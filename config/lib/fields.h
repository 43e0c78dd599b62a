/* Reads a map into a struct by a table of its keys. Strings and values stay borrowed from the tree. */
#pragma once

#include "config/lib/yaml.h"

typedef struct Field Field;

typedef struct FieldType {
	/* NULL stores the value itself, for the owner to interpret. */
	gboolean (*read)(const Yaml *yaml, void *out, GError **error);
	const char *schema;                /* what it accepts, in JSON Schema with single quotes */
	const Field *fields;               /* for a map that is read into a nested struct */
	const void *rows;                  /* for a name from a table, as `fields_choose_row` takes it */
	const Field *items;                /* for a list of maps, which the owner reads */
	const struct FieldType *otherwise; /* what it accepts beside `schema` */
} FieldType;

/* A table ends with an empty row. */
struct Field {
	const char *key;
	const FieldType *type;
	gsize offset;
	const char *help;
};

extern const FieldType field_text;     /* const char * */
extern const FieldType field_flag;     /* gboolean */
extern const FieldType field_count;    /* guint64, above zero */
extern const FieldType field_whole;    /* guint64, zero too */
extern const FieldType field_number;   /* double, not below zero */
extern const FieldType field_size;     /* guint64 bytes, from "256MiB" */
extern const FieldType field_duration; /* guint64 milliseconds, from "1.5s" */
extern const FieldType field_texts;    /* const Yaml *: one text or a list of them */
extern const FieldType field_words;    /* const Yaml *: a list, or one text that is split as a shell would */
extern const FieldType field_text_map; /* const Yaml * */
extern const FieldType field_map;      /* const Yaml * */
extern const FieldType field_list;     /* const Yaml * */

typedef struct {
	const Field *fields;
	void *target;
} FieldGroup;

/* A key that is absent leaves its member alone. An unknown key is an error that suggests the right one. */
gboolean fields_read(const Yaml *map, const Field *fields, void *target, GError **error);
/* The same, for a map whose keys fill several structs. */
gboolean fields_read_groups(const Yaml *map, const FieldGroup *groups, gsize count, GError **error);

/* The index of the scalar `yaml` among the NULL-terminated `names`, or -1 with an error that lists them. */
int fields_choose(const Yaml *yaml, const char *what, const char *const *names, GError **error);
/* The same for a NULL-terminated table of pointers to structs that start with their name. */
const void *fields_choose_row(const Yaml *yaml, const char *what, const void *table, GError **error);

/* Appends copies of the words of a `field_words` value, which may be NULL. */
void fields_add_words(GPtrArray *words, const Yaml *yaml);
