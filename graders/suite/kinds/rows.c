#include "graders/suite/kinds/rows.h"

#include <math.h>
#include <string.h>

/* Enough for a sum that was taken in another order. */
#define TOLERANCE 1e-9
/* A fraction that does not end fills a double's digits. In single precision, it has only the first seven. */
#define ENDLESS_LENGTH 15
#define SINGLE_TOLERANCE 2e-7
/* Above this, that would let a number pass that was rounded to cents. */
#define SINGLE_BELOW 1000
#define SHOWN_ROWS 10
#define SHOWN_COLUMNS 12
#define SHOWN_WIDTH 40

typedef struct {
	Span names;
	GArray *rows; /* of Span */
} Table;

static void table_clear(Table *table)
{
	g_array_unref(table->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

static Table table_read(Span text)
{
	Table table = {.names = span_next_line(&text), .rows = g_array_new(FALSE, FALSE, sizeof(Span))};

	while (span_size(text)) {
		Span row = span_next_line(&text);

		g_array_append_val(table.rows, row);
	}
	return table;
}

static Span next_cell(Span *row)
{
	const char *tab = memchr(row->start, '\t', span_size(*row));
	Span cell = {row->start, tab ? tab : row->end};

	row->start = tab ? tab + 1 : row->end;
	return cell;
}

static Span cell_at(Span row, guint column)
{
	for (guint i = 0; i < column; i++)
		next_cell(&row);
	return next_cell(&row);
}

guint rows_count_columns(Span rows)
{
	guint count = 0;

	for (Span names = span_next_line(&rows); span_size(names); next_cell(&names))
		count++;
	return count;
}

static int find_name(Span names, Span wanted)
{
	for (int i = 0; span_size(names); i++) {
		Span name = next_cell(&names);

		if (span_size(name) == span_size(wanted) &&
		    g_ascii_strncasecmp(name.start, wanted.start, span_size(name)) == 0)
			return i;
	}
	return -1;
}

int rows_find_column(Span rows, const char *name)
{
	return find_name(span_next_line(&rows), span_of_text(name));
}

static int compare_bytes(gconstpointer first, gconstpointer second)
{
	const Span *a = first, *b = second;
	int order = memcmp(a->start, b->start, MIN(span_size(*a), span_size(*b)));

	return order ? order : (span_size(*a) > span_size(*b)) - (span_size(*a) < span_size(*b));
}

/* NAN unless it is one. */
static double number_in(Span cell, gboolean *is_whole)
{
	char text[32] = "";

	if (span_size(cell) == 0 || span_size(cell) >= sizeof text ||
	    !(g_ascii_isdigit(*cell.start) || *cell.start == '-'))
		return NAN;
	memcpy(text, cell.start, span_size(cell));
	*is_whole &= !strpbrk(text, ".e");
	return g_ascii_strtod(text, NULL);
}

/* Numbers come before all else. */
static int compare_cells(Span a, Span b)
{
	if (span_equal(a, b))
		return 0;

	gboolean are_whole = TRUE;
	double x = number_in(a, &are_whole), y = number_in(b, &are_whole);

	if (isnan(x) != isnan(y))
		return isnan(x) ? 1 : -1;
	if (isnan(x) || (are_whole && x == y))
		return compare_bytes(&a, &b);

	gboolean is_one_endless = (span_size(a) >= ENDLESS_LENGTH) != (span_size(b) >= ENDLESS_LENGTH);
	double tolerance =
		is_one_endless && MAX(fabs(x), fabs(y)) < SINGLE_BELOW ? SINGLE_TOLERANCE : TOLERANCE;

	if (!are_whole && fabs(x - y) <= tolerance * MAX(MAX(fabs(x), fabs(y)), 1))
		return 0;
	return x < y ? -1 : 1;
}

static int compare_values(gconstpointer first, gconstpointer second)
{
	Span a = *(const Span *)first, b = *(const Span *)second;
	int order = 0;

	while (order == 0 && (span_size(a) || span_size(b)))
		order = compare_cells(next_cell(&a), next_cell(&b));
	return order;
}

/* Sorts both, and leaves in each only the rows that have no partner in the other. */
static void cancel_pairs(GArray *left, GArray *right, GCompareFunc compare)
{
	guint i = 0, j = 0, left_kept = 0, right_kept = 0;

	g_array_sort(left, compare);
	g_array_sort(right, compare);

	Span *a = (Span *)left->data, *b = (Span *)right->data;

	while (i < left->len || j < right->len) {
		int order = i == left->len ? 1 : j == right->len ? -1 : compare(&a[i], &b[j]);

		if (order < 0) {
			a[left_kept++] = a[i++];
		} else if (order > 0) {
			b[right_kept++] = b[j++];
		} else {
			i++;
			j++;
		}
	}
	g_array_set_size(left, left_kept);
	g_array_set_size(right, right_kept);
}

static char *shown_cell(Span row, guint column)
{
	Span cell = cell_at(row, column);
	g_autofree char *text = text_printable(cell.start, (gssize)MIN(span_size(cell), 8UL * SHOWN_WIDTH));

	if (g_utf8_strlen(text, -1) <= SHOWN_WIDTH)
		return g_steal_pointer(&text);
	*g_utf8_offset_to_pointer(text, SHOWN_WIDTH - 1) = '\0';
	return g_strconcat(text, "…", NULL);
}

static void add_line(GString *text, Span row, const glong *widths, guint columns)
{
	for (guint i = 0; i < columns; i++) {
		g_autofree char *cell = shown_cell(row, i);

		g_string_append(text, cell);
		if (i + 1 < columns)
			g_string_append_printf(text, "%*s | ", (int)(widths[i] - g_utf8_strlen(cell, -1)),
			                       "");
	}
	g_string_append_c(text, '\n');
}

/* The rows from `first` on. */
static void show_table(Result *result, const char *label, Span names, const GArray *rows, guint first)
{
	guint all_columns = rows_count_columns(names), columns = MIN(all_columns, SHOWN_COLUMNS);
	guint count = MIN(rows->len - first, SHOWN_ROWS);
	g_autoptr(GString) text = g_string_new(NULL);
	glong widths[SHOWN_COLUMNS] = {};

	if (count == 0)
		return;
	for (guint i = 0; i < columns; i++) {
		for (guint row = 0; row <= count; row++) {
			g_autofree char *cell =
				shown_cell(row < count ? g_array_index(rows, Span, first + row) : names, i);

			widths[i] = MAX(widths[i], g_utf8_strlen(cell, -1));
		}
	}
	add_line(text, names, widths, columns);
	for (guint i = 0; i < columns; i++) {
		g_autofree char *rule = g_strnfill(widths[i], '-');

		g_string_append_printf(text, "%s%s", rule, i + 1 < columns ? "-+-" : "\n");
	}
	for (guint row = 0; row < count; row++)
		add_line(text, g_array_index(rows, Span, first + row), widths, columns);
	if (first + count < rows->len)
		g_string_append_printf(text, "and %u more\n", rows->len - first - count);
	if (columns < all_columns)
		g_string_append_printf(text, "(only the first %u of %u columns)\n", columns, all_columns);
	result_show(result, label, text->str, text->len);
}

static gboolean has_shuffled_names(Span expected, Span actual)
{
	gboolean is_shuffled = FALSE;

	for (int i = 0; span_size(actual); i++) {
		Span name = next_cell(&actual);
		int place = find_name(expected, name);

		if (place < 0)
			return FALSE;
		is_shuffled |= !span_equal(cell_at(expected, i), name) && place != i;
	}
	return is_shuffled;
}

/* Whether each of the extra rows is an expected one once more. */
static gboolean are_repeats(const GArray *extra, const GArray *expected)
{
	g_autoptr(GArray) sorted = g_array_copy((GArray *)expected);

	g_array_sort(sorted, compare_bytes);
	for (guint i = 0; i < extra->len; i++)
		if (!g_array_binary_search(sorted, &g_array_index(extra, Span, i), compare_bytes, NULL))
			return FALSE;
	return TRUE;
}

static const char *find_advice(const Table *expected, const Table *actual, const GArray *missing,
                               const GArray *extra)
{
	if (has_shuffled_names(expected->names, actual->names))
		return " Your columns are in another order than the expected ones.";
	if (missing->len == 0 && are_repeats(extra, expected->rows))
		return " Each extra row repeats a right one. Check the conditions of your joins, or use DISTINCT.";
	return "";
}

static const char *plural(guint count)
{
	return count == 1 ? "" : "s";
}

static void judge_content(const Table *expected, const Table *actual, Result *result)
{
	g_autoptr(GArray) missing = g_array_copy(expected->rows), extra = g_array_copy(actual->rows);

	/* Nearly all pairs are found by their bytes, which is much the quicker. */
	cancel_pairs(missing, extra, compare_bytes);
	cancel_pairs(missing, extra, compare_values);
	if (missing->len == 0 && extra->len == 0)
		return;
	result_fail(result, VERDICT_WRONG_OUTPUT, "Your result has %u row%s, with %u missing and %u extra.%s",
	            actual->rows->len, plural(actual->rows->len), missing->len, extra->len,
	            find_advice(expected, actual, missing, extra));
	show_table(result, "Missing rows", expected->names, missing, 0);
	show_table(result, "Extra rows", actual->names, extra, 0);
}

static gboolean agree_in(const GArray *columns, Span a, Span b)
{
	for (guint i = 0; i < columns->len; i++) {
		guint column = g_array_index(columns, guint, i);

		if (compare_cells(cell_at(a, column), cell_at(b, column)) != 0)
			return FALSE;
	}
	return TRUE;
}

static void judge_order(const Table *expected, const Table *actual, const GArray *ordered, Result *result)
{
	for (guint i = 0; i < expected->rows->len; i++) {
		if (agree_in(ordered, g_array_index(expected->rows, Span, i),
		             g_array_index(actual->rows, Span, i)))
			continue;
		result_fail(
			result, VERDICT_WRONG_OUTPUT,
			"Your rows are right, but their order is not, from row %u on. Check your ORDER BY.",
			i + 1);
		show_table(result, "Expected from there", expected->names, expected->rows, i);
		show_table(result, "Yours from there", actual->names, actual->rows, i);
		return;
	}
}

void rows_judge(Span expected_text, Span actual_text, const GArray *ordered, Result *result)
{
	g_auto(Table) expected = table_read(expected_text), actual = table_read(actual_text);
	guint wanted = rows_count_columns(expected_text), columns = rows_count_columns(actual_text);

	if (columns != wanted) {
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your result has %u column%s instead of %u.",
		            columns, plural(columns), wanted);
		show_table(result, "Expected", expected.names, expected.rows, 0);
		show_table(result, "Yours", actual.names, actual.rows, 0);
		return;
	}
	judge_content(&expected, &actual, result);
	if (result->verdict == VERDICT_PASSED)
		judge_order(&expected, &actual, ordered, result);
}
