/* `source`: what the student's code must and must not contain. */
#include "graders/suite/part.h"
#include "graders/suite/reading.h"
#include "graders/suite/result.h"
#include "graders/suite/run.h"
#include "graders/suite/words.h"

#include <string.h>

#define ANY "any"
#define MAX_LISTED 5
#define MAX_FUNCTIONS 100

/* The names wanted of each kind of fact. */
typedef const Yaml *Names[FACT_FUNCTION + 1];

typedef struct {
	Names required, forbidden;
	const Yaml *patterns;
	const char *function;
	guint64 allowed;
} Rules;

typedef struct {
	const Text *text;
	const Fact *function; /* that the rules look within, or NULL */
} Scope;

/* How a message words a fact: "must call sort", "must use a for loop". */
static const struct {
	const char *before, *after, *any;
} wordings[] = {
	[FACT_CALL] = {"call ", "", "call a function"},
	[FACT_INCLUDE] = {"include ", "", "include a header"},
	[FACT_IMPORT] = {"import ", "", "import anything"},
	[FACT_LOOP] = {"use a ", " loop", "use a loop"},
	[FACT_WORD] = {"use '", "'", "hold any code"},
	[FACT_COMMENT] = {"have a comment with '", "'", "have a comment"},
	[FACT_FUNCTION] = {"define ", "", "define a function"},
};

static gboolean call_matches(const char *call, const char *wanted)
{
	/* `using namespace std` leaves no trace at the call. */
	if (g_str_has_prefix(wanted, "std::"))
		wanted += strlen("std::");

	gsize extra = strlen(call) - MIN(strlen(call), strlen(wanted));

	return g_str_has_suffix(call, wanted) && (extra == 0 || strchr(".:>", call[extra - 1]));
}

static gboolean import_matches(const Source *source, const char *import, const char *wanted)
{
	gsize package = strlen(import) - 1;

	if (g_str_has_prefix(import, wanted) && strchr("./", import[strlen(wanted)]))
		return TRUE;
	return g_str_has_suffix(import, ".*") && strncmp(import, wanted, package) == 0 &&
	       source_mentions(source, wanted + package);
}

/* <./string.h> and </usr/include/string.h> are <string.h>. */
static gboolean include_matches(const char *header, const char *wanted)
{
	g_autofree char *path = g_canonicalize_filename(header, "/usr/include");
	g_autofree char *wanted_path = g_canonicalize_filename(wanted, "/usr/include");

	return g_str_equal(path, wanted_path);
}

static gboolean fact_matches(const Source *source, const Fact *fact, const char *wanted)
{
	if (g_str_equal(wanted, ANY) && fact->kind != FACT_CALL)
		return TRUE;
	if (fact->kind == FACT_CALL)
		return call_matches(fact->name, wanted);
	if (fact->kind == FACT_INCLUDE)
		return include_matches(fact->name, wanted);
	if (fact->kind == FACT_IMPORT)
		return import_matches(source, fact->name, wanted);
	return fact->kind == FACT_COMMENT ? strcasestr(fact->name, wanted) != NULL
	                                  : g_str_equal(fact->name, wanted);
}

static gboolean is_in_scope(const Scope *scope, guint token)
{
	return !scope->function || (token > scope->function->first && token <= scope->function->last);
}

static void note_place(const Scope *scope, guint token, guint line, Words *places)
{
	if (is_in_scope(scope, token))
		words_add_printf(places, "%s:%u", scope->text->file->path, line);
}

static void note_facts(const Scope *scope, const GPtrArray *facts, FactKind kind, const char *wanted,
                       Words *places)
{
	EACH (Fact, fact, facts)
		if (fact->kind == kind && fact_matches(scope->text->source, fact, wanted))
			note_place(scope, fact->first, fact->line, places);
}

