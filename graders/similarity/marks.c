/* Turns texts into symbols, and symbols into marks. A disguise should change as few of them as possible. */
#include "graders/similarity/marks.h"

#include "graders/similarity/dead.h"
#include "graders/similarity/similarity.h"

#include <string.h>

#define FNV_BASIS 2166136261U
#define FNV_PRIME 16777619U
#define COMMENT_WORDS 3

/* Symbols that stand for no text of their own. */
enum { ANY_NAME = 1, ANY_STRING, STATEMENT_END };

typedef enum { ROLE_NAME, ROLE_KEYWORD, ROLE_TYPE, ROLE_MODIFIER } Role;

#define SHARED_KEYWORDS "if else for while break continue return "
#define BRACE_KEYWORDS SHARED_KEYWORDS "do switch case default true false "
#define OBJECT_KEYWORDS BRACE_KEYWORDS "try catch throw new this "
#define NUMBER_TYPES "void char short int long float double "

/* For each language, the words of each role. A type here is any keyword that may start a declaration. */
static const char *const reserved[][ROLE_MODIFIER + 1] = {
	[LANGUAGE_C] = {"", BRACE_KEYWORDS "goto sizeof NULL nullptr",
                        NUMBER_TYPES "bool unsigned signed struct union enum typedef auto define",
                        "static const inline extern register"},
	[LANGUAGE_CPP] = {"",
                          OBJECT_KEYWORDS "goto sizeof NULL nullptr delete template operator cin cout endl",
                          NUMBER_TYPES "bool unsigned signed struct union enum typedef auto define class",
                          "static const inline extern register constexpr public private protected"},
	[LANGUAGE_PYTHON] = {"",
                             SHARED_KEYWORDS
                             "elif try except finally raise with as in is not and or lambda yield "
                             "await assert del pass global nonlocal True False None",
                             "def class", ""},
	[LANGUAGE_JAVA] = {"",
                           OBJECT_KEYWORDS "finally throws extends implements instanceof super null assert",
                           NUMBER_TYPES "boolean byte class interface enum var String",
                           "static final public private protected"},
	[LANGUAGE_JAVASCRIPT] = {"",
                                 OBJECT_KEYWORDS
                                 "finally extends instanceof typeof in of delete yield await super "
                                 "null undefined",
                                 "function class", "var let const static export"},
};

/* How a submission uses a name, in all its files. */
typedef struct {
	guint count;
	gboolean is_function; /* that it defines */
	gboolean is_value;    /* it stands somewhere with no dot before it and no call after it */
} Usage;

typedef struct {
	Reading reading;
	GHashTable *usages; /* by the name's hash */
	const File *file;
	const Source *source;
	const guint8 *is_dead; /* for each of its tokens */
	guint run;             /* symbols since the last place that no mark spans */
} Reader;

static guint32 hash_span(Span text)
{
	guint32 hash = FNV_BASIS;

	for (const char *at = text.start; at < text.end; at++)
		hash = (hash ^ (guchar)*at) * FNV_PRIME;
	return hash;
}

static guint32 hash_more(guint32 hash, guint32 more)
{
	guint64 product = ((guint64)hash << 32 | more) * 0x9e3779b97f4a7c15;

	return ((product ^ product >> 32) * 0x9e3779b97f4a7c15) >> 32;
}

static GHashTable *roles_new(Language language)
{
	GHashTable *roles = g_hash_table_new(NULL, NULL);

	for (Role role = ROLE_KEYWORD; role <= ROLE_MODIFIER; role++)
		for (Span rest = span_of_text(reserved[language][role]); span_size(rest);)
			g_hash_table_insert(roles, GUINT_TO_POINTER(hash_span(span_next_token(&rest))),
			                    GUINT_TO_POINTER(role));
	return roles;
}

static Role role_of(const Source *source, const Token *word)
{
	static GHashTable *roles[LANGUAGE_NONE];

	if (g_once_init_enter(&roles[source->language]))
		g_once_init_leave(&roles[source->language], roles_new(source->language));
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(roles[source->language], GUINT_TO_POINTER(hash_span(word->text))));
}

static gboolean is_name(const Source *source, const Token *token)
{
	return token->kind == TOKEN_WORD && role_of(source, token) == ROLE_NAME;
}

