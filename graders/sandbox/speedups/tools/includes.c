/* Reads the start of a source, as far as it is certain to be only comments and includes. */
#include "graders/sandbox/agent/agent.h"
#include "graders/sandbox/speedups/cache/headers.h"
#include "graders/sandbox/speedups/tools/tools.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_READ (16 * 1024)
#define MAX_NESTING 8
#define BLANKS " \t"

/* Whether a continuation, a trigraph or a lone carriage return starts here, and makes a line other than it
 * looks. */
static bool is_deceptive(const char *at)
{
	if (*at == '\\') {
		char next = at[1 + strspn(at + 1, BLANKS)];

		return next == '\r' || next == '\n' || next == '\0';
	}
	if (*at == '\r')
		return at[1] != '\n';
	return starts_with(at, "?\?/");
}

/* Up to the first thing that is deceptive. */
static void read_start(const char *path, char text[MAX_READ + 1])
{
	struct stat status;
	char *end = text;

	*text = '\0';
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		read_text(AT_FDCWD, path, text, MAX_READ + 1);
	while (*end && !is_deceptive(end))
		end++;
	*end = '\0';
}

/* NULL if a comment does not end. */
static char *skip_blanks_and_comments(char *text)
{
	for (;;) {
		text += strspn(text, BLANKS "\r\n");
		if (!starts_with(text, "//") && !starts_with(text, "/*"))
			return text;

		const char *closing = starts_with(text, "//") ? "\n" : "*/";
		char *end = strstr(text + 2, closing);

		if (!end)
			return NULL;
		text = end + strlen(closing);
	}
}

/* Takes the next line that is not blank or a comment, less any comment at its end. NULL if there is no whole
 * one. */
static char *take_line(char **cursor)
{
	char *line = skip_blanks_and_comments(*cursor);
	char *newline = line ? strchr(line, '\n') : NULL;

	if (!newline)
		return NULL;
	*newline = '\0';
	*cursor = newline + 1;

	char *comment = strstr(line, "//");

	if (comment)
		*comment = '\0';
	return line;
}

/* Whether the line is just `#`, that directive, and a word between `open` and `close`, which may be empty. */
static bool matches(const char *line, const char *directive, const char *open, const char *close,
                    char word[256])
{
	if (!line || *line != '#')
		return false;
	line++;
	line += strspn(line, BLANKS);
	if (!starts_with(line, directive))
		return false;
	line += strlen(directive);
	/* Something must part the word from the directive. */
	if (!*open && !strspn(line, BLANKS))
		return false;
	line += strspn(line, BLANKS);
	if (!starts_with(line, open))
		return false;
	line += strlen(open);

	size_t length = strcspn(line, BLANKS "\r\">()");
	const char *rest = line + length + strlen(close);

	snprintf(word, 256, "%.*s", (int)length, line);
	return length < 256 && starts_with(line + length, close) && !rest[strspn(rest, BLANKS "\r")];
}

/* No header of the system's, and no compiler, knows a macro of such a name. */
static bool is_guard(const char *name)
{
	return *name != '_' && !starts_with(name, "GTEST") && !starts_with(name, "GOOGLE") &&
	       !starts_with(name, "CATCH") && !starts_with(name, "TWOBLUE") &&
	       (ends_with(name, "_H") || ends_with(name, "_HPP") || ends_with(name, "_H_") ||
	        ends_with(name, "_INCLUDED"));
}

/* A header that has the guard of one which includes it is skipped, with its includes. */
static bool skips_guard(const char *line, char **cursor)
{
	static char seen[MAX_NESTING][256];
	static int count;
	char *tested = seen[count++];
	char defined[256];

	if (!matches(line, "ifndef", "", "", tested))
		return false;
	for (int i = 0; i < count - 1; i++)
		if (strcmp(seen[i], tested) == 0)
			return false;
	return is_guard(tested) && matches(take_line(cursor), "define", "", "", defined) &&
	       strcmp(tested, defined) == 0;
}

static bool add_header(Wish *wish, const char *name)
{
	int row = find_row(pch_headers, name);

	if (row < 0)
		return false;
	wish->headers[row / 64] |= 1ULL << (row % 64);
	return true;
}

/* Returns whether the line cannot change the headers after it. One that includes a known header adds that. */
static bool take_harmless_line(const char *line, char **cursor, bool may_be_guard, Wish *wish)
{
	char word[256];

	if (matches(line, "include", "<", ">", word))
		return add_header(wish, word);
	if (matches(line, "pragma", "", "", word))
		return strcmp(word, "once") == 0;
	return may_be_guard && skips_guard(line, cursor);
}

void find_leading_includes(const char *source, bool trusts_guards, Wish *wish)
{
	static char text[MAX_READ + 1];
	char path[PATH_MAX];
	char name[256];
	char *cursor = text;
	bool at_start = false; /* of a header */
	int depth = 0;

	/* With room for a name at each depth. */
	snprintf(path, sizeof path - sizeof name * MAX_NESTING, "%s", source);
	read_start(path, text);
	for (const char *line = take_line(&cursor); line; line = take_line(&cursor)) {
		bool may_be_guard = at_start && trusts_guards;
		char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

		at_start = false;
		if (take_harmless_line(line, &cursor, may_be_guard, wish))
			continue;
		if (!matches(line, "include", "\"", "\"", name) || *name == '/')
			return;
		memcpy(file, name, strlen(name) + 1);
		if (access(path, F_OK) < 0) {
			if (strchr(name, '/'))
				add_header(wish, name); /* such as "gtest/gtest.h" */
			return;
		}
		/* The student's own header is read next, and what follows that header is out of reach. */
		depth++;
		if (depth == MAX_NESTING)
			return;
		read_start(path, text);
		cursor = text;
		at_start = true;
	}
}
