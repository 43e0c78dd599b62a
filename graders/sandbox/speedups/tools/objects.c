/*
 * Tells from a program's object files whether the linker could matter to it. Linkers lay data out
 * differently, so what lies beside a global array, and whether writing there crashes, depends on the linker.
 */
#include "graders/sandbox/speedups/tools/tools.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Data that no student's code indexes: the compiler's, the C++ library's and the test frameworks'. */
static const char *const not_the_students[] = {".L*",
                                               "DW.ref.*",
                                               "CSWTCH.*",
                                               "__PRETTY_FUNCTION__.*",
                                               "__func__.*",
                                               "__FUNCTION__.*",
                                               "_ZT[CISTV]*",
                                               "_ZGV*",
                                               "_ZSt*",
                                               "_ZNSt*",
                                               "_ZZNSt*",
                                               "_ZZNKSt*",
                                               "_ZN9__gnu_cxx*",
                                               "_ZN6__pstl*",
                                               "_ZN7testing*",
                                               "_ZZN7testing*",
                                               "*_Test10test_info_E",
                                               "_ZN10gradespool*",
                                               "_ZN5Catch*",
                                               "_ZZN5Catch*",
                                               "_ZZNK5Catch*",
                                               "_ZN12_GLOBAL__N_1*autoRegistrar*",
                                               "*minStackSizeForErrorsE",
                                               "_ZL19nanosecondsInSecond",
                                               NULL};

/* The C library has ld warn of these, and mold would not. */
static const char *const warned_of[] = {"gets",     "__gets_chk", "getpw",  "getwd",    "__getwd_chk",
                                        "mktemp",   "tempnam",    "tmpnam", "tmpnam_r", "siggetmask",
                                        "chflags",  "fchflags",   "gtty",   "stty",     "revoke",
                                        "setlogin", "sigreturn",  NULL};

typedef struct {
	const char *bytes;
	size_t size;
	const Elf64_Shdr *sections;
	size_t section_count;
	const Elf64_Sym *symbols;
	size_t symbol_count;
	size_t symbol_names; /* a section */
} Object;

/* NULL unless all of it lies in the file. */
static const void *part_at(const Object *object, uint64_t offset, uint64_t size)
{
	if (offset > object->size || size > object->size - offset)
		return NULL;
	return object->bytes + offset;
}

/* Empty for what is no string of that table. */
static const char *string_at(const Object *object, size_t table, size_t offset)
{
	if (table >= object->section_count)
		return "";

	const Elf64_Shdr *section = &object->sections[table];
	const char *strings = part_at(object, section->sh_offset, section->sh_size);

	if (!strings || offset >= section->sh_size || strings[section->sh_size - 1] != '\0')
		return "";
	return strings + offset;
}

static const char *name_of(const Object *object, const Elf64_Sym *symbol)
{
	return string_at(object, object->symbol_names, symbol->st_name);
}

static bool is_students_data(const Object *object, const Elf64_Sym *symbol)
{
	int type = ELF64_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || type == STT_FUNC || type == STT_SECTION || type == STT_FILE)
		return false;
	if (symbol->st_shndx < object->section_count) {
		uint64_t flags = object->sections[symbol->st_shndx].sh_flags;

		/* The name of a group of sections. */
		if (!(flags & SHF_ALLOC))
			return false;
		/* As in `const int N = 10`. */
		if (!(flags & SHF_WRITE) && type == STT_OBJECT && symbol->st_size <= sizeof(int))
			return false;
	}
	for (const char *const *pattern = not_the_students; *pattern; pattern++)
		if (fnmatch(*pattern, name_of(object, symbol), 0) == 0)
			return false;
	return true;
}

/* Code reaches a static variable through the symbol of its section. */
static bool may_reach(const Object *object, const Elf64_Rela *reference, const Elf64_Sym *symbol)
{
	size_t index = ELF64_R_SYM(reference->r_info);

	if (index >= object->symbol_count)
		return true;

	const Elf64_Sym *target = &object->symbols[index];

	if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
		return target->st_shndx == symbol->st_shndx;
	return target == symbol;
}

static bool is_used_within(const Object *object, const Elf64_Sym *symbol)
{
	for (size_t i = 0; i < object->section_count; i++) {
		const Elf64_Shdr *section = &object->sections[i];

		if (section->sh_type != SHT_RELA)
			continue;

		const Elf64_Rela *references = part_at(object, section->sh_offset, section->sh_size);

		if (!references)
			return true;
		for (size_t j = 0; j < section->sh_size / sizeof *references; j++)
			if (may_reach(object, &references[j], symbol))
				return true;
	}
	return false;
}

static bool is_imported(const Object *objects, int count, const char *name)
{
	for (const Object *object = objects; object < objects + count; object++) {
		for (size_t i = 0; i < object->symbol_count; i++) {
			const Elf64_Sym *symbol = &object->symbols[i];

			if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
			    strcmp(name_of(object, symbol), name) != 0)
				continue;
			if (symbol->st_shndx == SHN_UNDEF)
				return true;
		}
	}
	return false;
}

static bool has_plain_symbols(const Object *object, const Object *objects, int count)
{
	for (size_t i = 0; i < object->symbol_count; i++) {
		const Elf64_Sym *symbol = &object->symbols[i];
		const char *name = name_of(object, symbol);

		if (symbol->st_shndx == SHN_UNDEF && find_row(warned_of, name) >= 0)
			return false;
		if (!is_students_data(object, symbol))
			continue;
		if (is_used_within(object, symbol) || is_imported(objects, count, name))
			return false;
	}
	return true;
}

/* Also fails for an object that ld would give an executable stack. */
static bool find_parts(Object *object)
{
	const Elf64_Ehdr *header = part_at(object, 0, sizeof *header);
	bool has_plain_stack = false;

	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	object->section_count = header->e_shnum;
	object->sections = part_at(object, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
	if (!object->sections)
		return false;
	for (size_t i = 0; i < object->section_count; i++) {
		const Elf64_Shdr *section = &object->sections[i];
		const char *name = string_at(object, header->e_shstrndx, section->sh_name);

		if (section->sh_type == SHT_SYMTAB) {
			object->symbols = part_at(object, section->sh_offset, section->sh_size);
			object->symbol_count = section->sh_size / sizeof(Elf64_Sym);
			object->symbol_names = section->sh_link;
		}
		if (strcmp(name, ".note.GNU-stack") == 0)
			has_plain_stack = !(section->sh_flags & SHF_EXECINSTR);
	}
	return object->symbols && has_plain_stack;
}

/* It stays mapped, since this process is about to end or to become another. */
static bool open_object(Object *object, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return false;
	object->size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
	object->bytes = mmap(NULL, object->size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (object->bytes == MAP_FAILED)
		return false;
	return find_parts(object);
}

bool objects_suit_any_linker(const char *const *paths, int count)
{
	static Object objects[MAX_ARGUMENTS];

	for (int i = 0; i < count; i++)
		if (!open_object(&objects[i], paths[i]))
			return false;
	for (int i = 0; i < count; i++)
		if (!has_plain_symbols(&objects[i], objects, count))
			return false;
	return true;
}
