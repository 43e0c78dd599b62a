/* Values, as the five languages write them. Both what staff expect and what a call returned are read so. */
#pragma once

#include "config/lib/yaml.h"

typedef enum {
	LITERAL_NOTHING,
	LITERAL_TRUTH,
	LITERAL_NUMBER,
	LITERAL_TEXT,
	LITERAL_BYTES,
	/* These have items. */
	LITERAL_LIST,
	LITERAL_TUPLE,
	LITERAL_FRAME,
	LITERAL_SERIES,
	LITERAL_BRACES,
	/* And these have them in any order. */
	LITERAL_SET,
	LITERAL_MAP,
} LiteralKind;

typedef struct {
	LiteralKind kind;
	double number;
	GString *text;    /* of a text, or the decimal digits of a whole number */
	GPtrArray *items; /* a map's are tuples of a key and a value */
} Literal;

/* NULL if `text` is no literal. */
Literal *literal_parse(const char *text, gsize size);
void literal_free(Literal *literal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Literal, literal_free)

typedef struct {
	double tolerance; /* absolute or relative; whole numbers that are both written so must be equal */
	gboolean typed;   /* a list is not a tuple or a set, as in Python */
	gboolean as_in_c; /* truths and characters are numbers */
} LiteralRules;

gboolean literal_equal(const Literal *expected, const Literal *actual, const LiteralRules *rules);

/* Appends it as Python writes it, and cuts it short once the text is longer than `most`. */
void literal_write(const Literal *literal, GString *text, gsize most);

/* A YAML list or map as a literal. A scalar is one already. */
char *literal_from_yaml(const Yaml *yaml);

/* Whether two numbers differ by no more than `tolerance`, or by that share of the expected one. */
gboolean numbers_are_close(double expected, double actual, double tolerance);
