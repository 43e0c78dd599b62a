#include "graders/formats/gradescope/results.h"

#include <string.h>

/* Any other name in angle brackets is more likely a header or a template, and stays. */
#define BREAKING_TAGS "br|p|div|li|tr|h[1-6]|pre|hr|ul|ol|table|blockquote|details|summary"
#define OTHER_TAGS                                                                                           \
	"a|b|i|u|s|em|strong|code|tt|span|font|img|sub|sup|small|center|td|th|thead|tbody|script|style|iframe"

static char *replace(const char *text, const char *pattern, const char *replacement)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
	char *replaced = g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);

	return replaced ? replaced : g_strdup(text);
}

static char *from_html(const char *html)
{
	static const char *const entities[][2] = {{"&lt;", "<"},  {"&gt;", ">"},   {"&quot;", "\""},
	                                          {"&#39;", "'"}, {"&#x27;", "'"}, {"&nbsp;", " "},
	                                          {"&amp;", "&"}};
	g_autofree char *broken = replace(html, "(?:</?(?:" BREAKING_TAGS ")(?:\\s[^<>]*+)?/?>\\n?)++", "\n");
	g_autofree char *bare = replace(broken, "</?(?:" OTHER_TAGS ")(?:\\s[^<>]*+)?/?>", "");
	GString *text = g_string_sized_new(strlen(bare));

	for (const char *at = g_strstrip(bare); *at;) {
		gsize i = 0;

		while (i < G_N_ELEMENTS(entities) && !g_str_has_prefix(at, entities[i][0]))
			i++;
		g_string_append_c(text, i < G_N_ELEMENTS(entities) ? *entities[i][1] : *at);
		at += i < G_N_ELEMENTS(entities) ? strlen(entities[i][0]) : 1;
	}
	return g_string_free(text, FALSE);
}

char *results_plain_text(const char *text, const char *format)
{
	if (g_strcmp0(format, "html") == 0 || g_strcmp0(format, "simple_format") == 0)
		return from_html(text);
	return g_strcmp0(format, "ansi") == 0 ? replace(text, "\033\\[[0-9;]*+[a-z]", "") : g_strdup(text);
}
