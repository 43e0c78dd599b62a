/* Which source uses which: by an include or an import, or by a name that the other offers. */
#include "graders/project/catalog.h"

#include <string.h>

/* Past this, sources read as empty, and are built without being understood. The best claims come first. */
#define MAX_BYTES_READ (2 * MIB)
#define MAX_REFERENCES 20000
/* Of the files that have the name of an included one. */
#define MAX_NAMESAKES 64

static File *file_at(const Catalog *catalog, const char *folder, const char *relative)
{
	g_autofree char *base = g_strconcat("/", folder, NULL);
	g_autofree char *path = g_canonicalize_filename(relative, base);
	const File *file = files_get(catalog->all, path + 1);

	return file && S_ISREG(file->mode) ? (File *)file : NULL;
}

static Candidate *candidate_at(const Catalog *catalog, const char *folder, const char *relative)
{
	const File *file = file_at(catalog, folder, relative);

	return file ? g_hash_table_lookup(catalog->by_path, file->path) : NULL;
}

/* In the order in which the compiler searches. A file of any name can be included. */
static Candidate *resolve_include(Catalog *catalog, const Candidate *from, const char *name)
{
	g_autofree char *folder = path_folder(from->file->path);
	File *file = file_at(catalog, folder, name);
	const GPtrArray *namesakes = catalog_namesakes(catalog, name);

	if (!file)
		file = file_at(catalog, "", name);
	if (file && !g_hash_table_contains(catalog->by_path, file->path)) {
		Candidate *text = catalog_add(catalog, file, from->language);

		text->is_header = TRUE;
		text->is_provided = !catalog_is_own(catalog, file->path);
	}
	if (file)
		return g_hash_table_lookup(catalog->by_path, file->path);
	while (g_str_has_prefix(name, "../"))
		name += strlen("../");
	for (guint i = 0; i < MIN(namesakes->len, MAX_NAMESAKES); i++) {
		Candidate *header = namesakes->pdata[i];

		if (!header->leftover && path_ends_in_path(header->file->path, name))
			return header;
	}
	return NULL;
}

/* Importing a.b.c runs a, a.b and a.b.c, as far as they are modules. Returns whether any is. */
static gboolean add_modules_in(const Catalog *catalog, Candidate *from, const char *folder, char **parts)
{
	g_autoptr(GString) path = g_string_new(NULL);
	guint before = from->referenced->len;

	for (char **part = parts; *part; part++) {
		if (!**part)
			continue;
		g_string_append(path, *part);

		g_autofree char *module = g_strconcat(path->str, ".py", NULL);
		g_autofree char *notebook = g_strconcat(path->str, NOTEBOOK_ENDING, NULL);
		g_autofree char *package = g_strconcat(path->str, "/__init__.py", NULL);
		Candidate *found = candidate_at(catalog, folder, package);

		if (!found)
			found = candidate_at(catalog, folder,
			                     file_at(catalog, folder, module) ? module : notebook);
		/* Its __all__ may name any of its modules. */
		else if (part[1] && g_str_equal(part[1], "*"))
			from->outline->loads_by_name = TRUE;
		if (found && found != from && !(found->leftover && from->is_staff_test))
			g_ptr_array_add(from->referenced, found);
		g_string_append_c(path, '/');
	}
	return from->referenced->len > before;
}

/* Each folder on the way to the file may be the one that it is run from. */
static void resolve_python(Catalog *catalog, Candidate *from, const char *name)
{
	g_auto(GStrv) parts = g_strsplit(name, ".", -1);
	g_autofree char *folder = g_path_get_dirname(from->file->path);

	while (!g_str_equal(folder, ".")) {
		char *above = g_path_get_dirname(folder);
		gboolean is_found = add_modules_in(catalog, from, folder, parts);

		g_free(folder);
		folder = above;
		if (is_found)
			return;
	}
	if (add_modules_in(catalog, from, "", parts) || add_modules_in(catalog, from, catalog->home, parts) ||
	    add_modules_in(catalog, from, "src", parts))
		return;
	/* The package's own folder came off as a wrapper, or became the project's folder. */
	if (parts[0] && *parts[0] && parts[1] && add_modules_in(catalog, from, "", parts + 1))
		g_hash_table_add(catalog->lost_packages, g_strdup(parts[0]));
}

