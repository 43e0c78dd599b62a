#include "graders/source/source.h"
#include "tests/unit/unit.h"

static void assert_names(const Source *source, FactKind kind, const char *expected)
{
	g_autoptr(GString) names = g_string_new(NULL);

	EACH (Fact, fact, source->facts)
		if (fact->kind == kind)
			g_string_append_printf(names, "%s%s", names->len ? " " : "", fact->name);
	assert_string_equal(names->str, expected);
}

static void assert_translated(Language language, FactKind kind, const char *code, const char *expected)
{
	g_autoptr(GBytes) content = bytes_from_text(code);
	g_autoptr(Source) source = source_read_translated(content, language, TRUE);

	assert_names(source, kind, expected);
}

static void assert_facts(Language language, FactKind kind, const char *code, const char *expected)
{
	g_autoptr(GBytes) content = bytes_from_text(code);
	g_autoptr(Source) source = source_read_text(content, language);

	assert_names(source, kind, expected);
	assert_translated(language, kind, code, expected);
}

static void comments_and_strings_hide_nothing_and_show_nothing(void **state)
{
	assert_facts(LANGUAGE_C, FACT_CALL,
	             "void f(void) { /* a() */ b(\"c() \\\" // \"); d('\"'); e(); // f() \\\n g();\n"
	             "#if 0\n#if X\nh();\n#endif\ni();\n#else\nj();\n#endif\nk(); }",
	             "b d e j k");
	assert_facts(LANGUAGE_CPP, FACT_CALL, "void f() { a(R\"x( b() )\" )x\", 1'000); c('x'); }", "a c");
	assert_facts(LANGUAGE_PYTHON, FACT_CALL,
	             "a('b()' '''\nc()''', r'\\'') # d()\ne(f'{g(1):#x} {{h()}} {i[\"j()\"]}', k())",
	             "a e g k");
	assert_facts(LANGUAGE_JAVASCRIPT, FACT_CALL,
	             "a(/b()['/]/, x / c(1) / 2, `d() ${e(`${f()}`)} g()`); h()", "a c e f h");
	assert_facts(LANGUAGE_JAVA, FACT_CALL, "class A { void f() { a(\"\"\"\n b() \" \"\"\"); c(); } }",
	             "a c");
}

static void definitions_and_declarations_are_no_calls(void **state)
{
	const char *c =
		"char *dup(const char *);\nint *f(int n) { int g(void); if (n) return 2 * h(n) ? i(1) : j(); }";
	const char *cpp =
		"struct S { S() : v(1) {} int at() const { return std::max<int>(a < b, w.size()); } };";
	const char *java = "class A { int[] f() throws E { new B() { void g() { h(Arrays::sort); } }; } }";

	assert_facts(LANGUAGE_C, FACT_CALL, c, "h i j");
	assert_facts(LANGUAGE_C, FACT_FUNCTION, c, "f");
	assert_facts(LANGUAGE_C, FACT_CALL, "#define SAY puts\n#define P(x) printf(x)\nint a;",
	             "puts x printf x");
	assert_facts(LANGUAGE_CPP, FACT_CALL, cpp, "std::max w.size");
	assert_facts(LANGUAGE_JAVA, FACT_CALL, java, "B h Arrays::sort");
	assert_facts(LANGUAGE_JAVA, FACT_FUNCTION, java, "f g");
	assert_facts(LANGUAGE_PYTHON, FACT_CALL,
	             "class A(B):\n def f(x=g()):\n  if (x) in (h(),): os.path.join()", "g h os.path.join");
	assert_facts(
		LANGUAGE_JAVASCRIPT, FACT_FUNCTION,
		"function a() {} const b = async (x) => {}; let c = x => x; d = function () {}; e = (1); class F { g() {} }",
		"a b c d g");
}

static void imports_and_loops_are_found_in_each_form(void **state)
{
	assert_facts(LANGUAGE_PYTHON, FACT_IMPORT,
	             "import a.b as c, d\nx = 1; from e.f import (g as h,\n i)\nimport j\nfrom k import *",
	             "a.b d e.f.g e.f.i j k.*");
	assert_facts(LANGUAGE_JAVA, FACT_IMPORT,
	             "import java.util.*; import static a.B.c; class A { java.io.File f; }",
	             "java.util.* a.B.c java.io.File");
	assert_facts(LANGUAGE_JAVASCRIPT, FACT_IMPORT,
	             "import a from 'node:fs'; import 'b'; require(\"c\"); x = 'd'", "fs b c");
	assert_facts(LANGUAGE_C, FACT_INCLUDE, "# include <a/b.h> // <c>\n#include\"d.h\"", "a/b.h d.h");
	assert_facts(LANGUAGE_C, FACT_LOOP,
	             "void f() { do { for (;;); } while (x); while (y) {} forward(); }", "do for while");
	assert_facts(LANGUAGE_PYTHON, FACT_LOOP, "do = [x for x in y]\n'while'", "for");
}

