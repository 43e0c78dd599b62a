/* YAML and JSON as a tree in which every value knows its file and line. */
#pragma once

#include "config/lib/base.h"

typedef enum { YAML_SCALAR, YAML_LIST, YAML_MAP } YamlKind;

typedef struct Yaml {
	YamlKind kind;
	const char *file;
	guint line;
	guint no_break_line; /* a line whose no-break space may be to blame for an error here, or 0 */
	char *text;          /* a scalar as written, never typed; may hold NUL */
	gsize size;
	gboolean quoted;
	GPtrArray *keys;  /* a map's, as scalars */
	GPtrArray *items; /* a list's items or a map's values */
	guint64 weight;   /* about the bytes that it stands for, with aliases written out */
	guint height;     /* how deep its values are nested */
} Yaml;

/* Resolves aliases and `<<`. Refuses duplicate keys, several documents, and trees past the limits. */
Yaml *yaml_parse(const char *file, GBytes *source, GError **error);
Yaml *yaml_load(const char *path, GError **error);

/* New values take their file and line from `origin`. */
Yaml *yaml_new(YamlKind kind, const Yaml *origin);
Yaml *yaml_new_text(const Yaml *origin, const char *text, gssize size);
Yaml *yaml_ref(const Yaml *yaml);
void yaml_unref(Yaml *yaml);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Yaml, yaml_unref)

const Yaml *yaml_get(const Yaml *map, const char *key);
/* Adds or replaces a key, and takes `value`. */
void yaml_set(Yaml *map, const char *key, Yaml *value);
void yaml_remove(Yaml *map, const char *key);
/* Adds the keys of `defaults` that `map` lacks. */
void yaml_inherit(Yaml *map, const Yaml *defaults);

/* These read NULL as no items, and anything but a list as a list of one. */
guint yaml_count(const Yaml *yaml);
const Yaml *yaml_at(const Yaml *yaml, guint index);

/* The texts of the items, as a JSON list. */
json_t *yaml_texts(const Yaml *yaml);

const char *yaml_key_at(const Yaml *map, guint index);

/* Sets a grader's fault that starts with the value's file and line, and returns FALSE. */
gboolean yaml_fail(const Yaml *yaml, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
