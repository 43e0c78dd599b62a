/* Conditions on what a program printed, beside what it should have. */
#include "graders/suite/compare.h"
#include "graders/suite/explain/evidence.h"
#include "graders/suite/search.h"

#include <string.h>

#define REPLACEMENT 0xfffd
#define INVALID G_MAXUINT32
#define MAX_QUOTED 60
#define MAX_PROMPT 200

typedef struct {
	gunichar character;
	char plain; /* that it looks like, or NUL if it cannot be seen */
	const char *name;
} Oddity;

static const Oddity oddities[] = {
	{0x0000, '\0', "the NUL that ends a C string"},
	{0x00a0, ' ', "a no-break space"},
	{0x00ad, '\0', "a soft hyphen"},
	{0x00b4, '\'', "an accent, not an apostrophe"},
	{0x00d7, 'x', "a multiplication sign"},
	{0x037e, ';', "a Greek question mark, not a semicolon"},
	{0x200b, '\0', "a zero-width space"},
	{0x2010, '-', "a typographic hyphen"},
	{0x2011, '-', "a no-break hyphen"},
	{0x2013, '-', "a dash, not a minus"},
	{0x2014, '-', "a long dash, not a minus"},
	{0x2018, '\'', "a curly or smart quote"},
	{0x2019, '\'', "a curly or smart quote"},
	{0x201c, '"', "a curly or smart quote"},
	{0x201d, '"', "a curly or smart quote"},
	{0x201e, '"', "a curly or smart quote"},
	{0x2026, '.', "three dots in one character"},
	{0x2212, '-', "a typographic minus"},
	{0xfeff, '\0', "a zero-width byte order mark"},
};

/* Cyrillic and Greek letters, and the Latin ones that they pass for. */
static const gunichar foreign_letters[] = U"аеорсухіАВЕКМНОРСТХοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ";
static const char latin_letters[] = "aeopcyxiABEKMHOPCTXoABEZHIKMNOPTYX";

/* Its name is NULL if there is nothing odd about the character. */
static Oddity oddity_of(gunichar c)
{
	if (c == INVALID || (c < 0x80 && (g_ascii_isprint(c) || g_ascii_isspace(c))))
		return (Oddity){c};
	for (gsize i = 0; i < G_N_ELEMENTS(oddities); i++)
		if (oddities[i].character == c)
			return oddities[i];
	for (gsize i = 0; foreign_letters[i]; i++)
		if (foreign_letters[i] == c)
			return (Oddity){c, latin_letters[i],
			                "a Cyrillic or Greek letter that looks like a Latin one"};
	if (c >= 0xff01 && c <= 0xff5e)
		return (Oddity){c, (char)(c - 0xff01 + '!'), "a full-width sign"};
	if (g_unichar_type(c) == G_UNICODE_SPACE_SEPARATOR)
		return (Oddity){c, ' ', "a special space"};
	if (g_unichar_iscntrl(c) || g_unichar_type(c) == G_UNICODE_FORMAT || (c >= 0xfe00 && c <= 0xfe0f))
		return (Oddity){c, '\0', "an invisible one"};
	return (Oddity){c};
}

char *describe_odd_character(gunichar c)
{
	Oddity oddity = oddity_of(c);

	return oddity.name ? g_strdup_printf("U+%04X (%s)", c, oddity.name) : NULL;
}

/* Takes a character, or one byte that starts none, off the front. The end reads as a newline. */
static gunichar next_character(Span *rest)
{
	if (span_size(*rest) == 0)
		return '\n';
	if ((guchar)*rest->start < 0x80)
		return (guchar)*rest->start++;

	gunichar c = g_utf8_get_char_validated(rest->start, (gssize)span_size(*rest));

	if (c > 0x10ffff) {
		rest->start++;
		return INVALID;
	}
	rest->start = g_utf8_next_char(rest->start);
	return c;
}

/* The characters at which two texts part, or else those to blame for a difference that has no one place. */
typedef struct {
	gunichar expected, actual;
} Parting;

static const Mismatch *mismatch_of(const Evidence *evidence)
{
	if (!evidence->result || !evidence->result->mismatch.label || evidence->test->compare.checker)
		return NULL;
	return &evidence->result->mismatch;
}

static Parting parting_at_place(const Mismatch *mismatch)
{
	Span expected = {mismatch->expected_at, mismatch->expected.end};
	Span actual = {mismatch->actual_at, mismatch->actual.end};

	/* The place may lie within a character, or at the start of the word that differs. */
	for (int i = 0;
	     i < 3 && expected.start > mismatch->expected.start && actual.start > mismatch->actual.start &&
	     (guchar)expected.start[-1] >= 0x80 && expected.start[-1] == actual.start[-1];
	     i++) {
		expected.start--;
		actual.start--;
		if ((guchar)*expected.start >= 0xc0)
			break;
	}
	for (;;) {
		gboolean ended = span_size(expected) == 0 || span_size(actual) == 0;
		Parting parting = {next_character(&expected), next_character(&actual)};

		if (ended || parting.expected != parting.actual || parting.actual == INVALID)
			return parting;
	}
}

