/* What the readers of each family of languages share. */
#include "graders/source/outline.h"

#include <string.h>

/* How the names of the headers and modules of test frameworks start. */
static const char *const test_frameworks[] = {
	"gtest/",      "gmock/",   "catch2/",    "catch.hpp", "catch_amalgamated", "doctest.h",
	"boost/test/", "cppunit/", "criterion/", "CUnit/",    "cmocka.h",          "unity.h",
	"org.junit",   "junit.",   "org.testng", "pytest",    "unittest",          "@jest/",
	"mocha",       "chai",     "vitest",
};

static gboolean is_test_framework(const char *name)
{
	for (gsize i = 0; i < G_N_ELEMENTS(test_frameworks); i++) {
		const char *framework = test_frameworks[i];
		gsize length = strlen(framework);

		if (!g_str_has_prefix(name, framework))
			continue;
		/* `chain` is not `chai`. */
		if (!g_ascii_isalnum(framework[length - 1]) || !g_ascii_isalnum(name[length]))
			return TRUE;
	}
	return FALSE;
}

Reference *outline_add_reference(Outline *outline, const char *name, gboolean is_maybe)
{
	Reference *reference = g_new(Reference, 1);

	*reference = (Reference){g_strdup(name), is_maybe};
	g_ptr_array_add(outline->references, reference);
	if (!is_maybe && is_test_framework(name))
		outline->uses_test_framework = TRUE;
	return reference;
}
