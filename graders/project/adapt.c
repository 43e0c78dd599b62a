/* Makes up for what the student's own machine forgave. Lines keep their numbers. */
#include "graders/project/catalog.h"

#include <string.h>

#define CODING_LINES_SIZE 400

static void replace_content(File *file, char *text)
{
	g_bytes_unref(file->content);
	file->content = g_bytes_new_take(text, strlen(text));
}

static gboolean declares_coding(Span text)
{
	g_autofree char *start = g_strndup(text.start, MIN(span_size(text), CODING_LINES_SIZE));

	return g_regex_match_simple("\\A(?:.*\\n)?[ \\t]*#.*coding[:=][ \\t]*+(?!utf.?8)", start,
	                            G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* Replaces bytes that are not UTF-8, since Python and javac refuse them even in a comment. It guesses no
 * character set. */
void catalog_mend_text(Catalog *catalog)
{
	g_autoptr(GPtrArray) all = files_list(catalog->all);

	EACH (File, file, all) {
		Language language = S_ISREG(file->mode) ? language_of_file(file->path) : LANGUAGE_NONE;
		Span text = span_of_bytes(file->content);
		gboolean must_be_utf8 = (language == LANGUAGE_JAVA && !catalog->brief.names_encoding) ||
		                        (language == LANGUAGE_PYTHON && !declares_coding(text));

		if (must_be_utf8 && !g_utf8_validate_len(text.start, span_size(text), NULL))
			replace_content(file, g_utf8_make_valid(text.start, (gssize)span_size(text)));
	}
}

static gboolean is_own_java(const Candidate *candidate)
{
	return candidate->language == LANGUAGE_JAVA && candidate->outline && !candidate->is_provided &&
	       !candidate->is_starter && candidate->fate != FATE_ASIDE;
}

/* One of the student's needed files, if they all lie in one package. */
static const Candidate *sample_of_package(const Catalog *catalog)
{
	const Candidate *sample = NULL;

	EACH (Candidate, candidate, catalog->candidates) {
		if (!is_own_java(candidate) || candidate->fate != FATE_NEEDED)
			continue;
		if (sample && g_strcmp0(sample->outline->package, candidate->outline->package) != 0)
			return NULL;
		sample = sample ? sample : candidate;
	}
	return sample;
}

static const Candidate *find_user(const GPtrArray *candidates, const Candidate *used)
{
	EACH (Candidate, user, candidates) {
		if (!(user->is_provided || user->is_staff_test) || !*user->file->path || !user->outline)
			continue;
		EACH_KEY (name, used->outline->offered)
			if (g_hash_table_contains(user->outline->words, name))
				return user;
	}
	return NULL;
}

/* Where the staff's code looks for the class: as it imports it, as the solution has it, or beside itself. */
static char *wanted_package(const Catalog *catalog, const Candidate *user, const Candidate *used)
{
	g_autofree char *class_name = path_stem(used->file->path);
	g_autofree char *ending = g_strconcat(".", class_name, NULL);
	g_autofree char *everything =
		g_strconcat(used->outline->package ? used->outline->package : "", ".*", NULL);

	EACH (Reference, import, user->outline->references) {
		if (g_str_has_suffix(import->name, ending))
			return g_strndup(import->name, strlen(import->name) - strlen(ending));
		if (g_str_equal(import->name, everything))
			return g_strdup(used->outline->package);
	}

	g_autoptr(GPtrArray) solutions =
		catalog->brief.solution
			? files_shallowest(catalog->brief.solution, path_name(used->file->path))
			: NULL;

	if (!solutions || solutions->len == 0) {
		/* A static import, or a name in full. */
		gboolean is_known = used->outline->package &&
		                    text_has_name(span_of_bytes(user->file->content), used->outline->package);

		return g_strdup(is_known ? used->outline->package : user->outline->package);
	}

	g_autoptr(Outline) solution = outline_read(((File *)solutions->pdata[0])->content, LANGUAGE_JAVA);

	return g_strdup(solution->package);
}

/* The statement that starts at that token, up to its semicolon. */
static Span statement_at(const Source *source, gint64 first)
{
	gint64 last = first;

	while (last + 1 < source->tokens->len && !token_is(source_token(source, last), ";"))
		last++;
	return (Span){source_token(source, first)->text.start, source_token(source, last)->text.end};
}

static gint64 statement_start(const Source *source, const Fact *fact, const char *keyword)
{
	gint64 at = fact->name_at;

	while (at > 0 && !token_is(source_token(source, at), keyword))
		at--;
	return at;
}

static void move_to_package(Candidate *candidate, const char *package)
{
	g_autoptr(Source) source = source_read(candidate->file);
	g_autofree char *own =
		g_strconcat(candidate->outline->package ? candidate->outline->package : "", ".", NULL);
	Span rest = span_of_bytes(source->content);
	GString *text = g_string_new(NULL);

	if (package)
		g_string_printf(text, "package %s; ", package);
	EACH (Fact, fact, source->facts) {
		gboolean is_own_import = fact->kind == FACT_IMPORT && g_str_has_prefix(fact->name, own) &&
		                         !strchr(fact->name + strlen(own), '.');

		if (fact->kind != FACT_PACKAGE && !is_own_import)
			continue;

		gint64 first = statement_start(source, fact, is_own_import ? "import" : "package");

		if (source_token(source, first)->text.start < rest.start)
			continue;

		Span dropped = statement_at(source, first);

		g_string_append_len(text, rest.start, dropped.start - rest.start);
		rest.start = dropped.end;
	}
	g_string_append_len(text, rest.start, (gssize)span_size(rest));
	replace_content(candidate->file, g_string_free(text, FALSE));
}

static void reread(Candidate *candidate)
{
	outline_free(candidate->outline);
	candidate->outline = outline_read(candidate->file->content, LANGUAGE_JAVA);
}

/* An IDE puts classes in a package that it names itself, where the staff's tests or driver would not see
 * them. */
void project_match_package(Project *project)
{
	Catalog *catalog = project->catalog;
	const Candidate *sample = sample_of_package(catalog);
	const Candidate *used = NULL, *user = NULL;

	EACH (Candidate, candidate, catalog->candidates) {
		if (!sample || user || !is_own_java(candidate) || candidate->fate != FATE_NEEDED)
			continue;
		used = candidate;
		user = find_user(catalog->tests, used);
		user = user ? user : find_user(catalog->candidates, used);
	}
	if (!user)
		return;

	g_autofree char *own = g_strdup(sample->outline->package);
	g_autofree char *wanted = wanted_package(catalog, user, used);

	EACH (Candidate, candidate, catalog->candidates) {
		if (g_strcmp0(own, wanted) == 0 || !is_own_java(candidate) ||
		    g_strcmp0(candidate->outline->package, own) != 0)
			continue;
		move_to_package(candidate, wanted);
		reread(candidate);
	}
}
