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
	gboolean at_line_start;
	gboolean is_disabled; /* by #if 0 */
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
	const GArray *starts = lexer->source->line_starts;
	gsize offset = place - span_of_bytes(lexer->source->content).start;

	for (; lexer->counted < place; lexer->counted++) {
		if (*lexer->counted == '\n') {
			lexer->line += !starts;
			lexer->line_start = lexer->counted + 1;
		}
	}
	while (starts && lexer->line <= starts->len &&
	       g_array_index(starts, gsize, lexer->line - 1) <= offset)
		lexer->line++;
}

static const Token *last_token(const Lexer *lexer, int back)
{
	return source_token(lexer->source, (gint64)lexer->source->tokens->len - back);
}

/* `text` is what the token at `start` means. */
static void add_token_as(Lexer *lexer, TokenKind kind, const char *start, Span text)
{
	GArray *tokens = lexer->source->tokens, *open = lexer->open;
	gboolean is_symbol = kind == TOKEN_SYMBOL;

	count_lines_to(lexer, start);
	if (is_symbol && strchr(")]}", *text.start) && open->len) {
		g_array_index(tokens, Token, g_array_index(open, guint, open->len - 1)).partner = tokens->len;
		g_array_set_size(open, open->len - 1);
	}
	g_array_append_vals(tokens,
	                    &(Token){.kind = kind,
	                             .text = text,
	                             .line = lexer->line,
	                             .column = start - lexer->line_start,
	                             .depth = open->len,
	                             .partner = 0,
	                             .in_macro = lexer->in_macro,
	                             .starts_line = lexer->at_line_start},
	                    1);
	lexer->at_line_start = FALSE;
	if (is_symbol && strchr("([{", *text.start))
		g_array_append_vals(open, &(guint){tokens->len - 1}, 1);
}

