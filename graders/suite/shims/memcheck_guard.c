/*
 * Loaded into every process of a test with a memory check. The first that the student built starts again
 * under the tool, so a script around it changes nothing. There the guard sees that the tool is in force, and
 * has it look for leaks however the program ends. It leaves marks, as empty files, for graders/suite/guard.c.
 *
 *   GRADESPOOL_TOOL     the words that go before the program
 *   GRADESPOOL_MARKS    the folder for the marks
 *   GRADESPOOL_CHECKED  the id of the process that is checked, once there is one
 *   GRADESPOOL_STARTS   set while that process starts again
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND (strstr(getenv("LD_PRELOAD"), "vgpreload_memcheck") != NULL)
#define VALGRIND_COUNT_ERRORS 0
#define VALGRIND_DISABLE_ERROR_REPORTING
#define VALGRIND_ENABLE_ERROR_REPORTING
#define VALGRIND_DO_QUICK_LEAK_CHECK
#define VALGRIND_COUNT_LEAKS(lost, dubious, reachable, suppressed)
#endif

#define FINDING_STATUS 86
#define MAX_TOOL_WORDS 32
#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

/* A student may write a strtok or a mkdir of their own, which would stand before the library's. */
#define atoi NEXT(atoi)
#define calloc NEXT(calloc)
#define fflush NEXT(fflush)
#define fopen NEXT(fopen)
#define free NEXT(free)
#define getauxval NEXT(getauxval)
#define getdelim NEXT(getdelim)
#define getenv NEXT(getenv)
#define getpid NEXT(getpid)
#define lseek NEXT(lseek)
#define malloc NEXT(malloc)
#define malloc_usable_size NEXT(malloc_usable_size)
#define memmem NEXT(memmem)
#define mkdir NEXT(mkdir)
#define mmap NEXT(mmap)
#define open NEXT(open)
#define readlink NEXT(readlink)
#define realloc NEXT(realloc)
#define setenv NEXT(setenv)
#define snprintf NEXT(snprintf)
#define strdup NEXT(strdup)
#define strncmp NEXT(strncmp)
#define strstr NEXT(strstr)
#define strtok NEXT(strtok)
#define syscall NEXT(syscall)
#define unlink NEXT(unlink)
#define unsetenv NEXT(unsetenv)

/* How each of Valgrind's client requests starts. */
#if defined __i386__
#define REQUEST "\xc1\xc7\x03\xc1\xc7\x0d\xc1\xc7\x1d\xc1\xc7\x13"
#elif defined __aarch64__
#define REQUEST "\x8c\x0d\xcc\x93\x8c\x35\xcc\x93\x8c\xcd\xcc\x93\x8c\xf5\xcc\x93"
#else
#define REQUEST "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d\x48\xc1\xc7\x33"
#endif

static pid_t checked;
static char marks[128], started[160], finished[160];
/* The sanitizers' own. */
static int (*find_leaks)(void), (*is_reporting)(void);

static void mark(const char *path)
{
	mkdir(marks, 0700);
	syscall(SYS_mknodat, AT_FDCWD, path, S_IFREG | 0600, 0);
}

static void leave(int status)
{
	for (;;)
		syscall(SYS_exit_group, status);
}

static void refuse(const char *reason)
{
	char path[160];

	snprintf(path, sizeof path, "%s/%s", marks, reason);
	mark(path);
	leave(FINDING_STATUS);
}

static int has_findings(void)
{
	unsigned long lost = 0, dubious = 0, reachable = 0, suppressed = 0;

	if (find_leaks)
		return is_reporting() || find_leaks();
	VALGRIND_DO_QUICK_LEAK_CHECK;
	VALGRIND_COUNT_LEAKS(lost, dubious, reachable, suppressed);
	return lost || VALGRIND_COUNT_ERRORS;
}

/* A child that was forked has its parent's memory, which is not its own to free. */
__attribute__((destructor)) static void finish(void)
{
	if (getpid() != checked)
		return;
	if (has_findings()) {
		fflush(stdout);
		refuse("found");
	}
	mark(finished);
}

/* Ways to end that pass the tools' own check for leaks by. */

void _exit(int status)
{
	finish();
	leave(status);
	__builtin_unreachable();
}

void _Exit(int status)
{
	_exit(status);
}

