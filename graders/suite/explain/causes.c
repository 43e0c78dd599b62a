/* The table of beginners' causes. The first that holds is shown, so the sure and the cheap come first. */
#include "graders/suite/builders/notebook.h"
#include "graders/suite/explain/evidence.h"

#include <signal.h>
#include <string.h>

#define MAX_SAID (32 * KIB)

typedef struct {
	const char *pattern;  /* that matches what was said; its groups are \1 and \2 in the sentence */
	Condition *condition; /* in place of a pattern */
	const char *sentence;
} Cause;

/* The start of gcc's and of ld's complaint about a name that they do not know. */
#define UNKNOWN_NAME "(?:undefined reference to |error: (?:implicit declaration of function )?)[`'‘]"

static char *divides_by_zero(Evidence *evidence)
{
	const Process *process = evidence->process;

	return holds_if(process && process->outcome.end == END_SIGNALLED && process->outcome.code == SIGFPE);
}

static const Cause refusal_causes[] = {
	{NULL, has_only_compiled_files,
         "You sent what the compiler made (\\1), but not your source code. Send the files that you wrote, such as those "
         "that end in .java, .c, .cpp or .py."},
	{NULL, has_hidden_ending,
         "The name of \\1 ends in .txt, which Windows and macOS may hide from you. Rename it without the .txt."},
	{NULL, has_only_documents,
         "\\1 is a document or a picture, and cannot be run. Send the file that you wrote in your code editor."},
	{},
};