static Words *find_places(const GArray *scopes, FactKind kind, const char *wanted)
{
	Words *places = words_new(NULL);

	for (guint s = 0; s < scopes->len; s++) {
		const Scope *scope = &g_array_index(scopes, Scope, s);
		const Source *source = scope->text->source;
		guint last = scope->function ? scope->function->last : source->tokens->len;

		for (guint i = scope->function ? scope->function->first : 0; kind == FACT_WORD && i <= last;
		     i++)
			if (token_is(source_token(source, i), wanted))
				note_place(scope, i, source_token(source, i)->line, places);
		note_facts(scope, source->facts, kind, wanted, places);
		note_facts(scope, scope->text->maybe_facts, kind, wanted, places);
	}
	return places;
}

static void add_breach(GString *message, const Rules *rules, const char *verb, FactKind kind,
                       const char *name)
{
	g_string_append_printf(message, "%s%s %s ", message->len ? "\n" : "",
	                       rules->function ? rules->function : "Your code", verb);
	if (g_str_equal(name, ANY) && kind != FACT_CALL)
		g_string_append(message, wordings[kind].any);
	else
		g_string_append_printf(message, "%s%s%s", wordings[kind].before, name, wordings[kind].after);
}

static void check_kind(const Rules *rules, const GArray *scopes, FactKind kind, GString *message)
{
	for (guint i = 0; i < yaml_count(rules->required[kind]); i++) {
		const char *name = yaml_at(rules->required[kind], i)->text;
		g_autoptr(Words) places = find_places(scopes, kind, name);

		if (places->len == 0) {
			add_breach(message, rules, "must", kind, name);
			g_string_append_c(message, '.');
		}
	}
	for (guint i = 0; i < yaml_count(rules->forbidden[kind]); i++) {
		const char *name = yaml_at(rules->forbidden[kind], i)->text;
		g_autoptr(Words) places = find_places(scopes, kind, name);

		if (places->len <= rules->allowed)
			continue;
		add_breach(message, rules, "must not", kind, name);
		if (rules->allowed)
			g_string_append_printf(message, " more than %" G_GUINT64_FORMAT " time%s",
			                       rules->allowed, rules->allowed == 1 ? "" : "s");
		for (guint p = 0; p < MIN(places->len, MAX_LISTED); p++)
			g_string_append_printf(message, "%s%s", p ? ", " : ", but does at ",
			                       (char *)places->pdata[p]);
		g_string_append(message, places->len > MAX_LISTED ? " and more." : ".");
	}
}

/* What a function includes is part of it. */
static void add_included(GArray *scopes)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (guint s = 0; s < scopes->len; s++) {
		Scope scope = g_array_index(scopes, Scope, s);

		for (guint i = 0; i < scope.text->inclusions->len; i++) {
			const Inclusion *inclusion = &g_array_index(scope.text->inclusions, Inclusion, i);

			if (is_in_scope(&scope, inclusion->token) && g_hash_table_add(seen, inclusion->text))
				g_array_append_vals(scopes, &(Scope){inclusion->text}, 1);
		}
	}
}

static GArray *find_scopes(const Reading *reading, const char *function)
{
	GArray *scopes = g_array_new(FALSE, FALSE, sizeof(Scope));

	EACH (Text, text, reading->texts) {
		if (!function)
			g_array_append_vals(scopes, &(Scope){text}, 1);
		EACH (Fact, fact, text->source->facts)
			if (function && fact->kind == FACT_FUNCTION && g_str_equal(fact->name, function))
				g_array_append_vals(scopes, &(Scope){text, fact}, 1);
	}
	return scopes;
}