static Candidate *resolve_javascript(const Catalog *catalog, const Candidate *from, const char *name)
{
	static const char *const endings[] = {"", ".js", ".cjs", ".mjs", "/index.js"};
	g_autofree char *folder = path_folder(from->file->path);
	Candidate *found = NULL;

	for (gsize i = 0; *name == '.' && !found && i < G_N_ELEMENTS(endings); i++) {
		g_autofree char *path = g_strconcat(name, endings[i], NULL);

		found = candidate_at(catalog, folder, path);
	}
	return found;
}

/* Intake can give a header only one of its spellings, where Windows and macOS find it under all. */
static void note_spelling(Catalog *catalog, const Candidate *from, const char *name, const Candidate *header)
{
	g_autofree char *folder = path_folder(from->file->path);
	g_autofree char *base = g_strconcat("/", folder, NULL);
	g_autofree char *spelt = g_canonicalize_filename(name, base);

	if (!g_str_has_suffix(header->file->path, name) && !files_get(catalog->all, spelt + 1) &&
	    (g_ascii_strcasecmp(spelt + 1, header->file->path) == 0 || !strstr(name, "..")))
		g_hash_table_insert(catalog->miscased, g_strdup(spelt + 1), g_strdup(header->file->path));
}

static void resolve(Catalog *catalog, Candidate *from, const Reference *reference)
{
	Candidate *found = NULL;

	if (from->language == LANGUAGE_PYTHON)
		resolve_python(catalog, from, reference->name);
	else if (from->language == LANGUAGE_JAVASCRIPT)
		found = resolve_javascript(catalog, from, reference->name);
	else if (language_is_c(from->language))
		found = resolve_include(catalog, from, reference->name);
	if (!found || found == from)
		return;
	g_ptr_array_add(from->referenced, found);
	if (reference->is_quoted)
		note_spelling(catalog, from, reference->name, found);
	if (language_is_c(from->language) && !reference->is_maybe)
		g_ptr_array_add(from->included, found);
}

static void add_namesakes(const Catalog *catalog, Candidate *from, const char *name)
{
	const GPtrArray *namesakes = catalog_namesakes(catalog, name);

	for (guint i = 0; i < MIN(namesakes->len, MAX_NAMESAKES); i++) {
		Candidate *namesake = namesakes->pdata[i];

		if (namesake != from && !namesake->leftover && namesake->language == from->language)
			g_ptr_array_add(from->spoken_of, namesake);
	}
}

/* A script may run another by its file's name, and reflection finds a module or a class by its own. */
static void resolve_quoted(const Catalog *catalog, Candidate *from)
{
	const char *ending = strrchr(from->file->path, '.');

	if (!ending || language_is_c(from->language))
		return;
	EACH_KEY (quoted, from->outline->quoted) {
		g_autofree char *file_name = g_strconcat(java_simple_name(quoted), ending, NULL);

		add_namesakes(catalog, from, quoted);
		if (from->outline->loads_by_name)
			add_namesakes(catalog, from, file_name);
	}
}

/* Python runs a package's __init__.py before any of its modules. */
static void add_package(const Catalog *catalog, Candidate *from)
{
	g_autofree char *folder = path_folder(from->file->path);
	Candidate *package =
		from->language == LANGUAGE_PYTHON ? candidate_at(catalog, folder, "__init__.py") : NULL;

	if (package && package != from && !package->leftover)
		g_ptr_array_add(from->spoken_of, package);
}

static gboolean reads_as_test(const Candidate *candidate)
{
	const Outline *outline = candidate->outline;

	if (candidate->is_named || candidate->is_provided || candidate->is_header)
		return FALSE;
	if (language_is_c(candidate->language) && outline->starts &&
	    path_suggests_test(candidate->file->path))
		return candidate->in_solution != SOLUTION_HAS_PATH;
	/* A script that tests itself is still the work. */
	if (candidate->language == LANGUAGE_PYTHON || candidate->language == LANGUAGE_JAVASCRIPT)
		return outline->uses_test_framework && candidate->referenced->len > 0 &&
		       !candidate->in_solution;
	return outline->uses_test_framework;
}

