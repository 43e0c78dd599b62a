/* Lists the sources, with what speaks for and against each, in the order of their claims to be the work. */
#include "graders/project/catalog.h"

#include <string.h>

GHashTable *index_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
}

void index_add(GHashTable *index, const char *key, Candidate *candidate)
{
	GPtrArray *found = g_hash_table_lookup(index, key);

	if (!found) {
		found = g_ptr_array_new();
		g_hash_table_insert(index, g_strdup(key), found);
	}
	g_ptr_array_add(found, candidate);
}

const GPtrArray *index_get(GHashTable *index, const char *key)
{
	static const GPtrArray none;
	const GPtrArray *found = g_hash_table_lookup(index, key);

	return found ? found : &none;
}

Candidate *candidate_new(File *file, Language language)
{
	Candidate *candidate = g_new(Candidate, 1);

	*candidate = (Candidate){.file = file,
	                         .language = language,
	                         .is_header = path_ends_in(file->path, HEADER_ENDINGS),
	                         .referenced = g_ptr_array_new(),
	                         .spoken_of = g_ptr_array_new(),
	                         .included = g_ptr_array_new()};
	return candidate;
}

void candidate_free(gpointer data)
{
	Candidate *candidate = data;

	g_clear_pointer(&candidate->outline, outline_free);
	g_ptr_array_unref(candidate->referenced);
	g_ptr_array_unref(candidate->included);
	g_ptr_array_unref(candidate->spoken_of);
	g_free(candidate->reason);
	g_free(candidate);
}

Candidate *catalog_add(Catalog *catalog, File *file, Language language)
{
	Candidate *candidate = candidate_new(file, language);

	g_ptr_array_add(catalog->candidates, candidate);
	g_hash_table_insert(catalog->by_path, file->path, candidate);
	return candidate;
}

gboolean candidate_is_minor(const Candidate *candidate)
{
	gboolean is_doubtful = candidate->leftover || candidate->is_outside || candidate->is_test ||
	                       candidate->is_on_the_side || candidate->is_copy;

	return is_doubtful && !candidate->is_named && !candidate->is_provided;
}

/* Each mark outweighs all that follow it. */
guint candidate_claim(const Candidate *candidate)
{
	const gboolean marks[] = {
		candidate->is_provided,
		candidate->is_named,
		!candidate->leftover,
		!candidate->is_outside,
		!candidate->is_test,
		candidate->is_in_build,
		!candidate->is_on_the_side,
		!candidate->is_copy,
		!candidate->is_starter,
		candidate->is_matched,
		candidate->in_solution == SOLUTION_HAS_PATH,
		candidate->in_solution == SOLUTION_HAS_NAME,
	};
	guint claim = 0;

	for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
		claim = claim << 1 | (marks[i] != FALSE);
	return claim;
}

int candidate_compare(const Candidate *one, const Candidate *other)
{
	const char *one_path = one->file->path, *other_path = other->file->path;

	if (candidate_claim(one) != candidate_claim(other))
		return candidate_claim(one) > candidate_claim(other) ? -1 : 1;
	if (path_has_name(one_path, path_name(other_path)))
		return (int)path_depth(one_path) - (int)path_depth(other_path);
	return 0;
}

/* A total order that agrees with `candidate_compare`. */
static int compare_for_listing(gconstpointer first, gconstpointer second)
{
	const Candidate *one = *(Candidate *const *)first, *other = *(Candidate *const *)second;
	int deeper = (int)path_depth(one->file->path) - (int)path_depth(other->file->path);

	if (candidate_claim(one) != candidate_claim(other))
		return candidate_claim(one) > candidate_claim(other) ? -1 : 1;
	return deeper ? deeper : strcmp(one->file->path, other->file->path);
}

void catalog_sort(Catalog *catalog)
{
	g_ptr_array_sort(catalog->candidates, compare_for_listing);
	g_hash_table_remove_all(catalog->by_name);
	g_hash_table_remove_all(catalog->offering);
	EACH (Candidate, candidate, catalog->candidates) {
		g_autofree char *name = g_ascii_strdown(path_name(candidate->file->path), -1);

		index_add(catalog->by_name, name, candidate);
		if (candidate->outline && !candidate->is_header)
			EACH_KEY (offered, candidate->outline->offered)
				index_add(catalog->offering, offered, candidate);
	}
}

