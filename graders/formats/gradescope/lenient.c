#include "graders/formats/gradescope/results.h"

#include <string.h>

static guint hex_unit(const char *at)
{
	char digits[5] = "";

	if (at[0] != '\\' || at[1] != 'u' || strspn(at + 2, G_CSET_DIGITS "abcdefABCDEF") < 4)
		return G_MAXUINT;
	memcpy(digits, at + 2, 4);
	return g_ascii_strtoull(digits, NULL, 16);
}

/* Each of these appends what `at` starts with, mended, and returns what follows. */

static const char *mend_escape(GString *out, const char *at)
{
	guint unit = hex_unit(at);
	gboolean is_pair = unit >= 0xd800 && unit < 0xdc00 && hex_unit(at + 6) >> 10 == 0xdc00 >> 10;

	if (unit != G_MAXUINT) {
		gboolean is_bad = unit == 0 || (!is_pair && unit >> 11 == 0xd800 >> 11);

		g_string_append_len(out, is_bad ? "\\ufffd" : at, is_pair ? 12 : 6);
		return at + (is_pair ? 12 : 6);
	}
	if (at[1] && strchr("\"\\/bfnrt", at[1])) {
		g_string_append_len(out, at, 2);
		return at + 2;
	}
	g_string_append(out, "\\\\");
	return at + 1;
}

static const char *mend_string(GString *out, const char *at)
{
	for (g_string_append_c(out, *at++); *at && *at != '"';) {
		if (*at == '\\')
			at = mend_escape(out, at);
		else if ((guchar)*at < ' ')
			g_string_append_printf(out, "\\u%04x", *at++);
		else
			g_string_append_c(out, *at++);
	}
	g_string_append_len(out, at, *at != '\0');
	return at + (*at != '\0');
}

static const char *mend_other(GString *out, const char *at)
{
	static const char *const no_numbers[] = {"NaN", "Infinity", "-Infinity"};

	if (g_str_has_prefix(at, "//"))
		return at + strcspn(at, "\n");
	if (g_str_has_prefix(at, "/*"))
		return strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
	for (gsize i = 0; i < G_N_ELEMENTS(no_numbers); i++) {
		/* As text, so that it is refused where a score is wanted. */
		if (g_str_has_prefix(at, no_numbers[i])) {
			g_string_append_printf(out, "\"%s\"", no_numbers[i]);
			return at + strlen(no_numbers[i]);
		}
	}
	if (*at == '.' && !(out->len && g_ascii_isdigit(out->str[out->len - 1])))
		g_string_append_c(out, '0');
	if (*at != ',' || !strchr("]}", at[1 + strspn(at + 1, " \t\r\n")]))
		g_string_append_c(out, *at);
	return at + 1;
}

json_t *results_parse(GBytes *content, GError **error)
{
	gsize size;
	const char *data = bytes_text(content, &size);
	g_autofree char *text = g_utf8_make_valid(data, (gssize)size);
	g_autoptr(GString) mended = g_string_sized_new(size);
	json_error_t problem;

	for (const char *at = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0); *at;)
		at = *at == '"' ? mend_string(mended, at) : mend_other(mended, at);

	json_auto_t *results = json_loadb(mended->str, mended->len, 0, &problem);

	if (json_is_object(results))
		return g_steal_pointer(&results);
	fail(error, FAULT_GRADER, "results.json is no JSON object: %s",
	     results ? "it is a list" : problem.text);
	return NULL;
}
