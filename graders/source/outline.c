/* The part of an outline that is the same in every language. */
#include "graders/source/outline.h"

#include <string.h>

/* A longer string is prose, and no command or path. */
#define MAX_QUOTED 200

static const char *const readers[] = {"input",   "stdin",          "argv",     "argparse", "fileinput",
                                      "scanf",   "getchar",        "gets",     "read",     "cin",
                                      "Scanner", "BufferedReader", "parseInt", "readline", "readFileSync"};

static GHashTable *set_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void reference_free(gpointer data)
{
	Reference *reference = data;

	g_free(reference->name);
	g_free(reference);
}

static gboolean is_member(const Source *source, gint64 at)
{
	return token_is(source_token(source, at - 1), ". ?. ->");
}

static void add_quoted(Outline *outline, const Token *string)
{
	g_autofree char *text = span_size(string->text) <= MAX_QUOTED ? token_text(string) : NULL;
	g_auto(GStrv) pieces = text ? g_strsplit_set(text, "\"'` /\\", -1) : NULL;

	if (!text || !*text)
		return;
	outline->greets |=
		g_ascii_strncasecmp(text + 1, "hello", 5) == 0 || g_str_has_prefix(text + 1, "Hi,");
	for (char **piece = pieces; *piece; piece++)
		if (**piece)
			g_hash_table_add(outline->quoted, g_strdup(*piece));
}

static void add_words(Outline *outline, const Source *source)
{
	for (gint64 at = 0; at < source->tokens->len; at++) {
		const Token *token = source_token(source, at);

		if (token->kind == TOKEN_STRING)
			add_quoted(outline, token);
		if (token->kind != TOKEN_WORD)
			continue;
		g_hash_table_add(outline->words, token_text(token));
		if (token_is(source_token(source, at + 1), "(") && !is_member(source, at))
			g_hash_table_add(outline->called, token_text(token));
	}
}

/* Without following calls, any function that makes one may read. */
static void add_calling(Outline *outline, const Source *source)
{
	g_autoptr(GArray) calls_before =
		g_array_sized_new(FALSE, FALSE, sizeof(guint), source->tokens->len + 1);
	guint calls = 0;

	for (gint64 at = 0; at <= source->tokens->len; at++) {
		const Token *token = source_token(source, at);

		g_array_append_val(calls_before, calls);
		calls +=
			token->kind == TOKEN_WORD && token_is(source_token(source, at + 1), "(") &&
			!token_is(
				token,
				"if for while switch return print println printf log len range int str float");
	}
	EACH (Fact, fact, source->facts) {
		guint end = MIN(fact->last + 1, source->tokens->len);

		if (fact->kind == FACT_FUNCTION && fact->first < end &&
		    g_array_index(calls_before, guint, end) > g_array_index(calls_before, guint, fact->first))
			g_hash_table_add(outline->calling, g_strdup(fact->name));
	}
}

Outline *outline_read(GBytes *content, Language language)
{
	g_autoptr(Source) source = source_read_text(content, language);
	Outline *outline = g_new(Outline, 1);

	*outline = (Outline){.defined = set_new(),
	                     .assigned = set_new(),
	                     .offered = set_new(),
	                     .symbols = set_new(),
	                     .words = set_new(),
	                     .called = set_new(),
	                     .calling = set_new(),
	                     .quoted = set_new(),
	                     .references = g_ptr_array_new_with_free_func(reference_free),
	                     .has_code = source->tokens->len > 0};
	add_words(outline, source);
	outline->opens_files =
		source_mentions(source, "open fopen ifstream ofstream fstream File FileWriter Files Path fs");
	for (gsize i = 0; i < G_N_ELEMENTS(readers); i++)
		outline->reads_input |= g_hash_table_contains(outline->words, readers[i]);
	if (outline->reads_input && !language_is_c(language))
		add_calling(outline, source);
	EACH (Fact, fact, source->facts)
		if (fact->kind == FACT_IMPORT)
			outline_add_reference(outline, fact->name, FALSE);
	if (language_is_c(language))
		outline_add_c(outline, source);
	else if (language == LANGUAGE_JAVA)
		outline_add_java(outline, source);
	else
		outline_add_script(outline, source);
	return outline;
}

void outline_free(Outline *outline)
{
	g_hash_table_unref(outline->defined);
	g_hash_table_unref(outline->assigned);
	g_hash_table_unref(outline->offered);
	g_hash_table_unref(outline->symbols);
	g_hash_table_unref(outline->words);
	g_hash_table_unref(outline->called);
	g_hash_table_unref(outline->calling);
	g_hash_table_unref(outline->quoted);
	g_ptr_array_unref(outline->references);
	g_free(outline->package);
	g_free(outline->public_class);
	g_free(outline->main_class);
	g_free(outline);
}

GPtrArray *outline_names_used(const char *code, Language language)
{
	g_autoptr(GBytes) content = bytes_from_text(code);
	g_autoptr(Source) source = source_read_text(content, language);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	GPtrArray *merely_named = g_ptr_array_new_with_free_func(g_free);

	for (gint64 at = 0; at < source->tokens->len; at++) {
		const Token *token = source_token(source, at);
		gboolean is_used = token_is(source_token(source, at + 1), "( . ::");

		if (token->kind == TOKEN_WORD && !is_member(source, at))
			g_ptr_array_add(is_used ? names : merely_named, token_text(token));
	}
	g_ptr_array_extend_and_steal(names, merely_named);
	return names;
}