const GPtrArray *catalog_namesakes(const Catalog *catalog, const char *path)
{
	g_autofree char *name = g_ascii_strdown(path_name(path), -1);

	return index_get(catalog->by_name, name);
}

gboolean catalog_is_among_sources(const Catalog *catalog, const Candidate *candidate)
{
	return catalog->brief.sources->len == 0 || candidate->is_listed || candidate->is_header;
}

guint catalog_count(const Catalog *catalog, Language language)
{
	guint count = 0;

	EACH (Candidate, candidate, catalog->candidates)
		count += languages_mix(candidate->language, language) && !candidate->is_header &&
		         !candidate_is_minor(candidate);
	return count;
}

static void mark_named(Catalog *catalog, const char *pattern, gboolean is_anchor)
{
	gboolean is_pattern = path_is_pattern(pattern);
	gboolean is_listed = g_ptr_array_find(catalog->brief.sources, pattern, NULL);
	g_autofree char *at_home = g_strconcat(catalog->home, pattern, NULL);
	g_autoptr(GPtrArray) files =
		is_pattern ? files_glob(catalog->all, at_home) : catalog_find(catalog, pattern);

	EACH (File, file, files) {
		Candidate *candidate = g_hash_table_lookup(catalog->by_path, file->path);

		if (!candidate)
			continue;
		candidate->is_matched = TRUE;
		candidate->is_listed |= is_listed;
		candidate->is_named |= !is_pattern;
		candidate->is_required |= !is_pattern && is_anchor && catalog_is_own(catalog, file->path);
		catalog->has_required |= candidate->is_required;
	}
}

static void mark_by_solution(Catalog *catalog)
{
	g_autoptr(GPtrArray) all =
		catalog->brief.solution ? files_list(catalog->brief.solution) : g_ptr_array_new();

	EACH (File, file, all) {
		g_autofree char *at_home = g_strconcat(catalog->home, file->path, NULL);

		EACH (Candidate, candidate, catalog_namesakes(catalog, file->path)) {
			gboolean is_in_place = g_ascii_strcasecmp(candidate->file->path, at_home) == 0;

			candidate->in_solution = MAX(candidate->in_solution,
			                             is_in_place ? SOLUTION_HAS_PATH : SOLUTION_HAS_NAME);
		}
	}
}

static gboolean is_beside_a_page(const Catalog *catalog, const Candidate *candidate)
{
	g_autofree char *folder = path_folder(candidate->file->path);
	g_autofree char *page = g_strconcat(folder, "index.html", NULL);

	return candidate->language == LANGUAGE_JAVASCRIPT && *folder && files_get(catalog->all, page);
}

static gboolean has_work_in(Files *solution, const char *folder)
{
	g_autoptr(Files) below = solution ? files_below(solution, folder) : files_new();
	g_autoptr(GPtrArray) sources = language_sources(below, LANGUAGE_PYTHON);

	EACH (File, file, sources)
		if (!path_suggests_test(file->path) && !path_has_name(file->path, "__init__.py"))
			return TRUE;
	return FALSE;
}

/* Python would import the file in place of the staff's tests, or of the work that they import. */
static gboolean is_in_the_way_of_tests(const Catalog *catalog, const Candidate *candidate)
{
	const char *path = candidate->file->path;

	if (candidate->language != LANGUAGE_PYTHON || !catalog->brief.tests ||
	    candidate->in_solution == SOLUTION_HAS_PATH)
		return FALSE;

	g_autofree char *as_folder = g_strndup(path, strlen(path) - strlen(".py"));
	g_autofree char *folder = g_path_get_dirname(path);
	g_autoptr(Files) below = files_below(catalog->brief.tests, as_folder);

	if (g_tree_nnodes(below))
		return TRUE;
	/* A file in the tests' folder is in the way, unless the solution has work there too. */
	return path_is_taken(catalog->brief.tests, folder) && !has_work_in(catalog->brief.solution, folder);
}

/* Java's folders are named by its packages, and `old` is a package's name too. */
static gboolean is_in_its_package(const Candidate *candidate)
{
	g_autofree char *folder = g_path_get_dirname(candidate->file->path);

	return candidate->language == LANGUAGE_JAVA &&
	       text_has_name(span_of_bytes(candidate->file->content), path_name(folder));
}

