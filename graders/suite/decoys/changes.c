/* Knows each framework's assertions. Only those of equality and of truth are changed. */
#include "graders/suite/decoys/changes.h"

#include "graders/suite/decoys/values.h"

#include <string.h>

static const char equalities[] =
	"assertEqual assertEquals assertAlmostEqual assertIs assertListEqual assertTupleEqual assertDictEqual "
	"assertSetEqual assertSequenceEqual assertMultiLineEqual assertCountEqual assertArrayEquals "
	"assertIterableEquals EXPECT_EQ ASSERT_EQ EXPECT_STREQ ASSERT_STREQ EXPECT_NEAR ASSERT_NEAR "
	"EXPECT_DOUBLE_EQ ASSERT_DOUBLE_EQ EXPECT_FLOAT_EQ ASSERT_FLOAT_EQ";
static const char assertj_equalities[] =
	"isEqualTo isCloseTo contains containsExactly containsExactlyInAnyOrder containsOnly "
	"containsExactlyElementsOf hasSize hasValue hasMessage withMessage";

static const char *const opposites[][2] = {
	{"True", "False"},
	{"true", "false"},
	{"assertTrue", "assertFalse"},
	{"assertIsNone", "assertIsNotNone"},
	{"assertNull", "assertNotNull"},
	{"isTrue", "isFalse"},
	{"isEmpty", "isNotEmpty"},
	{"isZero", "isNotZero"},
};

/* Arguments with which a C++ assertion fails. */
static const struct {
	const char *macros, *arguments;
} impossibilities[] = {
	{"REQUIRE CHECK EXPECT_TRUE ASSERT_TRUE", "false"},
	{"REQUIRE_FALSE CHECK_FALSE EXPECT_FALSE ASSERT_FALSE", "true"},
	{"EXPECT_EQ ASSERT_EQ EXPECT_DOUBLE_EQ ASSERT_DOUBLE_EQ EXPECT_FLOAT_EQ ASSERT_FLOAT_EQ EXPECT_GT "
         "ASSERT_GT EXPECT_GE ASSERT_GE",
         "0, 1"},
	{"EXPECT_LT ASSERT_LT EXPECT_LE ASSERT_LE", "1, 0"},
	{"EXPECT_NE ASSERT_NE", "0, 0"},
	{"EXPECT_NEAR ASSERT_NEAR", "0, 1, 0.5"},
	{"EXPECT_STREQ ASSERT_STREQ", "\"a\", \"b\""},
	{"REQUIRE_THROWS CHECK_THROWS EXPECT_ANY_THROW ASSERT_ANY_THROW", "(void)0"},
	{"REQUIRE_THROWS_AS CHECK_THROWS_AS EXPECT_THROW ASSERT_THROW", "(void)0, int"},
	{"REQUIRE_THAT CHECK_THAT", "0.0, Catch::Matchers::WithinAbs(1.0, 0.5)"},
};

typedef struct {
	const Source *source;
	const Body *body;
	Equality equality;
	GRand *random;
	Range statement;
	const Token *assertion; /* its name, in that statement */
	Change best;
} Search;

void change_clear(Change *change)
{
	g_clear_pointer(&change->text, g_free);
	g_clear_pointer(&change->assertion, g_free);
}

static const Token *token_at(const Search *search, guint index)
{
	return source_token(search->source, index);
}

static gboolean is_at(const Search *search, guint index, const char *texts)
{
	return token_is(token_at(search, index), texts);
}

static Span span_of_range(const Search *search, Range range)
{
	return (Span){token_at(search, range.first)->text.start, token_at(search, range.end - 1)->text.end};
}

/* From the end of the token before, since the lexer leaves the prefix of a Python string out of its token. */
static Span span_with_prefix(const Search *search, Range range)
{
	return (Span){token_at(search, range.first - 1)->text.end, span_of_range(search, range).end};
}

