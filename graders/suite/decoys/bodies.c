#include "graders/suite/decoys/bodies.h"

#include "graders/suite/decoys/values.h"

#include <string.h>

/* After one of these a case may pass without reaching its next statement. The last are JUnit 4's rule. */
#define WAYS_OUT "return co_return break continue goto yield expect expectMessage expectCause"

guint token_skip(const Source *source, guint index)
{
	return MAX(source_token(source, index)->partner, index) + 1;
}

static gboolean range_mentions(const Source *source, Range range, const char *texts)
{
	for (guint i = range.first; i < range.end; i++)
		if (source_has(source, i, texts))
			return TRUE;
	return FALSE;
}

static void body_free(gpointer data)
{
	Body *body = data;

	g_free(body->name);
	g_free(body->group);
	g_free(body);
}

/* Takes `name` and `group`. */
static void add_body(GPtrArray *bodies, char *name, char *group, Range tokens)
{
	Body *body = g_new0(Body, 1);

	body->name = name;
	body->group = group;
	body->tokens = tokens;
	g_ptr_array_add(bodies, body);
}

static Range inside(const Source *source, guint bracket)
{
	return (Range){bracket + 1, MAX(source_token(source, bracket)->partner, bracket + 1)};
}

static gboolean starts_python_line(const Source *source, guint index)
{
	const Token *token = source_token(source, index);
	const char *line = token->text.start - token->column;

	if (token->depth > 0 || token_is(token, ") ] } {") || strspn(line, " \t") < token->column)
		return FALSE;
	return token->line < 2 || line - span_of_bytes(source->content).start < 2 || line[-2] != '\\';
}

static guint next_python_line(const Source *source, guint index)
{
	do
		index++;
	while (index < source->tokens->len && !starts_python_line(source, index));
	return index;
}

/* The first line after that one which is indented no further. */
static guint python_block_end(const Source *source, guint header)
{
	guint column = source_token(source, header)->column;
	guint line = next_python_line(source, header);

	while (line < source->tokens->len && source_token(source, line)->column > column)
		line = next_python_line(source, line);
	return line;
}

static void find_in_python(const Source *source, Range range, const Token *group, GPtrArray *bodies)
{
	guint decorators = range.first;

	for (guint line = range.first; line < range.end; line = python_block_end(source, line)) {
		if (source_has(source, line, "@"))
			continue;

		guint keyword = source_has(source, line, "async") ? line + 1 : line;
		const Token *name = source_token(source, keyword + 1);
		Range block = {keyword + 2, python_block_end(source, line)};

		while (block.first < block.end && !source_has(source, block.first, ":"))
			block.first = token_skip(source, block.first);
		block.first++;

		/* Such a case passes wherever it raises. */
		gboolean may_raise =
			range_mentions(source, (Range){decorators, line}, "expectedFailure raises");

		decorators = block.end;
		if (may_raise)
			continue;
		if (source_has(source, keyword, "class") && !group)
			find_in_python(source, block, name, bodies);
		else if (source_has(source, keyword, "def"))
			add_body(bodies, token_text(name), group ? token_text(group) : NULL, block);
	}
}

static char *catch2_name(const Source *source, guint macro)
{
	const Token *title =
		source_token(source, macro + (source_has(source, macro, "TEST_CASE_METHOD") ? 4 : 2));

	if (title->kind != TOKEN_STRING || span_size(title->text) < 2)
		return g_strdup("");

	g_autofree char *written = g_strndup(title->text.start + 1, span_size(title->text) - 2);
	g_autoptr(GString) name = g_string_new(source_has(source, macro, "SCENARIO") ? "Scenario: " : "");

	g_string_append(name, written);
	g_string_replace(name, "\\\"", "\"", 0);
	g_string_replace(name, "\\\\", "\\", 0);
	return g_strdup(name->str);
}

