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

/* Cut before whatever makes a line other than it looks: a continuation, a trigraph or a lone carriage return.
 */
static void read_start(const char *path, char text[MAX_READ + 1])
{
	struct stat status;

	*text = '\0';
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		read_text(AT_FDCWD, path, text, MAX_READ + 1);
	for (char *at = text; *at; at++)
		if ((*at == '\\' && strchr("\r\n", at[1 + strspn(at + 1, BLANKS)])) ||
		    starts_with(at, "?\?/") || (*at == '\r' && at[1] != '\n'))
			*at-- = '\0';
}

/* Takes the next line that is not blank or a comment, less any comment at its end. NULL if there is no whole
 * one. */
static char *take_line(char **cursor)
{
	char *line = *cursor + strspn(*cursor, BLANKS "\r\n"), *end;

	while (starts_with(line, "//") || starts_with(line, "/*")) {
		if (!(end = line[1] == '/' ? strchr(line, '\n') : strstr(line + 2, "*/")))
			return NULL;
		line = end + 1 + (*end == '*');
		line += strspn(line, BLANKS "\r\n");
	}
	if (!(end = strchr(line, '\n')))
		return NULL;
	*end = '\0';
	*cursor = end + 1;
	if ((end = strstr(line, "//")))
		*end = '\0';
	return line;
}

/* Whether the line is just `#`, that directive, and a word between `open` and `close`, which may be empty. */
static bool matches(const char *line, const char *directive, const char *open, const char *close,
                    char word[256])
{
	if (!line || *line != '#' || !starts_with(line += 1 + strspn(line + 1, BLANKS), directive))
		return false;
	line += strlen(directive);
	if ((!*open && !strspn(line, BLANKS)) || !starts_with(line += strspn(line, BLANKS), open))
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
	char *tested = seen[count++], defined[256];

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

	if (row >= 0)
		wish->headers[row / 64] |= 1ULL << row % 64;
	return row >= 0;
}

void find_leading_includes(const char *source, bool trusts_guards, Wish *wish)
{
	static char text[MAX_READ + 1];
	char path[PATH_MAX], name[256], *cursor = text, *line;
	bool at_start = false;

	snprintf(path, sizeof path - sizeof name * MAX_NESTING, "%s", source);
	read_start(path, text);
	for (int depth = 0; (line = take_line(&cursor));) {
		bool may_be_guard = at_start && trusts_guards;
		char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

		at_start = false;
		if (matches(line, "include", "<", ">", name) ? add_header(wish, name)
		    : matches(line, "pragma", "", "", name)  ? strcmp(name, "once") == 0
		                                             : may_be_guard && skips_guard(line, &cursor))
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
		if (++depth == MAX_NESTING)
			return;
		read_start(path, cursor = text);
		at_start = true;
	}
}
