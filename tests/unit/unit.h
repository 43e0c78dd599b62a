#pragma once

#include "config/lib/base.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* cmocka has a macro of the same name as one of our functions. */
#include <cmocka.h>
#undef fail

#define SEED 20270102

#define assert_contains(text, part)                                                                          \
	do {                                                                                                 \
		if (!strstr((text), (part))) {                                                               \
			print_error("\"%s\" lacks \"%s\"\n", (text), (part));                                \
			assert_true(FALSE);                                                                  \
		}                                                                                            \
	} while (0)

/* Up to `most` pieces, each picked from `pieces`. */
static inline GString *random_text(GRand *random, const char *const *pieces, int most)
{
	GString *text = g_string_new(NULL);

	for (int left = g_rand_int_range(random, 0, most + 1); left > 0; left--)
		g_string_append(text,
		                pieces[g_rand_int_range(random, 0, (int)g_strv_length((char **)pieces))]);
	return text;
}
