/*
 * 25 is not found in 125, 250, 25.5, 0.25, -25, 25e3 or 25,000, which are other numbers. It is found in 025
 * and 25.00, which are the same number, and in "25.", "1-25" and "24,25,26", where the marks are punctuation.
 */
#include "graders/suite/search.h"

#include "graders/report/report.h"

#include <string.h>

/* No more of a number is looked at, so that a flood of digits costs the same at each place. */
#define REACH 40
/* Numbers as large as 1,153,370,371,407 are rarer than lists. */
#define LIST_COMMAS 4
#define MINUS_SIGN "\u2212"

/* NUL outside the text. */
static char peek(Span text, const char *place, gssize offset)
{
	gssize index = place - text.start + offset;

	if (index < 0 || index >= (gssize)span_size(text))
		return '\0';
	return text.start[index];
}

static gboolean digit_at(Span text, const char *place, gssize offset)
{
	return g_ascii_isdigit(peek(text, place, offset));
}

static gboolean is_one_of(char c, const char *characters)
{
	return c && strchr(characters, c);
}

static const char *skip_forward(Span text, const char *place, const char *characters)
{
	for (int i = 0; i < REACH && is_one_of(peek(text, place, 0), characters); i++)
		place++;
	return place;
}

static const char *skip_back(Span text, const char *place, const char *characters)
{
	for (int i = 0; i < REACH && is_one_of(peek(text, place, -1), characters); i++)
		place--;
	return place;
}

/* Whether the comma is that of 1,250. Those of "24,25", "(1,250)" and "100,200,300" make lists. */
static gboolean separates_thousands(Span text, const char *comma)
{
	const char *start = skip_back(text, comma, G_CSET_DIGITS ",");
	gssize lead = skip_forward(text, start, G_CSET_DIGITS) - start;
	const char *group = start + lead;
	gboolean is_padded = FALSE;

	if (lead < 1 || lead > 3 || *start == '0' || peek(text, start, -1) == '.')
		return FALSE;
	while (group - start < 2 * REACH && peek(text, group, 0) == ',' && digit_at(text, group, 1)) {
		if (skip_forward(text, group + 1, G_CSET_DIGITS) != group + 4)
			return FALSE;
		is_padded |= group[1] == '0';
		group += 4;
	}
	if (group <= comma)
		return FALSE;
	if (is_padded || peek(text, start, -1) == '$')
		return TRUE;
	if (group - start >= lead + 4 * LIST_COMMAS)
		return FALSE;
	return lead < 3 && !is_one_of(peek(text, start, -1), "([{");
}

/* Whether the digits at `place` follow the e of 1e5 or 1.5e-07. */
static gboolean is_exponent(Span text, const char *place)
{
	gssize letter = is_one_of(peek(text, place, -1), "+-") ? -2 : -1;

	return is_one_of(peek(text, place, letter), "eE") && digit_at(text, place, letter - 1);
}

static gboolean is_negated(Span text, const char *place)
{
	gsize sign_size = strlen(MINUS_SIGN);
	char before = peek(text, place, -2);

	if (peek(text, place, -1) == '-')
		return !g_ascii_isalnum(before) && !is_one_of(before, "-)]");
	return (gsize)(place - text.start) >= sign_size &&
	       memcmp(place - sign_size, MINUS_SIGN, sign_size) == 0;
}

static gboolean is_zero(Span text, const char *place)
{
	const char *end = skip_forward(text, place, "0");

	if (peek(text, end, 0) == '.')
		end = skip_forward(text, end + 1, "0");
	return !digit_at(text, end, 0);
}

static gboolean follows_label(Span text, const char *place, const char *const *labels)
{
	for (; labels && *labels; labels++) {
		gsize size = strlen(*labels);

		if (size <= (gsize)(place - text.start) &&
		    g_ascii_strncasecmp(place - size, *labels, size) == 0)
			return TRUE;
	}
	return FALSE;
}

static gboolean number_starts_sooner(Span text, Span found, const char *const *labels)
{
	gboolean starts_with_point = *found.start == '.';

	if (!digit_at(found, found.start, starts_with_point) || follows_label(text, found.start, labels))
		return FALSE;

	const char *start = skip_back(text, found.start, "0");
	char before = peek(text, start, -1);
	char earlier = peek(text, start, -2);

	if (g_ascii_isdigit(before))
		return TRUE;
	/* Not the point of "No.5" or of "wait...5". */
	if (before == '.')
		return !starts_with_point && !g_ascii_isalpha(earlier) && !is_one_of(earlier, ".)");
	if (before == ',')
		return separates_thousands(text, start - 1);
	if (is_exponent(text, start))
		return TRUE;
	/* A product with zero is often printed as -0.00. */
	if (is_zero(text, found.start))
		return FALSE;
	return is_negated(text, start) || (before == '-' && follows_label(text, start - 1, labels));
}

static gboolean number_ends_later(Span text, Span found)
{
	const char *end = found.end;

	/* The full stop of an expected sentence must not be a decimal point. */
	if (end[-1] == '.')
		end--;
	if (!digit_at(found, end, -1))
		return FALSE;

	const char *digits = skip_back(text, end, G_CSET_DIGITS);
	gboolean in_fraction = peek(text, digits, -1) == '.' && digit_at(text, digits, -2);

	/* Zeros at the end of a fraction change nothing. */
	if (in_fraction)
		end = skip_forward(text, end, "0");
	else if (peek(text, end, 0) == '.' && digit_at(text, end, 1))
		end = skip_forward(text, end + 1, "0");
	if (peek(text, end, 0) == ',')
		return separates_thousands(text, end);
	if (is_one_of(peek(text, end, 0), "eE")) {
		end += is_one_of(peek(text, end, 1), "+-") ? 2 : 1;
		end = skip_forward(text, end, "0");
	}
	return digit_at(text, end, 0);
}

const char *search_text(Span text, const char *from, Span wanted, const char *const *labels)
{
	gsize size = span_size(wanted);

	if (size == 0)
		return from;
	for (;;) {
		const char *start = memmem(from, text.end - from, wanted.start, size);

		if (!start)
			return NULL;

		Span found = {start, start + size};

		if (!number_starts_sooner(text, found, labels) && !number_ends_later(text, found))
			return start;
		from = start + 1;
		/* No later digit of this number can start one, unless a label ends there. */
		if (g_ascii_isdigit(*start) && *start != '0')
			while (digit_at(text, from, 0) && !follows_label(text, from, labels))
				from++;
	}
}

char *search_longer_number(Span text, Span wanted)
{
	const char *found = memmem(text.start, span_size(text), wanted.start, span_size(wanted));

	if (!found)
		return NULL;

	const char *start = skip_back(text, found, G_CSET_DIGITS ".,-" MINUS_SIGN);
	const char *end = skip_forward(text, found + span_size(wanted), G_CSET_DIGITS ".,eE");

	while (end > found + span_size(wanted) && !g_ascii_isdigit(end[-1]))
		end--;
	return text_excerpt(start, end - start, 4 * REACH);
}