static const Cause causes[] = {
	/* The code does not build. */
	{"(?i)error: ((?:conio|windows|dos|direct|tchar)\\.h): No such file", NULL,
         "\\1 exists only on Windows, and your program is graded on Linux. Remove that #include, and the calls that "
         "need it, such as getch() or Sleep()."},
	{"error: ((?:stdafx|pch)\\.h): No such file", NULL,
         "\\1 is a file that Visual Studio made, and it is not in your submission. Remove that #include."},
	{"error: ([A-Za-z]:[\\\\/].*): No such file", NULL,
         "An #include names \\1, a place on your own computer. Name the file alone, and send it with your code."},
	{"error: (.*\\\\.*): No such file", NULL,
         "The #include of \\1 has a backslash, which works only on Windows. Write / instead, which works everywhere."},
	{UNKNOWN_NAME
         "(([fs]?w?scanf|(?:f|s|sn)?printf|fopen|strn?cpy|strn?cat|strtok|memcpy|localtime)_s)['’]",
         NULL,
         "\\1 exists only in Microsoft's compiler, and your program is graded with another. Use the standard \\2, "
         "whose arguments may differ."},
	{UNKNOWN_NAME "(gets_s|_?getche?|_?kbhit|clrscr|_?strrev|_?strlwr|_?strupr|_?itoa|_?stricmp)['’]",
         NULL,
         "\\1 is not part of standard C or C++. Compilers for Windows have it, but your program is graded on Linux. Use "
         "a standard function, or write your own."},
	{NULL, has_odd_character_in_code,
         "Your code has the character \\1. It comes from copying out of a document or a web page. Delete it, and type "
         "that part again in your code editor."},
	{"unmappable character|Non-UTF-8 code starting with|SyntaxError: \\(unicode error\\) 'utf-8'"
         "|illegal character: '\\\\ufffd'|invalid character '\ufffd'",
         NULL,
         "A source file is not saved as UTF-8, so its accented letters and symbols cannot be read. In your editor, "
         "choose Save As and the encoding UTF-8."},
	{"SyntaxError: \\(unicode error\\) 'unicodeescape'", NULL,
         "A string has a backslash that Python reads as a special code, as in a path such as C:\\\\Users. Your own "
         "computer's folders do not exist here, so open a file by its name alone. For a real backslash, write two."},
	{"error: [‘']::main[’'] must return [‘']int[’']", NULL,
         "In C++, main must return int, though Microsoft's compiler lets void pass. Write int main, and return 0 "
         "wherever it returns."},
	{"CMake (\\S+) or higher is required\\.\\s+You are running version\\s+(\\d+\\.\\d+)", NULL,
         "Your CMakeLists.txt asks for CMake \\1, which is newer than the one here. Change that line to "
         "cmake_minimum_required(VERSION \\2)."},
	{"error: (?:class|interface|enum) (\\S+) is public, should be declared in a file named", NULL,
         "In Java, the public class \\1 must be in a file named \\1.java, with the same capital letters. Rename the "
         "file or the class."},
	{"error: (.*?) (?:are|is) (?:a preview feature|not supported in -source)", NULL,
         "Your code uses \\1, which the version of Java here does not have yet. Write that part in the older way."},
	{"error: package lombok\\S* does not exist", NULL,
         "Lombok does not run here. Write out the getters, setters and constructors that it makes for you."},
	{"(?|(?:can't find crate for|maybe a missing crate|use of undeclared crate or module|unlinked crate|no external crate) `(\\w+)`"
         "|cannot find module providing package ([^\\s:]+)|Could not (?:find|load) module [‘`]([\\w.]+)|Error: Unbound module (\\w+)"
         "|package (\\S+) is not in (?:GOROOT|std)|there is no package called [‘']([\\w.]+))",
         NULL,
         "Your code uses \\1, which is neither in your submission nor installed here, and nothing can be downloaded. If "
         "it is yours, check its name and send its file too. Otherwise do without it, or ask the course staff."},
	{NULL, has_package_line,
         "The tests cannot find your class because of the line \"package \\1;\". Remove that line, unless the "
         "assignment names a package: then use that name."},
	{NULL, lacks_package_line,
         "The tests look for your code in the package \\1. Start your file with the line \"package \\1;\"."},

	/* The program stops, or does not. */
	{NULL, runs_when_imported,
         "The tests import \\1, and that starts your whole program. Leave the functions as they are, and put the rest "
         "under the line: if __name__ == \"__main__\":"},
	{"RecursionError: maximum recursion|java\\.lang\\.StackOverflowError|RangeError: Maximum call stack size",
         NULL,
         "Your program ran out of stack (a stack overflow), because calls went too deep. Check that each function that "
         "calls itself has a base case, and that every call gets closer to it."},
	{NULL, opens_own_computers_path,
         "Your code opens \\1, a place on your own computer that does not exist here. Open the file by its name alone."},
	{"^Error in setwd\\(", NULL,
         "Your code calls setwd() with a folder that does not exist here. Remove that line: your program starts in the "
         "folder with your files."},
	{"^Error in install\\.packages\\(", NULL,
         "Your code calls install.packages(), and nothing can be installed here. Remove that line. If library() then "
         "lacks the package, do without it, or ask the course staff."},
	{NULL, reads_r_console,
         "Your code reads with \\1(), which gets input only in R's console or in RStudio. A script reads all lines of "
         "its input with readLines(\"stdin\")."},
	{NULL, ends_in_false_condition,
         "A script exits with the status of its last command, and that is 1 if \\1 is false. End yours with the "
         "line: exit 0"},
	{NULL, divides_by_zero,
         "Your program most likely divided a whole number by zero, with / or %. That is what this signal means, "
         "despite its name."},
	{NULL, scans_without_address,
         "The scanf at \\1 lacks an & before a variable. It needs the variable's address to store what it reads, as "
         "in scanf(\"%d\", &n)."},
	{NULL, overflows_stack,
         "Your program ran out of stack (a stack overflow). Either a function keeps calling itself and never reaches "
         "its base case, or an array inside a function is too large."},
	{NULL, uses_null_pointer,
         "Your program used a null pointer. Check that each pointer points at something before you use it, also one "
         "that a function such as fopen returned."},
	{NULL, has_rival_readers,
         "Your program makes more than one Scanner or reader for System.in. The first takes all of the test's input, "
         "and leaves none for the next. Make just one Scanner, and use it everywhere."},
	{NULL, reads_closed_input,
         "Your program reads after it has closed a Scanner, which closes System.in for good. Make just one Scanner, "
         "and close it only at the very end."},
	{NULL, reads_for_absent_newline,
         "The input ran out, and your program kept reading for ever. This test's input does not end with a newline, so "
         "a loop that reads must also stop at the end of the input (EOF)."},
	{NULL, reads_without_end,
         "The input ran out, and your program kept reading for ever. A loop that reads or asks again must stop at the "
         "end of the input (EOF). Check too that it does not refuse a valid answer."},
	{NULL, reads_too_much,
         "Your program asked for more input than this test gives. Read only what the assignment describes, and leave "
         "out any last \"Press Enter to exit\"."},

	/* The answer is not the expected one. */
	{NULL, prints_instead_of_returning,
         "Your function prints the answer, but does not return it. Printing only shows a value on the screen. Hand it "
         "back with a return statement."},
	{"void value not ignored|invalid use of void expression"
         "|no match for [‘']operator\\S+ \\(operand types are .*[‘']void[’']"
         "|'void' type not allowed here|incompatible types: void cannot be converted",
         NULL,
         "A value is wanted from a function that is declared void, and so returns none. If it prints its answer, give "
         "it a return type and return the answer instead."},
	{NULL, expected_is_not_utf8,
         "The text that this test expects is not saved as UTF-8, so its accented letters or symbols cannot match yours. "
         "That is not your mistake: please tell the course staff."},
	{NULL, output_is_not_utf8,
         "Your \\1 is not valid UTF-8 where an accented letter or a symbol should be. If your code has that character "
         "in it, choose Save As in your editor, and the encoding UTF-8."},
	{NULL, source_is_not_utf8,
         "Your \\1 has \ufffd in place of an accented letter or a symbol, because your code is not saved as UTF-8. In "
         "your editor, choose Save As and the encoding UTF-8."},
	{NULL, output_has_escape_codes,
         "Your \\1 has invisible codes that set colours or clear the screen. Print plain text only."},
	{NULL, output_has_odd_character,
         "What you printed has the character \\1, which is hard to see, and the expected text does not have it there."},
	{NULL, expected_has_odd_character,
         "The expected text has the character \\1, which is hard to see, and yours does not have it there. If the "
         "assignment does not ask for it, please tell the course staff."},
	{NULL, output_has_windows_command,
         "Your program runs the command \"\\1\", which exists only on Windows. Remove the call system(\"\\1\")."},
	{NULL, output_has_prompts,
         "The expected answer is there, but with extra text such as \"\\1\". Print only what the assignment asks for, "
         "with no other prompts or labels."},
	{NULL, has_garbled_string,
         "The accented letters or symbols in the string at \\1 could not be read, because your code is not saved as "
         "UTF-8. In your editor, choose Save As and the encoding UTF-8."},
	{NULL, uses_unset_variable,
         "Your program uses a variable before giving it a value, so its result can differ between runs and between "
         "computers. The compiler points to \\1. Give each variable a value where you declare it."},
	{},
};

