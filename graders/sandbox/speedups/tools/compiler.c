/* Gives cc1plus the largest precompiled header that holds only what the source includes anyway. */
#include "graders/sandbox/speedups/cache/headers.h"
#include "graders/sandbox/speedups/tools/tools.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
	Wish wish;
	const char *source, *machine;
	const char *own_folder; /* of a GCC that is not in /usr */
	const char *release;    /* such as 16.2.0 */
	bool defines_macros;
} Compilation;

/* What the driver always adds, and what does not bear on the system's headers. */
static const char *const neutral[] = {"-quiet",
                                      "-D_GNU_SOURCE",
                                      "-mtune=generic",
                                      "-march=x86-64",
                                      "-mlittle-endian",
                                      "-mabi=lp64",
                                      "-fasynchronous-unwind-tables",
                                      "-fstack-protector-strong",
                                      "-fstack-clash-protection",
                                      "-fcf-protection",
                                      "-w",
                                      "-Wpedantic",
                                      "-pedantic-errors",
                                      "-MP",
                                      NULL};
static const char *const neutral_with_value[] = {"-dumpdir", "-dumpbase", "-dumpbase-ext", "-MD", "-MMD",
                                                 "-MF",      "-MT",       "-MQ",           "-o",  NULL};
static const char *const folder_options[] = {"-I", "-iquote", "-isystem", "-idirafter", NULL};

/* Whether one of the compiler's own folders of headers has something of that name. */
static bool is_system_header(const Compilation *compilation, const char *name)
{
	const char *own = compilation->own_folder ? compilation->own_folder : "/nowhere";
	unsigned version = compilation->wish.version;
	char places[10][PATH_MAX];
	char path[2 * PATH_MAX];

	sprintf(places[0], "/usr/include");
	sprintf(places[1], "/usr/include/%.100s", compilation->machine);
	sprintf(places[2], "/usr/include/c++/%u", version);
	sprintf(places[3], "/usr/include/c++/%u/bits", version);
	sprintf(places[4], "/usr/lib/gcc/%.100s/%u/include", compilation->machine, version);
	sprintf(places[5], "%.900s/include", own);
	sprintf(places[6], "%.900s/include/c++", own);
	sprintf(places[7], "%.900s/include/c++/bits", own);
	sprintf(places[8], "%.900s/../../../../include/c++/%.20s", own, compilation->release);
	sprintf(places[9], "%.900s/../../../../include/c++/%.20s/bits", own, compilation->release);
	for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
		snprintf(path, sizeof path, "%.1000s/%s", places[i], name);
		if (access(path, F_OK) == 0)
			return true;
	}
	return false;
}

/* Whether the folder holds a name that one of the system's headers might include. */
static bool hides_a_header(const Compilation *compilation, const char *folder)
{
	DIR *listing = opendir(folder);
	bool hides = false;

	if (!listing)
		return false;
	for (struct dirent *entry = readdir(listing); entry && !hides; entry = readdir(listing))
		hides = entry->d_name[0] != '.' && is_system_header(compilation, entry->d_name);
	closedir(listing);
	return hides;
}

/* Such as -O1 and -O2, of which the later would count. A wish does not keep their order. */
static bool are_rivals(const char *flag, const char *other)
{
	return flag[1] == other[1] && flag[1] != 'D' && flag[1] != 'f';
}

/* Returns false if a wish cannot hold it. */
static bool add_flag(Wish *wish, const char *flag)
{
	int row = find_row(pch_flags, flag);

	if (row < 0)
		return false;
	for (int other = 0; pch_flags[other]; other++)
		if (other != row && wish->flags & (1U << other) && are_rivals(flag, pch_flags[other]))
			return false;
	wish->flags |= 1U << row;
	return true;
}

/* GCC itself refuses a precompiled header that mentions a macro which has been defined since. */
static bool add_macro(Compilation *compilation, const char *definition)
{
	char flag[100];

	snprintf(flag, sizeof flag, "-D%s", definition);
	if (add_flag(&compilation->wish, flag))
		return true;
	compilation->defines_macros = true;
	return *definition != '_';
}

static bool understand_pair(Compilation *compilation, const char *option, const char *value)
{
	if (strcmp(option, "-imultiarch") == 0) {
		compilation->machine = value;
		return true;
	}
	if (strcmp(option, "-iprefix") == 0) {
		compilation->own_folder = value;
		return is_systems(value);
	}
	if (strcmp(option, "-imultilib") == 0)
		return strcmp(value, ".") == 0;
	if (strcmp(option, "-isysroot") == 0)
		return strcmp(value, "/") == 0;
	if (strcmp(option, "-D") == 0)
		return add_macro(compilation, value);
	if (find_row(folder_options, option) >= 0)
		return compilation->machine && !hides_a_header(compilation, value);
	/* What went to standard output could not be taken back. */
	return find_row(neutral_with_value, option) >= 0 && strcmp(value, "-") != 0 &&
	       !starts_with(value, "/dev/");
}

