/* Rewrites a grader's code, in whichever language, so that clues.c need know only one way to write a path. */
#include "graders/intake/clues.h"

#include <string.h>

/* Variables that are defined by each other could double in length with each line. */
#define MAX_ASSIGNMENT 160

/* In a shell script the same characters are a wildcard. */
#define HAS_BLOCK_COMMENTS ".c .h .cc .cpp .cxx .hpp .hh .java .js .mjs .cjs .ts .rs .go .kt .cs .gradle"
#define QUOTE "[\"']"
#define VARIABLE "([A-Za-z_][\\w.]*+)"

typedef struct {
	const char *pattern, *replacement;
} Rewrite;

/* Broken again after each rewrite that makes lines longer, to keep the patterns quick. */
#define LONG_LINE "(?:^|\\G).{500}\\S{0,100}"

static const Rewrite drop_block_comments[] = {{"(?s)(?<![^\\s;{)])/\\*.*?(\\*/|\\z)", ""}, {0}};

static const Rewrite drop_talk[] = {
	/* Nobody typed such a line, and the patterns would take very long over it. */
	{"^.{500,}", ""},
	{"(?<!\\S)(#(?!include)|//).*", ""},
	{"(?s)<!--.*?(-->|\\z)", ""},
	{"(?s)(?:\\A|:)\\s*+(\"\"\"|''').*?\\1", ""},
	/* Unless it runs a command. */
	{"(?:\\b(?:echo|printf?|println|fail|feedback|output)|Error|Exception)\"?[ =:(]+f?(\"(?:(?!\\$\\()[^\"`\\n])*+\"|'[^'\\n]*')",
         ""},
	{"\\becho [^\"'`(;&|>\\n]*", ""},
	/* These say nothing of where a file must be. */
	{"(?<![\\w-])(?:rm [^;&|\\n]*|-i?name \\S+|rglob\\([^)\\n]*)", ""},
	{},
};

static const Rewrite join_pieces[] = {
	{"(\\) ?/ ?|\\w / )" VARIABLE "(?![(\"'/])", "\\1\"{\\2}\""},
	{"(?:pathlib\\.)?\\b(?:Path|str)\\(([^(),\\n]*)\\)", "\\1"},
	{"\\\\\\r?\\n\\s*", " "},
	{LONG_LINE, "\\0\n"},
	/* The dot tells a new, empty folder from one whose name is unknown. */
	{"\\$\\(mktemp [^()\\n]*\\)", "$temporary/."},
	{"(?:tempfile\\.)?\\bmkdtemp\\([^()\\n]*\\)", "\"$temporary/.\""},
	{"\\bwith [\\w.]*TemporaryDirectory\\([^()\\n]*\\) as (\\w+):", "\\1=$temporary/."},
	{"(?<=[\\w}/.])" QUOTE " ?/ ?f?" QUOTE "(?=[\\w{])", "/"},
	{"/" QUOTE " ?\\+ ?f?" QUOTE, "/"},
	{QUOTE " ?\\+ ?f?" QUOTE "/", "/"},
	{"(?<![\\w./$\"'-])" VARIABLE " ?/ ?f?" QUOTE "(?=[\\w{])", "{\\1}/"},
	{"(?<![\\w.])([\\w.]+|\"[\\w./-]+\")\\.joinpath\\(", "join(\\1, "},
	{"\\b(?:importlib|os|os\\.path|process)\\.(?=import_module|chdir|isdir|listdir|scandir|walk)", ""},
	{"\\b(\\w+) ?\\+ ?f?" QUOTE "/", "{\\1}/"},
	{"\\bfrom ([\\w.]+) import \\(?(\\w*).*", "import \\1 import_member \\1.\\2"},
	{"\\bimport static ([\\w.]+)\\.\\S+", "import \\1"},
	{},
};

/* Gives each call that creates something one shape, with its variables in braces. */
static const Rewrite show_destinations[] = {
	{"^[ \\t]*+\\(?([^()\\n]+)\\)?\\.mkdir\\((?=\\)|\\w+=)", "mkdir(\\1,"},
	{"^[ \\t]*+\\(?([^()\\n]+)\\)?\\.symlink_to\\(([^,)\\n]*)", "symlink(\\2, \\1"},
	{"(" COPYING_CALL ")\\s*+(?:src=)?([^,\\n]*),\\s*+(?:dst=)?", "\\1\\2, "},
	{LONG_LINE, "\\0\n"},
	{"(" COPYING_CALL "[^,\\n]*, )" VARIABLE "(?=[,)\\n])", "\\1{\\2}"},
	{"(" COPYING_CALL "|\\b(?:mkdir|mkdirSync|makedirs)\\()" VARIABLE "(?=[,)])", "\\1{\\2}"},
	{},
};

static const Rewrite mark_starts[] = {
	{LONG_LINE, "\\0\n"},
	{"(?<=[\\w" SUBMISSION_MARK VARIABLE_MARK "])\"/", "/"},
	{"(?<![\\w./-])(?:[\\w./" VARIABLE_MARK "-]*/)?(?:submission|tmp/grading)(?=/)", SUBMISSION_MARK},
	{"/autograder/submission(?![\\w.-])", SUBMISSION_MARK},
	{"\\bcd " SUBMISSION_MARK "/?[\\s;&]+cd \\*", "cd " SUBMISSION_MARK "/*"},
	/* A copy into the working folder is one into the folder that was entered last. */
	{"(\\bcd \"?([\\w./" VARIABLE_MARK "-]++)(?:(?!\\bcd )[^" SUBMISSION_MARK
         "]){0,1000}+" SUBMISSION_MARK "\\S* +)\\./?(?![^\\s;])",
         "\\1\\2/."},
	{"/autograder/source\\b", "."},
	{},
};

