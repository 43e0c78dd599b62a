#include "graders/suite/explain/evidence.h"

char *evidence_match(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(regex, text, 0, &match))
		return NULL;
	return g_match_info_expand_references(match, "\\1", NULL);
}

gboolean evidence_says(const Evidence *evidence, const char *pattern)
{
	return g_regex_match_simple(pattern, evidence->said, G_REGEX_MULTILINE, 0);
}

char *holds_if(gboolean truth)
{
	return truth ? g_strdup("") : NULL;
}
