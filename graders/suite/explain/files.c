/* Conditions on the files that the student sent, and on the code in them. */
#include "graders/source/source.h"
#include "graders/suite/explain/evidence.h"

#include <string.h>

#define COMPILED_ENDINGS ".class .jar .pyc .exe .o .obj"
#define DOCUMENTS ".doc .docx .odt .rtf .pages .pdf .png .jpg .jpeg"
#define OPENERS                                                                                              \
	"fopen freopen open File FileReader FileWriter FileInputStream FileOutputStream readFileSync writeFileSync"
#define STREAMS "ifstream ofstream fstream"

/* The first file with such an ending, in a submission that has no source at all. */
static char *find_in_place_of_source(Files *submission, const char *endings, gboolean or_compiled)
{
	g_autoptr(GPtrArray) all = files_list(submission);
	const File *found = NULL;

	EACH (File, file, all) {
		if (!S_ISREG(file->mode))
			continue;
		if (language_of_file(file->path) != LANGUAGE_NONE)
			return NULL;
		if (!found && (path_ends_in(file->path, endings) || (or_compiled && file_is_compiled(file))))
			found = file;
	}
	return found ? g_strdup(found->path) : NULL;
}

char *has_only_compiled_files(Evidence *evidence)
{
	return find_in_place_of_source(evidence->submission, COMPILED_ENDINGS, TRUE);
}

char *has_only_documents(Evidence *evidence)
{
	g_autoptr(GPtrArray) all = files_list(evidence->submission);

	/* A report may well be wanted, beside code in a language that is not known here. */
	EACH (File, file, all)
		if (S_ISREG(file->mode) && !path_ends_in(file->path, DOCUMENTS))
			return NULL;
	if (evidence_says(evidence, "(?i)lacks \\S+\\.(pdf|docx?|odt|png|jpe?g)\\b"))
		return NULL;
	return find_in_place_of_source(evidence->submission, DOCUMENTS, FALSE);
}

char *has_hidden_ending(Evidence *evidence)
{
	return find_in_place_of_source(evidence->submission, ".c.txt .cpp.txt .java.txt .py.txt .js.txt",
	                               FALSE);
}

static char *find_odd_character(const Token *token)
{
	g_autofree char *word = g_utf8_make_valid(token->text.start, (gssize)span_size(token->text));

	for (const char *at = word; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		/* A name may be in any alphabet. */
		char *description = g_unichar_isalpha(c) ? NULL : describe_odd_character(c);

		if (description)
			return description;
	}
	return NULL;
}

/* Outside strings and comments, the lexer takes all that is not ASCII for part of a word. */
char *has_odd_character_in_code(Evidence *evidence)
{
	if (!evidence_says(evidence,
	                   "error: (stray|extended character|illegal character|.*(\\p{Cf}|\\\\U0000))"
	                   "|SyntaxError: (invalid (non-printable )?character|Invalid or unexpected token)"))
		return NULL;

	g_autoptr(GPtrArray) files = run_own_sources(evidence->run, NULL);

	EACH (File, file, files) {
		if (!strstr(evidence->said, path_name(file->path)))
			continue;

		const Source *source = run_source(evidence->run, file);

		for (guint i = 0; i < source->tokens->len; i++) {
			const Token *token = source_token(source, i);
			g_autofree char *odd = token->kind == TOKEN_WORD ? find_odd_character(token) : NULL;

			if (odd)
				return g_strdup_printf("%s at %s:%u", odd, file->path, token->line);
		}
	}
	return NULL;
}

static gboolean has_replacement(Span text)
{
	return memmem(text.start, span_size(text), "\ufffd", strlen("\ufffd")) != NULL;
}

static gboolean is_docstring(const Source *source, guint index)
{
	const Token *token = source_token(source, index);

	if (source->language != LANGUAGE_PYTHON || token->depth > 0)
		return FALSE;
	return index == 0 || source_token(source, index - 1)->line < token->line;
}

/* Bytes that were not UTF-8 have been replaced, which does harm only in a string. */
char *has_garbled_string(Evidence *evidence)
{
	Verdict verdict = evidence->process ? evidence->result->verdict : VERDICT_PASSED;

	if (verdict != VERDICT_WRONG_OUTPUT && verdict != VERDICT_RUNTIME_ERROR)
		return NULL;

	g_autoptr(GPtrArray) files = run_own_sources(evidence->run, NULL);

	EACH (File, file, files) {
		if (!has_replacement(span_of_bytes(file->content)))
			continue;

		const Source *source = run_source(evidence->run, file);

		for (guint i = 0; i < source->tokens->len; i++) {
			const Token *token = source_token(source, i);

			if (token->kind == TOKEN_STRING && has_replacement(token->text) &&
			    !is_docstring(source, i))
				return g_strdup_printf("%s:%u", file->path, token->line);
		}
	}
	return NULL;
}

/* The student's code has built by itself, so what is missing is missed by the tests. */
static gboolean tests_do_not_build(const Evidence *evidence)
{
	return evidence->test && evidence->result->verdict == VERDICT_BUILD_FAILED;
}

char *has_package_line(Evidence *evidence)
{
	if (!tests_do_not_build(evidence))
		return NULL;

	g_autofree char *missed =
		evidence_match("(?:symbol: +(?:variable|class)|cannot access) (\\w+)$", evidence->said);
	g_autoptr(GPtrArray) files = run_own_sources(evidence->run, NULL);

	EACH (File, file, files) {
		if (!missed || language_of_file(file->path) != LANGUAGE_JAVA)
			continue;

		const Source *source = run_source(evidence->run, file);
		const Fact *package = source_find(source, FACT_PACKAGE, NULL);

		if (package && source_find(source, FACT_CLASS, missed))
			return g_strdup(package->name);
	}
	return NULL;
}

