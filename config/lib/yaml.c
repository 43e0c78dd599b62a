#include "config/lib/yaml.h"

#include "config/lib/span.h"

#include <string.h>
#include <yaml.h>

#define MAX_DEPTH 64
#define MAX_WEIGHT (256 * MIB)
#define VALUE_WEIGHT 128
/* What a web page or a word processor puts in place of a space. To YAML it is a letter. */
#define NO_BREAK_SPACE "\u00a0"

typedef struct {
	yaml_parser_t parser;
	const char *file;
	const char *source;
	GHashTable *anchors;
	GHashTable *no_break_lines;
} Reader;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

static void yaml_clear(gpointer data)
{
	Yaml *yaml = data;

	g_free(yaml->text);
	g_clear_pointer(&yaml->keys, g_ptr_array_unref);
	g_clear_pointer(&yaml->items, g_ptr_array_unref);
}

Yaml *yaml_ref(const Yaml *yaml)
{
	return g_rc_box_acquire((Yaml *)yaml);
}

void yaml_unref(Yaml *yaml)
{
	g_rc_box_release_full(yaml, yaml_clear);
}

Yaml *yaml_new(YamlKind kind, const Yaml *origin)
{
	Yaml *yaml = g_rc_box_new0(Yaml);

	*yaml = (Yaml){.kind = kind,
	               .file = origin->file,
	               .line = origin->line,
	               .no_break_line = origin->no_break_line,
	               .weight = VALUE_WEIGHT};
	if (kind != YAML_SCALAR)
		yaml->items = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_unref);
	if (kind == YAML_MAP)
		yaml->keys = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_unref);
	return yaml;
}

Yaml *yaml_new_text(const Yaml *origin, const char *text, gssize size)
{
	Yaml *yaml = yaml_new(YAML_SCALAR, origin);

	yaml->size = size < 0 ? strlen(text) : (gsize)size;
	yaml->text = g_string_free(g_string_new_len(text, (gssize)yaml->size), FALSE);
	yaml->weight += yaml->size;
	return yaml;
}

const char *yaml_key_at(const Yaml *map, guint index)
{
	return ((const Yaml *)map->keys->pdata[index])->text;
}

static int key_index(const Yaml *map, const char *key)
{
	for (guint i = 0; map && map->kind == YAML_MAP && i < map->keys->len; i++)
		if (g_str_equal(yaml_key_at(map, i), key))
			return (int)i;
	return -1;
}

const Yaml *yaml_get(const Yaml *map, const char *key)
{
	int index = key_index(map, key);

	return index < 0 ? NULL : map->items->pdata[index];
}

void yaml_remove(Yaml *map, const char *key)
{
	int index = key_index(map, key);

	if (index >= 0) {
		g_ptr_array_remove_index(map->keys, index);
		g_ptr_array_remove_index(map->items, index);
	}
}

void yaml_set(Yaml *map, const char *key, Yaml *value)
{
	yaml_remove(map, key);
	g_ptr_array_add(map->keys, yaml_new_text(value, key, -1));
	g_ptr_array_add(map->items, value);
}

static void inherit_unseen(Yaml *map, const Yaml *defaults, GHashTable *seen)
{
	for (guint i = 0; i < defaults->keys->len; i++) {
		if (g_hash_table_add(seen, (char *)yaml_key_at(defaults, i))) {
			g_ptr_array_add(map->keys, yaml_ref(defaults->keys->pdata[i]));
			g_ptr_array_add(map->items, yaml_ref(defaults->items->pdata[i]));
		}
	}
}

void yaml_inherit(Yaml *map, const Yaml *defaults)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	EACH (Yaml, key, map->keys)
		g_hash_table_add(seen, key->text);
	inherit_unseen(map, defaults, seen);
}

guint yaml_count(const Yaml *yaml)
{
	if (!yaml)
		return 0;
	return yaml->kind == YAML_LIST ? yaml->items->len : 1;
}

const Yaml *yaml_at(const Yaml *yaml, guint index)
{
	return yaml->kind == YAML_LIST ? yaml->items->pdata[index] : yaml;
}

json_t *yaml_texts(const Yaml *yaml)
{
	json_t *texts = json_array();

	for (guint i = 0; i < yaml_count(yaml); i++)
		json_array_append_new(texts, json_string(yaml_at(yaml, i)->text));
	return texts;
}

gboolean yaml_fail(const Yaml *yaml, GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	if (yaml->no_break_line)
		return fail(
			error, FAULT_GRADER,
			"%s:%u: %s (line %u has a no-break space, U+00A0, which YAML does not take for a space)",
			yaml->file, yaml->line, message, yaml->no_break_line);
	return fail(error, FAULT_GRADER, "%s:%u: %s", yaml->file, yaml->line, message);
}

