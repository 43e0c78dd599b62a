/* `each`: the entry is a template, filled in once for each row of values. */
#include "graders/suite/compare.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct {
	Suite *suite;
	const Node *row;
	gboolean within_template; /* names that the row lacks may belong to an inner `each` */
} Filling;

static const Node *look_up(const Node *row, const char *name)
{
	guint64 index;

	if (row->kind == NODE_MAP)
		return node_get(row, name);
	return g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &index, NULL) && index < node_count(row)
	               ? node_at(row, index)
	               : NULL;
}

/* The length of the name in the {name} at `at`, or 0. */
static gsize placeholder_at(const char *at)
{
	gsize length = *at == '{' ? strspn(at + 1, NAME_CHARACTERS) : 0;

	return length && at[length + 1] == '}' ? length : 0;
}

static Node *fill_text(const Filling *filling, const Node *node, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (const char *at = node->text; at < node->text + node->size; at++) {
		gsize length = placeholder_at(at), escaped = *at == '{' ? placeholder_at(at + 1) : 0;
		g_autofree char *name = g_strndup(at + 1, length);
		const Node *value = length ? look_up(filling->row, name) : NULL;

		if (escaped && at[escaped + 3] == '}') {
			g_string_append_len(text, at + !filling->within_template,
			                    (gssize)escaped + (filling->within_template ? 4 : 2));
			at += escaped + 3;
		} else if (value && length + 2 == node->size) {
			return node_ref(value);
		} else if (value && value->kind == NODE_SCALAR) {
			g_string_append_len(text, value->text, (gssize)value->size);
			at += length + 1;
		} else if (value || (length && !filling->within_template)) {
			node_fail(node, error,
			          "the row on line %u has no text for {%s}; write {{%s}} to mean just that",
			          filling->row->line, name, name);
			return NULL;
		} else {
			g_string_append_c(text, *at);
		}
	}
	if (text->len == node->size && memcmp(text->str, node->text, text->len) == 0)
		return node_ref(node);

	Node *filled = node_new_text(node, text->str, (gssize)text->len);

	filled->quoted = node->quoted;
	return filled;
}

static Node *fill_file(const Filling *filling, const Node *path, GError **error)
{
	g_autoptr(Node) reference = node_new(NODE_MAP, path);

	node_set(reference, "file", node_ref(path));

	GBytes *content = value_content(filling->suite, reference, error);
	Span text = content ? span_of_bytes(content) : (Span){0};
	g_autoptr(Node) template = content ? node_new_text(path, text.start, (gssize)span_size(text)) : NULL;

	return template ? fill_text(filling, template, error) : NULL;
}

/* What has no placeholder stays the same node, so that what is made from it is made once. */
static Node *fill(Filling filling, const Node *node, GError **error)
{
	if (node->kind == NODE_SCALAR)
		return fill_text(&filling, node, error);
	if (node_get(node, "template") && node->keys->len == 1 && !filling.within_template)
		return fill_file(&filling, node_get(node, "template"), error);

	g_autoptr(Node) copy = node_new(node->kind, node);
	gboolean changed = FALSE;

	filling.within_template |= node_get(node, "each") != NULL;
	for (guint i = 0; i < node->items->len; i++) {
		Node *item = fill(filling, node->items->pdata[i], error);
		Node *key = item && node->keys ? fill(filling, node->keys->pdata[i], error) : NULL;

		if (item)
			g_ptr_array_add(copy->items, item);
		if (key)
			g_ptr_array_add(copy->keys, key);
		if (*error ||
		    (key && key->kind != NODE_SCALAR && !node_fail(node, error, "a key must be text")))
			return NULL;
		changed |= item != node->items->pdata[i] || (key && key != node->keys->pdata[i]);
	}
	return changed ? g_steal_pointer(&copy) : node_ref(node);
}

/* Every combination of the values that a map lists for its names. */
static Node *combinations(const Node *choices, GError **error)
{
	g_autoptr(Node) rows = node_new(NODE_LIST, choices);
	guint64 count = 1;

	EACH (Node, values, choices->items) {
		if ((count *= node_count(values)) > SUITE_MAX_TESTS) {
			node_fail(choices, error, "a suite can have %d tests at most", SUITE_MAX_TESTS);
			return NULL;
		}
	}
	for (guint64 number = 0; number < count; number++) {
		Node *row = node_new(NODE_MAP, choices);

		for (guint64 i = choices->keys->len, rest = number; i-- > 0;
		     rest /= node_count(choices->items->pdata[i])) {
			const Node *values = choices->items->pdata[i];

			node_set(row, node_key_at(choices, i),
			         node_ref(node_at(values, rest % node_count(values))));
		}
		g_ptr_array_add(rows->items, row);
	}
	return g_steal_pointer(&rows);
}

static gboolean expand(Suite *suite, void *spec, Node *rest, GPtrArray *entries, GError **error)
{
	const Node *written = *(const Node **)spec, *name = node_get(rest, "name");
	g_autoptr(Node) rows = written->kind == NODE_MAP ? combinations(written, error) : node_ref(written);
	gboolean named_apart = FALSE;

	for (guint i = 0; i < node_count(rows); i++) {
		g_autoptr(Node) filled = fill((Filling){suite, node_at(rows, i)}, rest, error);

		if (!filled)
			return FALSE;

		Node *entry = node_new(NODE_MAP, node_at(rows, i));

		g_ptr_array_add(entries, entry);
		node_inherit(entry, filled);
		named_apart = node_get(entry, "name") != name;
		if (name && !named_apart && name->kind == NODE_SCALAR) {
			g_autofree char *numbered = g_strdup_printf("%s %u", name->text, i + 1);

			node_set(entry, "name", node_new_text(name, numbered, -1));
		}
	}
	if (named_apart)
		node_remove(rest, "name");
	return rows != NULL;
}

static const FieldType field_rows = {.schema = "{'type':['array','object']}"};
static const Field fields[] = {
	{"each", &field_rows, 0, "Rows of values for {0} and {name}, or a map whose lists are all combined."},
	{0},
};

const TestSource source_each = {"each", fields, sizeof(Node *), expand};
