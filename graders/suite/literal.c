#include "graders/suite/literal.h"

#include "graders/report/report.h"
#include "graders/suite/calls/tables.h"

#include <math.h>
#include <string.h>

#define MAX_DEPTH 100
#define MAX_NUMBER_LENGTH 100000

typedef struct {
	const char *at, *end;
} Reader;

static const struct {
	const char *opener, *closer;
	LiteralKind kind;
} brackets[] = {
	{"[", "]", LITERAL_LIST},   {"(", ")", LITERAL_TUPLE},      {"{", "}", LITERAL_BRACES},
	{"set(", ")", LITERAL_SET}, {"frame(", ")", LITERAL_FRAME}, {"series(", ")", LITERAL_SERIES},
};

static Literal *literal_new(LiteralKind kind)
{
	Literal *literal = g_new0(Literal, 1);

	literal->kind = kind;
	if (kind >= LITERAL_LIST)
		literal->items = g_ptr_array_new_with_free_func((GDestroyNotify)literal_free);
	return literal;
}

void literal_free(Literal *literal)
{
	if (literal->text)
		g_string_free(literal->text, TRUE);
	g_clear_pointer(&literal->items, g_ptr_array_unref);
	g_free(literal);
}

static void skip_space(Reader *reader)
{
	while (reader->at < reader->end && g_ascii_isspace(*reader->at))
		reader->at++;
}

/* Skips white space, and `text` too if it comes next. */
static gboolean take(Reader *reader, const char *text)
{
	gsize length = strlen(text);

	skip_space(reader);
	if ((gsize)(reader->end - reader->at) < length || memcmp(reader->at, text, length) != 0)
		return FALSE;
	reader->at += length;
	return TRUE;
}

static gunichar take_digits(Reader *reader, int base, int most)
{
	gunichar value = 0;

	for (; most > 0 && reader->at < reader->end && g_ascii_isxdigit(*reader->at) &&
	       g_ascii_xdigit_value(*reader->at) < base;
	     most--)
		value = value * base + g_ascii_xdigit_value(*reader->at++);
	return value;
}

static gunichar take_escape(Reader *reader)
{
	static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
	char c = *reader->at;

	if (c >= '0' && c <= '7')
		return take_digits(reader, 8, 3);
	reader->at++;
	if (c == 'x' || c == 'U')
		return take_digits(reader, 16, c == 'x' ? 2 : 8);
	if (c != 'u')
		return (guchar)(c && strchr(letters, c) ? meanings[strchr(letters, c) - letters] : c);

	gunichar unit = take_digits(reader, 16, 4);

	if (unit >= 0xd800 && unit < 0xdc00 && reader->end - reader->at >= 6 &&
	    memcmp(reader->at, "\\u", 2) == 0) {
		reader->at += 2;
		return 0x10000 + ((unit & 0x3ff) << 10) + (take_digits(reader, 16, 4) & 0x3ff);
	}
	return unit;
}

/* The opening quote has just been taken. */
static Literal *read_text(Reader *reader, LiteralKind kind)
{
	g_autoptr(Literal) literal = literal_new(kind);
	char quote = reader->at[-1];

	literal->text = g_string_new(NULL);
	while (reader->at < reader->end && *reader->at != quote) {
		char c = *reader->at++;

		if (c == '\\' && reader->at < reader->end)
			g_string_append_unichar(literal->text, take_escape(reader) & 0x1fffff);
		else
			g_string_append_c(literal->text, c);
	}
	if (reader->at == reader->end)
		return NULL;
	reader->at++;
	return g_steal_pointer(&literal);
}

/* Takes a word that is free of digit separators. */
static Literal *read_number(char *word)
{
	const char *digits = word + (*word == '-' || *word == '+');
	gsize count = strspn(digits, G_CSET_DIGITS);
	char *rest;
	double number = g_ascii_strtod(word, &rest);

	if (rest == word || rest[strspn(rest, "fFdDlLuUn")] != '\0')
		return NULL;

	Literal *literal = literal_new(LITERAL_NUMBER);

	literal->number = number;
	/* Kept as digits, since a double holds only 15 of them. */
	if (count && digits + count == rest && !strpbrk(rest, "fFdD")) {
		gsize zeros = MIN(strspn(digits, "0"), count - 1);

		literal->text = g_string_new(*word == '-' && number != 0 ? "-" : "");
		g_string_append_len(literal->text, digits + zeros, (gssize)(count - zeros));
	}
	return literal;
}

