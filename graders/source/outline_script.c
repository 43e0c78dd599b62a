/* The outline of Python and JavaScript, from the statements at a file's top level. */
#include "graders/source/outline.h"

#define DECLARING "import from export def class async function const let var pass"
#define COMPOUND "if for while with try"
#define MAX_TARGET 16

static gboolean starts_statement(const Source *source, gint64 at)
{
	const Token *token = source_token(source, at);
	const Token *before = source_token(source, at - 1);

	if (token->depth > 0 || (token->kind != TOKEN_WORD && !token_is(token, "( [")))
		return FALSE;
	if (token_is(before, ";"))
		return TRUE;
	if (source->language == LANGUAGE_PYTHON)
		return token->column == 0;
	if (before->kind == TOKEN_SYMBOL && at > 0)
		return token_is(before, "}") || (token_is(before, ") ]") && before->line < token->line);
	return before->line < token->line;
}

/* `a = `, `a.b = `, `a, b = ` or `a: int = `. */
static gboolean is_assignment(const Source *source, gint64 first)
{
	gint64 at = first + 1;

	while (at - first < MAX_TARGET && source_has(source, at, ". ,"))
		at += 2;
	if (source_has(source, at, "["))
		at = source_token(source, at)->partner + 1;
	return source_has(source, at, "= += :") && !source_has(source, first, "try else finally");
}

static Starts effect_of(const Source *source, gint64 first)
{
	if (source_has(source, first, DECLARING) || is_assignment(source, first))
		return STARTS_NOT;
	if (source->language == LANGUAGE_JAVASCRIPT)
		return STARTS_SURELY;
	if (source_has(source, first, COMPOUND))
		return source_has(source, first + 1, "__name__") ? STARTS_SURELY : STARTS_PERHAPS;
	/* A module that others import may well call `random.seed()`, but hardly `main()` or `print()`. */
	if (source_has(source, first + 1, "("))
		return STARTS_SURELY;
	return source_has(source, first + 1, ". [") || source_has(source, first, "( [") ? STARTS_PERHAPS
	                                                                                : STARTS_NOT;
}

static void add_variable(Outline *outline, const Source *source, gint64 first)
{
	gint64 name = first;

	while (source_has(source, name, "export const let var"))
		name++;
	if (source_token(source, name)->kind == TOKEN_WORD && source_has(source, name + 1, "= :"))
		g_hash_table_add(outline->assigned, token_text(source_token(source, name)));
}

static gboolean is_at_top(const Source *source, const Fact *definition)
{
	gint64 keyword = (gint64)definition->name_at - 1;

	if (source->language == LANGUAGE_JAVASCRIPT)
		return source_token(source, definition->name_at)->depth == 0;
	keyword -= source_has(source, keyword - 1, "async");
	return source_token(source, keyword)->column == 0;
}

static gboolean loads_by_name(const Source *source, gint64 at)
{
	if (source->language == LANGUAGE_PYTHON)
		return source_has(source, at, "importlib __import__ runpy pkgutil exec") ||
		       (source_has(source, at, "sys") && source_has(source, at + 2, "path"));
	return source_has(source, at, "require import") && source_has(source, at + 1, "(") &&
	       !(source_token(source, at + 2)->kind == TOKEN_STRING && source_has(source, at + 3, ")"));
}

void outline_add_script(Outline *outline, const Source *source)
{
	/* After a semicolon, Python is still in the block that the line began in. */
	gboolean is_indented = FALSE;
	/* What a loop, an `if` or a `try` at the top level prints, the file prints when it is run. */
	gboolean is_in_branch = FALSE;

	for (gint64 at = 0; at < source->tokens->len; at++) {
		const Token *token = source_token(source, at);

		if (source->language == LANGUAGE_PYTHON && token->depth == 0 &&
		    !source_has(source, at, ") ] }") && token->line > source_token(source, at - 1)->line)
			is_indented = token->column > 0;
		outline->loads_by_name |= loads_by_name(source, at);
		if (is_in_branch && source_has(source, at, "print input stdin stdout"))
			outline->starts = STARTS_SURELY;
		if (is_indented || !starts_statement(source, at))
			continue;

		Starts effect = effect_of(source, at);

		is_in_branch = effect == STARTS_PERHAPS || source_has(source, at, "else elif except finally");
		outline->starts = MAX(outline->starts, effect);
		add_variable(outline, source, at);
	}
	EACH (Fact, fact, source->facts)
		if ((fact->kind == FACT_FUNCTION || fact->kind == FACT_CLASS) && is_at_top(source, fact))
			g_hash_table_add(outline->defined, g_strdup(fact->name));
}
