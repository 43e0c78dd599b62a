/* Turns the entries of `tests` into tests. An entry's keys pass on to every test that it stands for. */
#pragma once

#include "graders/suite/suite.h"

/* An entry that stands for several tests. */
typedef struct {
	const char *key;
	const Field *fields; /* read by the source, and not passed on to its tests */
	gsize spec_size;
	/* Appends new maps to `entries`. They inherit the keys of `rest`, which it may change. */
	gboolean (*expand)(Suite *suite, void *spec, Yaml *rest, GPtrArray *entries, GError **error);
	const char *unless; /* a key that makes the entry one test after all */
} TestSource;

/* Every table of keys that an entry may draw on. */
GPtrArray *entry_tables(void);
gboolean suite_expand(Suite *suite, const Yaml *entries, GError **error);
