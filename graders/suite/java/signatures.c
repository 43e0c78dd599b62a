/* Chapter 4 of the Java Virtual Machine Specification has the format of a class file. */
#include "graders/suite/java/signatures.h"

#include "graders/suite/java/reader.h"

#include <string.h>

#define MAX_CLASSES 200
#define MAX_DESCRIPTION (64 * KIB)
/* The magic number and the version. */
#define HEADER_SIZE 8

enum { TAG_UTF8 = 1, TAG_LONG = 5, TAG_DOUBLE = 6, TAG_CLASS = 7, TAG_STRING = 8 };
enum { ACC_PRIVATE = 0x2, ACC_SYNTHETIC = 0x1000, ACC_ANNOTATION = 0x2000 };

/* Of each kind of entry in the constant pool, by its tag. Text has a size of its own. */
static const guint8 entry_sizes[] = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4};

typedef struct {
	guint tag;
	Span content;
} Entry;

typedef struct {
	GArray *pool; /* of Entry */
	guint own_entry;
	gboolean is_local; /* or anonymous, so that no other file can name it */
	gboolean is_unknown;
	GString *text; /* the description so far */
} ClassFile;

static guint take_short(Reader *reader)
{
	return reader_take_number(reader, 2);
}

static void read_pool(Reader *reader, GArray *pool)
{
	g_array_set_size(pool, take_short(reader));
	for (guint i = 1; i < pool->len && !reader->has_failed; i++) {
		Entry *entry = &g_array_index(pool, Entry, i);

		entry->tag = reader_take_number(reader, 1);
		if (entry->tag == TAG_UTF8)
			entry->content = reader_take_counted(reader, 2);
		else if (entry->tag < G_N_ELEMENTS(entry_sizes) && entry_sizes[entry->tag])
			entry->content = reader_take(reader, entry_sizes[entry->tag]);
		else
			reader->has_failed = TRUE;
		if (entry->tag == TAG_LONG || entry->tag == TAG_DOUBLE)
			i++;
	}
}

static Entry entry_at(const ClassFile *file, guint index)
{
	if (index == 0 || index >= file->pool->len || !g_array_index(file->pool, Entry, index).tag)
		return (Entry){.content = span_of_text("")};
	return g_array_index(file->pool, Entry, index);
}

/* A class or a string stands for the text that it points to. */
static Entry take_entry(const ClassFile *file, Reader *reader)
{
	Entry entry = entry_at(file, take_short(reader));

	if (entry.tag == TAG_CLASS || entry.tag == TAG_STRING)
		return entry_at(file, take_short(&(Reader){entry.content}));
	return entry;
}

static gboolean entry_is(Entry entry, const char *text)
{
	return span_equal(entry.content, span_of_text(text));
}

/* With its size, so that no string's content can pass for more entries. */
static void add_entry(ClassFile *file, Entry entry)
{
	Span content = entry.content;

	file->is_unknown |= file->text->len > MAX_DESCRIPTION;
	if (file->is_unknown)
		return;
	g_string_append_printf(file->text, " %zu:", span_size(content));
	/* The JVM's form of UTF-8 has no zero byte. */
	if (entry.tag == TAG_UTF8)
		g_string_append_len(file->text, content.start, (gssize)span_size(content));
	else
		for (const char *byte = content.start; byte < content.end; byte++)
			g_string_append_printf(file->text, "%02x", (guchar)*byte);
}

static void add_list(ClassFile *file, Reader *reader)
{
	for (guint left = take_short(reader); left > 0; left--)
		add_entry(file, take_entry(file, reader));
}

/* Only here does a nested class say whether it is static, private or protected. */
static void add_nested_flags(ClassFile *file, Reader *reader)
{
	for (guint left = take_short(reader); left > 0; left--) {
		guint nested = take_short(reader);

		/* Its outer class and its simple name. */
		reader_take(reader, 4);

		guint flags = take_short(reader);

		if (nested == file->own_entry)
			g_string_append_printf(file->text, " nested %x", flags);
	}
}

/* The others hold code, or what at most draws a warning. */
static void add_attributes(ClassFile *file, Reader *reader)
{
	for (guint left = take_short(reader); left > 0; left--) {
		Entry name = take_entry(file, reader);
		Reader content = {reader_take_counted(reader, 4)};

		if (entry_is(name, "Signature") || entry_is(name, "ConstantValue")) {
			add_entry(file, name);
			add_entry(file, take_entry(file, &content));
		} else if (entry_is(name, "Exceptions") || entry_is(name, "PermittedSubclasses")) {
			add_entry(file, name);
			add_list(file, &content);
		} else if (entry_is(name, "InnerClasses")) {
			add_nested_flags(file, &content);
		} else if (entry_is(name, "EnclosingMethod")) {
			file->is_local = TRUE;
		}
	}
}

