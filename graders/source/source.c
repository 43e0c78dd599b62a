/* From tokens to the calls, imports, loops and functions that they spell. */
#include "graders/source/source.h"

#include <string.h>

/* How far a declaration or a name is followed, which keeps the whole pass linear. */
#define MAX_REACH 64
#define MAX_MODULE_SIZE 128
#define MAX_INDENT 128

#define NOT_FUNCTIONS                                                                                                  \
	"if elif for while switch catch return sizeof alignof typeof decltype synchronized try with and or not in is " \
	"function lambda else do case throw yield await async assert defined noexcept constexpr"
#define BEFORE_VALUES                                                                                        \
	"return else new case throw await yield do in of typeof void delete and or not co_return assert"
#define MEMBER_OF ". ?. -> ::"

static gboolean is_word_at(const Source *source, gint64 index)
{
	return source_token(source, index)->kind == TOKEN_WORD;
}

static char *spell(const Source *source, gint64 first, gint64 last)
{
	GString *text = g_string_new(NULL);

	for (gint64 i = first; i <= last; i++)
		g_string_append_len(text, source_token(source, i)->text.start,
		                    (gssize)span_size(source_token(source, i)->text));
	return g_string_free(text, FALSE);
}

static Fact *add_spelt(Source *source, FactKind kind, gint64 first, gint64 last)
{
	return source_add_fact(source, kind, spell(source, first, last), source_token(source, last)->line,
	                       last);
}

/* The last token of a.b.c, or of a.b.* */
static gint64 dotted_end(const Source *source, gint64 first)
{
	gint64 last = first;

	while (last - first < MAX_REACH && source_has(source, last + 1, ".") &&
	       (is_word_at(source, last + 2) || source_has(source, last + 2, "*")))
		last += 2;
	return last;
}

static gint64 qualified_start(const Source *source, gint64 last)
{
	gint64 first = last;

	while (last - first < MAX_REACH && source_has(source, first - 1, MEMBER_OF) &&
	       is_word_at(source, first - 2) && !source_has(source, first - 2, BEFORE_VALUES))
		first -= 2;
	return first;
}

/* Returns the token after the `>` that closes the `<` at `open`, or the first that cannot be an argument. */
static gint64 skip_template_arguments(const Source *source, gint64 open)
{
	gint64 at = open + 1;

	for (int depth = 1; depth > 0 && at - open < MAX_REACH - 1; at++) {
		if (source_token(source, at)->kind == TOKEN_SYMBOL &&
		    !source_has(source, at, "< > :: , * & [ ]"))
			break;
		depth += source_has(source, at, "<") - source_has(source, at, ">");
	}
	return at;
}

/* The parenthesis after a name and any template arguments, or 0. */
static gint64 find_parenthesis(const Source *source, gint64 name)
{
	gint64 at = name + 1;

	if (source->language == LANGUAGE_CPP && source_has(source, at, "<"))
		at = skip_template_arguments(source, at);
	return source_has(source, at, "(") ? at : 0;
}

/* The brace of the body that follows a list of parameters, or 0. */
static gint64 find_body(const Source *source, gint64 close)
{
	if (!source_has(source, close + 1, "const noexcept override final throws -> :") ||
	    source->language == LANGUAGE_JAVASCRIPT)
		return source_has(source, close + 1, "{") ? close + 1 : 0;
	/* The colon of `c ? f(x) : y` or `case f(x):` comes inside a function, and an initialiser list
	 * outside. */
	if (source_has(source, close + 1, ": ->") && source_token(source, close)->depth > 2)
		return 0;
	for (gint64 at = close + 1, steps = 0; steps < MAX_REACH && !source_has(source, at, "; = ) } ?");
	     at++, steps++) {
		if (source_has(source, at, "{"))
			return at;
		if (source_has(source, at, "("))
			at = source_token(source, at)->partner;
	}
	return 0;
}

static void add_function(Source *source, gint64 name, gint64 first, gint64 last)
{
	Fact *fact = add_spelt(source, FACT_FUNCTION, name, name);

	fact->first = first;
	fact->last = last;
}

/* A Python block ends before the next line that is indented no deeper than its first. */
static gint64 block_end(const Source *source, gint64 keyword)
{
	const Token *head = source_token(source, keyword - source_has(source, keyword - 1, "async"));
	gint64 at = keyword + 1;

	/* No real code has these, and each such block could be followed to the file's end. */
	if (head->depth > 0 || head->column > MAX_INDENT)
		return at;
	for (; at < source->tokens->len; at++) {
		const Token *token = source_token(source, at);

		if (token->depth == 0 && token->starts_line && token->column <= head->column &&
		    !token_is(token, ") ] }"))
			break;
	}
	return at - 1;
}

