/* Chooses the cases of each test file that get a decoy. Nothing has run yet. */
#include "graders/suite/decoys/decoys.h"

#include <string.h>
#include <sys/random.h>

/* For each file. Each costs a run when publishing, and a twin also slows every build. */
#define MAX_INTERPRETED 12
#define MAX_COMPILED 5
/* Of the cases that one parameterised test stands for. */
#define MAX_OF_ONE_BODY 3

typedef struct {
	const char *path;
	Source *source;
	GPtrArray *bodies;
} TestFile;

static void test_file_free(gpointer data)
{
	TestFile *file = data;

	source_free(file->source);
	g_ptr_array_unref(file->bodies);
	g_free(file);
}

static Equality equality_in(Files *files, Language language)
{
	Equality equality = EQUALITY_NONE;
	g_autoptr(GPtrArray) all = files ? files_list(files) : g_ptr_array_new();

	EACH (File, file, all) {
		if (!S_ISREG(file->mode) || !languages_mix(language_of_file(file->path), language))
			continue;

		g_autoptr(Source) source = source_read(file);

		for (guint i = 0; i < source->tokens->len; i++) {
			const Token *token = source_token(source, i);

			if (token_is(token, "__eq__") ||
			    (token_is(token, "operator") && token_is(source_token(source, i + 1), "== <=")))
				return EQUALITY_WRITTEN;
			if (token_is(token, "dataclass namedtuple NamedTuple"))
				equality = EQUALITY_GENERATED;
		}
	}
	return equality;
}

static void draft_file(Decoys *decoys, const TestFile *file, Equality equality)
{
	gboolean is_compiled = file->source->language != LANGUAGE_PYTHON;
	guint most = is_compiled ? MAX_COMPILED : MAX_INTERPRETED;
	g_autoptr(GRand) random = decoys_random(decoys, file->path);
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(decoy_free);

	EACH (Body, body, file->bodies) {
		if (is_compiled && !twin_is_possible(file->source, body))
			continue;

		Change change = change_find(file->source, body, equality, random);

		if (change.kind == CHANGE_NONE)
			continue;

		Decoy decoy = {.path = g_strdup(file->path),
		               .change = change,
		               .ticket = decoys_new_ticket(random),
		               .source = file->source,
		               .body = body};

		g_ptr_array_add(found, g_memdup2(&decoy, sizeof decoy));
	}
	decoys_shuffle(found, random);
	g_ptr_array_set_size(found, (gint)MIN(found->len, most));
	g_ptr_array_extend_and_steal(decoys->all, g_steal_pointer(&found));
}

Decoys *decoys_draft(Suite *suite, const Unit *unit, const char *unit_memo, GError **error)
{
	Language language = unit->spec.framework->language;
	g_autoptr(GPtrArray) sources = language_sources(unit->files, language);
	guchar secret[32];

	if (getrandom(secret, sizeof secret, 0) != sizeof secret) {
		fail_errno(error, "draw a secret for decoys");
		return NULL;
	}

	Decoys *decoys = decoys_new(suite, unit_memo);
	Equality of_solution = equality_in(suite->solution_files, language);
	Equality of_provided = equality_in(suite->provided, language);
	Equality of_tests = equality_in(unit->files, language);
	Equality equality = MAX(of_solution, of_provided);

	equality = MAX(equality, of_tests);
	decoys->secret = g_base64_encode(secret, sizeof secret);
	decoys->drafted = g_ptr_array_new_with_free_func(test_file_free);
	EACH (File, source, sources) {
		TestFile *file = g_new0(TestFile, 1);

		file->path = source->path;
		file->source = source_read_text(source->content, language);
		file->bodies = bodies_find(file->source);
		g_ptr_array_add(decoys->drafted, file);
		/* Changes are kept as places in the file, so the lexer must have read those very bytes. */
		if (g_bytes_equal(file->source->content, source->content))
			draft_file(decoys, file, equality);
	}
	twins_write(decoys, unit);
	return decoys;
}

static gboolean is_blamed(const Decoy *decoy, const char *log)
{
	guint first = source_token(decoy->source, decoy->body->tokens.first - 1)->line;
	guint last = source_token(decoy->source, decoy->body->tokens.end)->line;

	for (guint line = first; line <= last; line++) {
		g_autofree char *place = g_strdup_printf("%s:%u:", decoy->path, line);

		if (strstr(log, place))
			return TRUE;
	}
	return FALSE;
}

void decoys_drop_blamed(Decoys *decoys, const Unit *unit, const char *log)
{
	guint before = decoys->all->len;

	for (guint i = before; i-- > 0;)
		if (is_blamed(decoys->all->pdata[i], log))
			g_ptr_array_remove_index(decoys->all, i);
	if (decoys->all->len == before)
		g_ptr_array_set_size(decoys->all, 0);
	twins_write(decoys, unit);
}

static const char *path_of_case(const Decoys *decoys, const char *name)
{
	EACH (TestFile, file, decoys->drafted) {
		EACH (Body, body, file->bodies)
			if (body_is_case(body, file->path, name))
				return file->path;
	}
	return NULL;
}

/* Several cases of a parameterised test get the same change, in case a submission fails some. */
static void add_named(GPtrArray *named, const Decoy *draft, const Unit *unit, GRand *random)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	EACH (char, name, unit->names)
		if (body_is_case(draft->body, draft->path, name))
			g_ptr_array_add(names, name);
	for (int count = 0; count < MAX_OF_ONE_BODY && names->len; count++) {
		Decoy *decoy = g_new0(Decoy, 1);
		guint drawn = g_rand_int_range(random, 0, (gint32)names->len);

		decoy->path = g_strdup(draft->path);
		decoy->case_name = g_strdup(g_ptr_array_steal_index_fast(names, drawn));
		decoy->ticket = draft->ticket;
		decoy->change = draft->change;
		decoy->change.text = g_strdup(draft->change.text);
		decoy->change.assertion = g_strdup(draft->change.assertion);
		g_ptr_array_add(named, decoy);
	}
}

void decoys_name_cases(Decoys *decoys, const Unit *unit)
{
	g_autoptr(GRand) random = decoys_random(decoys, "/cases");
	g_autoptr(GPtrArray) drafts = decoys->all;

	decoys->all = g_ptr_array_new_with_free_func(decoy_free);
	EACH (Decoy, draft, drafts)
		add_named(decoys->all, draft, unit, random);
	EACH (char, name, unit->names) {
		const char *path = path_of_case(decoys, name);

		if (path)
			g_hash_table_insert(decoys->paths, g_strdup(name), g_strdup(path));
	}
}
