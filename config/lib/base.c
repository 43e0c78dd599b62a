#include "config/lib/base.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

gboolean fail(GError **error, Fault fault, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(FAULT, (int)fault, format, args));
	va_end(args);
	return FALSE;
}

gboolean fail_errno(GError **error, const char *format, ...)
{
	const char *cause = g_strerror(errno);
	va_list args;

	va_start(args, format);
	g_autofree char *operation = g_strdup_vprintf(format, args);
	va_end(args);
	return fail(error, FAULT_SERVICE, "%s: %s", operation, cause);
}

Fault fault_of(const GError *error)
{
	return error->domain == FAULT ? (Fault)error->code : FAULT_SERVICE;
}

void program_begin(const char *name)
{
	g_set_prgname(name);
	setlocale(LC_CTYPE, "C.UTF-8");
	json_set_alloc_funcs(g_malloc, g_free);
	/* Before any thread needs it. */
	json_object_seed(0);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	fprintf(stderr, "%s: %s\n", g_get_prgname(), g_strchomp(message));
}

void log_event(const char *event, json_t *fields)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *time = g_date_time_format_iso8601(now);
	json_auto_t *line = json_pack("{s:s, s:s}", "time", time, "event", event);

	json_object_update_new(line, fields);

	g_autofree char *text = json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));

	fprintf(stderr, "%s\n", text);
}

json_t *milliseconds_since(gint64 start)
{
	return json_real((double)(g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND);
}

json_t *count_or_null(guint64 count)
{
	return count ? json_integer((json_int_t)count) : NULL;
}

char *time_in_zone(const char *moment, const char *zone)
{
	if (!moment)
		return NULL;

	g_autoptr(GTimeZone) place = g_time_zone_new_identifier(zone);
	g_autoptr(GDateTime) utc = g_date_time_new_from_iso8601(moment, NULL);
	g_autoptr(GDateTime) local = utc && place ? g_date_time_to_timezone(utc, place) : NULL;

	return local ? g_date_time_format(local, "%F %T %Z") : g_strdup(moment);
}

const char *bytes_text(GBytes *bytes, gsize *size)
{
	const char *text = g_bytes_get_data(bytes, size);

	return text ? text : "";
}

GBytes *bytes_from_text(const char *text)
{
	return g_bytes_new(text, strlen(text));
}

GBytes *bytes_unix_text(GBytes *bytes)
{
	gsize size, narrow_size;
	const char *text = bytes_text(bytes, &size);
	gboolean is_wide = size >= 2 && memcmp(text, "\xff\xfe", 2) == 0;
	g_autofree char *narrow =
		is_wide ? g_convert(text, (gssize)size, "UTF-8", "UTF-16LE", NULL, &narrow_size, NULL) : NULL;

	if (narrow) {
		text = narrow;
		size = narrow_size;
	}

	gsize bom = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;

	if ((!bom && !memchr(text, '\r', size)) || memchr(text, '\0', size))
		return g_bytes_ref(bytes);

	char *plain = g_malloc(size);
	gsize length = 0;

	for (gsize i = bom; i < size; i++)
		if (text[i] != '\r' || i + 1 == size || text[i + 1] != '\n')
			plain[length++] = text[i];
	return g_bytes_new_take(plain, length);
}

/* Not by O_TMPFILE, which overlayfs lacks before Linux 6.10. */
int open_nameless(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, ".gradespool-XXXXXX", NULL);
	int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0)
		unlink(path);
	return fd;
}