static gboolean is_garbled(gunichar c)
{
	return c == INVALID || c == REPLACEMENT;
}

static gboolean is_odd(gunichar c)
{
	return oddity_of(c).name != NULL;
}

/* The first character of that kind, or a newline. */
static gunichar find_character(Span text, gboolean (*is_of_kind)(gunichar))
{
	while (span_size(text)) {
		gunichar c = next_character(&text);

		if (is_of_kind(c))
			return c;
	}
	return '\n';
}

static GString *in_plain_characters(Span text)
{
	GString *plain = g_string_sized_new(span_size(text));

	while (span_size(text)) {
		const char *start = text.start;
		Oddity oddity = oddity_of(next_character(&text));

		if (!oddity.name)
			g_string_append_len(plain, start, text.start - start);
		else if (oddity.plain)
			g_string_append_c(plain, oddity.plain);
	}
	return plain;
}

static GString *in_ascii(Span text)
{
	GString *ascii = g_string_sized_new(span_size(text));

	for (const char *at = text.start; at < text.end; at++)
		if ((guchar)*at < 0x80)
			g_string_append_c(ascii, *at);
	return ascii;
}

static gboolean would_pass(const Evidence *evidence, GString *(*mend)(Span))
{
	g_autoptr(GString) expected = mend(evidence->result->mismatch.expected);
	g_autoptr(GString) actual = mend(evidence->result->mismatch.actual);

	return compare_would_pass(evidence->test, span_of_string(expected), span_of_string(actual));
}

static gboolean is_beyond_ascii(gunichar c)
{
	return c >= 0x80;
}

/* Both are newlines unless the encoding is to blame. */
static Parting parting_by_encoding(const Evidence *evidence)
{
	const Mismatch *mismatch = mismatch_of(evidence);
	const Parting none = {'\n', '\n'};

	if (!mismatch)
		return none;

	Parting parting = mismatch->actual_at ? parting_at_place(mismatch)
	                                      : (Parting){find_character(mismatch->expected, is_beyond_ascii),
	                                                  find_character(mismatch->actual, is_beyond_ascii)};

	/* Garbage in place of a plain letter has another cause. */
	if (parting.expected < 0x80 || parting.actual < 0x80 ||
	    is_garbled(parting.expected) == is_garbled(parting.actual))
		return none;
	return mismatch->actual_at || would_pass(evidence, in_ascii) ? parting : none;
}

static char *label_if(const Evidence *evidence, gboolean truth)
{
	return truth ? g_strdup(evidence->result->mismatch.label) : NULL;
}

char *expected_is_not_utf8(Evidence *evidence)
{
	return holds_if(is_garbled(parting_by_encoding(evidence).expected));
}

char *output_is_not_utf8(Evidence *evidence)
{
	return label_if(evidence, parting_by_encoding(evidence).actual == INVALID);
}

char *source_is_not_utf8(Evidence *evidence)
{
	if (parting_by_encoding(evidence).actual != REPLACEMENT)
		return NULL;

	g_autoptr(GPtrArray) files = run_own_sources(evidence->run, NULL);

	/* A program can also garble its input by itself. */
	EACH (File, file, files)
		if (is_garbled(find_character(span_of_bytes(file->content), is_garbled)))
			return label_if(evidence, TRUE);
	return NULL;
}

/* A member is a newline unless that text's odd character is to blame. */
static Parting parting_by_oddity(const Evidence *evidence)
{
	const Mismatch *mismatch = mismatch_of(evidence);
	const Parting none = {'\n', '\n'};

	if (!mismatch)
		return none;
	if (!mismatch->actual_at) {
		Parting first = {find_character(mismatch->expected, is_odd),
		                 find_character(mismatch->actual, is_odd)};

		if (first.expected == first.actual || !would_pass(evidence, in_plain_characters))
			return none;
		return first.expected == '\n' ? first : (Parting){first.expected, '\n'};
	}

	Parting parting = parting_at_place(mismatch);
	Oddity expected = oddity_of(parting.expected);
	Oddity actual = oddity_of(parting.actual);

	if (actual.name &&
	    (!actual.plain || actual.plain == ' ' || (gunichar)actual.plain == parting.expected))
		return (Parting){'\n', parting.actual};
	if (expected.name && (!expected.plain || (gunichar)expected.plain == parting.actual))
		return (Parting){parting.expected, '\n'};
	return none;
}

char *output_has_escape_codes(Evidence *evidence)
{
	return label_if(evidence, parting_by_oddity(evidence).actual == '\033');
}

char *output_has_odd_character(Evidence *evidence)
{
	return describe_odd_character(parting_by_oddity(evidence).actual);
}

char *expected_has_odd_character(Evidence *evidence)
{
	return describe_odd_character(parting_by_oddity(evidence).expected);
}