static gboolean follows_type(const Source *source, gint64 first)
{
	const Token *before = source_token(source, first - 1);

	if (source->language == LANGUAGE_PYTHON || source->language == LANGUAGE_JAVASCRIPT)
		return token_is(before, "class");
	/* Neither `#endif` nor a macro that ends the line before is a type. */
	if (before->kind == TOKEN_WORD && before->line == source_token(source, first)->line)
		return !token_is(before, BEFORE_VALUES) || token_is(before, "void");
	return before->depth == 0 && token_is(before, "* & >");
}

static void note_name(Source *source, gint64 name)
{
	gint64 open = find_parenthesis(source, name), first = qualified_start(source, name);
	gint64 close = source_token(source, open)->partner;
	gboolean python = source->language == LANGUAGE_PYTHON,
		 member = source_has(source, name - 1, ". ?. ->");
	gint64 body = open && !python && !member && !source_has(source, first - 1, "new ? case")
	                      ? find_body(source, close)
	                      : 0;
	gboolean is_reference = source->language == LANGUAGE_JAVA && source_has(source, name - 1, "::");

	if (!member && source_has(source, name, NOT_FUNCTIONS))
		return;
	/* A macro that names a function is as good as a call of it. */
	gboolean only_named = source_token(source, name)->in_macro || is_reference;

	if (python && source_has(source, name - 1, "def"))
		add_function(source, name, close, block_end(source, name - 1));
	else if (body && !only_named)
		add_function(source, name, body, source_token(source, body)->partner);
	else if (only_named || (open && !follows_type(source, first)))
		add_spelt(source, FACT_CALL, first, name);
}

/* name = function (...) {...}, name = (...) => ..., or name = x => ... */
static void note_function_value(Source *source, gint64 name)
{
	gint64 at = name + 2 + source_has(source, name + 2, "async");
	gboolean keyword = source_has(source, at, "function");

	at += keyword + (keyword && is_word_at(source, at + 1));
	at = source_has(source, at, "(") ? source_token(source, at)->partner + 1 : at + 1;
	if (!keyword && !source_has(source, at++, "=>"))
		return;

	gint64 last = source_has(source, at, "{") ? source_token(source, at)->partner : at;

	for (int steps = 0;
	     !source_has(source, at, "{") && steps < 4 * MAX_REACH && last + 1 < source->tokens->len &&
	     !source_has(source, last + 1, "; const let var function export");
	     steps++)
		last++;
	add_function(source, name, at, last);
}

static void note_python_import(Source *source, gint64 keyword)
{
	gint64 from = keyword - 1;

	while (from > 0 && keyword - from < MAX_REACH && !source_has(source, from, "from ;") &&
	       !source_token(source, from)->starts_line)
		from--;

	gboolean has_module = source_has(source, from, "from") && !source_token(source, keyword)->starts_line;
	g_autofree char *module = has_module ? spell(source, from + 1, keyword - 1) : NULL;

	/* Each name that is imported repeats it. */
	if (module && strlen(module) > MAX_MODULE_SIZE)
		module[MAX_MODULE_SIZE] = '\0';
	for (gint64 at = keyword + 1 + source_has(source, keyword + 1, "(");
	     is_word_at(source, at) || source_has(source, at, "*");) {
		gint64 last = dotted_end(source, at);
		g_autofree char *name = spell(source, at, last);

		source_add_fact(source, FACT_IMPORT,
		                module ? g_strconcat(module, ".", name, NULL) : g_strdup(name),
		                source_token(source, at)->line, at);
		last += source_has(source, last + 1, "as") ? 2 : 0;
		if (!source_has(source, last + 1, ","))
			break;
		at = last + 2;
	}
}

static void note_module_string(Source *source, gint64 at)
{
	const Token *token = source_token(source, at);
	gboolean called = source_has(source, at - 1, "(") && source_has(source, at - 2, "require import");

	if (span_size(token->text) < 2 || !(called || source_has(source, at - 1, "from import")))
		return;

	g_autofree char *name = g_strndup(token->text.start + 1, span_size(token->text) - 2);

	source_add_fact(source, FACT_IMPORT, g_strdup(name + (g_str_has_prefix(name, "node:") ? 5 : 0)),
	                token->line, at);
}

/* __import__("os") or importlib.import_module("os") */
static void note_python_module_string(Source *source, gint64 at)
{
	const Token *token = source_token(source, at);

	if (span_size(token->text) > 2 && source_has(source, at - 1, "(") &&
	    source_has(source, at - 2, "__import__ import_module"))
		source_add_fact(source, FACT_IMPORT,
		                g_strndup(token->text.start + 1, span_size(token->text) - 2), token->line,
		                at);
}

