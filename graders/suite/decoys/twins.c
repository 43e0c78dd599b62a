/*
 * A second build for each decoy would double a run's time. So a compiled case holds its changed body as a
 * twin, which runs instead if the ticket says so. Only the compiler sees these sources, and line numbers
 * stay.
 */
#include "graders/suite/decoys/decoys.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

gboolean twin_is_possible(const Source *source, const Body *body)
{
	if (source->language != LANGUAGE_JAVA)
		return TRUE;
	/* Java has no #line, so its twin must fit on one line, which a text block does not. */
	for (guint i = body->tokens.first; i < body->tokens.end; i++) {
		Span text = source_token(source, i)->text;

		if (memchr(text.start, '\n', span_size(text)))
			return FALSE;
	}
	return TRUE;
}

static void append_span(GString *text, const char *start, const char *end)
{
	g_string_append_len(text, start, end - start);
}

/* What lies between the body's braces. */
static Span span_of_body(const Decoy *decoy)
{
	Range tokens = decoy->body->tokens;

	return (Span){source_token(decoy->source, tokens.first - 1)->text.end,
	              source_token(decoy->source, tokens.end)->text.start};
}

/* Two numbers whose XOR is the ticket, so that a search of the program for the ticket finds nothing. */
static char *ticket_halves(const Decoy *decoy, GRand *random)
{
	guint64 mask = decoys_new_ticket(random);

	return g_strdup_printf("%" G_GUINT64_FORMAT "L, %" G_GUINT64_FORMAT "L", mask, mask ^ decoy->ticket);
}

/* In a lambda, since GoogleTest makes labels of line numbers and a function may have each only once. */
static void append_cpp_body(GString *text, const Decoy *decoy, const char *condition)
{
	const char *file = span_of_bytes(decoy->source->content).start;
	Span body = span_of_body(decoy);
	guint line = source_token(decoy->source, decoy->body->tokens.first - 1)->line;

	g_string_append_printf(text, " if (%s) { [&] {\n#line %u\n", condition, line);
	append_span(text, body.start, file + decoy->change.start);
	g_string_append(text, decoy->change.text);
	append_span(text, file + decoy->change.end, body.end);
	g_string_append_printf(text, "}(); return; }\n#line %u\n", line);
	append_span(text, body.start, body.end);
}

/* A change to Java replaces exactly one token. */
static void append_java_body(GString *text, const Decoy *decoy, const char *condition)
{
	const char *changed = span_of_bytes(decoy->source->content).start + decoy->change.start;
	Span body = span_of_body(decoy);

	g_string_append_printf(text, " if (%s) {", condition);
	for (guint i = decoy->body->tokens.first; i < decoy->body->tokens.end; i++) {
		Span token = source_token(decoy->source, i)->text;

		if (source_token(decoy->source, i - 1)->text.end != token.start)
			g_string_append_c(text, ' ');
		if (token.start == changed)
			g_string_append(text, decoy->change.text);
		else
			append_span(text, token.start, token.end);
	}
	g_string_append(text, " } else {");
	append_span(text, body.start, body.end);
	g_string_append_c(text, '}');
}

static gboolean includes_library(const Source *source, guint at)
{
	const Token *header = source_token(source, at + 2);

	if (!source_has(source, at, "#") || !source_has(source, at + 1, "include") ||
	    header->kind != TOKEN_HEADER)
		return FALSE;

	g_autofree char *name = token_text(header);

	return header->text.start[-1] == '<' || g_str_has_prefix(name, "gtest/") ||
	       g_str_has_prefix(name, "catch2/");
}

/* Below the libraries' headers, since a precompiled one serves only the very start of a file. */
static void append_declaration(GString *text, const Source *source, const char *function, Span *rest)
{
	guint at = 0;

	while (includes_library(source, at))
		at += 3;

	const Token *next = source_token(source, at);

	append_span(text, rest->start, next->text.start);
	g_string_append_printf(text, "bool %s(long, long) __asm__(\"gradespool_holds_ticket\");\n#line %u\n",
	                       function, next->line);
	rest->start = next->text.start;
}

/* `in_order` are the file's decoys, from its top. */
static GBytes *write_file(const GPtrArray *in_order, GRand *random)
{
	const Source *source = ((const Decoy *)in_order->pdata[0])->source;
	gboolean is_java = source->language == LANGUAGE_JAVA;
	Span rest = span_of_bytes(source->content);
	GString *text = g_string_new(NULL);
	/* In C++, a name that no header of the student's can define as a macro. */
	g_autofree char *function = is_java ? g_strdup("gradespool.GradespoolJUnit.holdsTicket")
	                                    : g_strdup_printf("ticket_%08x", g_rand_int(random));

	if (span_common(rest, span_of_text(BYTE_ORDER_MARK)) == strlen(BYTE_ORDER_MARK))
		rest.start += strlen(BYTE_ORDER_MARK);
	if (!is_java)
		append_declaration(text, source, function, &rest);
	EACH (Decoy, decoy, in_order) {
		g_autofree char *halves = ticket_halves(decoy, random);
		g_autofree char *condition = g_strdup_printf("%s(%s)", function, halves);
		Span body = span_of_body(decoy);

		append_span(text, rest.start, body.start);
		if (is_java)
			append_java_body(text, decoy, condition);
		else
			append_cpp_body(text, decoy, condition);
		rest.start = body.end;
	}
	append_span(text, rest.start, rest.end);
	return g_string_free_to_bytes(text);
}

static int compare_places(gconstpointer a, gconstpointer b)
{
	const Decoy *one = *(const Decoy *const *)a;
	const Decoy *other = *(const Decoy *const *)b;

	return (int)one->body->tokens.first - (int)other->body->tokens.first;
}

void twins_write(Decoys *decoys, const Unit *unit)
{
	g_autoptr(GPtrArray) files = files_list(unit->files);
	g_autoptr(GRand) random = decoys_random(decoys, "/twins");

	g_tree_remove_all(decoys->with_twins);
	if (!unit->spec.framework->build)
		return;
	EACH (File, file, files) {
		g_autoptr(GPtrArray) in_order = g_ptr_array_new();

		EACH (Decoy, decoy, decoys->all)
			if (g_str_equal(decoy->path, file->path))
				g_ptr_array_add(in_order, decoy);
		if (in_order->len == 0)
			continue;
		g_ptr_array_sort(in_order, compare_places);

		g_autoptr(GBytes) content = write_file(in_order, random);

		files_add(decoys->with_twins, file->path, file->mode, content);
	}
}
