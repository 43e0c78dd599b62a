/* YAML and JSON as a tree in which every value knows its file and line. */
#pragma once

#include "config/lib/base.h"

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node {
	NodeKind kind;
	const char *file;
	guint line;
	guint no_break_line; /* a line whose no-break space may be to blame for an error here, or 0 */
	char *text;          /* a scalar as written, never typed; may hold NUL */
	gsize size;
	gboolean quoted;
	GPtrArray *keys;  /* a map's, as scalar nodes */
	GPtrArray *items; /* a list's items or a map's values */
	guint64 weight;   /* about the bytes that it stands for, with aliases written out */
	guint height;
} Node;

/* Resolves aliases and `<<`. Refuses duplicate keys, several documents, and trees past the limits. */
Node *node_parse(const char *file, GBytes *source, GError **error);
Node *node_load(const char *path, GError **error);

/* New nodes take their file and line from `origin`. */
Node *node_new(NodeKind kind, const Node *origin);
Node *node_new_text(const Node *origin, const char *text, gssize size);
Node *node_ref(const Node *node);
void node_unref(Node *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Node, node_unref)

const Node *node_get(const Node *map, const char *key);
/* Adds or replaces a key, and takes `value`. */
void node_set(Node *map, const char *key, Node *value);
void node_remove(Node *map, const char *key);
/* Adds the keys of `defaults` that `map` lacks. */
void node_inherit(Node *map, const Node *defaults);

/* These read NULL as no items, and anything but a list as a list of one. */
guint node_count(const Node *node);
const Node *node_at(const Node *node, guint index);

/* The texts of the items, as a JSON list. */
json_t *node_texts(const Node *node);

const char *node_key_at(const Node *map, guint index);

/* Sets a grader's fault that starts with the node's file and line, and returns FALSE. */
gboolean node_fail(const Node *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
