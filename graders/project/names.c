#include "graders/project/names.h"

#include <string.h>

/* No tool makes a longer name, and those patterns would be slow on it. */
#define MAX_COPY_NAME 100
/* Where Maven and Gradle keep the sources that are no tests. Intake may have taken src/ off. */
#define JAVA_ROOT "main/java/"

/* The marks of a copy in a file's name. Each pattern captures what comes before the mark, and the ending. */
static const struct {
	CopyKind kind;
	const char *pattern;
} copy_marks[] = {
	{COPY_BY_TOOL, "^Copy (?:\\(\\d+\\) )?of (.+)(\\.\\w+)$"},
	{COPY_BY_TOOL, "^(.+?)(?: - [^.]+| copy(?: \\d+)?| ?\\([^()]*copy[^()]*\\))(\\.\\w+)$"},
	{COPY_NUMBERED, "^(.+?)(?:[ _]?\\(\\d+\\))+(\\.\\w+)$"},
	{COPY_BY_TOOL, "^(.+)(\\.\\w+)\\.txt$"},
	{COPY_BY_TOOL, "^(.+)(\\.\\w+)\\2$"},
	{COPY_PERHAPS,
         "^(?|(.+?)[ -]\\d+|(.+?)[ _.-]?(?:old|orig|bak|backup|copy)\\d*|(?:old|copyof)[ _-]?(.+))(\\.\\w+)$"},
};

static const char backup_folder[] =
	"(?:^|/)(?:[^/]*[ _.-])?(?:backups?|bak|old|copy|history|archive)(?:[ _.\\d-][^/]*)?/|(?:^|/)[^/]+ ?\\(\\d+\\)/";
static const char side[] =
	"(?:^|/)(?:docs?|javadoc|static|assets|(?:examples?|samples?|starter|skeleton)(?:[ _-](?:code|files))?|_?build|dist|dist-newstyle|out|target|bin|obj|debug|release|cmake-build-[^/]*)/"
	"|(?:^|/)(?:setup\\.(?:py|hs)|build\\.rs|conftest\\.py|[^/]+\\.config\\.[cm]?js|(?:backup|old|scratch(?:_\\d+)?)\\.\\w+)$";
/* Letter case tells CalcTest from Contest. */
static const char test[] = "(?:^|/)(?:(?i:tests?|spec|__tests__)/|(?i:tests?)(?:[_.A-Z-]|\\d|$))"
			   "|(?:[_.-](?i:tests?|spec)|Tests?)(?:\\.\\w+)?$";

/* From the least usual to the most. */
static const char *const usual_starts[] = {
	"/index.mjs",   "/main.mjs", "/index.js",  "/main.js",
	"/__main__.py", "/main.py",  "/main.java", "/main.c /main.cc /main.cpp /main.cxx"};

static GRegex *compiled(GRegex **kept, const char *pattern, GRegexCompileFlags flags)
{
	if (!*kept)
		*kept = g_regex_new(pattern, flags | G_REGEX_RAW, 0, NULL);
	return *kept;
}

CopyKind path_copy_kind(const char *path, char **original)
{
	static GRegex *marks[G_N_ELEMENTS(copy_marks)];

	if (strlen(path_name(path)) > MAX_COPY_NAME)
		return COPY_NOT;
	for (gsize i = 0; i < G_N_ELEMENTS(copy_marks); i++) {
		g_autoptr(GMatchInfo) match = NULL;

		if (!g_regex_match(compiled(&marks[i], copy_marks[i].pattern, G_REGEX_CASELESS),
		                   path_name(path), 0, &match))
			continue;

		g_autofree char *folder = path_folder(path);
		g_autofree char *stem = g_match_info_fetch(match, 1);
		g_autofree char *ending = g_match_info_fetch(match, 2);

		*original = g_strconcat(folder, stem, ending, NULL);
		return copy_marks[i].kind;
	}
	return COPY_NOT;
}

gboolean path_is_hidden(const char *path)
{
	return *path == '.' || strstr(path, "/.");
}

/* In the layout of Maven and Gradle, the folders of a package such as com.example say nothing about a file.
 */
static char *without_package(const char *path)
{
	const char *root = strstr(path, JAVA_ROOT);

	return root ? g_strdup_printf("%.*s%s%s", (int)(root - path), path, JAVA_ROOT, path_name(path))
	            : g_strdup(path);
}

gboolean path_is_in_backup(const char *path)
{
	static GRegex *regex;
	g_autofree char *plain = without_package(path);
	g_autofree char *folder = path_folder(plain);

	return g_regex_match(compiled(&regex, backup_folder, G_REGEX_CASELESS), folder, 0, NULL);
}

gboolean path_is_on_the_side(const char *path)
{
	static GRegex *regex;
	g_autofree char *plain = without_package(path);

	return path_is_hidden(path) || path_is_in_backup(path) ||
	       g_regex_match(compiled(&regex, side, G_REGEX_CASELESS), plain, 0, NULL);
}

gboolean path_suggests_test(const char *path)
{
	static GRegex *regex;

	return !strstr(path, JAVA_ROOT) && g_regex_match(compiled(&regex, test, 0), path, 0, NULL);
}

gboolean path_has_name(const char *path, const char *name)
{
	return g_ascii_strcasecmp(path_name(path), name) == 0;
}

guint path_usual_start(const char *path)
{
	g_autofree char *rooted = g_strconcat("/", path_name(path), NULL);

	for (guint i = 0; i < G_N_ELEMENTS(usual_starts); i++)
		if (path_ends_in(rooted, usual_starts[i]))
			return i + 1;
	return 0;
}

gboolean path_is_build_file(const char *path)
{
	return path_has_name(path, "Makefile") || path_has_name(path, "GNUmakefile") ||
	       path_has_name(path, "CMakeLists.txt");
}

gboolean path_is_pattern(const char *path)
{
	return strpbrk(path, "*?[") != NULL;
}

char *path_folder(const char *path)
{
	return g_strndup(path, path_name(path) - path);
}

char *path_stem(const char *path)
{
	const char *name = path_name(path);
	const char *dot = strrchr(name, '.');

	return dot ? g_strndup(name, dot - name) : g_strdup(name);
}

gboolean path_ends_in_path(const char *path, const char *ending)
{
	gsize length = strlen(path), tail = strlen(ending);

	return tail <= length && g_ascii_strcasecmp(path + length - tail, ending) == 0 &&
	       (tail == length || path[length - tail - 1] == '/');
}

static gboolean is_name_character(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c == '-';
}

gboolean text_has_name(Span text, const char *name)
{
	gsize length = strlen(name);

	if (length == 0)
		return FALSE;
	for (const char *at = text.start;; at++) {
		at = memmem(at, text.end - at, name, length);
		if (!at)
			return FALSE;

		gboolean starts_it = at == text.start || !is_name_character(at[-1]);
		gboolean ends_it = at + length == text.end || !is_name_character(at[length]);

		if (starts_it && ends_it)
			return TRUE;
	}
}