/* Which private members count. */
typedef struct {
	gboolean all;      /* a record's fields are its components */
	const char *named; /* or NULL. A field that these sources name may hide one that is inherited */
} Privates;

static gboolean member_counts(guint flags, Entry name, Privates privates)
{
	if (flags & ACC_SYNTHETIC || entry_is(name, "<clinit>"))
		return FALSE;
	if (!(flags & ACC_PRIVATE) || privates.all)
		return TRUE;
	return privates.named &&
	       memmem(privates.named, strlen(privates.named), name.content.start, span_size(name.content));
}

static int compare_lines(gconstpointer one, gconstpointer other)
{
	return strcmp(*(char *const *)one, *(char *const *)other);
}

static void add_members(ClassFile *file, Reader *reader, Privates privates)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	gsize start = file->text->len, size = start;

	for (guint left = take_short(reader); left > 0 && !file->is_unknown; left--) {
		guint flags = take_short(reader);
		Entry name = take_entry(file, reader);

		g_string_append_printf(file->text, "\n%x", flags);
		add_entry(file, name);
		add_entry(file, take_entry(file, reader));
		add_attributes(file, reader);
		if (member_counts(flags, name, privates))
			g_ptr_array_add(lines, g_strdup(file->text->str + start));
		size += file->text->len - start;
		file->is_unknown |= size > MAX_DESCRIPTION;
		g_string_truncate(file->text, start);
	}
	/* Only a record's components have an order that counts. */
	if (!privates.all)
		g_ptr_array_sort(lines, compare_lines);
	EACH (char, line, lines)
		g_string_append(file->text, line);
}

/* Empty for a local class, and NULL if it is not known what would count. */
static char *describe_class(GBytes *content, const char *sources)
{
	g_autoptr(GArray) pool = g_array_new(FALSE, TRUE, sizeof(Entry));
	g_autoptr(GString) text = g_string_new(NULL);
	ClassFile file = {.pool = pool, .text = text};
	Reader reader = {span_of_bytes(content)};

	reader_take(&reader, HEADER_SIZE);
	read_pool(&reader, pool);

	guint flags = take_short(&reader);

	file.own_entry = take_short(&reader);

	Entry superclass = take_entry(&file, &reader);
	Reader interfaces = reader;
	gboolean inherits = take_short(&interfaces) > 0 || !entry_is(superclass, "java/lang/Object");

	g_string_printf(text, " %x", flags);
	add_entry(&file, superclass);
	add_list(&file, &reader);
	add_members(&file, &reader,
	            (Privates){.all = entry_is(superclass, "java/lang/Record"),
	                       .named = inherits ? sources : NULL});
	add_members(&file, &reader, (Privates){});
	g_string_append_c(text, '\n');
	add_attributes(&file, &reader);
	/* An annotation's own annotations and defaults say how it is compiled. */
	if (reader.has_failed || file.is_unknown || flags & ACC_ANNOTATION)
		return NULL;
	return g_strdup(file.is_local ? "" : text->str);
}

static char *simple_name_of(const File *file)
{
	const char *name = path_name(file->path), *nested = strrchr(name, '$');
	const char *start = nested ? nested + 1 : name;

	return g_strndup(start, strcspn(start, "."));
}

/*
 * A class counts if its simple name occurs in the sources, or in the description of one that counts. That
 * takes in any that would hide a class of the JDK's or of JUnit's.
 */
static gboolean add_reached(GString *text, GPtrArray *left, const char *sources)
{
	for (guint i = 0; i < left->len;) {
		const File *file = left->pdata[i];
		g_autofree char *name = simple_name_of(file);

		if (!strstr(sources, name) && !strstr(text->str, name)) {
			i++;
			continue;
		}

		g_autofree char *description = describe_class(file->content, sources);

		if (!description || text->len > MAX_DESCRIPTION)
			return FALSE;
		g_ptr_array_remove_index(left, i);
		if (!*description)
			continue;
		g_string_append_printf(text, "class %s%s\n", file->path, description);
		i = 0;
	}
	return TRUE;
}

char *signatures_describe(Files *classes, const char *sources)
{
	g_autoptr(GPtrArray) left = files_glob(classes, "**");
	g_autoptr(GHashTable) packages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	if (left->len > MAX_CLASSES)
		return NULL;
	/* An import of all that a package has fails if it has nothing. */
	EACH (File, file, left) {
		char *package = g_path_get_dirname(file->path);

		if (g_hash_table_add(packages, package))
			g_string_append_printf(text, "package %s\n", package);
	}
	return add_reached(text, left, sources) ? g_strdup(text->str) : NULL;
}
