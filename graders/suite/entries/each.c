/* `each`: the entry is a template, filled in once for each row of values. */
#include "graders/suite/expand.h"
#include "graders/suite/values.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct {
	Suite *suite;
	const Yaml *row;
	gboolean within_template; /* names that the row lacks may belong to an inner `each` */
} Filling;

static const Yaml *look_up(const Yaml *row, const char *name)
{
	guint64 index;

	if (row->kind == YAML_MAP)
		return yaml_get(row, name);
	if (!g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &index, NULL) || index >= yaml_count(row))
		return NULL;
	return yaml_at(row, index);
}

/* The length of the name in the {name} at `at`, or 0. */
static gsize placeholder_at(const char *at)
{
	gsize length = *at == '{' ? strspn(at + 1, NAME_CHARACTERS) : 0;

	return length && at[length + 1] == '}' ? length : 0;
}

static Yaml *fill_text(const Filling *filling, const Yaml *yaml, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (const char *at = yaml->text; at < yaml->text + yaml->size; at++) {
		gsize length = placeholder_at(at), escaped = *at == '{' ? placeholder_at(at + 1) : 0;
		g_autofree char *name = g_strndup(at + 1, length);
		const Yaml *value = length ? look_up(filling->row, name) : NULL;

		if (escaped && at[escaped + 3] == '}') {
			/* {{name}} becomes {name}, but keeps its braces for an inner `each` to take off. */
			if (filling->within_template)
				g_string_append_len(text, at, (gssize)escaped + 4);
			else
				g_string_append_len(text, at + 1, (gssize)escaped + 2);
			at += escaped + 3;
		} else if (value && length + 2 == yaml->size) {
			return yaml_ref(value);
		} else if (value && value->kind == YAML_SCALAR) {
			g_string_append_len(text, value->text, (gssize)value->size);
			at += length + 1;
		} else if (value || (length && !filling->within_template)) {
			yaml_fail(yaml, error,
			          "the row on line %u has no text for {%s}; write {{%s}} to mean just that",
			          filling->row->line, name, name);
			return NULL;
		} else {
			g_string_append_c(text, *at);
		}
	}
	if (text->len == yaml->size && memcmp(text->str, yaml->text, text->len) == 0)
		return yaml_ref(yaml);

	Yaml *filled = yaml_new_text(yaml, text->str, (gssize)text->len);

	filled->quoted = yaml->quoted;
	return filled;
}

static Yaml *fill_file(const Filling *filling, const Yaml *path, GError **error)
{
	g_autoptr(Yaml) reference = yaml_new(YAML_MAP, path);

	yaml_set(reference, "file", yaml_ref(path));

	GBytes *content = value_content(filling->suite, reference, error);

	if (!content)
		return NULL;

	Span text = span_of_bytes(content);
	g_autoptr(Yaml) template = yaml_new_text(path, text.start, (gssize)span_size(text));

	return fill_text(filling, template, error);
}

/*
 * A value with no placeholder is returned itself, not copied, so that its tests share what is loaded from it.
 */
static Yaml *fill(Filling filling, const Yaml *yaml, GError **error)
{
	if (yaml->kind == YAML_SCALAR)
		return fill_text(&filling, yaml, error);
	if (yaml_get(yaml, "template") && yaml->keys->len == 1 && !filling.within_template)
		return fill_file(&filling, yaml_get(yaml, "template"), error);

	g_autoptr(Yaml) copy = yaml_new(yaml->kind, yaml);
	gboolean changed = FALSE;

	filling.within_template |= yaml_get(yaml, "each") != NULL;
	for (guint i = 0; i < yaml->items->len; i++) {
		Yaml *item = fill(filling, yaml->items->pdata[i], error);
		Yaml *key = item && yaml->keys ? fill(filling, yaml->keys->pdata[i], error) : NULL;

		if (item)
			g_ptr_array_add(copy->items, item);
		if (key)
			g_ptr_array_add(copy->keys, key);
		if (*error)
			return NULL;
		if (key && key->kind != YAML_SCALAR) {
			yaml_fail(yaml, error, "a key must be text");
			return NULL;
		}
		changed |= item != yaml->items->pdata[i] || (key && key != yaml->keys->pdata[i]);
	}
	return changed ? g_steal_pointer(&copy) : yaml_ref(yaml);
}

/* Every combination of the values that a map lists for its names. */
static Yaml *combinations(const Yaml *choices, GError **error)
{
	g_autoptr(Yaml) rows = yaml_new(YAML_LIST, choices);
	guint64 count = 1;

	EACH (Yaml, values, choices->items) {
		count *= yaml_count(values);
		if (count > SUITE_MAX_TESTS) {
			yaml_fail(choices, error, "a suite can have %d tests at most", SUITE_MAX_TESTS);
			return NULL;
		}
	}
	for (guint64 number = 0; number < count; number++) {
		Yaml *row = yaml_new(YAML_MAP, choices);
		guint64 rest = number;

		/* The last name changes fastest, as the last digit of a number does. */
		for (guint i = choices->keys->len; i-- > 0;) {
			const Yaml *values = choices->items->pdata[i];

			yaml_set(row, yaml_key_at(choices, i),
			         yaml_ref(yaml_at(values, rest % yaml_count(values))));
			rest /= yaml_count(values);
		}
		g_ptr_array_add(rows->items, row);
	}
	return g_steal_pointer(&rows);
}

static gboolean expand(Suite *suite, void *spec, Yaml *rest, GPtrArray *entries, GError **error)
{
	const Yaml *written = *(const Yaml **)spec, *name = yaml_get(rest, "name");
	g_autoptr(Yaml) rows = written->kind == YAML_MAP ? combinations(written, error) : yaml_ref(written);
	gboolean named_apart = FALSE;

	for (guint i = 0; i < yaml_count(rows); i++) {
		g_autoptr(Yaml) filled = fill((Filling){suite, yaml_at(rows, i)}, rest, error);

		if (!filled)
			return FALSE;

		Yaml *entry = yaml_new(YAML_MAP, yaml_at(rows, i));

		g_ptr_array_add(entries, entry);
		yaml_inherit(entry, filled);
		named_apart = yaml_get(entry, "name") != name;
		if (name && !named_apart && name->kind == YAML_SCALAR) {
			g_autofree char *numbered = g_strdup_printf("%s %u", name->text, i + 1);

			yaml_set(entry, "name", yaml_new_text(name, numbered, -1));
		}
	}
	if (named_apart)
		yaml_remove(rest, "name");
	return rows != NULL;
}

static const FieldType field_rows = {.schema = "{'type':['array','object']}"};
static const Field fields[] = {
	{"each", &field_rows, 0, "Rows of values for {0} and {name}, or a map whose lists are all combined."},
	{},
};

const TestSource source_each = {
	.key = "each",
	.fields = fields,
	.spec_size = sizeof(Yaml *),
	.expand = expand,
};