static GHashTable *find_no_break_lines(Span source)
{
	GHashTable *lines = g_hash_table_new(NULL, NULL);

	for (guint number = 1; span_size(source); number++) {
		Span line = span_next_line(&source);

		if (memmem(line.start, span_size(line), NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
			g_hash_table_add(lines, GUINT_TO_POINTER(number));
	}
	return lines;
}

/* The last line from `first` to `last` that has a no-break space, or 0. */
static guint last_no_break_line(const Reader *reader, guint first, guint last)
{
	for (guint line = last; line >= first; line--)
		if (g_hash_table_contains(reader->no_break_lines, GUINT_TO_POINTER(line)))
			return line;
	return 0;
}

static gboolean next_event(Reader *reader, yaml_event_t *event, GError **error)
{
	yaml_parser_t *parser = &reader->parser;

	if (yaml_parser_parse(parser, event))
		return TRUE;

	Yaml place = {.file = reader->file, .line = parser->problem_mark.line + 1};

	if (parser->error == YAML_READER_ERROR) {
		for (gsize i = 0; i < parser->problem_offset; i++)
			place.line += reader->source[i] == '\n';
		return yaml_fail(&place, error, "%s; save the file as UTF-8", parser->problem);
	}
	/* The parser may stumble only some lines later. */
	place.no_break_line = last_no_break_line(reader, 1, place.line);
	if (g_str_has_prefix(parser->problem, "found character that cannot start"))
		return yaml_fail(
			&place, error,
			"indent with spaces, not tabs, and put a text that starts with `, @ or %% in quotes");
	if (parser->context)
		return yaml_fail(&place, error, "%s %s that starts on line %zu", parser->problem,
		                 parser->context, parser->context_mark.line + 1);
	return yaml_fail(&place, error, "%s", parser->problem);
}

static Yaml *read_value(Reader *reader, const yaml_event_t *event, guint depth, GError **error);

static gboolean read_children(Reader *reader, Yaml *parent, guint depth, GError **error)
{
	for (;;) {
		g_auto(yaml_event_t) event = {};

		if (!next_event(reader, &event, error))
			return FALSE;
		if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT)
			return TRUE;

		Yaml *child = read_value(reader, &event, depth + 1, error);

		if (!child)
			return FALSE;
		gboolean is_key = parent->kind == YAML_MAP && parent->keys->len == parent->items->len;

		g_ptr_array_add(is_key ? parent->keys : parent->items, child);
		parent->weight += child->weight;
		parent->height = MAX(parent->height, child->height + 1);
		if (parent->weight > MAX_WEIGHT)
			return yaml_fail(parent, error,
			                 "with its aliases written out, this is larger than 256 MiB");
		if (depth + parent->height > MAX_DEPTH)
			return yaml_fail(parent, error, "nested more than %d deep", MAX_DEPTH);
	}
}

/* Refuses keys that are no text or appear twice, and replaces `<<` with the keys that it brings. */
static gboolean settle_keys(Yaml *map, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	EACH (Yaml, key, map->keys) {
		if (key->kind != YAML_SCALAR)
			return yaml_fail(key, error,
			                 "a key must be text; quote a value that starts with a brace");
		if (!g_hash_table_add(seen, key->text))
			return yaml_fail(key, error, "the key '%s' appears twice", key->text);
	}
	if (!g_hash_table_remove(seen, "<<"))
		return TRUE;

	g_autoptr(Yaml) merged = yaml_ref(yaml_get(map, "<<"));

	yaml_remove(map, "<<");
	for (guint i = 0; i < yaml_count(merged); i++) {
		if (yaml_at(merged, i)->kind != YAML_MAP)
			return yaml_fail(map, error, "'<<' takes a map or a list of maps");
		inherit_unseen(map, yaml_at(merged, i), seen);
	}
	return TRUE;
}

static Yaml *read_value(Reader *reader, const yaml_event_t *event, guint depth, GError **error)
{
	Yaml place = {.file = reader->file, .line = event->start_mark.line + 1};
	g_autoptr(Yaml) yaml = NULL;
	const yaml_char_t *anchor;

	place.no_break_line = last_no_break_line(reader, place.line, event->end_mark.line + 1);
	if (depth > MAX_DEPTH) {
		yaml_fail(&place, error, "nested more than %d deep", MAX_DEPTH);
		return NULL;
	}
	if (event->type == YAML_ALIAS_EVENT) {
		const Yaml *target = g_hash_table_lookup(reader->anchors, event->data.alias.anchor);

		if (!target)
			yaml_fail(&place, error,
			          "no earlier anchor is named '%s'; quote a value that starts with *",
			          event->data.alias.anchor);
		return target ? yaml_ref(target) : NULL;
	}
	if (event->type == YAML_SCALAR_EVENT) {
		yaml = yaml_new_text(&place, (char *)event->data.scalar.value,
		                     (gssize)event->data.scalar.length);
		yaml->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
		if (yaml->quoted && !strstr(yaml->text, NO_BREAK_SPACE))
			yaml->no_break_line = 0;
		anchor = event->data.scalar.anchor;
	} else {
		gboolean is_map = event->type == YAML_MAPPING_START_EVENT;

		yaml = yaml_new(is_map ? YAML_MAP : YAML_LIST, &place);
		if (!read_children(reader, yaml, depth, error))
			return NULL;
		if (is_map && !settle_keys(yaml, error))
			return NULL;
		anchor = is_map ? event->data.mapping_start.anchor : event->data.sequence_start.anchor;
	}
	/* An anchor is known only once its value is whole, so there are no cycles. */
	if (anchor)
		g_hash_table_insert(reader->anchors, g_strdup((const char *)anchor), yaml_ref(yaml));
	return g_steal_pointer(&yaml);
}

static Yaml *read_document(Reader *reader, GError **error)
{
	g_autoptr(Yaml) root = NULL;

	for (;;) {
		g_auto(yaml_event_t) event = {};

		if (!next_event(reader, &event, error))
			return NULL;

		Yaml place = {.file = reader->file, .line = event.start_mark.line + 1};

		if (event.type == YAML_STREAM_END_EVENT)
			return root ? g_steal_pointer(&root) : yaml_new(YAML_MAP, &place);
		if (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT ||
		    event.type == YAML_DOCUMENT_END_EVENT)
			continue;

		g_autoptr(Yaml) document = read_value(reader, &event, 0, error);

		if (!document)
			return NULL;
		if (document->kind == YAML_SCALAR && document->size == 0)
			continue;
		if (root) {
			yaml_fail(&place, error, "a second document starts here; remove the '---' before it");
			return NULL;
		}
		root = g_steal_pointer(&document);
	}
}

static gboolean join_surrogates(const GMatchInfo *match, GString *result, gpointer unused)
{
	g_autofree char *escape = g_match_info_fetch(match, 0);

	if (escape[1] == '\\') {
		g_string_append(result, escape);
	} else {
		guint64 high = g_ascii_strtoull(escape + 2, NULL, 16);
		guint64 low = g_ascii_strtoull(escape + 8, NULL, 16);

		g_string_append_unichar(result, 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff));
	}
	return FALSE;
}