static void find_in_cpp(const Source *source, GPtrArray *bodies)
{
	for (guint i = 0; i < source->tokens->len; i++) {
		guint brace = token_skip(source, i + 1);

		if (source_token(source, i)->in_macro || !source_has(source, i + 1, "(") ||
		    !source_has(source, brace, "{"))
			continue;
		if (source_has(source, i, "TEST TEST_F TEST_P TYPED_TEST"))
			add_body(bodies, token_text(source_token(source, i + 4)),
			         token_text(source_token(source, i + 2)), inside(source, brace));
		else if (source_has(source, i, "TEST_CASE TEST_CASE_METHOD SCENARIO"))
			add_body(bodies, catch2_name(source, i), NULL, inside(source, brace));
	}
}

static void find_in_java(const Source *source, Range range, const Token *group, GPtrArray *bodies)
{
	const Token *class_name = NULL;
	const Token *method = NULL;
	gboolean is_test = FALSE;
	gboolean is_excluded = FALSE;

	for (guint i = range.first; i < range.end; i = token_skip(source, i)) {
		if (source_has(source, i, "class"))
			class_name = source_token(source, i + 1);
		if (source_has(source, i, "void"))
			method = source_token(source, i + 1);
		if (source_has(source, i, "Test ParameterizedTest RepeatedTest"))
			is_test = TRUE;
		if (source_has(source, i, "Disabled Ignore"))
			is_excluded = TRUE;
		/* A case with @Test(expected = ...) passes wherever it throws. */
		if (source_has(source, i, "Test") &&
		    range_mentions(source, inside(source, i + 1), "expected"))
			is_excluded = TRUE;
		if (!source_has(source, i, "{ ;"))
			continue;
		if (class_name && source_token(source, i)->depth < FILES_MAX_DEPTH)
			find_in_java(source, inside(source, i), class_name, bodies);
		else if (method && group && is_test && !is_excluded)
			add_body(bodies, token_text(method), token_text(group), inside(source, i));
		class_name = NULL;
		method = NULL;
		is_test = FALSE;
		is_excluded = FALSE;
	}
}

GPtrArray *bodies_find(const Source *source)
{
	GPtrArray *bodies = g_ptr_array_new_with_free_func(body_free);
	Range all = {0, source->tokens->len};

	if (source->language == LANGUAGE_PYTHON)
		find_in_python(source, all, NULL, bodies);
	else if (source->language == LANGUAGE_JAVA)
		find_in_java(source, all, NULL, bodies);
	else
		find_in_cpp(source, bodies);
	return bodies;
}

/* pytest names a case by its file, and unittest by its module. */
static gboolean is_python_case_of(const char *path, const char *case_name)
{
	g_autofree char *file = g_strconcat(path, "::", NULL);
	g_autofree char *module = g_strndup(path, strlen(path) - strlen("py"));

	return g_str_has_prefix(case_name, file) ||
	       g_str_has_prefix(case_name, g_strdelimit(module, "/", '.'));
}

gboolean body_is_case(const Body *body, const char *path, const char *case_name)
{
	gboolean is_python = language_of_file(path) == LANGUAGE_PYTHON;

	if (!strstr(case_name, body->name) || (is_python && !is_python_case_of(path, case_name)))
		return FALSE;
	if (!is_python && !body->group)
		return g_str_equal(body->name, case_name);

	/* Parameters follow the name in brackets, or in GoogleTest after a slash. */
	g_autofree char *plain = g_strndup(case_name, strcspn(case_name, "[("));
	const char *last = plain + strlen(plain);

	while (last > plain && !strchr(".:", last[-1]))
		last--;

	g_autofree char *name = g_strndup(last, strcspn(last, "/"));
	g_auto(GStrv) words = g_strsplit_set(plain, ".:/$", -1);

	return g_str_equal(name, body->name) &&
	       (!body->group || g_strv_contains((const char *const *)words, body->group));
}

/* In C++ and Java: whether a standard type, and nothing else, stands before the name. */
static gboolean is_declared_plainly(const Source *source, guint name)
{
	guint first = name;

	while (first > 0 && !source_has(source, first - 1, "; { }"))
		first--;
	return first < name && value_is_literal(source, (Range){first, name});
}

