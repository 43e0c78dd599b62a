/* Access to a source's tokens and facts, for the lexer and for all that reads them. */
#include "graders/source/source.h"

#include <string.h>

const Token *source_token(const Source *source, gint64 index)
{
	static const char nothing[] = "";
	static const Token none = {TOKEN_SYMBOL, {nothing, nothing}};

	return index < 0 || index >= source->tokens->len ? &none
	                                                 : &g_array_index(source->tokens, Token, index);
}

gboolean token_is(const Token *token, const char *texts)
{
	gsize size = span_size(token->text);

	while (*texts) {
		gsize length = strcspn(texts, " ");

		if (length == size && memcmp(texts, token->text.start, size) == 0)
			return TRUE;
		texts += length + (texts[length] == ' ');
	}
	return FALSE;
}

gboolean source_has(const Source *source, gint64 index, const char *texts)
{
	return token_is(source_token(source, index), texts);
}

char *token_text(const Token *token)
{
	return g_strndup(token->text.start, span_size(token->text));
}

Fact *fact_new(FactKind kind, char *name, guint line, guint token)
{
	Fact *fact = g_new(Fact, 1);

	*fact = (Fact){
		.kind = kind, .name = name, .line = line, .first = token, .last = token, .name_at = token};
	return fact;
}

void fact_free(gpointer fact)
{
	g_free(((Fact *)fact)->name);
	g_free(fact);
}

Fact *source_add_fact(Source *source, FactKind kind, char *name, guint line, guint token)
{
	Fact *fact = fact_new(kind, name, line, token);

	g_ptr_array_add(source->facts, fact);
	return fact;
}