void catalog_read(Catalog *catalog, Candidate *candidate)
{
	if (candidate->outline)
		return;

	g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
	gsize size = g_bytes_get_size(candidate->file->content);
	gsize cost = catalog_is_own(catalog, candidate->file->path) && !candidate->is_staff_test ? size : 0;

	candidate->is_unread = catalog->bytes_read + cost > MAX_BYTES_READ;
	catalog->bytes_read += candidate->is_unread ? 0 : cost;
	candidate->outline =
		outline_read(candidate->is_unread ? nothing : candidate->file->content, candidate->language);
	/* For all that is known, it may do anything. */
	if (candidate->is_unread) {
		Outline *outline = candidate->outline;

		outline->has_code = outline->loads_by_name = outline->may_run_unasked = TRUE;
		outline->starts = path_usual_start(candidate->file->path) || candidate->is_required
		                          ? STARTS_PERHAPS
		                          : STARTS_NOT;
	}
	EACH (Reference, reference, candidate->outline->references) {
		if (catalog->references_read == MAX_REFERENCES)
			break;
		catalog->references_read++;
		resolve(catalog, candidate, reference);
	}
	resolve_quoted(catalog, candidate);
	add_package(catalog, candidate);
	candidate->is_test |= reads_as_test(candidate);
}

void catalog_read_all(Catalog *catalog)
{
	g_autoptr(GPtrArray) tests =
		catalog->brief.tests ? files_list(catalog->brief.tests) : g_ptr_array_new();

	/* Reading may add candidates, which are then read too. */
	for (guint i = 0; i < catalog->candidates->len; i++) {
		Candidate *candidate = catalog->candidates->pdata[i];

		if (!candidate->leftover)
			catalog_read(catalog, candidate);
	}
	EACH (File, file, tests) {
		Language language = language_of_file(file->path);

		if (!S_ISREG(file->mode) || language == LANGUAGE_NONE || path_is_notebook(file->path))
			continue;

		Candidate *test = candidate_new(file, language);

		test->is_staff_test = TRUE;
		g_ptr_array_add(catalog->tests, test);
		catalog_read(catalog, test);
	}
	catalog_sort(catalog);
}

/* By the path of each file, those that include or import it; and by each offered name, those that use it. */
static void index_users(const Catalog *catalog, GHashTable *by_path, GHashTable *by_name)
{
	EACH (Candidate, user, catalog->candidates) {
		if (!user->outline)
			continue;
		EACH (Candidate, used, user->referenced)
			index_add(by_path, used->file->path, user);
		EACH_KEY (word, user->outline->words)
			if (g_hash_table_contains(catalog->offering, word) &&
			    !g_hash_table_contains(user->outline->defined, word))
				index_add(by_name, word, user);
	}
}

static void add_users(GPtrArray *reached, const GPtrArray *users)
{
	EACH (Candidate, user, users) {
		if (!user->uses_work)
			g_ptr_array_add(reached, user);
		user->uses_work = TRUE;
	}
}

static gboolean has_real_user(const GPtrArray *users)
{
	EACH (Candidate, user, users)
		if (!candidate_is_minor(user))
			return TRUE;
	return FALSE;
}

static void mark_used(const Catalog *catalog, GHashTable *by_path, GHashTable *by_name)
{
	EACH (Candidate, candidate, catalog->candidates)
		candidate->is_used = has_real_user(index_get(by_path, candidate->file->path));
	EACH_KEY (name, by_name)
		if (has_real_user(index_get(by_name, name)))
			EACH (Candidate, supplier, index_get(catalog->offering, name))
				supplier->is_used = TRUE;
}

/* From 0 to 3: how strong the evidence is that a file of the student's is the work itself. */
static guint anchoring_of(const Catalog *catalog, const Candidate *candidate)
{
	if (!candidate->outline || candidate_is_minor(candidate) ||
	    !catalog_is_own(catalog, candidate->file->path))
		return 0;
	if (candidate->is_required)
		return 3;
	return candidate->in_solution ? 2 : 1;
}

void catalog_find_uses(Catalog *catalog)
{
	g_autoptr(GHashTable) by_path = index_new(), by_name = index_new();
	g_autoptr(GPtrArray) reached = g_ptr_array_new();
	guint best = 1;

	index_users(catalog, by_path, by_name);
	mark_used(catalog, by_path, by_name);
	EACH (Candidate, candidate, catalog->candidates)
		best = MAX(best, anchoring_of(catalog, candidate));
	EACH (Candidate, candidate, catalog->candidates)
		if (anchoring_of(catalog, candidate) == best)
			g_ptr_array_add(reached, candidate);
	for (guint i = 0; i < reached->len; i++) {
		const Candidate *used = reached->pdata[i];

		add_users(reached, index_get(by_path, used->file->path));
		EACH_KEY (name, used->outline->offered) {
			add_users(reached, index_get(by_name, name));
			g_hash_table_remove(by_name, name);
		}
	}
}