/* JSON is YAML, except that it may spell a character as a surrogate pair. */
static GBytes *json_as_yaml(GBytes *source)
{
	gsize size;
	const char *text = bytes_text(source, &size);

	if (memchr(text, '\0', size))
		return g_bytes_ref(source);

	g_autoptr(GRegex) pairs = g_regex_new("\\\\\\\\|\\\\ud[89ab][0-9a-f]{2}\\\\ud[c-f][0-9a-f]{2}",
	                                      G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	char *joined = g_regex_replace_eval(pairs, text, (gssize)size, 0, 0, join_surrogates, NULL, NULL);

	return g_bytes_new_take(joined, strlen(joined));
}

Yaml *yaml_parse(const char *file, GBytes *source, GError **error)
{
	g_autoptr(GBytes) yaml = g_str_has_suffix(file, ".json") ? json_as_yaml(source) : g_bytes_ref(source);
	g_autoptr(GHashTable) anchors =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)yaml_unref);
	g_autoptr(GHashTable) no_break_lines = find_no_break_lines(span_of_bytes(yaml));
	gsize size;
	Reader reader = {.file = g_intern_string(file),
	                 .source = bytes_text(yaml, &size),
	                 .anchors = anchors,
	                 .no_break_lines = no_break_lines};

	yaml_parser_initialize(&reader.parser);
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.source, size);

	Yaml *root = read_document(&reader, error);

	yaml_parser_delete(&reader.parser);
	return root;
}

Yaml *yaml_load(const char *path, GError **error)
{
	char *text;
	gsize size;

	if (!g_file_get_contents(path, &text, &size, error))
		return NULL;

	g_autoptr(GBytes) source = g_bytes_new_take(text, size);

	return yaml_parse(path, source, error);
}