static char *try_pattern(const Cause *cause, const char *said)
{
	g_autoptr(GRegex) regex = g_regex_new(cause->pattern, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(regex, said, 0, &match))
		return NULL;
	return g_match_info_expand_references(match, cause->sentence, NULL);
}

static char *try_condition(const Cause *cause, Evidence *evidence)
{
	g_autofree char *subject = cause->condition(evidence);

	if (!subject)
		return NULL;

	GString *sentence = g_string_new(cause->sentence);

	g_string_replace(sentence, "\\1", subject, 0);
	return g_string_free(sentence, FALSE);
}

static char *find_cause(const Cause *table, Evidence *evidence)
{
	for (const Cause *cause = table; cause->sentence; cause++) {
		if (cause->pattern && *evidence->said == '\0')
			continue;

		g_autofree char *sentence =
			cause->pattern ? try_pattern(cause, evidence->said) : try_condition(cause, evidence);

		/* It may quote the student. */
		if (sentence)
			return text_excerpt(sentence, strlen(sentence), KIB);
	}
	return NULL;
}

/* A compiler's first error matters most, and the last line of a traceback. Long lines are slow to match. */
static void add_said(GString *said, const char *text, gsize size)
{
	gsize start_size = MIN(size, MAX_SAID / 2);
	g_autofree char *start = text_printable(text, (gssize)start_size);
	g_autofree char *ending = text_ending(text + start_size, size - start_size, MAX_SAID / 2);
	g_autofree char *both = g_strconcat(start, ending, NULL);

	for (Span rest = {both, both + strlen(both)}; span_size(rest);) {
		Span line = span_next_line(&rest);
		g_autofree char *clipped =
			g_utf8_make_valid(line.start, (gssize)MIN(span_size(line), KIB / 2));

		g_string_append_printf(said, "%s\n", clipped);
	}
}

/* What a program prints, or is expected to, is no error, whatever it looks like. */
static GString *errors_of(const Test *test, const Process *process, const Result *result)
{
	GString *said = g_string_new(NULL);
	gboolean in_framework = test->kind->shares_process;
	const json_t *detail;
	gsize i;

	if (result->verdict == VERDICT_WRONG_OUTPUT && !in_framework)
		return said;
	add_said(said, result->message, strlen(result->message));
	json_array_foreach (result->details, i, detail) {
		const char *text = json_get_text(detail, "text");

		if (text && (in_framework || result->verdict == VERDICT_BUILD_FAILED))
			add_said(said, text, strlen(text));
	}
	if (process)
		add_said(said, process->outcome.err->str, process->outcome.err->len);
	if (process && (in_framework || process->step.flags & STEP_MERGE_OUTPUT))
		add_said(said, process->outcome.out->str, process->outcome.out->len);
	return said;
}

static void put_first(char **message, const char *cause)
{
	g_autofree char *raw = *message;

	*message = g_strconcat(cause, "\n", raw, NULL);
}

void explain_test(Run *run, const Test *test, const Process *process, Result *result)
{
	if (result->verdict == VERDICT_PASSED || !result->message)
		return;

	g_autoptr(GString) said = errors_of(test, process, result);
	Evidence evidence = {
		.run = run, .test = test, .result = result, .process = process, .said = said->str};
	g_autofree char *cause = find_cause(causes, &evidence);

	if (cause)
		put_first(&result->message, cause);
	notebooks_explain(run, test, result);
}

GString *explain_build(Run *run, const Program *program)
{
	GString *log = g_string_new_len(program->log->str, (gssize)program->log->len);

	if (program->built)
		return log;

	g_autoptr(GString) said = g_string_new(NULL);

	add_said(said, log->str, log->len);

	g_autofree char *cause = find_cause(causes, &(Evidence){.run = run, .said = said->str});

	if (cause) {
		g_string_prepend(log, "\n\n");
		g_string_prepend(log, cause);
	}
	return log;
}

void explain_refusal(Files *submission, GError *error)
{
	if (fault_of(error) != FAULT_SUBMISSION)
		return;

	g_autofree char *said = text_printable(error->message, -1);
	g_autofree char *cause =
		find_cause(refusal_causes, &(Evidence){.submission = submission, .said = said});

	if (cause)
		put_first(&error->message, cause);
}