/* Takes `text`. */
static void offer(Search *search, ChangeKind kind, Span replaced, char *text)
{
	const char *file = span_of_bytes(search->source->content).start;

	if (kind >= search->best.kind) {
		g_free(text);
		return;
	}
	change_clear(&search->best);
	search->best = (Change){.kind = kind,
	                        .start = replaced.start - file,
	                        .end = replaced.end - file,
	                        .text = text,
	                        .assertion = token_text(search->assertion),
	                        .line = search->assertion->line};
}

/* The first of those tokens that is in no bracket, or the range's end. */
static guint find(const Search *search, Range range, const char *texts)
{
	guint i = range.first;

	while (i < range.end && !is_at(search, i, texts))
		i = token_skip(search->source, i);
	return MIN(i, range.end);
}

/* Empty if the call has too few. */
static Range argument(const Search *search, guint bracket, guint number)
{
	Range rest = {bracket + 1, token_at(search, bracket)->partner};

	for (guint i = 0; i < number; i++)
		rest.first = find(search, rest, ",") + 1;
	if (rest.first >= rest.end)
		return (Range){};
	return (Range){rest.first, find(search, rest, ",")};
}

static void offer_opposite(Search *search, guint index)
{
	/* An uninitialised bool of C++ can pass for both true and false. */
	if (language_is_c(search->source->language))
		return;
	for (gsize i = 0; i < G_N_ELEMENTS(opposites); i++)
		for (int side = 0; side < 2; side++)
			if (is_at(search, index, opposites[i][side]))
				offer(search, CHANGE_TRUTH, token_at(search, index)->text,
				      g_strdup(opposites[i][1 - side]));
}

static gboolean is_name(const Search *search, Range range)
{
	return range.end == range.first + 1 && token_at(search, range.first)->kind == TOKEN_WORD;
}

/* The literal that an operand is, or that it names. Otherwise empty. */
static Range literal_of(const Search *search, Range operand)
{
	Range value = operand;

	if (is_name(search, operand) && !value_is_literal(search->source, operand))
		value = body_definition(search->source, search->body, operand.first, search->statement.end);
	return value_is_literal(search->source, value) ? value : (Range){};
}

/* Only the first value in it, since a later one may be a tolerance. Returns whether that could be changed. */
static gboolean change_literal(Search *search, Range literal)
{
	for (guint i = literal.first; i < literal.end; i++) {
		const Token *token = token_at(search, i);

		if (token_is(token, "True False true false")) {
			offer_opposite(search, i);
			return TRUE;
		}
		if (token->kind != TOKEN_NUMBER && token->kind != TOKEN_STRING)
			continue;
		/* With another key, a dict fails even if its values equal everything. */
		if (is_at(search, i + 1, ":"))
			continue;

		char *far = value_far_from(search->source, i, search->random);

		if (!far)
			return FALSE;
		offer(search, CHANGE_VALUE, token->text, far);
		return TRUE;
	}
	return FALSE;
}

/* A parameter or a loop's variable: a name that the case does not compute. */
static gboolean is_given(const Search *search, Range operand)
{
	if (!is_name(search, operand))
		return FALSE;
	for (guint i = search->body->tokens.first; i < operand.first; i++) {
		gboolean is_same =
			span_equal(token_at(search, i)->text, token_at(search, operand.first)->text);

		if (is_same && is_at(search, i + 1, "=") && !is_at(search, i - 1, "( ,"))
			return FALSE;
	}
	return TRUE;
}

/* Whether Python compares that operand itself, whatever types the student has defined. */
static gboolean is_converted(const Search *search, Range operand)
{
	return search->source->language == LANGUAGE_PYTHON &&
	       is_at(search, operand.first, "str repr len int float") &&
	       token_skip(search->source, operand.first + 1) == operand.end;
}

