/* One lexer for C, C++, Java, JavaScript and Python. It accepts any bytes, in one pass. */
#include "graders/source/source.h"

#include <string.h>

#define MAX_INTERPOLATION_DEPTH 32

typedef struct {
	Source *source;
	const char *at, *end;
	const char *counted, *line_start; /* lines are counted up to `counted` */
	guint line;
	GArray *open; /* indexes of the brackets that are open */
	gboolean in_macro;
	int interpolations;
} Lexer;

static gboolean is_c(const Lexer *lexer)
{
	return lexer->source->language <= LANGUAGE_CPP;
}

static gboolean looking_at(const Lexer *lexer, const char *text)
{
	gsize length = strlen(text);

	return (gsize)(lexer->end - lexer->at) >= length && memcmp(lexer->at, text, length) == 0;
}

static gboolean is_word_character(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c == '$' || (guchar)c >= 0x80;
}

static void count_lines_to(Lexer *lexer, const char *place)
{
	for (; lexer->counted < place; lexer->counted++) {
		if (*lexer->counted == '\n') {
			lexer->line++;
			lexer->line_start = lexer->counted + 1;
		}
	}
}

static const Token *last_token(const Lexer *lexer, int back)
{
	return source_token(lexer->source, (gint64)lexer->source->tokens->len - back);
}

static void add_token(Lexer *lexer, TokenKind kind, const char *start, const char *end)
{
	GArray *tokens = lexer->source->tokens, *open = lexer->open;
	gboolean is_symbol = kind == TOKEN_SYMBOL;

	count_lines_to(lexer, start);
	if (is_symbol && strchr(")]}", *start) && open->len) {
		g_array_index(tokens, Token, g_array_index(open, guint, open->len - 1)).partner = tokens->len;
		g_array_set_size(open, open->len - 1);
	}
	g_array_append_vals(tokens,
	                    &(Token){.kind = kind,
	                             .text = {start, end},
	                             .line = lexer->line,
	                             .column = start - lexer->line_start,
	                             .depth = open->len,
	                             .partner = 0,
	                             .in_macro = lexer->in_macro},
	                    1);
	if (is_symbol && strchr("([{", *start))
		g_array_append_vals(open, &(guint){tokens->len - 1}, 1);
}

static void add_comment(Lexer *lexer, const char *start)
{
	count_lines_to(lexer, start);
	source_add_fact(lexer->source, FACT_COMMENT, g_utf8_make_valid(start, lexer->at - start), lexer->line,
	                lexer->source->tokens->len);
}

static void skip_past(Lexer *lexer, const char *closer)
{
	const char *found = memmem(lexer->at, lexer->end - lexer->at, closer, strlen(closer));

	lexer->at = found ? found + strlen(closer) : lexer->end;
}

/* Up to its newline. In C, a backslash carries a line on, even that of a comment. */
static void skip_line(Lexer *lexer)
{
	while (lexer->at < lexer->end && *lexer->at != '\n')
		lexer->at += is_c(lexer) && looking_at(lexer, "\\\n") ? 2 : 1;
}

static gboolean lex_comment(Lexer *lexer)
{
	const char *start = lexer->at;
	gboolean python = lexer->source->language == LANGUAGE_PYTHON;

	if (looking_at(lexer, python ? "#" : "//")) {
		skip_line(lexer);
	} else if (!python && looking_at(lexer, "/*")) {
		lexer->at += 2;
		skip_past(lexer, "*/");
	} else {
		return FALSE;
	}
	add_comment(lexer, start);
	return TRUE;
}

static void lex_next(Lexer *lexer);

/* The code in f"{...}" or `${...}`, from its brace to the one that closes it. */
static void lex_interpolation(Lexer *lexer)
{
	guint depth = lexer->open->len;

	lexer->interpolations++;
	do {
		/* What follows a colon is a format, where # starts no comment. */
		if (*lexer->at == ':' && lexer->open->len == depth + 1 &&
		    lexer->source->language == LANGUAGE_PYTHON)
			while (lexer->at + 1 < lexer->end && !strchr("{}\n", *lexer->at))
				lexer->at++;
		lex_next(lexer);
	} while (lexer->at < lexer->end && lexer->open->len > depth);
	lexer->interpolations--;
}

