/* A shim writes frame(LABELS, {COLUMN: VALUES, …}) and series(LABELS, VALUES). Plain row numbers are None. */
#include "graders/suite/calls/tables.h"

#include <math.h>

#define MAX_ROWS_SHOWN 5
#define MAX_ROW_TEXT 200

typedef struct {
	const Literal *name; /* NULL for the only column of a series or a list */
	GPtrArray *values;   /* borrowed literals */
} Column;

typedef struct {
	const char *noun;
	gboolean is_frame;
	gboolean counts_rows; /* its labels are 0, 1, 2 and so on */
	GPtrArray *labels;    /* borrowed literals, or NULL */
	GArray *columns;
	guint height;
} Table;

static void column_clear(gpointer column)
{
	g_ptr_array_unref(((Column *)column)->values);
}

static void table_clear(Table *table)
{
	g_clear_pointer(&table->labels, g_ptr_array_unref);
	g_clear_pointer(&table->columns, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

gboolean literal_is_table(const Literal *literal)
{
	return literal->kind == LITERAL_FRAME || literal->kind == LITERAL_SERIES;
}

gboolean text_is_table(const char *text)
{
	return g_str_has_prefix(text, "frame(") || g_str_has_prefix(text, "series(");
}

static const Literal *item_of(const Literal *literal, guint index)
{
	return literal->items->pdata[index];
}

static Column *column_of(const Table *table, guint index)
{
	return &g_array_index(table->columns, Column, index);
}

/* Takes `values`. */
static gboolean add_column(Table *table, const Literal *name, GPtrArray *values)
{
	g_array_append_vals(table->columns, &(Column){name, values}, 1);
	if (table->columns->len == 1)
		table->height = values->len;
	return values->len == table->height;
}

static gboolean add_list(Table *table, const Literal *name, const Literal *list)
{
	return list->kind == LITERAL_LIST && add_column(table, name, g_ptr_array_ref(list->items));
}

static gboolean add_named_lists(Table *table, const Literal *map)
{
	table->is_frame = TRUE;
	if (map->kind != LITERAL_MAP)
		return map->kind == LITERAL_BRACES && map->items->len == 0;
	EACH (Literal, pair, map->items)
		if (!add_list(table, item_of(pair, 0), item_of(pair, 1)))
			return FALSE;
	return TRUE;
}

static gboolean add_labelled_values(Table *table, const Literal *map)
{
	GPtrArray *values = g_ptr_array_new();

	table->labels = g_ptr_array_new();
	EACH (Literal, pair, map->items) {
		g_ptr_array_add(table->labels, pair->items->pdata[0]);
		g_ptr_array_add(values, pair->items->pdata[1]);
	}
	return add_column(table, NULL, values);
}

/* A map is a frame's columns or a series' values, as `other` suggests. Returns whether it has rows at all. */
static gboolean table_read(Table *table, const Literal *literal, const Literal *other)
{
	*table = (Table){.noun = "list", .columns = g_array_new(FALSE, FALSE, sizeof(Column))};
	g_array_set_clear_func(table->columns, column_clear);
	if (literal->kind == LITERAL_MAP && other->kind == LITERAL_FRAME)
		return add_named_lists(table, literal);
	if (literal->kind == LITERAL_MAP && other->kind == LITERAL_SERIES)
		return add_labelled_values(table, literal);
	if (!literal_is_table(literal))
		return add_list(table, NULL, literal);
	if (literal->items->len != 2)
		return FALSE;

	const Literal *labels = item_of(literal, 0), *values = item_of(literal, 1);
	gboolean is_frame = literal->kind == LITERAL_FRAME;

	table->noun = is_frame ? "DataFrame" : "Series";
	table->counts_rows = labels->kind != LITERAL_LIST;
	table->labels = table->counts_rows ? NULL : g_ptr_array_ref(labels->items);
	if (!(is_frame ? add_named_lists(table, values) : add_list(table, NULL, values)))
		return FALSE;
	if (table->labels && table->columns->len == 0)
		table->height = table->labels->len;
	return !table->labels || table->labels->len == table->height;
}

static char *name_of(const Column *column)
{
	GString *text = g_string_new(NULL);

	literal_write(column->name, text, G_MAXSIZE);
	return g_string_free(text, FALSE);
}

/* Puts the columns in the expected order. Returns what is wrong with their names, or NULL. */
static char *match_columns(const Table *expected, Table *actual)
{
	g_autoptr(GHashTable) unmatched =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
	g_autoptr(GArray) ordered = g_array_new(FALSE, FALSE, sizeof(Column));

	/* A frame may have several columns of one name. */
	for (guint i = 0; i < actual->columns->len; i++) {
		g_autofree char *name = name_of(column_of(actual, i));

		if (!g_hash_table_contains(unmatched, name))
			g_hash_table_insert(unmatched, g_strdup(name), g_queue_new());
		g_queue_push_tail(g_hash_table_lookup(unmatched, name), column_of(actual, i));
	}
	for (guint i = 0; i < expected->columns->len; i++) {
		g_autofree char *name = name_of(column_of(expected, i));
		GQueue *namesakes = g_hash_table_lookup(unmatched, name);

		if (!namesakes || namesakes->length == 0)
			return g_strdup_printf("a DataFrame that lacks the column %.100s", name);
		g_array_append_vals(ordered, g_queue_pop_head(namesakes), 1);
	}
	EACH_KEY (name, unmatched)
		if (!g_queue_is_empty(g_hash_table_lookup(unmatched, name)))
			return g_strdup_printf("a DataFrame with the column %.100s, which it should not have",
			                       name);
	for (guint i = 0; i < ordered->len; i++)
		*column_of(actual, i) = g_array_index(ordered, Column, i);
	return NULL;
}

static gboolean is_missing(const Literal *value)
{
	return value->kind == LITERAL_NOTHING || (value->kind == LITERAL_NUMBER && isnan(value->number));
}

typedef struct {
	Table expected, actual;
	const LiteralRules *rules;
	gboolean are_lists;
} Pair;

static void pair_clear(Pair *pair)
{
	table_clear(&pair->expected);
	table_clear(&pair->actual);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static gboolean values_agree(const Pair *pair, guint column, guint row)
{
	const Literal *expected = column_of(&pair->expected, column)->values->pdata[row];
	const Literal *actual = column_of(&pair->actual, column)->values->pdata[row];

	return (!pair->are_lists && is_missing(expected) && is_missing(actual)) ||
	       literal_equal(expected, actual, pair->rules);
}

static gboolean labels_agree(const Pair *pair, guint row)
{
	const GPtrArray *expected = pair->expected.labels, *actual = pair->actual.labels;
	Literal number = {.kind = LITERAL_NUMBER, .number = row};

	if (!expected || (!actual && !pair->actual.counts_rows))
		return TRUE;
	return literal_equal(expected->pdata[row], actual ? actual->pdata[row] : &number, pair->rules);
}

static gboolean rows_agree(const Pair *pair, guint row)
{
	if (row >= MIN(pair->expected.height, pair->actual.height) || !labels_agree(pair, row))
		return FALSE;
	for (guint column = 0; column < pair->expected.columns->len; column++)
		if (!values_agree(pair, column, row))
			return FALSE;
	return TRUE;
}

/* Of a row that both have, only the values that differ, since a frame may be wide. */
static void show_row(const Pair *pair, const Table *table, guint row, GString *shown)
{
	gboolean is_in_both = row < MIN(pair->expected.height, pair->actual.height);
	g_autoptr(GString) text = g_string_new(row < table->height ? "" : "no such row");

	if (is_in_both && !labels_agree(pair, row)) {
		g_string_append(text, "the index ");
		if (table->labels)
			literal_write(table->labels->pdata[row], text, MAX_ROW_TEXT);
		else
			g_string_append_printf(text, "%u", row);
	}
	for (guint i = 0; row < table->height && i < table->columns->len && text->len < MAX_ROW_TEXT; i++) {
		const Column *column = column_of(table, i);

		if (is_in_both && values_agree(pair, i, row))
			continue;
		g_string_append(text, text->len ? ", " : "");
		if (column->name) {
			literal_write(column->name, text, MAX_ROW_TEXT);
			g_string_append(text, ": ");
		}
		literal_write(column->values->pdata[row], text, MAX_ROW_TEXT);
	}
	g_string_append_printf(shown, "  %s %s\n", table == &pair->expected ? "expected" : "returned",
	                       text->str);
}

static void show_rows(const Pair *pair, guint row, GString *shown)
{
	g_string_append_printf(shown, "Row %u", row);
	if (pair->expected.labels && row < pair->expected.height) {
		g_string_append(shown, ", ");
		literal_write(pair->expected.labels->pdata[row], shown, shown->len + MAX_ROW_TEXT);
	}
	g_string_append(shown, ":\n");
	show_row(pair, &pair->expected, row, shown);
	show_row(pair, &pair->actual, row, shown);
}

static char *contrast_rows(const Pair *pair, GString *shown)
{
	guint expected = pair->expected.height, actual = pair->actual.height, wrong = 0;

	for (guint row = 0; row < MAX(expected, actual); row++)
		if (!rows_agree(pair, row) && wrong++ < MAX_ROWS_SHOWN && shown)
			show_rows(pair, row, shown);
	if (expected != actual)
		return g_strdup_printf("a %s of %u row%s, but it should have %u", pair->actual.noun, actual,
		                       actual == 1 ? "" : "s", expected);
	if (wrong == 0)
		return NULL;
	return g_strdup_printf("a %s that differs in %u of its %u rows", pair->actual.noun, wrong, actual);
}

static const char *kind_of(const Literal *literal)
{
	if (literal_is_table(literal))
		return literal->kind == LITERAL_FRAME ? "a DataFrame" : "a Series";
	return literal->kind == LITERAL_LIST ? "a list or an array" : NULL;
}

static char *contrast_kinds(const Literal *expected, const Literal *actual)
{
	const Literal *sides[] = {actual, expected};
	GString *text = g_string_new(NULL);

	for (gsize i = 0; i < G_N_ELEMENTS(sides); i++) {
		g_string_append(text, i ? ", but should return " : "");
		if (kind_of(sides[i]))
			g_string_append(text, kind_of(sides[i]));
		else
			literal_write(sides[i], text, text->len + MAX_ROW_TEXT);
	}
	return g_string_free(text, FALSE);
}

/* NULL if they are equal. `shown` may be NULL. */
static char *contrast(const Literal *expected, const Literal *actual, const LiteralRules *rules,
                      GString *shown)
{
	g_auto(Pair) pair = {.rules = rules,
	                     .are_lists = !literal_is_table(expected) && !literal_is_table(actual)};

	/* Staff may write a table as a map, but a student who is asked for a table must return no map. */
	if (actual->kind == LITERAL_MAP || !table_read(&pair.expected, expected, actual) ||
	    !table_read(&pair.actual, actual, expected) || pair.expected.is_frame != pair.actual.is_frame)
		return contrast_kinds(expected, actual);

	char *trouble = pair.actual.is_frame ? match_columns(&pair.expected, &pair.actual) : NULL;

	return trouble ? trouble : contrast_rows(&pair, shown);
}

gboolean tables_equal(const Literal *expected, const Literal *actual, const LiteralRules *rules)
{
	g_autofree char *difference = contrast(expected, actual, rules, NULL);

	return !difference;
}

char *tables_contrast(const Literal *expected, const Literal *actual, const LiteralRules *rules,
                      gboolean lists_too, GString *shown)
{
	gboolean are_lists = expected->kind == LITERAL_LIST && actual->kind == LITERAL_LIST;

	if (literal_is_table(expected) || literal_is_table(actual) || (are_lists && lists_too))
		return contrast(expected, actual, rules, shown);
	if (expected->kind != LITERAL_TUPLE || actual->kind != LITERAL_TUPLE ||
	    expected->items->len != actual->items->len)
		return NULL;
	/* A function returns several tables as a tuple. */
	for (guint i = 0; i < expected->items->len; i++) {
		if (literal_equal(item_of(expected, i), item_of(actual, i), rules))
			continue;

		g_autofree char *inner =
			tables_contrast(item_of(expected, i), item_of(actual, i), rules, lists_too, shown);

		return inner ? g_strdup_printf("as its item %u %s", i, inner) : NULL;
	}
	return NULL;
}
