/*
 * What pages are built from. Every text that is not ours goes through `html`, or a helper that calls it, and
 * is escaped there.
 *
 * A link opens /pages/SCOPE/TOKEN, and its other pages are *views* below that: TOKEN/job?job=…. Pages refer
 * to each other by relative addresses, so they need no cookie and work in a frame and under any prefix.
 */
#pragma once

#include "cgi-bin/http/request.h"
#include "graders/report/report.h"

typedef struct {
	Request *request;
	GString *text;
	GTimeZone *zone; /* the course's */
	guint fields;    /* so far, for their ids */
} Page;

/* html.c */

/* Like printf, with each argument escaped for text and for quoted attributes. */
void html(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* An object's text, or "" if it has none. */
const char *text_of(const json_t *object, const char *key);
gboolean flag_of(const json_t *object, const char *key);
/* "s", unless it is 1. */
const char *plural(double count);

/* A view's address. The rest are names and values for its query, up to a NULL name. NULL values are left out.
 */
char *view_address(const Request *request, const char *view, ...) G_GNUC_NULL_TERMINATED;
/* Takes `address`. */
void html_link(Page *page, const char *text, char *address);
#define html_view_link(page, text, ...)                                                                      \
	html_link(page, text, view_address((page)->request, __VA_ARGS__, NULL))

/* A time of RFC 3339, in the course's zone. The script adds the reader's own. Nothing for NULL. */
void html_time(Page *page, const char *moment);
/* A dash unless it is a number. */
void html_percent(Page *page, const json_t *percentage);
void html_size(Page *page, double bytes);
/* `tone` is good, bad, warn or plain. */
void html_tag(Page *page, const char *tone, const char *text);
void html_notice(Page *page, const char *tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Text whose columns matter. It scrolls, and never wraps. */
void html_code(Page *page, const char *text);
/* The line that a live page keeps current. With no `total`, its bar only shows that something is going on. */
void html_progress(Page *page, double done, double total, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* layout.c */

typedef struct {
	const char *title;
	const char *assignment; /* that the page belongs to, for the way back; or NULL */
	gboolean is_live;       /* it fetches itself again until it no longer is */
	gboolean is_wide;
} Layout;

/* Writes all up to and with the heading. */
Page *page_begin(Request *request, Layout layout);
/* Takes `page`. */
void page_send(Page *page, int status);
void page_error(Request *request, int status, const char *message);
/* Answers 303. Takes `address`. */
void page_redirect(Request *request, char *address);
/* Of a link's caller. */
gboolean caller_is(const Request *request, const char *role);
gboolean caller_has_scope(const Request *request, const char *scope);
/* That parameter of the query, or else the link's subject, or else "". */
const char *page_subject(const Request *request, const char *name);

/* controls.c: forms. Each posts to the address of its own page. */

typedef struct {
	const char *label, *name;
	const char *type;  /* of an <input>; text if NULL */
	const char *value; /* or NULL. A checkbox is ticked unless it is NULL */
	const char *hint;
	const char *const *choices; /* for a <select>: values and labels in turn, up to a NULL */
	gboolean is_required;
} Control;

/* `action` tells the forms of one page apart. Each has `once`, which is new whenever it is shown. */
void html_form_begin(Page *page, const char *action);
void html_hidden(Page *page, const char *name, const char *value);
void html_control(Page *page, Control control);
/* Where files or a folder are chosen or dropped. */
void html_file_picker(Page *page, const char *label);
/* `name` and `value` may be NULL. */
void html_button(Page *page, const char *label, const char *name, const char *value, gboolean is_main);
void html_form_end(Page *page, const char *button);

/* table.c */

typedef struct {
	const char *heading;
	const char *key;                             /* of the row's value, which also sorts; or NULL */
	void (*cell)(Page *page, const json_t *row); /* in place of that value; or NULL */
	gboolean is_number;
} Column;

/* `columns` end with an empty one, and the first names each row. With no rows, it says `if_empty`. */
void html_table(Page *page, const char *label, const Column *columns, const json_t *rows,
                const char *if_empty);
/* The same, searched and sorted as the query's `q` and `sort` ask. It keeps the `id` of its view. */
void html_sorted_table(Page *page, const char *label, const Column *columns, const json_t *rows,
                       const char *view);
void html_search_form(Page *page, const char *view, const char *id);

/* diff.c: lines that start with "- ", "+ " or two spaces. With `is_verdict`, those with a plus are wrong. */
void html_diff(Page *page, const char *text, gboolean is_verdict);

/* markdown.c: relative addresses in it lead to the assignment's handout. */
void html_markdown(Page *page, const char *text, const char *assignment);
