/* The outline of C and C++: what the linker will see of a file, and what the preprocessor brings into it. */
#include "graders/source/outline.h"

#define MAX_NAMESPACES 16
#define MAX_SCOPE_SIZE 128
#define BUILT_IN_TYPES "int char long short double float bool void unsigned signed const"

typedef struct {
	Outline *outline;
	const Source *source;
	GByteArray *is_maybe;  /* for each token, whether it lies under an #if */
	GHashTable *functions; /* their facts, by the index of the brace that opens each */
} Walk;

static gboolean is_at(const Walk *walk, gint64 at, const char *texts)
{
	return token_is(source_token(walk->source, at), texts);
}

static gboolean starts_directive(const Walk *walk, gint64 at)
{
	return is_at(walk, at, "#") && !source_token(walk->source, at)->in_macro;
}

static gint64 directive_end(const Walk *walk, gint64 first)
{
	guint line = source_token(walk->source, first)->line;
	gint64 last = first;

	while (source_token(walk->source, last + 1)->line == line ||
	       source_token(walk->source, last + 1)->in_macro)
		last++;
	return last;
}

/* `#ifndef X` and then `#define X`. */
static gboolean is_include_guard(const Walk *walk, gint64 at)
{
	return is_at(walk, at + 1, "ifndef") && is_at(walk, at + 4, "define") &&
	       span_equal(source_token(walk->source, at + 2)->text, source_token(walk->source, at + 5)->text);
}

static void mark_conditions(Walk *walk)
{
	g_autoptr(GByteArray) open = g_byte_array_new();

	for (gint64 at = 0; at < walk->source->tokens->len; at++) {
		guint8 is_maybe = open->len && open->data[open->len - 1];

		g_byte_array_append(walk->is_maybe, &is_maybe, 1);
		if (!starts_directive(walk, at))
			continue;
		/* The lexer has taken away all of an `#if 0` but its first word. */
		if (is_at(walk, at + 1, "if ifdef ifndef") && directive_end(walk, at) > at + 1) {
			is_maybe |= !is_include_guard(walk, at);
			g_byte_array_append(open, &is_maybe, 1);
		} else if (is_at(walk, at + 1, "endif") && open->len) {
			g_byte_array_set_size(open, open->len - 1);
		}
	}
}

static gboolean has_any(const Walk *walk, gint64 first, gint64 end, const char *texts)
{
	for (gint64 at = first; at < end; at++)
		if (is_at(walk, at, texts))
			return TRUE;
	return FALSE;
}

static void append_token(GString *text, const Walk *walk, gint64 at)
{
	Span spelling = source_token(walk->source, at)->text;

	g_string_append_len(text, spelling.start, (gssize)span_size(spelling));
}

/* Less the parameters' names, in which two versions of a function may differ. */
static void append_parameter_types(GString *symbol, const Walk *walk, gint64 open)
{
	gint64 close = source_token(walk->source, open)->partner;

	for (gint64 at = open + 1; at < close; at++) {
		gboolean is_name = source_token(walk->source, at)->kind == TOKEN_WORD &&
		                   is_at(walk, at + 1, ", ) [ =") && !is_at(walk, at - 1, "( , ::") &&
		                   !is_at(walk, at, BUILT_IN_TYPES);

		if (!is_name && !is_at(walk, at, "void std ::"))
			append_token(symbol, walk, at);
	}
	if (is_at(walk, close + 1, "const"))
		g_string_append(symbol, ")const");
}

static gint64 last_statement(const Walk *walk, const Fact *function)
{
	guint depth = source_token(walk->source, function->first)->depth + 1;
	gint64 at = (gint64)function->last - 1;

	while (at > function->first &&
	       !(source_token(walk->source, at - 1)->depth == depth && is_at(walk, at - 1, "; }")))
		at--;
	return MAX(at, (gint64)function->first + 1);
}

static void add_main(Walk *walk, const Fact *function)
{
	Outline *outline = walk->outline;
	Starts starts = walk->is_maybe->data[function->name_at] ? STARTS_PERHAPS : STARTS_SURELY;

	outline->starts = MAX(outline->starts, starts);
	outline->main_is_void = is_at(walk, (gint64)function->name_at - 1, "void");
	outline->main_ends_without_return = !is_at(walk, last_statement(walk, function), "return exit");
}

