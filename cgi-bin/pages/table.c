/* Tables of JSON rows. The server sorts and searches them, so that they need no script. */
#include "cgi-bin/pages/html.h"

#include <string.h>

/* The order of a table that can be sorted. */
typedef struct {
	const char *view, *id, *search;
	const char *key; /* or NULL */
	gboolean descends;
} Order;

typedef struct {
	const json_t *row, *value;
	char *text; /* the value, as it collates */
} Entry;

static void add_heading(Page *page, const Column *column, const Order *order)
{
	gboolean sorts = order && column->key;
	gboolean is_current = sorts && g_strcmp0(order->key, column->key) == 0;

	html(page, "<th scope=\"col\" class=\"%s\"", column->is_number ? "number" : "text");
	if (is_current)
		html(page, " aria-sort=\"%s\"", order->descends ? "descending" : "ascending");
	html(page, ">");
	if (!sorts) {
		html(page, "%s", column->heading);
		return;
	}

	g_autofree char *sort = g_strconcat(is_current && !order->descends ? "-" : "", column->key, NULL);
	g_autofree char *address = view_address(page->request, order->view, "id", order->id, "q",
	                                        order->search, "sort", sort, NULL);

	html_link(page, column->heading, g_strconcat(address, "#search", NULL));
}

static void add_row(Page *page, const Column *columns, const json_t *row)
{
	for (const Column *column = columns; column->heading; column++) {
		const json_t *value = column->key ? json_object_get(row, column->key) : NULL;

		if (column == columns)
			html(page, "<tr><th scope=\"row\">");
		else if (column->is_number)
			html(page, "<td class=\"number\">");
		else
			html(page, "<td>");
		if (column->cell)
			column->cell(page, row);
		else if (json_is_number(value))
			html(page, "%.10g", json_number_value(value));
		else if (json_is_string(value))
			html(page, "<bdi>%s</bdi>", json_string_value(value));
	}
}

static void add_table(Page *page, const char *label, const Column *columns, const json_t *rows,
                      const Order *order)
{
	const json_t *row;
	gsize i;

	/* On a narrow screen it scrolls, also by keyboard. */
	html(page,
	     "<div class=\"scroll\" tabindex=\"0\" role=\"region\" aria-label=\"%s\"><table><thead><tr>",
	     label);
	for (const Column *column = columns; column->heading; column++)
		add_heading(page, column, order);
	html(page, "<tbody>");
	json_array_foreach (rows, i, row)
		add_row(page, columns, row);
	html(page, "</table></div>");
}

void html_table(Page *page, const char *label, const Column *columns, const json_t *rows,
                const char *if_empty)
{
	if (json_array_size(rows))
		add_table(page, label, columns, rows, NULL);
	else
		html(page, "<p class=\"about\">%s</p>", if_empty);
}

static gboolean holds(const json_t *value, const char *folded_search)
{
	g_autofree char *folded =
		json_is_string(value) ? g_utf8_casefold(json_string_value(value), -1) : NULL;

	return folded && strstr(folded, folded_search);
}

static gboolean row_matches(const json_t *row, const Column *columns, const char *folded_search)
{
	for (const Column *column = columns; column->heading; column++)
		if (column->key && holds(json_object_get(row, column->key), folded_search))
			return TRUE;
	return FALSE;
}

/* Rows with no value come last, in either direction. */
static int compare_entries(gconstpointer one, gconstpointer other, gpointer data)
{
	const Entry *a = one, *b = other;
	const Order *order = data;
	int direction = order->descends ? -1 : 1;

	if (!a->value || !b->value)
		return !a->value - !b->value;
	if (a->text && b->text)
		return order->descends ? strcmp(b->text, a->text) : strcmp(a->text, b->text);

	double difference = json_number_value(a->value) - json_number_value(b->value);

	return direction * ((difference > 0) - (difference < 0));
}

static Entry entry_of(const json_t *row, const char *key)
{
	const json_t *value = key ? json_object_get(row, key) : NULL;
	Entry entry = {.row = row, .value = json_is_null(value) ? NULL : value};

	if (json_is_string(value)) {
		g_autofree char *folded = g_utf8_casefold(json_string_value(value), -1);

		/* Decomposed, so that Émile comes beside Emil. */
		entry.text = g_utf8_normalize(folded, -1, G_NORMALIZE_NFD);
	}
	return entry;
}

static json_t *select_rows(const json_t *rows, const Column *columns, Order *order)
{
	g_autofree char *search = order->search ? g_strstrip(g_utf8_casefold(order->search, -1)) : NULL;
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	json_t *selected = json_array();
	const json_t *row;
	gsize i;

	json_array_foreach (rows, i, row) {
		if (search && !row_matches(row, columns, search))
			continue;

		Entry entry = entry_of(row, order->key);

		g_array_append_val(entries, entry);
	}
	g_array_sort_with_data(entries, compare_entries, order);
	for (i = 0; i < entries->len; i++) {
		const Entry *entry = &g_array_index(entries, Entry, i);

		json_array_append(selected, (json_t *)entry->row);
		g_free(entry->text);
	}
	return selected;
}

void html_search_form(Page *page, const char *view, const char *id)
{
	g_autofree char *address = view_address(page->request, view, NULL);

	html(page, "<form id=\"search\" role=\"search\" action=\"%s#search\">", address);
	html_hidden(page, "id", id);
	html_hidden(page, "sort", request_query(page->request, "sort"));
	html_control(page, (Control){"Find", "q", "search", request_query(page->request, "q")});
	html_button(page, "Search", NULL, NULL, FALSE);
	html_form_end(page, NULL);
}

void html_sorted_table(Page *page, const char *label, const Column *columns, const json_t *rows,
                       const char *view)
{
	const char *sort = request_query(page->request, "sort");
	Order order = {.view = view,
	               .id = request_query(page->request, "id"),
	               .search = request_query(page->request, "q"),
	               .descends = sort && *sort == '-'};

	order.key = order.descends ? sort + 1 : sort;

	json_auto_t *selected = select_rows(rows, columns, &order);

	html_search_form(page, view, order.id);
	if (order.search)
		html(page, "<p class=\"about\">%zu of %zu match.</p>", json_array_size(selected),
		     json_array_size(rows));
	if (json_array_size(selected))
		add_table(page, label, columns, selected, &order);
}