static Literal *read_word(Reader *reader)
{
	g_autoptr(GString) word = g_string_new(NULL);

	for (; reader->at < reader->end && *reader->at &&
	       (g_ascii_isalnum(*reader->at) || strchr("+-._'", *reader->at));
	     reader->at++)
		if (*reader->at != '_' && *reader->at != '\'')
			g_string_append_c(word, *reader->at);
	if (g_strv_contains((const char *[]){"None", "null", "NULL", "nullptr", "undefined", "nullopt", NULL},
	                    word->str))
		return literal_new(LITERAL_NOTHING);

	gboolean yes = g_ascii_strcasecmp(word->str, "true") == 0;

	if (!yes && g_ascii_strcasecmp(word->str, "false") != 0)
		return word->len <= MAX_NUMBER_LENGTH ? read_number(word->str) : NULL;

	Literal *truth = literal_new(LITERAL_TRUTH);

	truth->number = yes;
	return truth;
}

static Literal *read_value(Reader *reader, int depth);

static gboolean read_item(Reader *reader, Literal *collection, int depth)
{
	g_autoptr(Literal) item = read_value(reader, depth);
	gboolean is_pair = item && take(reader, ":");

	if (is_pair && collection->kind == LITERAL_BRACES && collection->items->len == 0)
		collection->kind = LITERAL_MAP;
	if (!item || is_pair != (collection->kind == LITERAL_MAP))
		return FALSE;
	if (is_pair) {
		Literal *value = read_value(reader, depth);

		if (!value)
			return FALSE;

		Literal *pair = literal_new(LITERAL_TUPLE);

		g_ptr_array_add(pair->items, item);
		g_ptr_array_add(pair->items, value);
		item = pair;
	}
	g_ptr_array_add(collection->items, g_steal_pointer(&item));
	return TRUE;
}

static Literal *read_items(Reader *reader, LiteralKind kind, const char *closer, int depth)
{
	g_autoptr(Literal) collection = literal_new(kind);

	for (gboolean more = TRUE; !take(reader, closer); more = take(reader, ","))
		if (!more || !read_item(reader, collection, depth + 1))
			return NULL;
	return g_steal_pointer(&collection);
}

static Literal *read_value(Reader *reader, int depth)
{
	for (gsize i = 0; depth < MAX_DEPTH && i < G_N_ELEMENTS(brackets); i++)
		if (take(reader, brackets[i].opener))
			return read_items(reader, brackets[i].kind, brackets[i].closer, depth);
	if (take(reader, "b\"") || take(reader, "b'"))
		return read_text(reader, LITERAL_BYTES);
	if (take(reader, "\"") || take(reader, "'") || take(reader, "`"))
		return read_text(reader, LITERAL_TEXT);
	return read_word(reader);
}

Literal *literal_parse(const char *text, gsize size)
{
	Reader reader = {text, text + size};
	g_autoptr(Literal) literal = read_value(&reader, 0);

	skip_space(&reader);
	return reader.at == reader.end ? g_steal_pointer(&literal) : NULL;
}

gboolean numbers_are_close(double expected, double actual, double tolerance)
{
	if (!isfinite(expected) || !isfinite(actual))
		return expected == actual || (isnan(expected) && isnan(actual));
	/* The factor keeps a difference of exactly the tolerance within it, whichever way it was rounded. */
	return fabs(expected - actual) <= tolerance * MAX(1, fabs(expected)) * (1 + 1e-9);
}

/* Any total order that puts equal values side by side. */
static int compare_literals(gconstpointer first, gconstpointer second)
{
	const Literal *a = *(Literal *const *)first, *b = *(Literal *const *)second;

	if (a->items && b->items) {
		for (guint i = 0; i < MIN(a->items->len, b->items->len); i++) {
			int order = compare_literals(&a->items->pdata[i], &b->items->pdata[i]);

			if (order)
				return order;
		}
		return (int)a->items->len - (int)b->items->len;
	}
	if (a->kind != b->kind)
		return (int)a->kind - (int)b->kind;
	if (a->number != b->number && !isnan(a->number) && !isnan(b->number))
		return a->number < b->number ? -1 : 1;
	return a->text && b->text ? strcmp(a->text->str, b->text->str) : 0;
}

/* Braces with no colon are a set in Python, unless they are empty, and an array elsewhere. */
static LiteralKind kind_in_python(const Literal *literal)
{
	if (literal->kind != LITERAL_BRACES)
		return literal->kind;
	return literal->items->len ? LITERAL_SET : LITERAL_MAP;
}

