/* gold links an ordinary program in a third of the time. */
#include "graders/sandbox/agent/tools/tools.h"

#include <string.h>
#include <sys/stat.h>

static const char *const switches[] = {"--build-id",  "--eh-frame-hdr", "--hash-style=gnu",
                                       "--as-needed", "-pie",           "--allow-multiple-definition",
                                       NULL};
static const char *const with_value[] = {"-m", "-dynamic-linker", "-o", NULL};
static const char *const libraries[] = {"-lc",       "-lm",     "-lgcc",        "-lgcc_s",     "-lstdc++",
                                        "-lpthread", "-lgtest", "--push-state", "--pop-state", NULL};

static bool is_silence(const char *messages)
{
	return !*messages;
}

/* The driver names some under several spellings, and gold would list them each time. */
static bool is_new_folder(const char *path)
{
	static struct stat seen[MAX_ARGUMENTS];
	static int count;

	if (stat(path, &seen[count]) < 0)
		return false;
	for (int i = 0; i < count; i++)
		if (seen[i].st_ino == seen[count].st_ino && seen[i].st_dev == seen[count].st_dev)
			return false;
	return ++count;
}

void try_linker(char **arguments)
{
	/* So that it is no more silent than ld. */
	const char *command[MAX_ARGUMENTS + 8] = {"/usr/bin/ld.gold", "--warn-execstack", "--warn-common",
	                                          "-ztext", "--no-mmap-output-file"};
	int count = 5;
	bool has_library = false;

	for (char **word = arguments + 1; *word; word++) {
		bool is_object = **word != '-' && ends_with(*word, ".o");

		if (starts_with(*word, "-plugin")) {
			word += strcmp(*word, "-plugin") == 0 && word[1];
			continue;
		}
		if (starts_with(*word, "-L/") && !is_new_folder(*word + 2))
			continue;
		/* ld forgets a library that comes before the object which needs it, and gold does not. */
		if (is_object && has_library && !starts_with(*word, "/usr/lib/"))
			return;
		if (find_row(with_value, *word) >= 0 && word[1])
			command[count++] = *word++;
		else if (find_row(libraries, *word) >= 0)
			has_library = true;
		else if (!is_object && find_row(switches, *word) < 0 && !starts_with(*word, "-L/usr/") &&
		         !starts_with(*word, "-L/lib/"))
			return;
		command[count++] = *word;
	}
	try_command(command, is_silence);
}