static void only_a_plainly_false_block_is_skipped(void **state)
{
	assert_facts(LANGUAGE_C, FACT_CALL, "#if 0 /**/ + 1\na();\n#endif\n#if 0 /*\n*/ || 1\nb();\n#endif",
	             "a b");
	assert_facts(LANGUAGE_C, FACT_CALL, "#if 0 // old\nit's a();\n/**/ # /**/ else\nb();\n#endif", "b");
	assert_facts(LANGUAGE_C, FACT_CALL, "#if 0\n/*\n#if 1\n*/\n#iffy\n#endif\na();", "a");
	assert_facts(LANGUAGE_C, FACT_CALL, "#define S(if) #if 0\na();", "a");
	assert_facts(LANGUAGE_C, FACT_FUNCTION, "#if\t0\r\nvoid f() {\r\n#endif\r\nvoid g() {}", "g");
}

static void no_spelling_hides_a_word(void **state)
{
	assert_translated(LANGUAGE_C, FACT_CALL, "a\\\nb(); c\\ \r\nd(); /* *\\\n/ e(); f?\?/\ng();",
	                  "ab cd e fg");
	assert_translated(LANGUAGE_C, FACT_CALL, "#if 0\n%:else\na();\n#endif\n#if 0\n?\?=endif\nb();",
	                  "a b");
	assert_translated(LANGUAGE_C, FACT_FUNCTION, "void f() <% %> void g() ?\?< ?\?>", "f g");
	assert_translated(LANGUAGE_CPP, FACT_CALL, "x = R\"()\\\n\" /* )\"; a(); /* */", "a");
	assert_translated(LANGUAGE_JAVA, FACT_CALL,
	                  "\\u0061(); // \\uu000a b\\u200bc(); // \\\\u000a d();\n\"\\u0022; e();", "a bc e");
	assert_translated(LANGUAGE_JAVASCRIPT, FACT_CALL,
	                  "#!/* \n\\u0061\\u{62}(); // \u2028c();\u00a0d(); <!-- `\ne('\\u0027')",
	                  "ab c d e");
	assert_translated(LANGUAGE_PYTHON, FACT_CALL, "\uff53orted(x)", "sorted");
	assert_facts(LANGUAGE_PYTHON, FACT_LOOP, "[1for x in y]", "for");
	assert_facts(LANGUAGE_PYTHON, FACT_IMPORT,
	             "from a \\\n import b\nyield from c\nimport d; __import__('e')", "a.b d e");
}

static void any_text_can_be_read(void **state)
{
	static const char *const pieces[] = {
		"f",  "(",  ")",   "{",     "}",     "\"",        "'",    "`",       "${",      "/",    "*",
		"\\", "\n", "#",   "if 0",  " ",     "include <", "R\"",  "import ", "def ",    "=",    "=>",
		".",  ":",  "do ", "while", "\\u00", "22",        "?\?/", "%:",      "#if 0\n", "\xe2", NULL};
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < 50000; round++) {
		g_autoptr(GString) text = random_text(random, pieces, 16);
		g_autoptr(GBytes) content = g_bytes_new(text->str, text->len);
		g_autoptr(Source) source = source_read_text(content, round % LANGUAGE_NONE);
		g_autoptr(Source) translated = source_read_translated(content, round % LANGUAGE_NONE, TRUE);
		Span whole = span_of_bytes(content);

		for (guint i = 0; i < translated->tokens->len; i++)
			assert_true(source_token(translated, i)->partner < translated->tokens->len);
		for (guint i = 0; i < source->tokens->len; i++) {
			const Token *token = source_token(source, i);

			assert_true(whole.start <= token->text.start &&
			            token->text.start <= token->text.end && token->text.end <= whole.end &&
			            token->partner < source->tokens->len);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(comments_and_strings_hide_nothing_and_show_nothing),
		cmocka_unit_test(definitions_and_declarations_are_no_calls),
		cmocka_unit_test(imports_and_loops_are_found_in_each_form),
		cmocka_unit_test(only_a_plainly_false_block_is_skipped),
		cmocka_unit_test(no_spelling_hides_a_word),
		cmocka_unit_test(any_text_can_be_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