static gboolean collections_equal(const Literal *expected, const Literal *actual, const LiteralRules *rules)
{
	gboolean unordered = expected->kind >= LITERAL_SET || actual->kind >= LITERAL_SET ||
	                     (rules->typed && expected->kind == LITERAL_BRACES);

	if (expected->items->len != actual->items->len ||
	    (rules->typed && kind_in_python(expected) != kind_in_python(actual)))
		return FALSE;

	g_autoptr(GPtrArray) wanted = g_ptr_array_copy(expected->items, NULL, NULL);
	g_autoptr(GPtrArray) got = g_ptr_array_copy(actual->items, NULL, NULL);

	g_ptr_array_set_free_func(wanted, NULL);
	g_ptr_array_set_free_func(got, NULL);
	if (unordered) {
		g_ptr_array_sort(wanted, compare_literals);
		g_ptr_array_sort(got, compare_literals);
	}
	for (guint i = 0; i < wanted->len; i++)
		if (!literal_equal(wanted->pdata[i], got->pdata[i], rules))
			return FALSE;
	return TRUE;
}

gboolean literal_equal(const Literal *expected, const Literal *actual, const LiteralRules *rules)
{
	if (literal_is_table(expected) || literal_is_table(actual))
		return tables_equal(expected, actual, rules);
	if (expected->items && actual->items)
		return collections_equal(expected, actual, rules);
	/* C has no type for a truth or, in 'a', for a character. */
	if (rules->as_in_c && expected->kind == LITERAL_TRUTH && actual->kind == LITERAL_NUMBER)
		return (expected->number != 0) == (actual->number != 0);
	if (rules->as_in_c && expected->kind == LITERAL_NUMBER && actual->kind == LITERAL_TRUTH)
		return expected->number == actual->number;
	if (rules->as_in_c && expected->kind == LITERAL_TEXT && expected->text->len == 1 &&
	    actual->kind == LITERAL_NUMBER)
		return expected->text->str[0] == actual->number;
	if (expected->kind != actual->kind)
		return FALSE;
	if (expected->text && actual->text)
		return g_string_equal(expected->text, actual->text);
	return numbers_are_close(expected->number, actual->number,
	                         expected->kind == LITERAL_NUMBER ? rules->tolerance : 0);
}

static void write_items(const Literal *literal, const char *separator, GString *text, gsize most)
{
	for (guint i = 0; i < literal->items->len; i++) {
		g_string_append(text, i ? separator : "");
		if (text->len > most) {
			g_string_append(text, "…");
			return;
		}
		if (literal->kind == LITERAL_MAP)
			write_items(literal->items->pdata[i], ": ", text, most);
		else
			literal_write(literal->items->pdata[i], text, most);
	}
}

void literal_write(const Literal *literal, GString *text, gsize most)
{
	LiteralKind kind = literal->kind == LITERAL_MAP ? LITERAL_BRACES : literal->kind;
	char number[G_ASCII_DTOSTR_BUF_SIZE];

	if (kind == LITERAL_NOTHING) {
		g_string_append(text, "None");
	} else if (kind == LITERAL_TRUTH) {
		g_string_append(text, literal->number != 0 ? "True" : "False");
	} else if (literal->text) {
		g_autofree char *start = text_excerpt(literal->text->str, literal->text->len, most);

		g_string_append_printf(text, kind == LITERAL_NUMBER ? "%s" : "'%s'", start);
	} else if (kind == LITERAL_NUMBER) {
		g_string_append(text, g_ascii_formatd(number, sizeof number, "%.12g", literal->number));
	}
	for (gsize i = 0; i < G_N_ELEMENTS(brackets); i++) {
		if (brackets[i].kind != kind)
			continue;
		g_string_append(text, brackets[i].opener);
		write_items(literal, ", ", text, most);
		g_string_append(text, brackets[i].closer);
	}
}

static void write_yaml(GString *text, const Yaml *yaml)
{
	if (yaml->kind == YAML_SCALAR) {
		g_autoptr(Literal) plain = yaml->quoted ? NULL : literal_parse(yaml->text, yaml->size);
		json_auto_t *string = json_stringn(yaml->text, yaml->size);
		g_autofree char *quoted = json_to_text(string);

		g_string_append(text, plain ? yaml->text : quoted);
		return;
	}
	g_string_append_c(text, yaml->kind == YAML_MAP ? '{' : '[');
	for (guint i = 0; i < yaml->items->len; i++) {
		g_string_append(text, i ? ", " : "");
		if (yaml->kind == YAML_MAP) {
			write_yaml(text, yaml->keys->pdata[i]);
			g_string_append(text, ": ");
		}
		write_yaml(text, yaml->items->pdata[i]);
	}
	g_string_append_c(text, yaml->kind == YAML_MAP ? '}' : ']');
}

char *literal_from_yaml(const Yaml *yaml)
{
	if (yaml->kind == YAML_SCALAR)
		return g_strdup(yaml->text);

	GString *text = g_string_new(NULL);

	write_yaml(text, yaml);
	return g_string_free(text, FALSE);
}