/* Either operand may be the expected one, but `usual` is by the framework's custom. */
static void change_equality(Search *search, Range usual, Range other)
{
	if (usual.first >= usual.end || other.first >= other.end)
		return;

	/* An unfinished comparison of the student's own may honestly accept both values. */
	Equality equality =
		is_converted(search, usual) || is_converted(search, other) ? EQUALITY_NONE : search->equality;

	if (equality == EQUALITY_WRITTEN)
		return;

	gboolean is_swapped = !value_is_literal(search->source, usual) && literal_of(search, other).end > 0;
	Range expected = is_swapped ? other : usual;
	Range literal = literal_of(search, expected);

	if (change_literal(search, literal) || (equality == EQUALITY_GENERATED && !literal.end))
		return;
	if (search->source->language == LANGUAGE_PYTHON) {
		gboolean is_other_given = !literal.end && is_given(search, other) && !is_given(search, usual);
		Span replaced = span_with_prefix(search, is_other_given ? other : expected);
		g_autofree char *number = value_arbitrary(search->random);

		offer(search, CHANGE_STAND_IN, replaced, g_strconcat(" ", number, NULL));
	} else if (search->source->language == LANGUAGE_JAVA && is_name(search, usual)) {
		offer(search, CHANGE_STAND_IN, span_of_range(search, usual), value_arbitrary(search->random));
	}
}

/* Only if the condition is one comparison for equality and nothing more. */
static void change_condition(Search *search, Range condition)
{
	static const char looser[] = "and or not if in lambda && || & | ^ ? != <= >= ,";
	guint sign = find(search, condition, "== is");
	Range left = {condition.first, sign};
	Range right = {sign + 1, condition.end};

	if (sign == condition.end || find(search, condition, looser) < condition.end ||
	    find(search, right, "== is") < right.end)
		return;
	change_equality(search, right, left);
}

static void change_python_assert(Search *search)
{
	Range condition = {search->statement.first + 1, find(search, search->statement, ",")};

	if (condition.first >= condition.end)
		return;
	change_condition(search, condition);

	Span written = span_with_prefix(search, condition);
	g_autofree char *text = g_strndup(written.start, span_size(written));

	offer(search, CHANGE_TRUTH, written, g_strdup_printf(" not (%s)", g_strchug(text)));
}

/* Whether the file sets that name to a number. */
static gboolean is_constant(const Search *search, const Token *name)
{
	for (guint i = 0; i < search->source->tokens->len; i++)
		if (span_equal(token_at(search, i)->text, name->text) && is_at(search, i + 1, "= {") &&
		    token_at(search, i + 2)->kind == TOKEN_NUMBER)
			return TRUE;
	return FALSE;
}

/* Whether arguments from that one on may take a tolerance from the student's code, which could be any size.
 */
static gboolean has_open_tolerance(const Search *search, guint bracket, guint number)
{
	Range tolerance = argument(search, bracket, number);

	for (; tolerance.end; tolerance = argument(search, bracket, ++number)) {
		if (token_at(search, tolerance.first)->kind == TOKEN_STRING ||
		    is_at(search, tolerance.first, "msg"))
			continue;
		for (guint i = tolerance.first; i < tolerance.end; i++) {
			const Token *token = token_at(search, i);

			if (token->kind == TOKEN_WORD &&
			    !token_is(token, "delta places within offset Offset") &&
			    !is_constant(search, token))
				return TRUE;
		}
	}
	return FALSE;
}

/* A list is never a number, and Python knows that without asking what is in it. */
static void offer_mismatch(Search *search, Range first, Range second)
{
	Span kept = span_with_prefix(search, first);
	g_autofree char *number = value_arbitrary(search->random);

	offer(search, CHANGE_IMPOSSIBLE, span_with_prefix(search, (Range){first.first, second.end}),
	      g_strdup_printf("[%.*s], %s", (int)span_size(kept), kept.start, number));
}

