/*
 * What a source file says, by its tokens. That takes no compiler, works on code that does not build, and is
 * never misled by a comment or a string. It does not know types or scopes: a name is only a name.
 */
#pragma once

#include "config/lib/span.h"
#include "graders/source/language.h"

typedef enum { TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SYMBOL, TOKEN_HEADER } TokenKind;

typedef struct {
	TokenKind kind;
	Span text;
	guint line, column;
	guint depth;   /* brackets that are open around it */
	guint partner; /* of an opening bracket: the index of the one that closes it, or else of the last
	                  token */
	gboolean in_macro;
	gboolean starts_line; /* a line that a backslash carries on is one line */
} Token;

typedef enum {
	FACT_CALL, /* with what qualifies it, as in os.path.join or std::sort */
	FACT_INCLUDE,
	FACT_IMPORT,
	FACT_LOOP,
	FACT_WORD, /* any name, keyword or operator; these are the tokens, and not in `facts` */
	FACT_COMMENT,
	FACT_FUNCTION,
	FACT_CLASS, /* at the top level */
	FACT_PACKAGE,
} FactKind;

typedef struct {
	FactKind kind;
	char *name;
	guint line;
	guint first, last; /* tokens; a function's are those of its body */
	guint name_at;     /* the token that names it */
} Fact;

typedef struct Source {
	Language language;
	GBytes *content;     /* which tokens point into; it may be a copy of what was read */
	GArray *line_starts; /* in translated content, where each written line after the first starts; or NULL
	                      */
	GArray *tokens;
	GPtrArray *facts;
} Source;

#define INCLUDE_DIRECTIVES "include include_next import"

/* Past this, a file is data or generated, and its tokens would take far more memory than it does. */
#define SOURCE_MAX_SIZE (4 * MIB)

Source *source_read(const File *file);
Source *source_read_text(GBytes *content, Language language);
/* For translate.c. `line_starts` is referenced, and may be NULL. */
Source *source_read_lines(GBytes *content, Language language, GArray *line_starts);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* The first of that kind and, unless it is NULL, that name. */
const Fact *source_find(const Source *source, FactKind kind, const char *name);
gboolean source_mentions(const Source *source, const char *word);

/* tokens.c */

/* An index outside the file gives a token that is nothing. */
const Token *source_token(const Source *source, gint64 index);
/* `texts` is a space-separated list. */
gboolean token_is(const Token *token, const char *texts);
gboolean source_has(const Source *source, gint64 index, const char *texts);
char *token_text(const Token *token);
/* Both take `name`. */
Fact *fact_new(FactKind kind, char *name, guint line, guint token);
Fact *source_add_fact(Source *source, FactKind kind, char *name, guint line, guint token);
void fact_free(gpointer fact);

/* translate.c */

/*
 * Reads it as its compiler would: with spliced lines joined, and digraphs and escapes in their plain form.
 * Lines keep their numbers, but a token's text may not be what the file has.
 */
Source *source_read_translated(GBytes *content, Language language, gboolean has_trigraphs);
gboolean source_has_trigraphs(const Source *source);

/* lexer.c: fills `tokens`, and adds the comments to `facts`. */
void source_tokenize(Source *source);