Range body_definition(const Source *source, const Body *body, guint use, guint end)
{
	Span name = source_token(source, use)->text;
	guint mentions = 0;
	guint defined = 0;

	for (guint i = body->tokens.first; i < end; i++) {
		if (i != use && span_equal(source_token(source, i)->text, name)) {
			mentions++;
			defined = i;
		}
	}
	if (mentions != 1 || defined > use)
		return (Range){};
	if (source->language == LANGUAGE_PYTHON) {
		if (!starts_python_line(source, defined) || !source_has(source, defined + 1, "="))
			return (Range){};
		return (Range){defined + 2, next_python_line(source, defined)};
	}
	if (!is_declared_plainly(source, defined))
		return (Range){};

	Range value = {source_has(source, defined + 1, "=") ? defined + 2 : defined + 1, defined + 1};

	while (value.end < use && !source_has(source, value.end, ";"))
		value.end = token_skip(source, value.end);
	return value;
}

/* Whether a Python `for` goes over data that is written in the case, and so not over the student's. */
static gboolean loops_over_literals(const Source *source, const Body *body, Range header)
{
	guint keyword = header.first;

	while (keyword < header.end && !source_has(source, keyword, "in"))
		keyword++;
	for (guint i = keyword + 1; i < header.end; i++) {
		if (source_has(source, i, "enumerate zip range start") ||
		    value_is_literal(source, (Range){i, i + 1}))
			continue;
		/* The loop's own variables may have that name again. */
		if (!value_is_literal(source, body_definition(source, body, i, header.first)))
			return FALSE;
	}
	return TRUE;
}

/* Whether the block below a Python line runs for certain, and lets a failure through. */
static gboolean is_certain_block(const Source *source, const Body *body, Range header)
{
	if (source_has(source, header.first, "for"))
		return loops_over_literals(source, body, header);
	if (!source_has(source, header.first, "with"))
		return FALSE;

	gboolean is_known = FALSE;

	/* Each of its contexts must be a call of one of these. */
	for (guint at = header.first; at < header.end; at = token_skip(source, at)) {
		if (source_has(source, at, "("))
			is_known = source_has(source, at - 1, "subTest patch open");
		if (!source_has(source, at, ", :"))
			continue;
		if (!is_known)
			return FALSE;
		is_known = FALSE;
	}
	return TRUE;
}

static void add_python_statements(const Source *source, const Body *body, GArray *statements)
{
	for (guint at = body->tokens.first; at < body->tokens.end;) {
		Range line = {at, next_python_line(source, at)};
		gboolean has_block = source_has(source, line.end - 1, ":");

		if (has_block && !is_certain_block(source, body, line))
			line.end = python_block_end(source, at);
		if (range_mentions(source, line, WAYS_OUT))
			return;
		if (!has_block && !range_mentions(source, line, ";"))
			g_array_append_val(statements, line);
		at = line.end;
	}
}

static void add_braced_statements(const Source *source, const Body *body, GArray *statements)
{
	guint start = body->tokens.first;

	for (guint i = start; i < body->tokens.end;) {
		/* Catch2 runs every section. */
		gboolean is_section =
			source_has(source, start, "SECTION GIVEN WHEN THEN AND_GIVEN AND_WHEN AND_THEN");
		guint next = is_section && source_has(source, i, "{") ? i + 1 : token_skip(source, i);

		if (range_mentions(source, (Range){i, next}, WAYS_OUT))
			return;
		if (source_has(source, i, ";"))
			g_array_append_vals(statements, &(Range){start, i}, 1);
		if (source_has(source, i, "; { }"))
			start = next;
		i = next;
	}
}

GArray *body_certain_statements(const Source *source, const Body *body)
{
	GArray *statements = g_array_new(FALSE, FALSE, sizeof(Range));

	if (source->language == LANGUAGE_PYTHON)
		add_python_statements(source, body, statements);
	/* What the preprocessor leaves of a case may depend on the student's headers. */
	else if (!range_mentions(source, body->tokens, "#"))
		add_braced_statements(source, body, statements);
	return statements;
}
