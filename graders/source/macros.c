#include "graders/source/macros.h"

#include <string.h>

#define MAX_STEPS (16 * 1000 * 1000)
/* A fact takes memory, so it counts for many. */
#define STEPS_PER_FACT 40
#define MAX_PASTED_SIZE 32
#define MAX_PIECES 16

/* Tokens from `first` up to, but without, `end`. */
typedef struct {
	const Source *source;
	gint64 first, end;
} Stretch;

struct Macros {
	GHashTable *bodies; /* a name to a GArray of Stretch */
	gboolean pastes;    /* any of them */
	guint64 steps;
};

Macros *macros_new(void)
{
	Macros *macros = g_new0(Macros, 1);

	macros->bodies =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
	return macros;
}

void macros_free(Macros *macros)
{
	g_hash_table_unref(macros->bodies);
	g_free(macros);
}

static gboolean is_directive(const Source *source, gint64 at, const char *names)
{
	const Token *hash = source_token(source, at);

	return hash->starts_line && token_is(hash, "#") && token_is(source_token(source, at + 1), names);
}

static Stretch rest_of_line(const Source *source, gint64 first)
{
	gint64 end = first;

	while (end < source->tokens->len && !source_token(source, end)->starts_line)
		end++;
	return (Stretch){source, first, end};
}

static gboolean has_paste(Stretch stretch)
{
	for (gint64 at = stretch.first; at + 1 < stretch.end; at++)
		if (token_is(source_token(stretch.source, at), "#") &&
		    token_is(source_token(stretch.source, at + 1), "#"))
			return TRUE;
	return FALSE;
}

void macros_add(Macros *macros, const Source *source)
{
	for (gint64 at = 0; language_is_c(source->language) && at < source->tokens->len; at++) {
		if (!is_directive(source, at, "define"))
			continue;

		g_autofree char *name = token_text(source_token(source, at + 2));
		GArray *bodies = g_hash_table_lookup(macros->bodies, name);
		Stretch body = rest_of_line(source, at + 3);

		if (!bodies) {
			bodies = g_array_new(FALSE, FALSE, sizeof(Stretch));
			g_hash_table_insert(macros->bodies, g_steal_pointer(&name), bodies);
		}
		g_array_append_val(bodies, body);
		macros->pastes |= has_paste(body);
	}
}

static GArray *bodies_of(const Macros *macros, const Token *token)
{
	g_autofree char *name = token->kind == TOKEN_WORD ? token_text(token) : NULL;

	return name ? g_hash_table_lookup(macros->bodies, name) : NULL;
}

/* `start`, and the body of each macro that it leads to. */
static GArray *reach(Macros *macros, Stretch start)
{
	GArray *reached = g_array_new(FALSE, FALSE, sizeof(Stretch));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	g_array_append_val(reached, start);
	for (guint i = 0; i < reached->len && macros->steps < MAX_STEPS; i++) {
		Stretch stretch = g_array_index(reached, Stretch, i);

		macros->steps += 1 + stretch.end - stretch.first;
		for (gint64 at = stretch.first; at < stretch.end; at++) {
			GArray *bodies = bodies_of(macros, source_token(stretch.source, at));

			if (bodies && g_hash_table_add(seen, bodies))
				g_array_append_vals(reached, bodies->data, bodies->len);
		}
	}
	return reached;
}

static void add_fact(Macros *macros, GPtrArray *facts, FactKind kind, const char *name, const Source *source,
                     gint64 at)
{
	macros->steps += STEPS_PER_FACT;
	if (macros->steps < MAX_STEPS)
		g_ptr_array_add(facts, fact_new(kind, g_strdup(name), source_token(source, at)->line, at));
}

static char *spell(Stretch stretch)
{
	GString *text = g_string_new(NULL);

	for (gint64 at = stretch.first; at < stretch.end; at++) {
		Span token = source_token(stretch.source, at)->text;

		g_string_append_len(text, token.start, (gssize)span_size(token));
	}
	return g_string_free(text, FALSE);
}

/* Whatever could be a file's name, in the line or in a macro that it leads to. */
static void add_includes(Macros *macros, Stretch operand, GPtrArray *facts)
{
	g_autoptr(GArray) reached = reach(macros, operand);

	for (guint i = 0; i < reached->len && macros->steps < MAX_STEPS; i++) {
		g_autofree char *text = spell(g_array_index(reached, Stretch, i));
		g_auto(GStrv) names = g_strsplit_set(text, "<>\"(),#", -1);

		macros->steps += strlen(text);
		for (char **name = names; *name; name++)
			if (**name && !g_hash_table_contains(macros->bodies, *name))
				add_fact(macros, facts, FACT_INCLUDE, *name, operand.source, operand.first);
	}
}