char *lacks_package_line(Evidence *evidence)
{
	if (!tests_do_not_build(evidence))
		return NULL;
	return evidence_match("error: package ([a-z][\\w.]*) does not exist\\nimport ", evidence->said);
}

char *runs_when_imported(Evidence *evidence)
{
	if (!evidence->test || !evidence->test->kind->shares_process ||
	    !evidence_says(evidence, "EOFError|SystemExit|reading from stdin while output is captured"))
		return NULL;

	g_autoptr(GPtrArray) files = run_own_sources(evidence->run, NULL);

	EACH (File, file, files) {
		g_autofree char *valid_name = g_utf8_make_valid(path_name(file->path), -1);
		g_autofree char *name = g_regex_escape_string(valid_name, -1);
		/* As pytest and as Python itself print a frame. */
		g_autofree char *frame =
			g_strdup_printf("(^|[/\" ])%s(:\\d+:|\", line \\d+,) in <module>", name);

		if (evidence_says(evidence, frame))
			return g_strdup(file->path);
	}
	return NULL;
}

static gboolean is_opened(const Source *source, gint64 index)
{
	if (!token_is(source_token(source, index - 1), "("))
		return FALSE;
	return token_is(source_token(source, index - 2), OPENERS) ||
	       token_is(source_token(source, index - 3), STREAMS);
}

static char *find_opened_path(const Source *source)
{
	for (guint i = 0; i < source->tokens->len; i++) {
		const Token *token = source_token(source, i);

		if (token->kind != TOKEN_STRING || span_size(token->text) > FILES_MAX_PATH ||
		    !is_opened(source, i))
			continue;

		g_autofree char *literal =
			g_utf8_make_valid(token->text.start, (gssize)span_size(token->text));
		char *path = evidence_match("\\A\\w?[\"']?((?:[A-Za-z]:[\\\\/]|/Users/)[^\"']*)", literal);

		if (path)
			return path;
	}
	return NULL;
}

static char *find_any_opened_path(Run *run)
{
	g_autoptr(GPtrArray) files = run_own_sources(run, NULL);

	EACH (File, file, files) {
		char *path = find_opened_path(run_source(run, file));

		if (path)
			return path;
	}
	return g_strdup("");
}

char *opens_own_computers_path(Evidence *evidence)
{
	char *named = evidence_match(
		"(?:No such file or directory: '|FileNotFoundException: |NoSuchFileException: |ENOENT.*open ')"
		"((?:[A-Za-z]:[\\\\/]|/Users/)[^'(\\n]*[^'(\\s])",
		evidence->said);

	if (named || !evidence->process)
		return named;

	/* C says nothing when it cannot open a file, so the test must at least be one about files. */
	const Test *test = evidence->test;

	if (test->kind->shares_process ||
	    !(test->files || test->writes->len || evidence->run->suite->provided))
		return NULL;

	Lab *lab = &evidence->run->lab;

	if (!lab->opened_path)
		lab->opened_path = find_any_opened_path(evidence->run);
	return *lab->opened_path ? g_strdup(lab->opened_path) : NULL;
}

char *reads_r_console(Evidence *evidence)
{
	if (!evidence->process || evidence->run->project->toolchain != toolchain_named("r"))
		return NULL;

	g_autoptr(GPtrArray) files = run_own_sources(evidence->run, NULL);

	EACH (File, file, files) {
		gsize size;
		const char *data = bytes_text(file->content, &size);
		g_autofree char *code = g_utf8_make_valid(data, (gssize)MIN(size, 64 * KIB));
		char *function =
			evidence_match("(?m)^[^#\\n]{0,200}?\\b(readline(?=\\()|scan(?=\\(\\)))", code);

		if (function)
			return function;
	}
	return NULL;
}

char *ends_in_false_condition(Evidence *evidence)
{
	const Project *project = evidence->run->project;

	if (!evidence->process || project->toolchain != toolchain_named("shell") || !project->entry ||
	    evidence->result->verdict != VERDICT_RUNTIME_ERROR || evidence->process->outcome.code != 1 ||
	    evidence->process->outcome.err->len)
		return NULL;

	gsize size;
	const char *data = bytes_text(project->entry->content, &size);
	gsize tail = MIN(size, KIB);
	g_autofree char *code = g_utf8_make_valid(data + size - tail, (gssize)tail);

	return evidence_match(
		"^(?!.*\\bexit\\b)[ \\t]*([^#\\s][^\\n]{0,80}?) *&&[^\\n]*(?:\\s+(?:done|fi))*\\s*\\z", code);
}

static gboolean wraps_system_in(const Source *source, gint64 index)
{
	return token_is(source_token(source, index), "System") &&
	       token_is(source_token(source, index + 2), "in") &&
	       token_is(source_token(source, index - 1), "(");
}

/* A field's first value and the top level of main are reached once. */
static gboolean may_be_reached_again(const Source *source, guint index)
{
	EACH (Fact, fact, source->facts) {
		if (fact->kind != FACT_FUNCTION || index < fact->first || index > fact->last)
			continue;
		return !g_str_equal(fact->name, "main") ||
		       source_token(source, index)->depth > source_token(source, fact->first)->depth + 2;
	}
	return FALSE;
}

gboolean may_make_several_readers(Run *run)
{
	g_autoptr(GPtrArray) files = run_own_sources(run, NULL);
	guint count = 0;

	EACH (File, file, files) {
		const Source *source = run_source(run, file);

		for (guint i = 0; i < source->tokens->len; i++) {
			if (!wraps_system_in(source, i))
				continue;
			count++;
			if (count > 1 || may_be_reached_again(source, i))
				return TRUE;
		}
	}
	return FALSE;
}