static gboolean is_sign(const Token *token, char sign)
{
	return span_size(token->text) == 1 && *token->text.start == sign;
}

static gboolean is_member(const Source *source, gint64 at)
{
	const Token *before = source_token(source, at - 1);

	return before->kind == TOKEN_SYMBOL && token_is(before, ". -> :: ?.");
}

static Usage *usage_of(Reader *reader, const Token *name)
{
	gpointer key = GUINT_TO_POINTER(hash_span(name->text));
	Usage *usage = g_hash_table_lookup(reader->usages, key);

	if (!usage) {
		usage = g_new0(Usage, 1);
		g_hash_table_insert(reader->usages, key, usage);
	}
	return usage;
}

/* For a name that a bracket follows: a type stands before it, or a body after its parameters. */
static gboolean is_definition(const Source *source, gint64 at)
{
	const Token *before = source_token(source, at - 1);
	const Token *after = source_token(source, source_token(source, at + 1)->partner + 1);

	if (source->language == LANGUAGE_PYTHON)
		return token_is(before, "def class");
	if (before->kind == TOKEN_WORD && role_of(source, before) == ROLE_TYPE)
		return TRUE;
	return token_is(after, source->language == LANGUAGE_JAVASCRIPT ? "{" : "{ throws const override");
}

static void note_usages(Reader *reader, const Source *source, const guint8 *is_dead)
{
	for (gint64 at = 0; at < source->tokens->len; at++) {
		if (is_dead[at] || !is_name(source, source_token(source, at)))
			continue;

		Usage *usage = usage_of(reader, source_token(source, at));

		usage->count++;
		if (is_sign(source_token(source, at + 1), '('))
			usage->is_function |= is_definition(source, at);
		else
			usage->is_value |= !is_member(source, at);
	}
}

/* Such a name cannot be changed, and so is kept. */
static gboolean calls_library(Reader *reader, gint64 at)
{
	if (!is_sign(source_token(reader->source, at + 1), '('))
		return FALSE;

	const Usage *usage = usage_of(reader, source_token(reader->source, at));

	return !usage->is_function && (!usage->is_value || is_member(reader->source, at));
}

static void add_mark(Reader *reader, MarkKind kind, guint32 hash)
{
	Mark mark = {.key = hash_more(hash, kind) << 2 | kind, .last = reader->reading.symbols->len - 1};

	g_array_append_val(reader->reading.marks, mark);
}

static void add_symbol(Reader *reader, guint32 detail, guint32 shape, guint line)
{
	GArray *symbols = reader->reading.symbols;
	Symbol symbol = {.detail = detail, .shape = shape, .file = reader->file, .line = line};
	guint32 passage = 0;

	g_array_append_val(symbols, symbol);
	reader->run++;

	const Symbol *last = &g_array_index(symbols, Symbol, symbols->len - 1);

	add_mark(reader, MARK_DETAIL, detail);
	if (reader->run > 1 && last[-1].detail != STATEMENT_END)
		add_mark(reader, MARK_DETAIL, hash_more(last[-1].detail, detail));
	if (reader->run < PASSAGE_LENGTH)
		return;
	for (int back = 0; back < PASSAGE_LENGTH; back++)
		passage = hash_more(passage, last[-back].shape);
	add_mark(reader, MARK_PASSAGE, passage);
}

static void end_statement(Reader *reader)
{
	const GArray *symbols = reader->reading.symbols;
	const Symbol *last = reader->run ? &g_array_index(symbols, Symbol, symbols->len - 1) : NULL;

	if (last && last->detail != STATEMENT_END)
		add_symbol(reader, STATEMENT_END, STATEMENT_END, last->line);
}

/* Takes the next word off `rest`, and hashes it in lower case. Adds the lines that it passes to `line`. */
static gboolean next_word(Span *rest, guint32 *hash, guint *line)
{
	const char *at = rest->start;

	for (; at < rest->end && !g_ascii_isalnum(*at) && (guchar)*at < 0x80; at++)
		*line += *at == '\n';
	if (at == rest->end)
		return FALSE;
	for (*hash = FNV_BASIS; at < rest->end && (g_ascii_isalnum(*at) || (guchar)*at >= 0x80); at++)
		*hash = (*hash ^ (guchar)g_ascii_tolower(*at)) * FNV_PRIME;
	rest->start = at;
	return TRUE;
}