static gboolean is_parameter(Stretch body, gint64 at)
{
	const Token *bracket = source_token(body.source, body.first);
	Span name = source_token(body.source, at)->text;

	for (gint64 i = body.first + 1; token_is(bracket, "(") && i < bracket->partner; i++) {
		const Token *parameter = source_token(body.source, i);

		if (parameter->kind == TOKEN_WORD && span_equal(parameter->text, name))
			return TRUE;
	}
	return FALSE;
}

/* As `a ## b` does, and neither `a ## _ ## b` nor `, ## __VA_ARGS__`. */
static gboolean joins_arguments(Macros *macros, Stretch body)
{
	for (gint64 at = body.first; at + 3 < body.end && macros->steps < MAX_STEPS; at++) {
		if (!has_paste((Stretch){body.source, at + 1, at + 3}))
			continue;
		macros->steps += body.end - body.first;
		if (is_parameter(body, at) && is_parameter(body, at + 3))
			return TRUE;
	}
	return FALSE;
}

static gboolean leads_to_paste(Macros *macros, Stretch stretch)
{
	g_autoptr(GArray) reached = reach(macros, stretch);

	for (guint i = 0; i < reached->len; i++)
		if (joins_arguments(macros, g_array_index(reached, Stretch, i)))
			return TRUE;
	return FALSE;
}

static void add_word(Macros *macros, GPtrArray *facts, const char *word, const Source *source, gint64 at)
{
	add_fact(macros, facts, FACT_WORD, word, source, at);
	add_fact(macros, facts, FACT_CALL, word, source, at);
	if (g_str_equal(word, "for") || g_str_equal(word, "while") || g_str_equal(word, "do"))
		add_fact(macros, facts, FACT_LOOP, word, source, at);
}

/* Each run of two or more of the names in `stretch`, joined. */
static void add_joined(Macros *macros, Stretch stretch, GPtrArray *facts)
{
	for (gint64 first = stretch.first; first < stretch.end; first++) {
		g_autoptr(GString) word = g_string_new(NULL);
		guint pieces = 0;

		for (gint64 at = first; at < stretch.end && word->len < MAX_PASTED_SIZE &&
		                        pieces < MAX_PIECES && macros->steps < MAX_STEPS;
		     at++) {
			const Token *token = source_token(stretch.source, at);
			gboolean is_piece = token->kind <= TOKEN_NUMBER && !bodies_of(macros, token);

			macros->steps++;
			if (!is_piece &&
			    (at == first || (token->kind == TOKEN_SYMBOL && !token_is(token, ", # ( )"))))
				break;
			if (!is_piece)
				continue;
			g_string_append_len(word, token->text.start, (gssize)span_size(token->text));
			if (++pieces > 1)
				add_word(macros, facts, word->str, stretch.source, first);
		}
	}
}

/* Returns the last token that it has dealt with. */
static gint64 add_pasted(Macros *macros, const Source *source, gint64 at, GPtrArray *facts)
{
	const Token *next = source_token(source, at + 1);

	/* wh ## ile */
	if (has_paste((Stretch){source, at + 1, at + 3})) {
		gint64 end = at + 4;

		while (has_paste((Stretch){source, end, end + 2}))
			end += 3;
		add_joined(macros, (Stretch){source, at, end}, facts);
		return end - 1;
	}
	/* JOIN(wh, ile) */
	if (token_is(next, "(") && !token_is(source_token(source, at - 1), "define") &&
	    bodies_of(macros, source_token(source, at)) &&
	    leads_to_paste(macros, (Stretch){source, at, at + 1})) {
		add_joined(macros, (Stretch){source, at + 2, next->partner}, facts);
		return MAX(at, next->partner);
	}
	return at;
}

gboolean macros_find_facts(Macros *macros, const Source *source, GPtrArray *facts)
{
	if (!language_is_c(source->language))
		return TRUE;
	for (gint64 at = 0; at < source->tokens->len && macros->steps < MAX_STEPS; at++) {
		if (is_directive(source, at, INCLUDE_DIRECTIVES) &&
		    source_token(source, at + 2)->kind == TOKEN_WORD)
			add_includes(macros, rest_of_line(source, at + 2), facts);
		else if (macros->pastes && source_token(source, at)->kind == TOKEN_WORD)
			at = add_pasted(macros, source, at, facts);
	}
	return macros->steps < MAX_STEPS;
}