/* `opener` is what starts code within it, or NULL. */
static void lex_string(Lexer *lexer, const char *opener)
{
	const char *start = lexer->at;
	char quote[] = {*start, *start, *start, '\0'};
	gboolean python = lexer->source->language == LANGUAGE_PYTHON;
	gboolean triple = (python || lexer->source->language == LANGUAGE_JAVA) && looking_at(lexer, quote);
	gboolean is_docstring =
		python && triple && (last_token(lexer, 1)->line == 0 || token_is(last_token(lexer, 1), ":"));
	guint index = lexer->source->tokens->len;

	quote[triple ? 3 : 1] = '\0';
	lexer->at += strlen(quote);
	add_token(lexer, TOKEN_STRING, start, lexer->at);
	while (lexer->at < lexer->end && !looking_at(lexer, quote) &&
	       (triple || *start == '`' || *lexer->at != '\n')) {
		if (opener && looking_at(lexer, opener) && !looking_at(lexer, "{{") &&
		    lexer->interpolations < MAX_INTERPOLATION_DEPTH) {
			lexer->at += strlen(opener) - 1;
			lex_interpolation(lexer);
		} else {
			gboolean pair = *lexer->at == '\\' || (opener && python && looking_at(lexer, "{{"));

			lexer->at += pair && lexer->at + 1 < lexer->end ? 2 : 1;
		}
	}
	lexer->at += looking_at(lexer, quote) ? strlen(quote) : 0;
	g_array_index(lexer->source->tokens, Token, index).text.end = lexer->at;
	if (is_docstring && !opener)
		add_comment(lexer, start);
}

static void lex_raw_string(Lexer *lexer)
{
	const char *start = lexer->at++;

	while (lexer->at < lexer->end && *lexer->at != '(' && lexer->at - start <= 16)
		lexer->at++;

	g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)(lexer->at - start - 1), start + 1);

	skip_past(lexer, closer);
	add_token(lexer, TOKEN_STRING, start, lexer->at);
}

static void lex_word(Lexer *lexer)
{
	Token word = {.text.start = lexer->at};

	while (lexer->at < lexer->end && is_word_character(*lexer->at))
		lexer->at++;
	word.text.end = lexer->at;
	if (is_c(lexer) && looking_at(lexer, "\"") && token_is(&word, "R LR uR UR u8R"))
		lex_raw_string(lexer);
	else if (lexer->source->language == LANGUAGE_PYTHON &&
	         (looking_at(lexer, "\"") || looking_at(lexer, "'")) &&
	         token_is(&word, "f F rf fr rF Fr Rf fR RF FR r R b B u U rb br"))
		lex_string(lexer, memchr(word.text.start, 'f', span_size(word.text)) ||
		                                  memchr(word.text.start, 'F', span_size(word.text))
		                          ? "{"
		                          : NULL);
	else
		add_token(lexer, TOKEN_WORD, word.text.start, word.text.end);
}

static void lex_number(Lexer *lexer)
{
	const char *start = lexer->at;

	/* C++ writes 1'000. */
	while (lexer->at < lexer->end && (g_ascii_isalnum(*lexer->at) || *lexer->at == '.' ||
	                                  *lexer->at == '_' || (is_c(lexer) && *lexer->at == '\'')))
		lexer->at++;
	add_token(lexer, TOKEN_NUMBER, start, lexer->at);
}

/* In JavaScript a slash starts a regular expression wherever a value cannot have just ended. */
static gboolean lex_pattern(Lexer *lexer)
{
	const Token *before = last_token(lexer, 1);
	const char *start = lexer->at;
	gboolean in_class = FALSE;

	if (before->line &&
	    (before->kind == TOKEN_SYMBOL ? token_is(before, ") ] } ++ --")
	                                  : !token_is(before, "return typeof case of in else yield await")))
		return FALSE;
	for (lexer->at++; lexer->at < lexer->end && *lexer->at != '\n' && (in_class || *lexer->at != '/');
	     lexer->at++) {
		in_class = *lexer->at == '[' || (in_class && *lexer->at != ']');
		lexer->at += *lexer->at == '\\' && lexer->at + 1 < lexer->end;
	}
	lexer->at += lexer->at < lexer->end;
	add_token(lexer, TOKEN_STRING, start, lexer->at);
	return TRUE;
}

