#include "graders/suite/reading.h"

#include "graders/source/macros.h"

#include <string.h>

/* An include through a macro may bring more macros, and they more includes. */
#define MAX_ROUNDS 8
#define MAX_LINKS 40
#define MAX_INCLUSIONS 200000
#define TOO_TANGLED "Your includes and macros are too tangled to check."
/* In these, Python would read other code than the bytes seem to say. */
#define ODD_ENCODING                                                                                         \
	"\\A(.*\\n)?[ \\t\\f]*#.*?coding[:=][ \\t]*[-\\w.]*(escape|7\\b|2022|hz\\b|idna|punycode)"

typedef struct {
	Run *run;
	Reading *reading;
	gboolean has_patterns, with_trigraphs;
	GHashTable *texts;     /* a key from `key_of` to its Text */
	GHashTable *namesakes; /* a name to the files that have it */
	GHashTable *tables;    /* the files that have turned out to hold only numbers */
	Macros *macros;
	gsize size;
	guint inclusions;
} Reader;

static void text_free(gpointer data)
{
	Text *text = data;

	g_ptr_array_unref(text->maybe_facts);
	g_array_unref(text->inclusions);
	g_free(text);
}

void reading_free(Reading *reading)
{
	g_ptr_array_unref(reading->texts);
	g_free(reading->obstacle);
	g_free(reading);
}

static void give_up(Reader *reader, char *obstacle)
{
	g_free(reader->reading->obstacle);
	reader->reading->obstacle = obstacle;
}

/* It is kept beside those of `run_source`, under a key that no path can be. */
static const Source *read_once(Reader *reader, const File *file, Language language)
{
	g_autofree char *key = g_strdup_printf("/%d/%d/%s", reader->with_trigraphs, language, file->path);
	Source *source = g_hash_table_lookup(reader->run->sources, key);

	if (source)
		return source;
	source = source_read_translated(file->content, language, reader->with_trigraphs);
	g_hash_table_insert(reader->run->sources, g_steal_pointer(&key), source);
	return source;
}