static void note_java_name(Source *source, gint64 at)
{
	gint64 name = at + 1 + source_has(source, at + 1, "static");

	if (source_has(source, at, "package"))
		add_spelt(source, FACT_PACKAGE, name, dotted_end(source, name));
	else if (source_has(source, at, "import"))
		add_spelt(source, FACT_IMPORT, name, dotted_end(source, name));
	/* A full name needs no import, and counts as one. */
	else if (source_has(source, at, "java javax") && source_has(source, at + 1, ".") &&
	         !source_has(source, at - 1, "import static ."))
		add_spelt(source, FACT_IMPORT, at, dotted_end(source, at));
}

static void note_loop(Source *source, gint64 at, guint *open_dos)
{
	gboolean python = source->language == LANGUAGE_PYTHON;
	gboolean ends_do = *open_dos && source_has(source, at, "while") &&
	                   source_has(source, at - 1, "} ;") &&
	                   !source_has(source, source_token(source, at + 1)->partner + 1, "{");

	if (ends_do)
		--*open_dos;
	else if (!python || !source_has(source, at, "do"))
		*open_dos += *add_spelt(source, FACT_LOOP, at, at)->name == 'd';
}

static void note_word(Source *source, gint64 at, guint *open_dos)
{
	gboolean member = source_has(source, at - 1, ". ?.");

	if (!member && source_has(source, at, "for while do"))
		note_loop(source, at, open_dos);
	if (!member && source_has(source, at, "class enum interface record struct") &&
	    source_token(source, at)->depth == 0 && is_word_at(source, at + 1))
		add_spelt(source, FACT_CLASS, at + 1, at + 1);
	if (source->language == LANGUAGE_PYTHON && source_has(source, at, "import"))
		note_python_import(source, at);
	else if (source->language == LANGUAGE_JAVASCRIPT && source_has(source, at + 1, "="))
		note_function_value(source, at);
	else
		note_name(source, at);
	if (source->language == LANGUAGE_JAVA)
		note_java_name(source, at);
}

/* Each of these languages ends a line at a lone CR too. */
static GBytes *with_line_feeds(GBytes *content)
{
	gsize size;
	const char *text = bytes_text(content, &size);

	if (!memchr(text, '\r', size))
		return g_bytes_ref(content);

	char *copy = g_memdup2(text, size);

	for (gsize i = 0; i < size; i++)
		if (text[i] == '\r' && (i + 1 == size || text[i + 1] != '\n'))
			copy[i] = '\n';
	return g_bytes_new_take(copy, size);
}

Source *source_read_lines(GBytes *content, Language language, GArray *line_starts)
{
	Source *source = g_new(Source, 1);
	guint open_dos = 0;

	*source = (Source){.language = language,
	                   .content = with_line_feeds(content),
	                   .line_starts = line_starts ? g_array_ref(line_starts) : NULL,
	                   .tokens = g_array_new(FALSE, FALSE, sizeof(Token)),
	                   .facts = g_ptr_array_new_with_free_func(fact_free)};
	source_tokenize(source);
	for (gint64 at = 0; at < source->tokens->len; at++) {
		TokenKind kind = source_token(source, at)->kind;

		if (kind == TOKEN_WORD)
			note_word(source, at, &open_dos);
		else if (kind == TOKEN_HEADER)
			add_spelt(source, FACT_INCLUDE, at, at);
		else if (kind == TOKEN_STRING && language == LANGUAGE_JAVASCRIPT)
			note_module_string(source, at);
		else if (kind == TOKEN_STRING && language == LANGUAGE_PYTHON)
			note_python_module_string(source, at);
	}
	return source;
}

Source *source_read_text(GBytes *content, Language language)
{
	return source_read_lines(content, language, NULL);
}

Source *source_read(const File *file)
{
	return source_read_text(file->content, language_of_file(file->path));
}

void source_free(Source *source)
{
	g_bytes_unref(source->content);
	g_clear_pointer(&source->line_starts, g_array_unref);
	g_array_unref(source->tokens);
	g_ptr_array_unref(source->facts);
	g_free(source);
}

const Fact *source_find(const Source *source, FactKind kind, const char *name)
{
	EACH (Fact, fact, source->facts)
		if (fact->kind == kind && (!name || g_str_equal(fact->name, name)))
			return fact;
	return NULL;
}

gboolean source_mentions(const Source *source, const char *word)
{
	for (guint i = 0; i < source->tokens->len; i++)
		if (source_has(source, i, word))
			return TRUE;
	return FALSE;
}