/* `#if 0` is how C comments out code that holds comments. */
static void skip_disabled_block(Lexer *lexer)
{
	for (int depth = 1; depth > 0 && lexer->at < lexer->end;) {
		skip_past(lexer, "\n");
		while (looking_at(lexer, " ") || looking_at(lexer, "\t"))
			lexer->at++;
		if (!looking_at(lexer, "#"))
			continue;
		for (lexer->at++; looking_at(lexer, " ") || looking_at(lexer, "\t");)
			lexer->at++;
		depth += looking_at(lexer, "if");
		depth -= looking_at(lexer, "endif") || (depth == 1 && looking_at(lexer, "el"));
	}
	skip_line(lexer);
}

static gboolean lex_directive_operand(Lexer *lexer)
{
	const char *start = lexer->at;

	if (!is_c(lexer) || !token_is(last_token(lexer, 2), "#"))
		return FALSE;
	if (token_is(last_token(lexer, 1), "include include_next") && (*start == '<' || *start == '"')) {
		for (lexer->at++; lexer->at < lexer->end && !strchr(">\"\n", *lexer->at);)
			lexer->at++;
		add_token(lexer, TOKEN_HEADER, start + 1, lexer->at);
		lexer->at += lexer->at < lexer->end && *lexer->at != '\n';
		return TRUE;
	}
	if (!token_is(last_token(lexer, 1), "if") || *start != '0' ||
	    !(looking_at(lexer, "0\n") || looking_at(lexer, "0 /") || looking_at(lexer, "0 \n")))
		return FALSE;
	skip_disabled_block(lexer);
	return TRUE;
}

static void lex_symbol(Lexer *lexer)
{
	static const char *const longer[] = {"===", "!==", "<<=", "...", "::", "->", "=>", "?.",
	                                     "++",  "--",  "==",  "!=",  "<=", ">=", "&&", "||",
	                                     "<<",  "+=",  "-=",  "*=",  "/=", "%=", "//"};
	const char *start = lexer->at;
	gsize length = lexer->source->language == LANGUAGE_PYTHON && looking_at(lexer, "**") ? 2 : 1;

	for (gsize i = 0; length == 1 && i < G_N_ELEMENTS(longer); i++)
		if (looking_at(lexer, longer[i]))
			length = strlen(longer[i]);
	lexer->at += length;
	add_token(lexer, TOKEN_SYMBOL, start, lexer->at);
}

static void lex_next(Lexer *lexer)
{
	char c = *lexer->at;
	gboolean javascript = lexer->source->language == LANGUAGE_JAVASCRIPT;

	if (looking_at(lexer, "\\\n")) {
		lexer->at += 2;
	} else if (g_ascii_isspace(c) || c == '\0') {
		lexer->in_macro &= c != '\n';
		lexer->at++;
	} else if (lex_comment(lexer) || lex_directive_operand(lexer) ||
	           (javascript && c == '/' && lex_pattern(lexer))) {
		return;
	} else if (c == '"' || c == '\'' || (javascript && c == '`')) {
		lex_string(lexer, c == '`' ? "${" : NULL);
	} else if (g_ascii_isdigit(c)) {
		lex_number(lexer);
	} else if (is_word_character(c)) {
		lex_word(lexer);
		/* After the macro's own name. */
		lexer->in_macro |= is_c(lexer) && token_is(last_token(lexer, 3), "#") &&
		                   token_is(last_token(lexer, 2), "define");
	} else {
		lex_symbol(lexer);
	}
}

void source_tokenize(Source *source)
{
	Span text = span_of_bytes(source->content);
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint));
	Lexer lexer = {.source = source,
	               .at = text.start,
	               .end = text.start + MIN(span_size(text), SOURCE_MAX_SIZE),
	               .counted = text.start,
	               .line_start = text.start,
	               .line = 1,
	               .open = open};

	while (lexer.at < lexer.end)
		lex_next(&lexer);
	for (guint i = 0; i < open->len; i++)
		g_array_index(source->tokens, Token, g_array_index(open, guint, i)).partner =
			source->tokens->len - 1;
}
