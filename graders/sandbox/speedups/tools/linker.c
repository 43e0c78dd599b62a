/* mold links a C++ program in a third of the time. For C it is no faster than ld. */
#include "graders/sandbox/speedups/tools/tools.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOLD "/usr/bin/mold"

static const char *const switches[] = {"--build-id",
                                       "--eh-frame-hdr",
                                       "--hash-style=gnu",
                                       "--as-needed",
                                       "-pie",
                                       "--allow-multiple-definition",
                                       "--sysroot=/",
                                       NULL};
static const char *const with_value[] = {"-m", "-dynamic-linker", "-o", NULL};
static const char *const libraries[] = {"-lc",       "-lm",     "-lgcc",        "-lgcc_s",     "-lstdc++",
                                        "-lpthread", "-lgtest", "--push-state", "--pop-state", NULL};

static bool is_silence(const char *messages)
{
	return !*messages;
}

static bool is_systems_folder(const char *option)
{
	return starts_with(option, "-L") && (is_systems(option + 2) || strcmp(option, "-L/lib") == 0);
}

/* The driver names some under several spellings, and mold would search them each time. */
static bool is_new_folder(const char *path)
{
	static struct stat seen[MAX_ARGUMENTS];
	static int count;

	if (stat(path, &seen[count]) < 0)
		return false;
	for (int i = 0; i < count; i++)
		if (seen[i].st_ino == seen[count].st_ino && seen[i].st_dev == seen[count].st_dev)
			return false;
	count++;
	return true;
}

bool try_linker(char **arguments)
{
	/* One process with one thread, as ld is, since a build's limit counts both; and no more silent than
	 * ld. */
	const char *command[MAX_ARGUMENTS + 8] = {MOLD, "--no-fork", "--no-threads", "--warn-common",
	                                          "-ztext"};
	int count = 5;
	const char *objects[MAX_ARGUMENTS];
	int object_count = 0;
	bool has_library = false;

	if (access(MOLD, X_OK) < 0)
		return false;
	for (char **word = arguments + 1; *word; word++) {
		bool is_object = **word != '-' && ends_with(*word, ".o");
		bool is_students = is_object && !is_systems(*word);

		if (starts_with(*word, "-plugin")) {
			/* This one has its value in the next word, and -plugin-opt in its own. */
			if (strcmp(*word, "-plugin") == 0 && word[1])
				word++;
			continue;
		}
		/* mold 2 cannot read this script of GCC 16. A program that needs the library is left to ld.
		 */
		if (strcmp(*word, "-latomic_asneeded") == 0)
			continue;
		if (starts_with(*word, "-L/") && !is_new_folder(*word + 2))
			continue;
		/* ld forgets a library that comes before the object which needs it, and mold does not. */
		if (is_students && has_library)
			return false;
		if (is_students)
			objects[object_count++] = *word;
		if (find_row(with_value, *word) >= 0 && word[1])
			command[count++] = *word++;
		else if (find_row(libraries, *word) >= 0)
			has_library = true;
		else if (!is_object && find_row(switches, *word) < 0 && !is_systems_folder(*word))
			return false;
		command[count++] = *word;
	}
	if (find_row(command, "-lstdc++") < 0 || !objects_suit_any_linker(objects, object_count))
		return false;
	return try_command(command, is_silence);
}