static void judge(const Rules *rules, const Reading *reading, Result *result)
{
	g_autoptr(GArray) scopes = find_scopes(reading, rules->function);
	g_autoptr(GString) message = g_string_new(NULL);

	if (reading->obstacle) {
		g_string_assign(message, reading->obstacle);
	} else if (scopes->len == 0 && rules->function) {
		g_string_printf(message, "Your code defines no function %s.", rules->function);
	} else if (scopes->len == 0) {
		g_string_assign(message, "Your submission has no source file to check.");
	} else if (scopes->len > MAX_FUNCTIONS && rules->function) {
		g_string_printf(message, "Your code defines %s too often to check.", rules->function);
	} else {
		if (rules->function)
			add_included(scopes);
		for (FactKind kind = 0; kind <= FACT_FUNCTION; kind++)
			check_kind(rules, scopes, kind, message);
	}
	if (message->len > 0)
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s", message->str);
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	const Rules *rules = test->spec;
	g_autoptr(Reading) reading = reading_new(run, rules->patterns, FALSE);

	judge(rules, reading, result);
	if (result->verdict != VERDICT_PASSED || !reading->has_trigraphs)
		return TRUE;

	/* The build may or may not take trigraphs, so nothing may be forbidden in either reading. */
	g_autoptr(Reading) other = reading_new(run, rules->patterns, TRUE);
	Rules prohibitions = *rules;

	memset(prohibitions.required, 0, sizeof prohibitions.required);
	judge(&prohibitions, other, result);
	return TRUE;
}

static gboolean load(Suite *suite, Test *test, GError **error)
{
	const Rules *rules = test->spec;
	guint count = 0;

	part_name(test->part, rules->patterns);
	if (rules->function)
		g_ptr_array_add(test->part->brief.inspected, g_strdup(rules->function));
	for (guint i = 0; i < yaml_count(rules->required[FACT_FUNCTION]); i++)
		g_ptr_array_add(test->part->brief.inspected,
		                g_strdup(yaml_at(rules->required[FACT_FUNCTION], i)->text));
	for (FactKind kind = 0; kind <= FACT_FUNCTION; kind++)
		count += yaml_count(rules->required[kind]) + yaml_count(rules->forbidden[kind]);
	if (count == 0)
		return yaml_fail(test->yaml, error, "'source' needs something under 'require' or 'forbid'");
	return TRUE;
}

static gboolean read_loops(const Yaml *yaml, void *out, GError **error)
{
	for (guint i = 0; i < yaml_count(yaml); i++)
		if (fields_choose(yaml_at(yaml, i), "loop", (const char *[]){"for", "while", "do", ANY, NULL},
		                  error) < 0)
			return FALSE;
	return field_texts.read(yaml, out, error);
}

static const FieldType field_loops = {
	read_loops, "{'type':['string','array'],'items':{'enum':['for','while','do','any']}}"};

#define NAMES_OF(kind) (sizeof(const Yaml *) * (kind))

static const Field name_fields[] = {
	{"calls", &field_texts, NAMES_OF(FACT_CALL), "Functions and methods, by name."},
	{"includes", &field_texts, NAMES_OF(FACT_INCLUDE), "Headers, or any."},
	{"imports", &field_texts, NAMES_OF(FACT_IMPORT), "Modules, packages and classes, or any."},
	{"loops", &field_loops, NAMES_OF(FACT_LOOP), "for, while, do or any."},
	{"words", &field_texts, NAMES_OF(FACT_WORD), "Names, keywords and operators."},
	{"comments", &field_texts, NAMES_OF(FACT_COMMENT), "Text within a comment, or any."},
	{"functions", &field_texts, NAMES_OF(FACT_FUNCTION), "Functions that the code defines."},
	{},
};
static const FieldType field_names = {.fields = name_fields};

static const Field rule_fields[] = {
	{"require", &field_names, offsetof(Rules, required), "What the code must have."},
	{"forbid", &field_names, offsetof(Rules, forbidden), "What it must not have."},
	{"allow", &field_count, offsetof(Rules, allowed),
         "How often each forbidden thing may appear all the same."},
	{"in", &field_texts, offsetof(Rules, patterns),
         "Patterns of the files to read; all sources by default."},
	{"within", &field_text, offsetof(Rules, function), "Look only in the function of this name."},
	{},
};
static const FieldType field_rules = {.fields = rule_fields};

static const Field fields[] = {{"source", &field_rules, 0, "Rules for the source code."}, {0}};

const TestKind kind_source = {
	.key = "source",
	.fields = fields,
	.spec_size = sizeof(Rules),
	.load = load,
	.run = run_test,
};
