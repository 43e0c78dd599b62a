/*
 * The output "is:-7" may be 7 after the label "is:-", or -7 after "is:". And "1 to 1025" may be 25 after a
 * prompt. The output cannot tell, but the strings in the student's code can.
 */
#include "graders/suite/labels.h"

#include "graders/source/source.h"
#include "graders/suite/run.h"

#define MAX_LABELS 32
#define MAX_STRING 400
/* What parts the pieces of a string that are printed as they stand: escapes, placeholders and quotes. */
#define BREAK "\\\\.|%[-+#\\d.]*[hlL]*[a-zA-Z]|\\$?\\{[^}]*\\}?|[\"'`]"
/* Any other dash or point may well be meant as part of the number, as in "Balance: -%d". */
#define LABEL "(:-|[a-z].*[ -]\\d+|(\\b(enter|input|type|give|please)\\b|\\?).*[-.,])$"

static void add_labels(GPtrArray *labels, const Source *source, const GRegex *breaks, const GRegex *label)
{
	for (guint i = 0; i < source->tokens->len; i++) {
		const Token *token = source_token(source, i);

		if (token->kind != TOKEN_STRING || span_size(token->text) > MAX_STRING)
			continue;

		g_autofree char *string = g_strndup(token->text.start, span_size(token->text));
		g_auto(GStrv) pieces = g_regex_split(breaks, string, 0);

		for (char **piece = pieces; *piece && labels->len < MAX_LABELS; piece++)
			if (g_regex_match(label, *piece, 0, NULL))
				g_ptr_array_add(labels, g_strdup(*piece));
	}
}

static char **find_labels(Run *run)
{
	g_autoptr(GRegex) breaks = g_regex_new(BREAK, G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) label = g_regex_new(LABEL, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GPtrArray) files = run_own_sources(run, NULL);
	GPtrArray *labels = g_ptr_array_new();

	EACH (File, file, files)
		add_labels(labels, run_source(run, file), breaks, label);
	g_ptr_array_add(labels, NULL);
	return (char **)g_ptr_array_free(labels, FALSE);
}

const char *const *labels_of(Run *run)
{
	if (!run)
		return NULL;
	if (!run->labels)
		run->labels = find_labels(run);
	return (const char *const *)run->labels;
}