static void read_words(Reader *reader)
{
	Span rest = span_of_bytes(reader->file->content);
	guint line = 1;

	for (guint32 word; next_word(&rest, &word, &line);)
		add_symbol(reader, word, word, line);
}

static void read_comment(Reader *reader, const char *text)
{
	Span rest = span_of_text(text);
	guint32 words[COMMENT_WORDS] = {};
	guint count = 0, line = 0;

	for (guint32 word; next_word(&rest, &word, &line);) {
		memmove(words, words + 1, sizeof words - sizeof *words);
		words[COMMENT_WORDS - 1] = word;
		if (++count >= COMMENT_WORDS)
			add_mark(reader, MARK_SPELLING, hash_more(hash_more(words[0], words[1]), words[2]));
	}
	if (count && count < COMMENT_WORDS)
		add_mark(reader, MARK_SPELLING, hash_more(words[1], words[2]));
}

/* Without its quotes, and without any code in it, which follows as tokens of its own. */
static guint32 hash_string(const Token *string, const Token *next)
{
	gboolean has_code = next->line && next->text.start < string->text.end;
	guint32 hash = ANY_STRING;
	int depth = 0;

	for (const char *at = string->text.start; at < string->text.end; at++) {
		depth += has_code && *at == '{';
		if (depth <= 0 && !strchr("\"'`", *at))
			hash = (hash ^ (guchar)*at) * FNV_PRIME;
		depth -= has_code && *at == '}';
	}
	return hash;
}

static void read_token(Reader *reader, gint64 at)
{
	const Source *source = reader->source;
	const Token *token = source_token(source, at);
	guint32 hash = hash_span(token->text);

	if (token->kind == TOKEN_STRING) {
		hash = hash_string(token, source_token(source, at + 1));
		add_symbol(reader, hash, ANY_STRING, token->line);
		/* Once more, since a string says more than other symbols do. */
		add_mark(reader, MARK_DETAIL, ~hash);
	} else if (is_name(source, token)) {
		guint32 kept = calls_library(reader, at) ? hash : ANY_NAME;

		add_symbol(reader, kept, kept, token->line);
		add_mark(reader, MARK_SPELLING, hash);
	} else if (token->kind == TOKEN_WORD && role_of(source, token) == ROLE_MODIFIER) {
		return;
	} else if (is_sign(token, ';') || is_sign(token, '}')) {
		end_statement(reader);
	} else if (!is_sign(token, '{') && !is_sign(token, ')')) {
		add_symbol(reader, hash, hash, token->line);
	}
}

/* Whether a statement starts there. Some end with their line, and not with a sign. */
static gboolean starts_statement(const Source *source, gint64 at, gboolean in_directive)
{
	const Token *token = source_token(source, at), *before = source_token(source, at - 1);

	if (source->language == LANGUAGE_PYTHON)
		return !token->depth && (token->starts_line || is_sign(before, ';'));
	if (in_directive)
		return token->starts_line;
	if (is_sign(before, ';') || is_sign(before, '{') || is_sign(before, '}'))
		return TRUE;
	if (!token->starts_line || source->language != LANGUAGE_JAVASCRIPT)
		return token->starts_line && is_sign(token, '#');
	return token->kind == TOKEN_WORD && (before->kind != TOKEN_SYMBOL || token_is(before, ") ] ++ --"));
}

/* The token after the statement that starts at `first`. */
static gint64 statement_end(const Source *source, gint64 first)
{
	gboolean is_directive = is_sign(source_token(source, first), '#');
	gint64 end = first + 1;

	while (end < source->tokens->len && !starts_statement(source, end, is_directive))
		end++;
	return end;
}

/* Whether it only declares or sets a variable that nothing else names. At the top level, a test may. */
static gboolean is_unused(Reader *reader, gint64 first, gint64 end)
{
	const Source *source = reader->source;
	const Token *start = source_token(source, first);
	gint64 sign = first;

	if (source->language == LANGUAGE_PYTHON ? !start->column : !start->depth)
		return FALSE;
	while (sign < end && source_token(source, sign)->kind == TOKEN_WORD &&
	       role_of(source, source_token(source, sign)) != ROLE_KEYWORD)
		sign++;

	const Token *name = source_token(source, sign - 1);

	if (sign == first || sign == end || !token_is(source_token(source, sign), "= ;") ||
	    !is_name(source, name) || usage_of(reader, name)->count > 1)
		return FALSE;
	for (gint64 at = sign; at < end; at++)
		if (token_is(source_token(source, at), "( { function lambda =>"))
			return FALSE;
	return TRUE;
}