/* After an exec that failed. */
static int go_on(void)
{
	if (getpid() == checked)
		unlink(finished);
	return -1;
}

int execve(const char *path, char *const arguments[], char *const variables[])
{
	finish();
	NEXT(execve)(path, arguments, variables);
	return go_on();
}

int execvpe(const char *name, char *const arguments[], char *const variables[])
{
	finish();
	NEXT(execvpe)(name, arguments, variables);
	return go_on();
}

int execv(const char *path, char *const arguments[])
{
	return execve(path, arguments, environ);
}

int execvp(const char *name, char *const arguments[])
{
	return execvpe(name, arguments, environ);
}

static int exec_list(__typeof__(&execve) exec, const char *path, const char *first, va_list list,
                     int has_variables)
{
	size_t count = 1;
	va_list copy;

	va_copy(copy, list);
	for (const char *word = first; word; word = va_arg(copy, const char *))
		count++;
	va_end(copy);

	char *arguments[count];

	arguments[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		arguments[i] = va_arg(list, char *);
	return exec(path, arguments, has_variables ? va_arg(list, char **) : environ);
}

#define EXEC_LIST(name, exec, has_variables)                                                                 \
	int name(const char *path, const char *first, ...)                                                   \
	{                                                                                                    \
		va_list list;                                                                                \
		va_start(list, first);                                                                       \
		exec_list(exec, path, first, list, has_variables);                                           \
		va_end(list);                                                                                \
		return -1;                                                                                   \
	}

EXEC_LIST(execl, execve, 0)
EXEC_LIST(execle, execve, 1)
EXEC_LIST(execlp, execvpe, 0)

/* These stand before the sanitizers' own, with which a program could excuse its errors. */
#define IGNORE(name)                                                                                         \
	void name(void)                                                                                      \
	{                                                                                                    \
	}

IGNORE(__lsan_disable)
IGNORE(__lsan_enable)
IGNORE(__lsan_ignore_object)
IGNORE(__lsan_register_root_region)
IGNORE(__lsan_unregister_root_region)
IGNORE(__asan_poison_memory_region)
IGNORE(__asan_unpoison_memory_region)
IGNORE(__asan_set_error_report_callback)
IGNORE(__asan_set_death_callback)
IGNORE(__sanitizer_set_death_callback)

/* The sanitizers would not start behind this library. */
const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

/* Each file that was compiled with the sanitizers calls this as it starts. */
void __asan_version_mismatch_check_v8(void)
{
	if (find_leaks && getpid() == checked)
		mark(started);
}

/* Frees a block and all that it leads to. Valgrind gives the size 0 to what is no live block. */
static void free_from(void *first)
{
	void **pending = malloc(sizeof first);
	size_t count = 1;

	pending[0] = first;
	while (count > 0) {
		void **block = pending[--count];
		size_t size = block ? malloc_usable_size(block) : 0;
		size_t i;

		for (i = 0; i < size / sizeof first; i++) {
			if (!block[i] || malloc_usable_size(block[i]) == 0)
				continue;
			pending = realloc(pending, (count + 1) * sizeof first);
			pending[count++] = block[i];
		}
		if (size > 0)
			free(block);
	}
	free(pending);
}

/* For show.c. Blocks may have words that were never set, and may come from `new`. */
void gradespool_free_all(void *first)
{
	VALGRIND_DISABLE_ERROR_REPORTING;
	if (RUNNING_ON_VALGRIND)
		free_from(first);
	VALGRIND_ENABLE_ERROR_REPORTING;
}

/* Returns NULL if it cannot be read. */
static const char *map_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *content;

	*size = lseek(fd, 0, SEEK_END);
	content = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
	return content == MAP_FAILED ? NULL : content;
}

static int is_tools_name(const char *name)
{
	return strncmp(name, "__asan_", 7) == 0 || strncmp(name, "__lsan_", 7) == 0 ||
	       strncmp(name, "__ubsan_", 8) == 0 || strncmp(name, "__sanitizer_", 12) == 0;
}

