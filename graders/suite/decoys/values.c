#include "graders/suite/decoys/values.h"

#include <string.h>

#define ADDED_LETTERS 6
/* Nine times this, and a little more, still fits in 32 bits. */
#define MAX_MULTIPLIED 100000000

static const char symbols[] = "( ) [ ] { } , : - + < > :: . & =";
static const char python_words[] = "True False None set frozenset tuple list dict pytest approx abs rel";
static const char cpp_words[] =
	"true false const constexpr auto int long unsigned double float size_t std string vector array list map "
	"set unordered_map unordered_set pair make_pair Catch Approx epsilon margin";
static const char java_words[] =
	"true false null final var new int long double float boolean String Integer Long Double Boolean List Set "
	"Map Arrays Collections Optional of asList singleton singletonList is equalTo";

static const char *words_of(Language language)
{
	if (language == LANGUAGE_PYTHON)
		return python_words;
	return language == LANGUAGE_JAVA ? java_words : cpp_words;
}

gboolean value_is_literal(const Source *source, Range range)
{
	for (guint i = range.first; i < range.end; i++) {
		const Token *token = source_token(source, i);

		if (token->kind == TOKEN_WORD && !token_is(token, words_of(source->language)))
			return FALSE;
		if (token->kind == TOKEN_SYMBOL && !token_is(token, symbols))
			return FALSE;
	}
	return range.first < range.end;
}

static char *far_number(const Token *token, GRand *random)
{
	g_autofree char *text = token_text(token);
	char *rest = NULL;
	guint64 whole = g_ascii_strtoull(text, &rest, 10);
	guint64 offset = g_rand_int_range(random, 1000, 10000);
	guint64 factor = g_rand_int_range(random, 4, 10);

	/* Other bases and separators are left alone. */
	if (rest[strspn(rest, ".0123456789eEuUlLfFdD")] != '\0')
		return NULL;
	whole = whole <= MAX_MULTIPLIED ? whole * factor + offset : whole / factor - offset;
	return g_strdup_printf("%" G_GUINT64_FORMAT "%s", whole, rest);
}

static char *far_string(const Token *token, Language language, GRand *random)
{
	g_autofree char *text = token_text(token);
	gboolean is_triple = g_str_has_prefix(text, "\"\"\"") || g_str_has_prefix(text, "'''");

	/* A character has no room, and nor has the first line of a raw string or a text block. */
	if (language != LANGUAGE_PYTHON && (is_triple || *text != '"'))
		return NULL;

	GString *changed = g_string_new(text);

	/* At the start, where they cannot become part of an escape. */
	for (int i = 0; i < ADDED_LETTERS; i++)
		g_string_insert_c(changed, is_triple ? 3 : 1, (char)g_rand_int_range(random, 'a', 'z' + 1));
	return g_string_free(changed, FALSE);
}

char *value_far_from(const Source *source, guint index, GRand *random)
{
	const Token *token = source_token(source, index);
	gboolean is_fraction = token_is(source_token(source, (gint64)index - 1), ".");
	gboolean is_template_argument = token_is(source_token(source, index + 1), ">");

	if (token->kind == TOKEN_STRING)
		return far_string(token, source->language, random);
	if (token->kind == TOKEN_NUMBER && !is_fraction && !is_template_argument)
		return far_number(token, random);
	return NULL;
}

char *value_arbitrary(GRand *random)
{
	return g_strdup_printf("%d", g_rand_int_range(random, 10000, 1000000));
}