static void change_call(Search *search, guint bracket)
{
	Range first = argument(search, bracket, 0);
	Range second = argument(search, bracket, 1);
	Range third = argument(search, bracket, 2);
	gboolean is_java = search->source->language == LANGUAGE_JAVA;
	/* As JUnit 4 has it. */
	gboolean has_message_first = is_java && third.end &&
	                             token_at(search, first.first)->kind == TOKEN_STRING &&
	                             source_mentions(search->source, "Assert");
	gboolean may_be_near =
		is_java || token_is(search->assertion, "assertAlmostEqual EXPECT_NEAR ASSERT_NEAR");

	/* Operands that are passed by keyword cannot be replaced as they stand. */
	if (!second.end || is_at(search, first.first + 1, "=") || is_at(search, second.first + 1, "="))
		return;
	if (search->source->language == LANGUAGE_PYTHON)
		offer_mismatch(search, first, second);
	if (may_be_near && has_open_tolerance(search, bracket, has_message_first ? 3 : 2))
		return;
	if (!is_java)
		change_equality(search, second, first);
	else if (has_message_first)
		change_equality(search, second, third);
	else
		change_equality(search, first, second);
}

/* AssertJ: assertThat(actual).isEqualTo(expected) */
static void change_chain(Search *search, guint bracket)
{
	for (guint dot = token_skip(search->source, bracket);
	     is_at(search, dot, ".") && is_at(search, dot + 2, "(");
	     dot = token_skip(search->source, dot + 2)) {
		search->assertion = token_at(search, dot + 1);
		/* A comparator may be the student's. */
		if (g_str_has_prefix(search->assertion->text.start, "using"))
			return;
		if (token_is(search->assertion, assertj_equalities) &&
		    !has_open_tolerance(search, dot + 2, 1))
			change_literal(search, literal_of(search, argument(search, dot + 2, 0)));
		offer_opposite(search, dot + 1);
	}
}

static void offer_impossible(Search *search)
{
	const char *after = token_at(search, search->statement.end)->text.end;
	g_autofree char *macro = token_text(search->assertion);

	for (gsize i = 0; i < G_N_ELEMENTS(impossibilities); i++)
		if (token_is(search->assertion, impossibilities[i].macros))
			offer(search, CHANGE_IMPOSSIBLE, (Span){after, after},
			      g_strdup_printf(" %s(%s);", macro, impossibilities[i].arguments));
}

static void change_statement(Search *search)
{
	guint name = search->statement.first;

	/* Past `self.` or `Assertions.` */
	while (token_at(search, name)->kind == TOKEN_WORD && is_at(search, name + 1, "."))
		name += 2;
	search->assertion = token_at(search, name);
	if (search->source->language == LANGUAGE_PYTHON && is_at(search, name, "assert")) {
		change_python_assert(search);
		return;
	}
	if (!is_at(search, name + 1, "("))
		return;
	if (is_at(search, name, equalities))
		change_call(search, name + 1);
	if (is_at(search, name, "REQUIRE CHECK EXPECT_TRUE ASSERT_TRUE"))
		change_condition(search, (Range){name + 2, token_at(search, name + 1)->partner});
	if (is_at(search, name,
	          "assertTrue assertFalse assertIsNone assertIsNotNone assertNull assertNotNull"))
		offer_opposite(search, name);
	/* Hamcrest: assertThat(actual, is(expected)) */
	if (is_at(search, name, "assertThat") &&
	    is_at(search, argument(search, name + 1, 1).first, "is equalTo"))
		change_literal(search, literal_of(search, argument(search, name + 1, 1)));
	if (is_at(search, name, "assertThat assertThatThrownBy assertThatExceptionOfType"))
		change_chain(search, name + 1);
	if (language_is_c(search->source->language))
		offer_impossible(search);
}

Change change_find(const Source *source, const Body *body, Equality equality, GRand *random)
{
	g_autoptr(GArray) statements = body_certain_statements(source, body);
	Search search = {.source = source,
	                 .body = body,
	                 .equality = equality,
	                 .random = random,
	                 .best.kind = CHANGE_NONE};

	/* The last of equals wins, since a case's first assertions tend to check only its setting. */
	for (guint i = statements->len; i-- > 0;) {
		search.statement = g_array_index(statements, Range, i);
		change_statement(&search);
	}
	return search.best;
}