/* The shell's complaint does no harm unless it is compared, or its status is passed on. */
char *output_has_windows_command(Evidence *evidence)
{
	const Mismatch *mismatch = mismatch_of(evidence);

	if (!mismatch || !mismatch->actual_at)
		return NULL;

	Span rest = {mismatch->actual_at, mismatch->actual.end};
	Span line = span_next_line(&rest);
	g_autofree char *text = text_excerpt(line.start, span_size(line), MAX_PROMPT);

	return evidence_match("(?i)^sh: (?:(?:line )?1: )?(pause|cls): (?:command )?not found", text);
}

gboolean looks_like_prompt(Span text)
{
	text = span_trim_end(text);
	return span_size(text) > 1 && text.end[-1] && strchr(":?>", text.end[-1]);
}

/* Only a prompt or a label is extra text: "not prime" is no right answer where "prime" is expected. */
static gboolean is_extra(Span text)
{
	if (span_size(span_trim_end(text)) == 0 || looks_like_prompt(text))
		return TRUE;
	if (span_size(text) > MAX_PROMPT || memchr(text.start, ':', span_size(text)))
		return FALSE;

	g_autofree char *words = g_ascii_strdown(text.start, (gssize)span_size(text));

	return g_str_has_prefix(words, "enter ") || g_str_has_prefix(words, "please ") ||
	       g_str_has_prefix(words, "press ");
}

/* Words that lead up to an answer on its line, as "The sum is" and "Sum =" do. */
static gboolean introduces_answer(Span text)
{
	if (span_size(text) > MAX_PROMPT)
		return FALSE;

	g_autofree char *words = g_strndup(text.start, span_size(text));

	return g_regex_match_simple("(\\S\\s*=|:-|\\b(is|are|was|equals))\\s*$", words,
	                            G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* What `line` has before `answer`, with which it ends; or else all of it. */
static Span before_answer(Span line, Span answer)
{
	if (span_size(line) < span_size(answer))
		return line;

	Span ending = {line.end - span_size(answer), line.end};

	if (!span_equal(ending, answer) || search_text(line, ending.start, answer, NULL) != ending.start)
		return line;
	return (Span){line.start, ending.start};
}

static Span next_filled_line(Span *rest)
{
	Span line = {rest->start, rest->start};

	while (span_size(line) == 0 && span_size(*rest))
		line = span_trim_end(span_next_line(rest));
	return line;
}

char *output_has_prompts(Evidence *evidence)
{
	const Mismatch *mismatch = mismatch_of(evidence);

	if (!mismatch || !mismatch->actual_at)
		return NULL;

	Span expected = mismatch->expected, actual = mismatch->actual, first_extra = {};
	Span answer = next_filled_line(&expected);

	if (span_size(answer) == 0)
		return NULL;
	while (span_size(actual)) {
		Span line = next_filled_line(&actual);
		Span extra = before_answer(line, answer);
		gboolean has_answer = extra.end != line.end;

		if (!is_extra(extra) && !(has_answer && introduces_answer(extra)))
			return NULL;
		if (has_answer)
			answer = next_filled_line(&expected);
		if (span_size(first_extra) == 0)
			first_extra = span_trim_end(extra);
	}
	if (span_size(answer) || span_size(first_extra) == 0)
		return NULL;
	return g_utf8_make_valid(first_extra.start, (gssize)MIN(span_size(first_extra), MAX_QUOTED));
}

/* The value that a call or an assertion wanted, where it got none. */
static char *find_missed_value(const Evidence *evidence)
{
	if (evidence->test->kind->shares_process)
		return evidence_match(
			"(?|assert None == (.+)|assert (.+) == None|Error: None != (.+)|Error: (.+) != None"
			"|expected: ?<(.+)> but was: ?<null>)$",
			evidence->said);
	return evidence_match(" returned (?:None|undefined|null|0|0\\.0|\"\"), but should return (.+)\\.$",
	                      evidence->result->message);
}

char *prints_instead_of_returning(Evidence *evidence)
{
	if (!evidence->process || evidence->result->verdict != VERDICT_WRONG_OUTPUT)
		return NULL;

	g_autofree char *value = find_missed_value(evidence);
	Span printed = span_of_string(evidence->process->outcome.out);

	if (!value)
		return NULL;

	Span wanted = {value, value + strlen(value)};
	const char *captured = strstr(printed.start, "Captured stdout call");

	if (span_size(wanted) > 2 && strchr("'\"", *value)) {
		wanted.start++;
		wanted.end--;
	}
	/* pytest prints a report of its own, in which the program's output is one section. */
	if (captured) {
		const char *next_section = strstr(captured, "\n--");

		printed = (Span){captured, next_section ? next_section : printed.end};
	} else if (strstr(printed.start, "short test summary info")) {
		return NULL;
	}
	return holds_if(search_text(printed, printed.start, wanted, NULL) != NULL);
}