/* With a function of such a name, a program gives the sanitizers settings, or replaces a part of them. */
static int exports_tools_function(const char *program)
{
	const ElfW(Ehdr) *header = (const void *)program;
	const ElfW(Shdr) *sections = (const void *)(program + header->e_shoff);

	for (int i = 0; i < header->e_shnum; i++) {
		if (sections[i].sh_type != SHT_DYNSYM)
			continue;

		const ElfW(Sym) *symbols = (const void *)(program + sections[i].sh_offset);
		const char *names = program + sections[sections[i].sh_link].sh_offset;

		for (size_t s = 0; s < sections[i].sh_size / sizeof *symbols; s++)
			if (symbols[s].st_shndx != SHN_UNDEF &&
			    ELF64_ST_TYPE(symbols[s].st_info) != STT_OBJECT &&
			    is_tools_name(names + symbols[s].st_name))
				return 1;
	}
	return 0;
}

static int is_in_students_folder(const char *path)
{
	return strncmp(path, "/work/", 6) == 0 || strncmp(path, "/tmp/", 5) == 0;
}

/* Called for the program, whose name is empty, and for each library that it starts with. */
static int steers_tool(struct dl_phdr_info *object, size_t object_size, void *uses_valgrind)
{
	const char *path = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
	int is_own = !*object->dlpi_name || path[0] != '/' || is_in_students_folder(path);
	size_t size;
	const char *content = !is_own || strstr(path, "/.gradespool/guard/") ? NULL : map_file(path, &size);

	if (!content)
		return 0;
	if (*(int *)uses_valgrind)
		return memmem(content, size, REQUEST, sizeof REQUEST - 1) != NULL;
	/* Unless they are linked into the program, which then is not compiled for this check anyway. */
	return dlsym(RTLD_NEXT, "__asan_init") && exports_tools_function(content);
}

static void start_under_tool(const char *tool, int uses_valgrind)
{
	FILE *in = fopen("/proc/self/cmdline", "re");
	char **command = calloc(MAX_TOOL_WORDS + 2, sizeof *command);
	char id[24], *word = NULL;
	size_t count = 0, size = 0;

	if (dl_iterate_phdr(steers_tool, &uses_valgrind))
		refuse("tampered");
	if (!in || !command || getdelim(&word, &size, '\0', in) < 0)
		return;
	for (char *each = strtok(strdup(tool), " "); each && count < MAX_TOOL_WORDS; each = strtok(NULL, " "))
		command[count++] = each;
	command[count++] = (char *)getauxval(AT_EXECFN);
	while (getdelim(&word, &size, '\0', in) >= 0) {
		command = realloc(command, (count + 2) * sizeof *command);
		if (!command)
			return;
		command[count++] = strdup(word);
	}
	command[count] = NULL;
	snprintf(id, sizeof id, "%d", (int)getpid());
	setenv("GRADESPOOL_CHECKED", id, 1);
	setenv("GRADESPOOL_STARTS", "1", 1);
	NEXT(execvp)(command[0], command);
}

static int is_students(void)
{
	static char path[PATH_MAX];

	if (readlink("/proc/self/exe", path, sizeof path - 1) <= 0)
		return 0;
	return is_in_students_folder(path);
}

__attribute__((constructor)) static void start(void)
{
	const char *tool = getenv("GRADESPOOL_TOOL");
	const char *folder = getenv("GRADESPOOL_MARKS");
	const char *id = getenv("GRADESPOOL_CHECKED");

	if (!tool || !folder || (id && atoi(id) != getpid()) || !is_students())
		return;

	int uses_valgrind = strncmp(tool, "valgrind ", 9) == 0;

	snprintf(marks, sizeof marks, "%s", folder);
	snprintf(started, sizeof started, "%s/started", marks);
	snprintf(finished, sizeof finished, "%s/finished", marks);
	/* They may be those of a program that ran before this one. */
	unlink(started);
	unlink(finished);
	if (!getenv("GRADESPOOL_STARTS")) {
		start_under_tool(tool, uses_valgrind);
		return;
	}
	unsetenv("GRADESPOOL_STARTS");
	checked = getpid();
	at_quick_exit(finish);
	is_reporting = (int (*)(void))dlsym(RTLD_NEXT, "__asan_report_present");
	if (!uses_valgrind && is_reporting)
		find_leaks = (int (*)(void))dlsym(RTLD_NEXT, "__lsan_do_recoverable_leak_check");
	else if (uses_valgrind && RUNNING_ON_VALGRIND)
		mark(started);
}