static gboolean has_odd_encoding(const Source *source)
{
	Span rest = span_of_bytes(source->content);
	const char *start = rest.start;

	span_next_line(&rest);
	span_next_line(&rest);

	g_autofree char *lines = g_strndup(start, rest.start - start);

	return source->language == LANGUAGE_PYTHON &&
	       g_regex_match_simple(ODD_ENCODING, lines, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* C can include a file that is a source in another language too. It is then read as both. */
static char *key_of(const File *file, Language language)
{
	return g_strdup_printf("%d/%s", language_is_c(language) ? LANGUAGE_C : language, file->path);
}

static gboolean is_read(const Reader *reader, const File *file, Language language)
{
	g_autofree char *key = key_of(file, language);

	return g_hash_table_contains(reader->texts, key);
}

/* Returns NULL once there is too much. */
static Text *add_text(Reader *reader, const File *file, Language language)
{
	g_autofree char *key = key_of(file, language);
	Text *text = g_hash_table_lookup(reader->texts, key);

	if (text)
		return text;
	reader->size += g_bytes_get_size(file->content);
	if (reader->size > SOURCE_MAX_SIZE) {
		give_up(reader, g_strdup("Your sources are over 4 MiB, which is too much to check."));
		return NULL;
	}
	text = g_new0(Text, 1);
	text->file = file;
	text->source = read_once(reader, file, language);
	text->maybe_facts = g_ptr_array_new_with_free_func(fact_free);
	text->inclusions = g_array_new(FALSE, FALSE, sizeof(Inclusion));
	g_hash_table_insert(reader->texts, g_steal_pointer(&key), text);
	g_ptr_array_add(reader->reading->texts, text);
	macros_add(reader->macros, text->source);
	reader->reading->has_trigraphs |= language_is_c(language) && source_has_trigraphs(text->source);
	if (has_odd_encoding(text->source))
		give_up(reader, g_strdup_printf("%s names an encoding that cannot be checked. Use UTF-8.",
		                                file->path));
	return text;
}

static GHashTable *index_by_name(Files *files)
{
	GHashTable *index =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all) {
		const char *name = path_name(file->path);

		if (S_ISDIR(file->mode))
			continue;
		if (!g_hash_table_contains(index, name))
			g_hash_table_insert(index, (char *)name, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(index, name), file);
	}
	return index;
}

/* What lies at `path`, seen from the folder of `from`; or NULL. */
static const File *find_beside(const Reader *reader, const File *from, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(from->path);
	g_autofree char *base = g_build_filename(WORK_FOLDER, folder, NULL);
	g_autofree char *whole = g_canonicalize_filename(path, base);

	if (!g_str_has_prefix(whole, WORK_FOLDER "/"))
		return NULL;
	return files_get(reader->run->project->files, whole + strlen(WORK_FOLDER "/"));
}

/* The student's own regular file that `file` is or leads to; or NULL. */
static const File *follow_links(const Reader *reader, const File *file)
{
	for (int count = 0; file && S_ISLNK(file->mode) && count < MAX_LINKS; count++) {
		Span content = span_of_bytes(file->content);
		g_autofree char *target = g_strndup(content.start, span_size(content));

		file = find_beside(reader, file, target);
	}
	if (!file || !S_ISREG(file->mode))
		return NULL;
	return files_get(reader->run->project->own, file->path);
}

/* A table of numbers breaks no rule, however large it is. */
static gboolean is_only_numbers(Reader *reader, const File *file)
{
	if (g_hash_table_contains(reader->tables, file))
		return TRUE;
	for (Span rest = span_of_bytes(file->content); span_size(rest); rest.start++)
		if (!strchr("0123456789abcdefABCDEFxXuUlL,.+-{} \t\r\n", *rest.start))
			return FALSE;
	g_hash_table_add(reader->tables, (File *)file);
	return TRUE;
}

static void add_inclusion(Reader *reader, Text *from, const Fact *fact, const File *found)
{
	const File *file = follow_links(reader, found);
	Language language = from->source->language;

	if (++reader->inclusions > MAX_INCLUSIONS)
		give_up(reader, g_strdup(TOO_TANGLED));
	if (!file || reader->reading->obstacle)
		return;
	if (!is_read(reader, file, language)) {
		/* A header that a rule's `in` leaves out stays out, unless it is the body of something. */
		gboolean is_at_top = source_token(from->source, fact->first)->depth == 0;
		gboolean is_module = fact->kind == FACT_IMPORT;

		if (reader->has_patterns && languages_mix(language_of_file(file->path), language) &&
		    (is_at_top || is_module))
			return;
		if ((is_module && path_ends_in(file->path, ".json")) || is_only_numbers(reader, file))
			return;
	}

	Inclusion inclusion = {fact->first, add_text(reader, file, language)};

	if (inclusion.text && fact->kind == FACT_INCLUDE)
		g_array_append_val(from->inclusions, inclusion);
}

/* A build may search any folder, so a file that is not beside its includer may be any that ends alike. */
static void follow_include(Reader *reader, Text *text, const Fact *fact)
{
	const File *beside = find_beside(reader, text->file, fact->name);
	gboolean is_quoted = source_token(text->source, fact->first)->kind == TOKEN_HEADER &&
	                     source_token(text->source, fact->first)->text.start[-1] == '"' &&
	                     token_is(source_token(text->source, (gint64)fact->first - 1), "include");

	if (beside && is_quoted && !S_ISDIR(beside->mode)) {
		add_inclusion(reader, text, fact, beside);
		return;
	}

	const GPtrArray *namesakes = g_hash_table_lookup(reader->namesakes, path_name(fact->name));

	for (guint i = 0; namesakes && i < namesakes->len && !reader->reading->obstacle; i++) {
		const File *file = namesakes->pdata[i];

		/* Sources and headers that a search can find are the work already, and the others are
		 * leftovers. */
		if (file == beside || !language_is_c(language_of_file(file->path)) ||
		    is_read(reader, file, LANGUAGE_C) || namesakes->len == 1)
			add_inclusion(reader, text, fact, file);
	}
}

static void follow_facts(Reader *reader, Text *text, const GPtrArray *facts)
{
	EACH (Fact, fact, facts) {
		if (fact->kind == FACT_INCLUDE)
			follow_include(reader, text, fact);
		/* Node's require runs a file of any ending. A bundler's import takes styles and pictures too.
		 */
		else if (fact->kind == FACT_IMPORT && text->source->language == LANGUAGE_JAVASCRIPT &&
		         token_is(source_token(text->source, (gint64)fact->first - 2), "require") &&
		         strchr("./", fact->name[0]) && !path_ends_in(fact->name, ".css .svg .png .jpg"))
			add_inclusion(reader, text, fact, find_beside(reader, text->file, fact->name));
	}
}

static void follow_all(Reader *reader)
{
	Reading *reading = reader->reading;
	guint done = 0;

	for (int round = 0; done < reading->texts->len && !reading->obstacle; round++) {
		for (; done < reading->texts->len; done++) {
			Text *text = reading->texts->pdata[done];

			follow_facts(reader, text, text->source->facts);
		}
		for (guint i = 0; i < done && !reading->obstacle; i++) {
			Text *text = reading->texts->pdata[i];

			g_ptr_array_set_size(text->maybe_facts, 0);
			if (round == MAX_ROUNDS ||
			    !macros_find_facts(reader->macros, text->source, text->maybe_facts))
				give_up(reader, g_strdup(TOO_TANGLED));
			follow_facts(reader, text, text->maybe_facts);
		}
	}
}

Reading *reading_new(Run *run, const Yaml *patterns, gboolean with_trigraphs)
{
	g_autoptr(GPtrArray) files = run_own_sources(run, patterns);
	g_autoptr(GHashTable) texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) namesakes = index_by_name(run->project->files);
	g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
	g_autoptr(Macros) macros = macros_new();
	Reading *reading = g_new0(Reading, 1);
	Reader reader = {.run = run,
	                 .reading = reading,
	                 .has_patterns = patterns != NULL,
	                 .with_trigraphs = with_trigraphs,
	                 .texts = texts,
	                 .namesakes = namesakes,
	                 .tables = tables,
	                 .macros = macros};

	reading->texts = g_ptr_array_new_with_free_func(text_free);
	EACH (File, file, files)
		if (language_of_file(file->path) != LANGUAGE_NONE)
			add_text(&reader, file, language_of_file(file->path));
	follow_all(&reader);
	/* The rest are best read in the language of what includes them, if anything does. */
	EACH (File, file, files)
		if (language_of_file(file->path) == LANGUAGE_NONE && !is_read(&reader, file, LANGUAGE_C) &&
		    !is_read(&reader, file, LANGUAGE_JAVASCRIPT))
			add_text(&reader, file, LANGUAGE_NONE);
	return reading;
}