static const char *why_leftover(const Catalog *catalog, const Candidate *candidate, CopyKind copy)
{
	const char *path = candidate->file->path;
	gboolean has_namesake = catalog_namesakes(catalog, path)->len > 1;

	if (path_is_hidden(path))
		return "it is hidden, as what an editor keeps for itself is";
	if (copy >= COPY_BY_TOOL)
		return "it is a copy of another file";
	if (g_str_has_prefix(path_name(path), "tempCodeRunnerFile.") && catalog->candidates->len > 1)
		return "it is a scrap that an editor left";
	if (has_namesake && path_is_in_backup(path) && !is_in_its_package(candidate) &&
	    candidate->in_solution != SOLUTION_HAS_PATH)
		return "it is a backup";
	if (catalog_has_script_for(catalog, path))
		return "the script of that name is graded";
	if (candidate->is_in_the_way)
		return "it would be taken for one of the course's tests";
	return NULL;
}

static void mark_by_path(const Catalog *catalog, Candidate *candidate)
{
	const char *path = candidate->file->path;
	const char *within = path + (g_str_has_prefix(path, catalog->home) ? strlen(catalog->home) : 0);
	gboolean is_expected = candidate->in_solution == SOLUTION_HAS_PATH;
	g_autofree char *original = NULL;
	CopyKind copy = path_copy_kind(path, &original);

	if (copy != COPY_NOT && (is_expected || !files_get(catalog->all, original)))
		copy = COPY_NOT;
	candidate->is_copy = copy != COPY_NOT;
	candidate->is_outside = g_hash_table_contains(catalog->outside, path);
	candidate->is_on_the_side =
		!is_expected && (path_is_on_the_side(within) || is_beside_a_page(catalog, candidate));
	/* Dune and Cargo keep the sources of programs in bin. */
	if (candidate->language == LANGUAGE_NONE && candidate->is_on_the_side) {
		g_autoptr(GString) elsewhere = g_string_new(within);

		g_string_replace(elsewhere, "bin/", "src/", 0);
		candidate->is_on_the_side = path_is_on_the_side(elsewhere->str);
	}
	/* Beside a script, a notebook that nobody asked for is where the student tried things out. */
	candidate->is_on_the_side |= path_is_notebook(path) && !catalog->asks_for_notebook;
	candidate->is_test = catalog->brief.tests && files_get(catalog->brief.tests, path);
	/* In C, a file with such a name may well hold data for the program. Its outline will tell. */
	candidate->is_test |=
		!is_expected && !language_is_c(candidate->language) && path_suggests_test(within);
	candidate->is_in_the_way = is_in_the_way_of_tests(catalog, candidate);
	candidate->leftover = why_leftover(catalog, candidate, copy);
}

void catalog_list(Catalog *catalog, const Toolchain *toolchain)
{
	const Brief *brief = &catalog->brief;
	g_autoptr(GPtrArray) all = files_list(catalog->all);
	g_autoptr(GPtrArray) anchors = brief_anchoring_paths(brief);

	EACH (File, file, all) {
		Language language = language_of_file(file->path);

		if (!S_ISREG(file->mode) ||
		    (toolchain ? toolchain_of_file(file) != toolchain : language == LANGUAGE_NONE))
			continue;

		Candidate *candidate = catalog_add(catalog, file, language);

		candidate->is_provided = brief->provided && files_get(brief->provided, file->path);
		candidate->is_starter = !candidate->is_provided && !catalog_is_own(catalog, file->path);
	}
	catalog_sort(catalog);
	EACH (char, pattern, anchors)
		mark_named(catalog, pattern, TRUE);
	EACH (char, pattern, brief->named)
		mark_named(catalog, pattern, FALSE);
	mark_by_solution(catalog);
	EACH (Candidate, candidate, catalog->candidates)
		if (!candidate->is_named && !candidate->is_provided)
			mark_by_path(catalog, candidate);
	catalog_sort(catalog);
}

void candidate_set_aside(Candidate *candidate, Fate fate, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_free(candidate->reason);
	candidate->reason = g_strdup_vprintf(format, args);
	va_end(args);
	candidate->fate = fate;
}
