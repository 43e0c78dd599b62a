/* Tests that load, but would fail right work. Staff get one line for each kind, however many tests have it.
 */
#include "graders/suite/binary.h"
#include "graders/suite/comparisons/checker.h"
#include "graders/suite/decoys/decoys.h"
#include "graders/suite/explain/evidence.h"

#include <string.h>

#define NO_BREAK_SPACE "\u00a0"

typedef struct {
	/* The key that is to blame, or NULL. */
	const char *(*find)(const Test *test);
	const char *sentence;
} Pitfall;

static const char *find_unended_input(const Test *test)
{
	const Yaml *path = yaml_get(yaml_get(test->yaml, "stdin"), "file");

	if (!test->input)
		return NULL;

	Span input = span_of_bytes(test->input);

	if (span_size(input) == 0 || input.end[-1] == '\n' || binary_is(path ? path->text : NULL, input))
		return NULL;
	return "stdin";
}

/* Whether a line of the expected output is `typed` after a prompt, on that line or on the one before. */
static gboolean shows_typing(Span previous, Span line, Span typed)
{
	if (span_size(line) < span_size(typed))
		return FALSE;

	Span lead = {line.start, line.end - span_size(typed)};

	return span_equal((Span){lead.end, line.end}, typed) &&
	       looks_like_prompt(span_size(lead) ? lead : previous);
}

/* A session that was copied from a terminal: each line of input after a prompt, and then more. */
static const char *find_typed_input(const Test *test)
{
	if (!test->input || !test->output || test->output->memo)
		return NULL;

	Span input = span_trim_end(span_of_bytes(test->input));
	Span expected = span_trim_end(span_of_bytes(test->output->content));
	Span previous = {expected.start, expected.start};

	if (span_size(input) == 0)
		return NULL;
	while (span_size(input) && span_size(expected)) {
		Span rest = input;
		Span typed = span_trim_end(span_next_line(&rest));
		Span line = span_trim_end(span_next_line(&expected));

		if (shows_typing(previous, line, typed))
			input = rest;
		previous = line;
	}
	return span_size(input) == 0 && span_size(expected) ? "stdout" : NULL;
}

static gboolean is_other_encoding(const Expected *expected)
{
	if (!expected || !expected->content || expected_is_binary(expected))
		return FALSE;

	Span text = span_of_bytes(expected->content);

	return !g_utf8_validate_len(text.start, span_size(text), NULL);
}

static const char *find_other_encoding(const Test *test)
{
	if (is_other_encoding(test->output))
		return "stdout";
	if (is_other_encoding(test->errors))
		return "stderr";
	EACH (Expected, written, test->writes)
		if (is_other_encoding(written))
			return "writes";
	return NULL;
}

/* YAML strips the spaces around a text that has no quotes, but not these. */
static const char *find_no_break_space(const Test *test)
{
	for (guint i = 0; i < test->yaml->keys->len; i++) {
		const Yaml *value = test->yaml->items->pdata[i];

		if (value->kind == YAML_SCALAR && !value->quoted &&
		    (g_str_has_prefix(value->text, NO_BREAK_SPACE) ||
		     g_str_has_suffix(value->text, NO_BREAK_SPACE)))
			return yaml_key_at(test->yaml, i);
	}
	return NULL;
}

static const Pitfall pitfalls[] = {
	{find_unended_input,
         "has no final newline, which a typed line always has; a program that reads up to one may never end"},
	{find_typed_input,
         "seems to hold the typed input, which a terminal shows but a program does not print"},
	{find_other_encoding, "is not UTF-8, so a program that prints the same characters will not match it"},
	{find_no_break_space, "starts or ends with a no-break space (U+00A0), which counts as part of it"},
};

static void warn(const Suite *suite, const Pitfall *pitfall, GString *log)
{
	const Test *first = NULL;
	guint count = 0;

	EACH (Test, test, suite->tests) {
		if (!pitfall->find(test))
			continue;
		if (count++ == 0)
			first = test;
	}
	if (!first)
		return;

	const char *key = pitfall->find(first);
	const Yaml *value = yaml_get(first->yaml, key);
	const Yaml *path = yaml_get(value, "file");
	const Yaml *place = value ? value : first->yaml;

	g_string_append_printf(log, "warning %s:%u: '%s'", place->file, place->line, key);
	if (path && path->text)
		g_string_append_printf(log, " (%s)", path->text);
	g_string_append_printf(log, " %s", pitfall->sentence);
	if (count > 1)
		g_string_append_printf(log, " (%u tests)", count);
	g_string_append_c(log, '\n');
}

void explain_pitfalls(const Assignment *assignment, GString *log)
{
	for (gsize i = 0; i < G_N_ELEMENTS(pitfalls); i++)
		warn(assignment->state, &pitfalls[i], log);
	checkers_try(assignment->state, log);
	decoys_warn(assignment->state, log);
}