/* Imports differ when files are split, and a docstring is a comment. */
static gboolean says_nothing(Reader *reader, gint64 first, gint64 end)
{
	const Token *token = source_token(reader->source, first);

	switch (reader->source->language) {
	case LANGUAGE_PYTHON:
		if (token_is(token, "import from") || (token->kind == TOKEN_STRING && end == first + 1))
			return TRUE;
		break;
	case LANGUAGE_JAVA:
	case LANGUAGE_JAVASCRIPT:
		if (token_is(token, "import package"))
			return TRUE;
		break;
	default:
		if (token_is(token, "using") ||
		    (is_sign(token, '#') && !token_is(source_token(reader->source, first + 1), "define")))
			return TRUE;
	}
	return is_unused(reader, first, end);
}

/* Whether a function may have ended before the statement at `first`, which follows that at `previous`. */
static gboolean parts_functions(const Source *source, gint64 previous, gint64 first)
{
	const Token *token = source_token(source, first);

	if (source->language == LANGUAGE_PYTHON)
		return token_is(token, "def class") ||
		       (!token->column && source_token(source, previous)->column);
	return is_sign(source_token(source, first - 1), '}') &&
	       token->depth <= (source->language == LANGUAGE_JAVA);
}

static void read_source(Reader *reader)
{
	const Source *source = reader->source;

	for (gint64 previous = 0, first = 0, end; first < source->tokens->len;
	     previous = first, first = end) {
		end = statement_end(source, first);
		/* No mark spans two functions, so their order does not matter. */
		if (parts_functions(source, previous, first))
			reader->run = 0;
		if (reader->is_dead[first] || says_nothing(reader, first, end))
			continue;
		for (gint64 at = first; at < end; at++)
			read_token(reader, at);
		if (!is_sign(source_token(source, end - 1), '{'))
			end_statement(reader);
	}
	EACH (Fact, fact, source->facts)
		if (fact->kind == FACT_COMMENT)
			read_comment(reader, fact->name);
}

/* Like source_read, less the search for calls and definitions, which would take as long again. */
static Source *tokens_of(const File *file)
{
	Source *source = g_new(Source, 1);

	*source = (Source){.language = similarity_language(file),
	                   .content = g_bytes_ref(file->content),
	                   .tokens = g_array_new(FALSE, FALSE, sizeof(Token)),
	                   .facts = g_ptr_array_new_with_free_func(fact_free)};
	source_tokenize(source);
	return source;
}

Reading reading_of(Files *texts)
{
	g_autoptr(GPtrArray) files = files_list(texts);
	g_autofree Source **sources = g_new0(Source *, files->len);
	g_autoptr(GHashTable) usages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	Reader reader = {.reading = {.symbols = g_array_new(FALSE, FALSE, sizeof(Symbol)),
	                             .marks = g_array_new(FALSE, FALSE, sizeof(Mark))},
	                 .usages = usages};

	for (guint i = 0; i < files->len; i++)
		if (similarity_language(files->pdata[i]) != LANGUAGE_NONE)
			sources[i] = tokens_of(files->pdata[i]);

	g_autoptr(GPtrArray) dead = dead_code_find(sources, files->len);

	for (guint i = 0; i < files->len; i++)
		if (sources[i])
			note_usages(&reader, sources[i], dead->pdata[i]);
	for (guint i = 0; i < files->len; i++) {
		g_autoptr(Source) source = sources[i];

		reader.file = files->pdata[i];
		reader.source = source;
		reader.is_dead = dead->pdata[i];
		reader.run = 0;
		if (source)
			read_source(&reader);
		else
			read_words(&reader);
	}
	return reader.reading;
}

void reading_clear(Reading *reading)
{
	g_clear_pointer(&reading->symbols, g_array_unref);
	g_clear_pointer(&reading->marks, g_array_unref);
}