/* `start` is the first token of its declaration. `scope` is NULL where nothing is seen from other files. */
static void add_function(Walk *walk, const Fact *function, gint64 start, const char *scope)
{
	gint64 name = function->name_at;
	gint64 first = name - is_at(walk, name - 1, "~");
	gboolean is_internal = !scope || has_any(walk, start, name, "static");

	/* With no type before it, it is a macro such as TEST(Suite, Case), or else an old-fashioned main. */
	if (name == start && !is_at(walk, name, "main"))
		return;
	while (first - 2 >= start && is_at(walk, first - 1, "::"))
		first -= 2;
	g_hash_table_add(walk->outline->defined, token_text(source_token(walk->source, first)));
	if (is_internal)
		return;
	if (first == name && !*scope && is_at(walk, name, "main")) {
		add_main(walk, function);
		return;
	}
	/* A method is used through its class. */
	g_hash_table_add(walk->outline->offered, token_text(source_token(walk->source, first)));
	if (walk->is_maybe->data[name] || has_any(walk, start, name, "inline template constexpr weak"))
		return;

	GString *symbol = g_string_new(scope);

	for (gint64 at = first; at <= name; at++)
		append_token(symbol, walk, at);
	if (walk->source->language == LANGUAGE_CPP && is_at(walk, name + 1, "("))
		append_parameter_types(g_string_append_c(symbol, '('), walk, name + 1);
	g_hash_table_add(walk->outline->symbols, g_string_free(symbol, FALSE));
}

static void add_class(Walk *walk, gint64 start, gint64 brace)
{
	for (gint64 at = start; at < brace; at++) {
		const Token *name = source_token(walk->source, at + 1);

		if (is_at(walk, at, "class struct enum union") && name->kind == TOKEN_WORD &&
		    is_at(walk, at + 2, "{ : final"))
			g_hash_table_add(walk->outline->defined, token_text(name));
	}
}

static void walk_declarations(Walk *walk, gint64 first, gint64 end, const char *scope, guint nesting);

static void walk_namespace(Walk *walk, gint64 start, gint64 brace, const char *scope, guint nesting)
{
	gint64 close = source_token(walk->source, brace)->partner;
	gboolean is_unnamed = is_at(walk, brace - 1, "namespace");
	g_autoptr(GString) inner = g_string_new(scope);

	for (gint64 at = start + 1; at < brace; at++) {
		if (source_token(walk->source, at)->kind != TOKEN_WORD || is_at(walk, at, "namespace"))
			continue;
		append_token(inner, walk, at);
		g_string_append(inner, "::");
	}
	if (nesting < MAX_NAMESPACES && inner->len <= MAX_SCOPE_SIZE)
		walk_declarations(walk, brace + 1, close, scope && !is_unnamed ? inner->str : NULL,
		                  nesting + 1);
}

static void walk_block(Walk *walk, gint64 start, gint64 brace, const char *scope, guint nesting)
{
	const Fact *function = g_hash_table_lookup(walk->functions, GUINT_TO_POINTER(brace));
	gboolean is_linkage = is_at(walk, brace - 2, "extern");

	if (function)
		add_function(walk, function, start, scope);
	else if (is_linkage || has_any(walk, start, brace, "namespace"))
		walk_namespace(walk, start, brace, scope, nesting);
	else if (has_any(walk, start, brace, "class struct enum union") && !has_any(walk, start, brace, "="))
		add_class(walk, start, brace);
	else
		walk->outline->may_run_unasked = TRUE;
}

/* In C++ `Hook hook(f);` reads like the declaration of a function. */
static gboolean may_define_global(const Walk *walk, gint64 first, gint64 semicolon)
{
	if (walk->source->language == LANGUAGE_C)
		return has_any(walk, first, semicolon, "=");
	return first < semicolon && !is_at(walk, first, "using typedef extern void");
}

static void walk_declarations(Walk *walk, gint64 first, gint64 end, const char *scope, guint nesting)
{
	gint64 start = first;

	for (gint64 at = first; at < end; at++) {
		if (starts_directive(walk, at)) {
			at = directive_end(walk, at);
			start = at + 1;
		} else if (is_at(walk, at, "{")) {
			walk_block(walk, start, at, scope, nesting);
			at = MAX(at, source_token(walk->source, at)->partner);
			start = at + 1;
		} else if (is_at(walk, at, ";")) {
			walk->outline->may_run_unasked |= may_define_global(walk, start, at);
			start = at + 1;
		}
	}
}

void outline_add_c(Outline *outline, const Source *source)
{
	g_autoptr(GByteArray) is_maybe = g_byte_array_new();
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	Walk walk = {.outline = outline, .source = source, .is_maybe = is_maybe, .functions = functions};

	outline->may_run_unasked = source_mentions(source, "__attribute__ constructor operator asm __asm__");
	mark_conditions(&walk);
	EACH (Fact, fact, source->facts) {
		gpointer brace = GUINT_TO_POINTER(fact->first);

		if (fact->kind == FACT_INCLUDE) {
			Reference *header =
				outline_add_reference(outline, fact->name, is_maybe->data[fact->first]);

			header->is_quoted = source_token(source, fact->first)->text.start[-1] == '"';
		}
		/* The members that a constructor initialises look like functions with the same body. */
		if (fact->kind == FACT_FUNCTION && !g_hash_table_contains(functions, brace))
			g_hash_table_insert(functions, brace, fact);
	}
	walk_declarations(&walk, 0, source->tokens->len, "", 0);
}