static bool understand_switch(Compilation *compilation, const char *option)
{
	if (starts_with(option, "-W"))
		return !strstr(option, "system-headers");
	/* Debian's GCC 14 passes this one, which is for OpenMP on graphics cards. */
	if (find_row(neutral, option) >= 0 || starts_with(option, "-foffload-options="))
		return true;
	return add_flag(&compilation->wish, option);
}

/* Whether nothing in the command or around it could make a precompiled header differ from the headers. */
static bool understand(Compilation *compilation, char **word)
{
	for (; *word; word++) {
		if (**word != '-' && !compilation->source)
			compilation->source = *word;
		else if (word[1] && understand_pair(compilation, *word, word[1]))
			word++;
		else if (!understand_switch(compilation, *word))
			return false;
	}
	if (!compilation->source || !compilation->machine)
		return false;
	return !getenv("CPATH") && !getenv("CPLUS_INCLUDE_PATH");
}

static void send_note(const CompilerNote *note)
{
	int pipe = open(WISHES_PIPE, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	wire_write(pipe, note, sizeof *note);
	close(pipe);
}

/* Reads what an entry holds from its name. Returns false for one of another image, or of another kind. */
static bool read_entry_name(const char *name, const char *name_prefix, Wish *held)
{
	if (!starts_with(name, name_prefix) || !ends_with(name, PCH_ENDING))
		return false;
	name += strlen(name_prefix);
	/* The names are our own. */
	/* NOLINTNEXTLINE(cert-err34-c,bugprone-unchecked-string-to-number-conversion) */
	return sscanf(name, ENTRY_FORMAT, &held->version, &held->flags, &held->headers[0],
	              &held->headers[1]) == 4;
}

static bool is_part_of(const Wish *held, const Wish *wish)
{
	if (held->version != wish->version || held->flags != wish->flags)
		return false;
	return !(held->headers[0] & ~wish->headers[0]) && !(held->headers[1] & ~wish->headers[1]);
}

/*
 * Finds the entry that holds all the wish's headers. If there is none, it notes the wish, and takes the
 * largest that holds only some. `prefix` begins the paths of this image's entries.
 */
static bool choose_entry(const char *prefix, const Wish *wish, CompilerNote *note, char path[PATH_MAX])
{
	const char *slash = strrchr(prefix, '/');
	DIR *cache = slash ? opendir(SPEEDUPS_CACHE) : NULL;
	off_t largest = 0;
	bool is_whole = false;

	if (!cache)
		return false;
	for (struct dirent *entry = readdir(cache); entry && !is_whole; entry = readdir(cache)) {
		struct stat status;
		Wish held;

		if (!read_entry_name(entry->d_name, slash + 1, &held) || !is_part_of(&held, wish))
			continue;
		if (fstatat(dirfd(cache), entry->d_name, &status, 0) < 0)
			continue;
		is_whole = memcmp(&held, wish, sizeof held) == 0;
		if (is_whole || status.st_size > largest) {
			/* GCC adds the ending itself. */
			int length = (int)(strlen(entry->d_name) - strlen(PCH_ENDING));

			largest = status.st_size;
			snprintf(path, PATH_MAX, SPEEDUPS_CACHE "/%.*s", length, entry->d_name);
		}
	}
	closedir(cache);
	if (!is_whole)
		note->wish = *wish;
	return largest > 0;
}

/* A message about a header would say that it was included from the wrong place. */
static bool is_about_own_code(const char *messages)
{
	return !strstr(messages, "/usr/") && !strstr(messages, "/opt/") && !strstr(messages, SPEEDUPS);
}

/* Sets the note's kind, unless no header could help. */
static void compile(char **arguments, CompilerNote *note)
{
	const char *prefix = getenv(CACHE_VARIABLE);
	const char *command[MAX_ARGUMENTS + 3] = {};
	/* The path ends in /VERSION/cc1plus. */
	const char *version = memrchr(arguments[0], '/', strlen(arguments[0]) - strlen("/cc1plus"));
	Compilation compilation = {.wish.version = strtoul(version + 1, NULL, 10),
	                           .release = strndupa(version + 1, strcspn(version + 1, "/"))};
	char header[PATH_MAX];
	int count = 0;

	if (!prefix || !understand(&compilation, arguments + 1)) {
		note->kind = NOTE_DECLINED;
		return;
	}
	find_leading_includes(compilation.source, !compilation.defines_macros, &compilation.wish);
	if (!compilation.wish.headers[0] && !compilation.wish.headers[1])
		return;
	if (!choose_entry(prefix, &compilation.wish, note, header)) {
		note->kind = NOTE_CACHE_COLD;
		return;
	}
	for (; arguments[count]; count++)
		command[count] = arguments[count];
	command[count++] = "-include";
	command[count] = header;
	note->kind = try_command(command, is_about_own_code) ? NOTE_HEADER_TAKEN : NOTE_DECLINED;
}

bool try_compiler(char **arguments)
{
	CompilerNote note = {};

	compile(arguments, &note);
	if (note.kind != NOTE_NONE)
		send_note(&note);
	return note.kind == NOTE_HEADER_TAKEN;
}
