/* The part of the C and C++ harness that needs the library. Usage: call RESULT_FILE NUMBER */
#include "show.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *result_path;
static FILE *result;

#define MAX_KEPT 4096

/* Volatile, because only a memory checker reads it. */
static void *volatile kept[MAX_KEPT];
static unsigned kept_count;

void gradespool_keep(const void *value, unsigned long size)
{
	const char *bytes = (const char *)value;
	void *word;

	for (; size >= sizeof word && kept_count < MAX_KEPT; size -= sizeof word, bytes += sizeof word) {
		memcpy(&word, bytes, sizeof word);
		kept[kept_count++] = word;
	}
}

/* In memcheck_guard.c, since a program that is checked may make no requests of Valgrind itself. */
#ifdef __cplusplus
extern "C"
#endif
	void gradespool_free_all(void *first) __attribute__((weak));

/* A strict check counts reachable memory too. This runs last, after the student's own clean-up. */
__attribute__((destructor(101))) static void free_kept(void)
{
	if (!getenv("GRADESPOOL_STRICT") || !gradespool_free_all)
		return;
	while (kept_count > 0)
		gradespool_free_all(kept[--kept_count]);
}

void gradespool_begin(const char *start)
{
	result = fopen(result_path, "w");
	if (!result)
		abort();
	gradespool_write(start);
}

void gradespool_write(const char *text)
{
	fputs(text, result);
}

void gradespool_signed(long long value)
{
	fprintf(result, "%lld", value);
}

void gradespool_unsigned(unsigned long long value)
{
	fprintf(result, "%llu", value);
}

/* With a point even if it is whole, so that it is compared with a tolerance. */
static void write_real(long double value, int digits)
{
	char text[64];

	sprintf(text, "%.*Lg", digits, value);
	fprintf(result, strpbrk(text, ".en") ? "%s" : "%s.0", text);
}

void gradespool_float(float value)
{
	write_real(value, 7);
}

void gradespool_double(long double value)
{
	write_real(value, 15);
}

void gradespool_truth(signed value)
{
	gradespool_write(value ? "true" : "false");
}

static void write_quoted(const char *text, unsigned long size, char quote)
{
	fputc(quote, result);
	for (; size > 0; size--, text++) {
		if (*text == '\n')
			fputs("\\n", result);
		else if ((unsigned char)*text < ' ')
			fprintf(result, "\\%03o", *text);
		else
			fprintf(result, *text == quote || *text == '\\' ? "\\%c" : "%c", *text);
	}
	fputc(quote, result);
}

void gradespool_character(char value)
{
	write_quoted(&value, 1, '\'');
}

void gradespool_text(const char *text, unsigned long size)
{
	write_quoted(text, size, '"');
}

void gradespool_string(const char *text)
{
	gradespool_keep(&text, sizeof text);
	if (text)
		gradespool_text(text, strlen(text));
	else
		gradespool_write("NULL");
}

void gradespool_pointer(const void *pointer)
{
	gradespool_keep(&pointer, sizeof pointer);
	gradespool_write(pointer ? "a pointer" : "NULL");
}

#ifdef __cplusplus
#include <cxxabi.h>
#include <exception>
#include <typeinfo>

static void write_types(const std::type_info *type)
{
	char *name = abi::__cxa_demangle(type->name(), 0, 0, 0);
	const abi::__si_class_type_info *derived = dynamic_cast<const abi::__si_class_type_info *>(type);

	gradespool_write(!name ? "?" : strrchr(name, ':') ? strrchr(name, ':') + 1 : name);
	free(name);
	if (derived) {
		gradespool_write(" ");
		write_types(derived->__base_type);
	}
}

static void raised(const char *message)
{
	gradespool_begin("!");
	write_types(abi::__cxa_current_exception_type());
	fprintf(result, ": %s", message);
}

static void call(int number)
{
	/* clang-format off */
	try {
		gradespool_call(number);
	} catch (const std::exception &exception) {
		raised(exception.what());
	} catch (...) {
		raised("");
	}
	/* clang-format on */
}
#else
#define call gradespool_call
#endif

int main(int argc, char **argv)
{
	result_path = argv[1];
	call(atoi(argv[argc - 1]));
	return fclose(result) != 0;
}