GRegex *script_regex(const char *pattern)
{
	static GHashTable *compiled;

	if (!compiled)
		compiled = g_hash_table_new(g_str_hash, g_str_equal);
	if (!g_hash_table_contains(compiled, pattern))
		g_hash_table_insert(compiled, (char *)pattern,
		                    g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL));
	return g_hash_table_lookup(compiled, pattern);
}

static void rewrite(char **text, const Rewrite *rewrites)
{
	for (; rewrites->pattern; rewrites++) {
		GRegex *regex = script_regex(rewrites->pattern);
		char *rewritten = g_regex_replace(regex, *text, -1, 0, rewrites->replacement, 0, NULL);

		if (rewritten) {
			g_free(*text);
			*text = rewritten;
		}
	}
}

static void rewrite_with(char **text, const char *pattern, GRegexEvalCallback write, gpointer data)
{
	GRegex *regex = script_regex(pattern);
	char *rewritten = g_regex_replace_eval(regex, *text, -1, 0, 0, write, data, NULL);

	if (rewritten) {
		g_free(*text);
		*text = rewritten;
	}
}

/* From `join(path, "src")` to `{path}/src`, or from a list of arguments to a command. */
static gboolean write_joined(const GMatchInfo *match, GString *result, gpointer separator)
{
	g_autofree char *arguments = g_match_info_fetch(match, 1);
	g_auto(GStrv) pieces = g_strsplit(arguments, ",", -1);

	for (char **piece = pieces; *piece; piece++) {
		const char *quote = strpbrk(*piece, "\"'");

		if (piece != pieces)
			g_string_append(result, separator);
		if (quote)
			g_string_append_len(result, quote + 1, (gssize)strcspn(quote + 1, "\"'"));
		else
			g_string_append_printf(result, "{%s}", g_strstrip(*piece));
	}
	return FALSE;
}

static gboolean write_value(const GMatchInfo *match, GString *result, gpointer values)
{
	g_autofree char *name = g_match_info_fetch(match, 1);
	const char *value = g_hash_table_lookup(values, name);

	if (!value)
		value = strcasestr(name, "submi") || strcasestr(name, "student") ? SUBMISSION_MARK
		                                                                 : VARIABLE_MARK;
	g_string_append(result, value);
	return FALSE;
}

static void write_values(char **text, GHashTable *values)
{
	rewrite_with(text, "(?|\\$?\\{([\\w.]+)\\}|\\$\\((\\w+)\\)|\\$(\\w+))", write_value, values);
}

/* Notes a variable that is set to a word or a path, or is the parameter of a grader.py. */
static void note_value(const char *line, GHashTable *values)
{
	GRegex *regex = script_regex(
		"^[ \\t]*(?:export |local |const |let |var )?([\\w.]+)(?:: \\w+)?[ \\t]*[:?]?=[ \\t]*"
		"(?:f?" QUOTE ")?([\\w./" SUBMISSION_MARK VARIABLE_MARK "-]+)" QUOTE "?;?\\s*$"
		"|\\bdef grade_submission\\((\\w+)");
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(regex, line, 0, &match))
		return;
	if (g_match_info_get_match_count(match) > 3)
		g_hash_table_insert(values, g_match_info_fetch(match, 3), g_strdup(SUBMISSION_MARK));
	else if (strlen(line) > MAX_ASSIGNMENT)
		g_hash_table_insert(values, g_match_info_fetch(match, 1), g_strdup(VARIABLE_MARK));
	else
		g_hash_table_insert(values, g_match_info_fetch(match, 1), g_match_info_fetch(match, 2));
}

/* A copy in which each variable has the value that it was last given. */
static char *follow_variables(const char *text, GHashTable *values)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (strpbrk(*line, "${"))
			write_values(line, values);
		note_value(*line, values);
	}
	return g_strjoinv("\n", lines);
}

char *script_plain_text(const File *file)
{
	gsize size;
	const char *data = bytes_text(file->content, &size);
	g_autofree char *text = g_strndup(data, size);

	if (path_ends_in(file->path, HAS_BLOCK_COMMENTS))
		rewrite(&text, drop_block_comments);
	rewrite(&text, drop_talk);
	rewrite(&text, join_pieces);
	rewrite_with(&text, "(?<![\\w.])[\\w.]*?(?:join|Path|Paths\\.get)\\(([^][(),\\n]*,[^][()\\n]*)\\)",
	             write_joined, "/");
	rewrite_with(&text, "\\[(" QUOTE "(?:cp|mv|ln|rsync|mkdir)" QUOTE ",[^]\\n]*)\\]", write_joined, " ");
	rewrite(&text, show_destinations);

	g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	/* Twice, since a function may use what is set below it. */
	g_free(follow_variables(text, values));

	char *plain = follow_variables(text, values);

	rewrite(&plain, mark_starts);
	return plain;
}
