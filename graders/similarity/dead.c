#include "graders/similarity/dead.h"

#include <string.h>

/* With fewer tokens, what runs is a stub, and the work is in the functions that only tests call. */
#define LEAST_PROGRAM 100
#define MOST_WORDS_BEFORE_BODY 8

typedef struct {
	const Source *source;
	guint8 *is_dead;
	guint first, end; /* tokens */
	gboolean is_reached;
} Function;

typedef struct {
	GHashTable *functions; /* a name to a GArray of Function */
	GHashTable *named;     /* by code that runs; the keys are strings */
	GPtrArray *pending;    /* of those names, the ones whose functions are yet to be read */
	guint live_tokens;
	gboolean has_entry;
	gboolean has_subclass; /* in the file, so far */
} Program;

/* The token after the Python statement at `first`, with its block. */
static guint end_of_block(const Source *source, guint first)
{
	guint column = source_token(source, first)->column;
	guint end = first + 1;

	for (; end < source->tokens->len; end++) {
		const Token *token = source_token(source, end);

		if (token->starts_line && !token->depth && token->column <= column &&
		    !token_is(token, ") ] }"))
			break;
	}
	return end;
}

/* The token after a branch or a loop whose condition is always false, or 0 if none starts at `at`. */
static guint end_of_false_branch(const Source *source, guint at)
{
	if (!source_has(source, at, "if while"))
		return 0;
	if (source->language == LANGUAGE_PYTHON) {
		gboolean is_false =
			source_has(source, at + 1, "False None 0") && source_has(source, at + 2, ":");

		return is_false ? end_of_block(source, at) : 0;
	}
	if (!source_has(source, at + 1, "(") || !source_has(source, at + 2, "false 0") ||
	    !source_has(source, at + 3, ")"))
		return 0;
	return source_has(source, at + 4, "{") ? source_token(source, at + 4)->partner + 1 : 0;
}

/* The token after the function that the token at `at` names, or 0 if it names none. */
static guint end_of_function(const Source *source, guint at)
{
	if (source_token(source, at)->kind != TOKEN_WORD || !source_has(source, at + 1, "("))
		return 0;
	if (source->language == LANGUAGE_PYTHON)
		return source_has(source, (gint64)at - 1, "def") ? end_of_block(source, at - 1) : 0;
	if (source_has(source, at, "if for while switch catch function") ||
	    source_has(source, (gint64)at - 1, "new , :"))
		return 0;

	guint body = source_token(source, at + 1)->partner + 1;
	guint last = body + MOST_WORDS_BEFORE_BODY;

	while (body < last &&
	       (source_token(source, body)->kind == TOKEN_WORD || source_has(source, body, ", .")))
		body++;
	return source_has(source, body, "{") ? source_token(source, body)->partner + 1 : 0;
}

static void note_name(Program *program, char *name)
{
	if (g_hash_table_contains(program->named, name)) {
		g_free(name);
		return;
	}
	g_hash_table_add(program->named, name);
	g_ptr_array_add(program->pending, name);
}

static void note_token(Program *program, const Token *token)
{
	program->live_tokens++;
	if (token->kind == TOKEN_WORD)
		note_name(program, token_text(token));
}

static void add_function(Program *program, const Source *source, guint8 *is_dead, guint at, guint end)
{
	Function function = {.source = source, .is_dead = is_dead, .first = at, .end = end};
	g_autofree char *name = token_text(source_token(source, at));
	GArray *namesakes = g_hash_table_lookup(program->functions, name);

	while (function.first > 0 && !source_token(source, function.first)->starts_line &&
	       !source_has(source, function.first - 1, "; { }"))
		function.first--;
	if (!namesakes) {
		namesakes = g_array_new(FALSE, FALSE, sizeof(Function));
		g_hash_table_insert(program->functions, g_strdup(name), namesakes);
	}
	g_array_append_val(namesakes, function);
	program->has_entry |= g_str_equal(name, "main");

	gboolean may_override =
		program->has_subclass && source_has(source, function.first, "public protected @");

	/* The language or a library calls these. */
	if (may_override || g_str_has_prefix(name, "__") ||
	    source_has(source, at, "main constructor toString equals"))
		note_name(program, g_steal_pointer(&name));
}

static void mark_false_branches(const Source *source, guint8 *is_dead)
{
	for (guint at = 0; at < source->tokens->len; at++) {
		guint end = end_of_false_branch(source, at);

		if (end) {
			memset(is_dead + at, TRUE, end - at);
			at = end - 1;
		}
	}
}

/* Lists the functions, and notes what the code around them names. */
static void read_outside(Program *program, const Source *source, guint8 *is_dead)
{
	program->has_subclass = FALSE;
	for (guint at = 0; at < source->tokens->len; at++) {
		const Token *token = source_token(source, at);
		guint end = is_dead[at] ? 0 : end_of_function(source, at);
		gboolean is_prototype = language_is_c(source->language) && !token->depth &&
		                        !token->in_macro && source_has(source, at + 1, "(");

		if (end) {
			add_function(program, source, is_dead, at, end);
			at = end - 1;
		} else if (!is_dead[at] && !is_prototype) {
			note_token(program, token);
			program->has_subclass |= token_is(token, "extends implements");
			/* A script, as opposed to a library. */
			program->has_entry |= token_is(token, "__name__ input print console");
		}
	}
}

static void follow_names(Program *program)
{
	while (program->pending->len) {
		const char *name = g_ptr_array_steal_index(program->pending, program->pending->len - 1);
		GArray *namesakes = g_hash_table_lookup(program->functions, name);

		for (guint i = 0; namesakes && i < namesakes->len; i++) {
			Function *function = &g_array_index(namesakes, Function, i);

			function->is_reached = TRUE;
			for (guint at = function->first; at < function->end; at++)
				if (!function->is_dead[at])
					note_token(program, source_token(function->source, at));
		}
	}
}

static void mark_unreached(gpointer name, gpointer value, gpointer unused)
{
	const GArray *namesakes = value;

	for (guint i = 0; i < namesakes->len; i++) {
		const Function *function = &g_array_index(namesakes, Function, i);

		if (!function->is_reached)
			memset(function->is_dead + function->first, TRUE, function->end - function->first);
	}
}

GPtrArray *dead_code_find(Source *const *sources, guint count)
{
	GPtrArray *flags = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) functions =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
	g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	Program program = {.functions = functions, .named = named, .pending = pending};

	for (guint i = 0; i < count; i++) {
		guint8 *is_dead = sources[i] ? g_malloc0(sources[i]->tokens->len + 1) : NULL;

		g_ptr_array_add(flags, is_dead);
		if (is_dead) {
			mark_false_branches(sources[i], is_dead);
			read_outside(&program, sources[i], is_dead);
		}
	}
	follow_names(&program);
	if (program.has_entry && program.live_tokens >= LEAST_PROGRAM)
		g_hash_table_foreach(functions, mark_unreached, NULL);
	return flags;
}