static void add_token(Lexer *lexer, TokenKind kind, const char *start, const char *end)
{
	add_token_as(lexer, kind, start, (Span){start, end});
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

/* Translated text has none left, and what looks like one is a backslash that ends a line. */
static gboolean at_splice(const Lexer *lexer)
{
	return !lexer->source->line_starts && looking_at(lexer, "\\\n");
}

static gboolean at_line_end(const Lexer *lexer)
{
	if (lexer->at == lexer->end || *lexer->at == '\n')
		return TRUE;
	return lexer->source->language == LANGUAGE_JAVASCRIPT &&
	       (looking_at(lexer, "\u2028") || looking_at(lexer, "\u2029"));
}

/* Up to its end. In C, a backslash carries a line on, even that of a comment. */
static void skip_line(Lexer *lexer)
{
	while (!at_line_end(lexer))
		lexer->at += is_c(lexer) && at_splice(lexer) ? 2 : 1;
}

/* JavaScript has three more ways to start one. */
static gboolean at_line_comment(const Lexer *lexer)
{
	if (lexer->source->language == LANGUAGE_PYTHON)
		return looking_at(lexer, "#");
	if (looking_at(lexer, "//"))
		return TRUE;
	return lexer->source->language == LANGUAGE_JAVASCRIPT &&
	       (looking_at(lexer, "<!--") ||
	        (lexer->at_line_start && (looking_at(lexer, "-->") || looking_at(lexer, "#!"))));
}

static gboolean lex_comment(Lexer *lexer)
{
	const char *start = lexer->at;
	gboolean python = lexer->source->language == LANGUAGE_PYTHON;

	if (at_line_comment(lexer)) {
		gboolean is_script_line = !python && looking_at(lexer, "#!");

		skip_line(lexer);
		if (is_script_line)
			return TRUE;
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

/* Whether a written line starts within that stretch of translated text. */
static gboolean was_spliced(const Lexer *lexer, const char *start, const char *end)
{
	const GArray *starts = lexer->source->line_starts;
	const char *text = span_of_bytes(lexer->source->content).start;
	guint low = 0, high = starts ? starts->len : 0;

	while (low < high) {
		guint middle = (low + high) / 2;
		const char *line = text + g_array_index(starts, gsize, middle);

		if (line <= start)
			low = middle + 1;
		else if (line >= end)
			high = middle;
		else
			return TRUE;
	}
	return FALSE;
}

static void lex_raw_string(Lexer *lexer)
{
	const char *start = lexer->at++;

	while (lexer->at < lexer->end && *lexer->at != '(' && lexer->at - start <= 16)
		lexer->at++;

	g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)(lexer->at - start - 1), start + 1);

	skip_past(lexer, closer);
	/* In a raw string, a backslash at a line's end joins nothing. */
	while (lexer->at < lexer->end && was_spliced(lexer, lexer->at - strlen(closer), lexer->at))
		skip_past(lexer, closer);
	add_token(lexer, TOKEN_STRING, start, lexer->at);
}

static void lex_word(Lexer *lexer)
{
	Token word = {.text.start = lexer->at};

	while (!at_line_end(lexer) && is_word_character(*lexer->at))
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

static gboolean continues_number(const Lexer *lexer)
{
	/* C++ writes 1'000. */
	if (*lexer->at == '\'')
		return is_c(lexer) && lexer->at + 1 < lexer->end && g_ascii_isalnum(lexer->at[1]);
	/* Python allows [1for x in y]. */
	if (lexer->source->language == LANGUAGE_PYTHON && looking_at(lexer, "for"))
		return FALSE;
	return g_ascii_isalnum(*lexer->at) || *lexer->at == '.' || *lexer->at == '_';
}

static void lex_number(Lexer *lexer)
{
	const char *start = lexer->at;

	while (lexer->at < lexer->end && continues_number(lexer))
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

/* Whether the last tokens are one of those directives, and then `operands` more on its line. */
static gboolean follows_directive(const Lexer *lexer, const char *names, int operands)
{
	const Token *hash = last_token(lexer, operands + 2);

	if (!is_c(lexer) || !hash->starts_line || !token_is(hash, "#") || lexer->at_line_start)
		return FALSE;
	for (int back = 1; back <= operands + 1; back++)
		if (last_token(lexer, back)->starts_line)
			return FALSE;
	return token_is(last_token(lexer, operands + 1), names);
}

/*
 * `#if 0` is how C comments out code that holds comments. The block is read like any other, since a comment
 * or a string in it can hide an #endif, and then its tokens are dropped.
 */
static void skip_disabled_block(Lexer *lexer)
{
	Source *source = lexer->source;
	/* Without the 0, so that the end of the next line does not start another block. */
	guint token_count = source->tokens->len - 1;
	guint fact_count = source->facts->len;
	g_autoptr(GArray) own_brackets = g_array_new(FALSE, FALSE, sizeof(guint));
	GArray *brackets = lexer->open;

	lexer->open = own_brackets;
	lexer->is_disabled = TRUE;
	for (int depth = 1; depth > 0 && lexer->at < lexer->end;) {
		guint before = source->tokens->len;

		lex_next(lexer);
		if (source->tokens->len == before)
			continue;
		depth += follows_directive(lexer, "if ifdef ifndef", 0);
		depth -= follows_directive(lexer, depth == 1 ? "endif else elif elifdef elifndef" : "endif",
		                           0);
	}
	lexer->is_disabled = FALSE;
	lexer->open = brackets;
	g_array_set_size(source->tokens, token_count);
	g_ptr_array_set_size(source->facts, (int)fact_count);
}

static void lex_line_end(Lexer *lexer)
{
	gboolean disables = !lexer->is_disabled && follows_directive(lexer, "if", 1) &&
	                    token_is(last_token(lexer, 1), "0");

	lexer->at += *lexer->at == '\n' ? 1 : strlen("\u2028");
	lexer->in_macro = FALSE;
	lexer->at_line_start = TRUE;
	if (disables)
		skip_disabled_block(lexer);
}

static gboolean lex_header(Lexer *lexer)
{
	const char *start = lexer->at;

	if ((*start != '<' && *start != '"') || !follows_directive(lexer, INCLUDE_DIRECTIVES, 0))
		return FALSE;
	lexer->at++;
	while (!at_line_end(lexer) && *lexer->at != (*start == '<' ? '>' : '"'))
		lexer->at++;
	add_token(lexer, TOKEN_HEADER, start + 1, lexer->at);
	lexer->at += !at_line_end(lexer);
	return TRUE;
}

/* Only in translated text, whose tokens need not point into it. */
static gboolean lex_digraph(Lexer *lexer)
{
	static const char *const digraphs[][2] = {
		{"%:", "#"}, {"<%", "{"}, {"%>", "}"}, {"<:", "["}, {":>", "]"}};

	if (!is_c(lexer) || !lexer->source->line_starts || looking_at(lexer, "<::"))
		return FALSE;
	for (gsize i = 0; i < G_N_ELEMENTS(digraphs); i++) {
		if (looking_at(lexer, digraphs[i][0])) {
			add_token_as(lexer, TOKEN_SYMBOL, lexer->at, span_of_text(digraphs[i][1]));
			lexer->at += 2;
			return TRUE;
		}
	}
	return FALSE;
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

	if (at_splice(lexer)) {
		lexer->at += 2;
	} else if (at_line_end(lexer)) {
		lex_line_end(lexer);
	} else if (g_ascii_isspace(c) || c == '\v' || c == '\0') {
		lexer->at++;
	} else if (lex_comment(lexer) || lex_header(lexer) || lex_digraph(lexer) ||
	           (javascript && c == '/' && lex_pattern(lexer))) {
		return;
	} else if (c == '"' || c == '\'' || (javascript && c == '`')) {
		lex_string(lexer, c == '`' ? "${" : NULL);
	} else if (g_ascii_isdigit(c)) {
		lex_number(lexer);
	} else if (is_word_character(c)) {
		lex_word(lexer);
		/* After the macro's own name. */
		lexer->in_macro |= follows_directive(lexer, "define", 1);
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
	               .at_line_start = TRUE,
	               .open = open};

	if (looking_at(&lexer, "\xef\xbb\xbf")) {
		lexer.at += 3;
		lexer.line_start = lexer.at;
	}
	while (lexer.at < lexer.end)
		lex_next(&lexer);
	for (guint i = 0; i < open->len; i++)
		g_array_index(source->tokens, Token, g_array_index(open, guint, i)).partner =
			source->tokens->len - 1;
}
