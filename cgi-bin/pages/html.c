#include "cgi-bin/pages/html.h"

#include <string.h>

static gboolean takes_only_texts(const char *format)
{
	for (const char *sign = strchr(format, '%'); sign; sign = strchr(sign + 1, '%'))
		if (sign[1] != 's')
			return FALSE;
	return TRUE;
}

/* GLib's way formats everything three times, and a large table makes many calls. */
static void add_texts(GString *text, const char *format, va_list args)
{
	for (const char *sign = strchr(format, '%'); sign; sign = strchr(format, '%')) {
		const char *argument = va_arg(args, const char *);
		g_autofree char *escaped = g_markup_escape_text(argument ? argument : "", -1);

		g_string_append_len(text, format, sign - format);
		g_string_append(text, escaped);
		format = sign + strlen("%s");
	}
	g_string_append(text, format);
}

void html(Page *page, const char *format, ...)
{
	g_autofree char *formatted = NULL;
	va_list args;

	va_start(args, format);
	if (takes_only_texts(format)) {
		add_texts(page->text, format, args);
	} else {
		formatted = g_markup_vprintf_escaped(format, args);
		g_string_append(page->text, formatted);
	}
	va_end(args);
}

const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_get_text(object, key);

	return text ? text : "";
}

gboolean flag_of(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

const char *plural(double count)
{
	return count == 1 ? "" : "s";
}

char *view_address(const Request *request, const char *view, ...)
{
	GString *address = g_string_new(request->to_views);
	char separator = '?';
	va_list args;

	g_string_append(address, view);
	va_start(args, view);
	for (const char *name = va_arg(args, const char *); name; name = va_arg(args, const char *)) {
		const char *value = va_arg(args, const char *);

		if (!value)
			continue;
		g_string_append_printf(address, "%c%s=", separator, name);
		g_string_append_uri_escaped(address, value, NULL, FALSE);
		separator = '&';
	}
	va_end(args);
	return g_string_free(address, FALSE);
}

void html_link(Page *page, const char *text, char *address)
{
	html(page, "<a href=\"%s\" dir=\"auto\">%s</a>", address, text);
	g_free(address);
}

void html_time(Page *page, const char *moment)
{
	g_autoptr(GDateTime) utc = moment ? g_date_time_new_from_iso8601(moment, NULL) : NULL;

	if (!utc)
		return;

	g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, page->zone);
	g_autofree char *text = g_date_time_format(local, "%a %-d %b %Y, %R %Z");

	html(page, "<time datetime=\"%s\" data-offset=\"%d\">%s</time>", moment,
	     (int)(g_date_time_get_utc_offset(local) / G_TIME_SPAN_MINUTE), text);
}

void html_percent(Page *page, const json_t *percentage)
{
	if (json_is_number(percentage))
		html(page, "%.4g%%", report_short_percentage(json_number_value(percentage)));
	else
		html(page, "–");
}

void html_size(Page *page, double bytes)
{
	g_autofree char *size = g_format_size((guint64)bytes);

	html(page, "%s", size);
}

void html_tag(Page *page, const char *tone, const char *text)
{
	html(page, " <span class=\"tag %s\">%s</span>", tone, text);
}

void html_notice(Page *page, const char *tone, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	html(page, "<p class=\"notice %s\">%s</p>", tone, text);
}

void html_code(Page *page, const char *text)
{
	/* A newline right after the tag is no part of the text. */
	html(page, "<pre>\n%s</pre>", text);
}

void html_progress(Page *page, double done, double total, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	html(page, "<p role=\"status\">%s</p><progress aria-label=\"Progress\"", text);
	if (total > 0)
		html(page, " value=\"%.0f\" max=\"%.0f\"", done, total);
	html(page, "></progress>");
}
