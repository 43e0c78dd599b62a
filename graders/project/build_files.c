/* The Makefile, CMakeLists.txt, package.json or pyproject.toml that is the project's, if any is. */
#include "graders/project/catalog.h"
#include "graders/report/report.h"

#include <string.h>

#define MAX_SEARCHED (256 * KIB)
#define MAX_BUILD_FILES 200

static const struct {
	const char *name;
	BuildWay way;
} build_files[] = {
	/* Of two that lie equally deep, the one that is first here is used. */
	{"CMakeLists.txt", BUILT_BY_CMAKE},
	{"Makefile", BUILT_BY_MAKE},
	{"GNUmakefile", BUILT_BY_MAKE},
};

static Span text_of(const File *file)
{
	Span text = span_of_bytes(file->content);

	return (Span){text.start, text.start + MIN(span_size(text), MAX_SEARCHED)};
}

static gboolean matches(const File *file, const char *pattern)
{
	g_autofree char *text = g_strndup(text_of(file).start, span_size(text_of(file)));

	return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

gboolean makefile_has_run_target(const File *makefile)
{
	return matches(makefile, "^run[ \t]*:(?!=)");
}

static gboolean lies_above(const File *file, const Candidate *lead)
{
	g_autofree char *folder = path_folder(file->path);

	return g_str_has_prefix(lead->file->path, folder);
}

/* `%s` in the pattern stands for the source's name less its ending. */
static gboolean matches_stem(const File *file, const char *pattern, const File *source)
{
	g_autofree char *stem = path_stem(source->path);
	g_autofree char *escaped = g_regex_escape_string(stem, -1);
	g_autoptr(GString) whole = g_string_new(pattern);

	g_string_replace(whole, "%s", escaped, 0);
	return matches(file, whole->str);
}

static gboolean mentions_source(const File *file, const Candidate *source)
{
	if (matches_stem(file, "(?i)(?<![\\w-])%s\\.(?:o|c\\w*)\\b", source->file))
		return TRUE;
	/* A target with its bare name is built from it by make's built-in rules, unless it lists other
	 * sources. */
	return matches_stem(file, "(?i)(?<![\\w-])%s(?![\\w.-])", source->file) &&
	       !matches_stem(
		       file,
		       "(?i)(?:^%s[ \\t]*:|add_executable\\s*\\(\\s*%s\\s)[^)\\n]*\\.(?:o|c|cc|cpp|cxx)\\b",
		       source->file);
}

/* Whether it may build that source. One that typesets a report does not, nor one for another exercise. */
static gboolean may_build(const Catalog *catalog, const File *file, const Candidate *lead)
{
	gboolean finds_sources = matches(file, "[*%]\\.[co]|\\$[({](wildcard|shell|MAKE)|^\\s*-?include\\b|"
	                                       "(?i:add_subdirectory|aux_source_directory|GLOB)");

	/* One in another folder must name the source. A generated one has the paths of the machine that wrote
	 * it. */
	if (!lies_above(file, lead) &&
	    (matches(file, "(?i)generated|makefile\\.init") || !mentions_source(file, lead)))
		return FALSE;
	/* The staff provide the main, and the student's build file would build the student's main instead. */
	if (lead->is_provided && catalog->has_program)
		return FALSE;
	if (finds_sources || mentions_source(file, lead))
		return TRUE;
	/* It has no rule but to test and to clean. */
	if (!matches(file, "^(?!tests?[\\W_]|clean\\b|check\\b|\\.)[^\\s#:=]+[ \\t]*(?::(?!=)|\\()"))
		return FALSE;
	return !candidate_is_certain(catalog, lead) && !lead->is_provided && !lead->part_in_solution &&
	       matches(file, "\\.(o|c|cc|cpp|cxx)\\b|\\b(cc|gcc|g\\+\\+|clang|CC|CXX)\\b|^all *:[^.]*$");
}

/* Scripts and classes need no build file, unless it says how to run them, or is for other sources. */
static gboolean is_needed_for(const Catalog *catalog, const File *file, const Candidate *lead)
{
	gboolean only_runs = matches(file, "\\A(?:[^:\\n]*\\n|.*=.*\\n|[.#].*\\n)*+run[ \\t]*:");

	if (!lies_above(file, lead) || only_runs)
		return FALSE;
	if (catalog->brief.runs_program && (makefile_has_run_target(file) || matches(file, "\\bchmod\\b")))
		return TRUE;
	if (lead->is_named || lead->in_solution || catalog->brief.calls->len || catalog->tests->len)
		return FALSE;
	return catalog->has_work[LANGUAGE_C] || catalog->has_work[LANGUAGE_CPP] ||
	       matches(file, " -o |\\$@") ||
	       !matches(file, "\\b(python3?|pytest|flake8|pylint|javac?|node|npm|(pdf|xe)?latex(mk)?)\\b");
}

static gboolean is_shared_with_others(const Catalog *catalog, const File *file)
{
	g_autofree char *folder = path_folder(file->path);

	EACH (char, other, catalog->brief.others) {
		g_autoptr(GPtrArray) found = catalog_find(catalog, other);

		EACH (File, wanted, found)
			if (g_str_has_prefix(wanted->path, folder) &&
			    language_of_file(other) != LANGUAGE_NONE)
				return TRUE;
	}
	return FALSE;
}

/* Whether the builder `auto` should use this build file. */
static gboolean is_about(const Catalog *catalog, const File *file, const Candidate *lead)
{
	if (brief_requires_name(&catalog->brief, file->path) || !lead || !catalog_is_own(catalog, file->path))
		return TRUE;
	if (catalog->moved_from && g_hash_table_contains(catalog->outside, file->path))
		return FALSE;
	/* It builds all exercises at once, so one that is broken would fail the others. */
	if (catalog->brief.wanted->len && lead->is_required && is_shared_with_others(catalog, file))
		return FALSE;
	return language_is_c(lead->language) ? may_build(catalog, file, lead)
	                                     : is_needed_for(catalog, file, lead);
}

/* The lower, the likelier it is the project's. */
static guint rank_of(const Catalog *catalog, const File *file, const Candidate *lead, guint row)
{
	gboolean is_provided = catalog->brief.provided && files_get(catalog->brief.provided, file->path);
	gboolean is_outside =
		g_hash_table_contains(catalog->outside, file->path) && !(lead && lies_above(file, lead));
	gboolean is_apart = lead && !lead->is_provided && !lies_above(file, lead);
	gboolean is_in_copy = path_is_hidden(file->path) || path_is_in_backup(file->path);

	/* Each term outweighs all that follow it. */
	return !is_provided << 15 | is_in_copy << 14 | is_outside << 13 | is_apart << 12 |
	       path_depth(file->path) << 2 | row;
}

static void add_pieces(GHashTable *words, const char *text, const char *separators)
{
	g_auto(GStrv) pieces = g_strsplit_set(text, separators, -1);

	for (char **piece = pieces; *piece; piece++)
		g_hash_table_add(words, g_strdup(*piece));
}

static void mark_mentioned(Catalog *catalog, const File *build_file)
{
	g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree char *text = g_strndup(text_of(build_file).start, span_size(text_of(build_file)));

	add_pieces(words, text, " \t\n/\\\"'():;=");
	/* A name with spaces is in quotes. */
	add_pieces(words, text, "/\"'");
	EACH (Candidate, candidate, catalog->candidates) {
		g_autofree char *stem = path_stem(candidate->file->path);
		g_autofree char *object = g_strconcat(stem, ".o", NULL);

		candidate->is_in_build = lies_above(build_file, candidate) &&
		                         (g_hash_table_contains(words, path_name(candidate->file->path)) ||
		                          g_hash_table_contains(words, object));
	}
	catalog_sort(catalog);
}

gboolean project_find_build_file(Project *project, const Candidate *lead, GError **error)
{
	Catalog *catalog = project->catalog;
	BuildWay asked = catalog->brief.way;
	g_autoptr(GPtrArray) all = files_list(catalog->all);
	const File *rival = NULL;
	guint least = G_MAXUINT, deep = 0;

	project->way = asked == BUILT_AS_IT_ASKS ? BUILT_PLAINLY : asked;
	EACH (File, file, all) {
		if (!path_is_build_file(file->path))
			continue;
		if (path_depth(file->path) > 1) {
			deep++;
			if (deep > MAX_BUILD_FILES)
				continue;
		}
		for (guint row = 0; row < G_N_ELEMENTS(build_files); row++) {
			if (!S_ISREG(file->mode) || !path_has_name(file->path, build_files[row].name))
				continue;
			if (asked == BUILT_AS_IT_ASKS && !is_about(catalog, file, lead))
				continue;
			if (asked != BUILT_AS_IT_ASKS && asked != build_files[row].way)
				continue;

			guint rank = rank_of(catalog, file, lead, row);

			if (rank == least)
				rival = file;
			if (rank >= least)
				continue;
			least = rank;
			rival = NULL;
			project->build_file = file;
			project->way = build_files[row].way;
		}
	}
	if (rival && catalog->brief.is_built)
		return catalog_fail_two(catalog, project->build_file->path, rival->path, "", error);
	if (project->build_file)
		mark_mentioned(catalog, project->build_file);
	return TRUE;
}

char *project_make_target(const Project *project)
{
	const File *makefile = project->build_file;

	if (!project->entry_is_certain || !catalog_is_own(project->catalog, makefile->path))
		return NULL;

	g_autofree char *text = g_strndup(text_of(makefile).start, span_size(text_of(makefile)));
	g_autofree char *stem = path_stem(project->entry->path);
	g_autofree char *escaped = g_regex_escape_string(stem, -1);
	g_autofree char *pattern = g_strdup_printf(
		"^(?|(%s)[ \\t]*:(?!=)|([\\w-]+)[ \\t]*:(?!=).*(?<![\\w-])%s\\.(?:o|c\\w*)\\b)", escaped,
		escaped);
	g_autoptr(GRegex) its_rule = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	/* A first rule that lists others, by name or in a variable, is meant to build all. */
	if (!its_rule ||
	    matches(makefile, "\\A(?:(?:[^:\\n]*|.*=.*|[.#%\\t].*)\\n)*+(?:all\\b|default\\b|.*\\$)"))
		return NULL;
	for (g_regex_match(its_rule, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *target = g_match_info_fetch(match, 1);

		if (g_str_equal(target, stem) || !path_suggests_test(target))
			return g_steal_pointer(&target);
	}
	return NULL;
}

static const File *find_manifest(const Catalog *catalog, const char *name)
{
	g_autoptr(GPtrArray) found = catalog_find(catalog, name);
	const File *file = found->len == 1 ? found->pdata[0] : NULL;

	return file && !strstr(file->path, "node_modules/") ? file : NULL;
}

const Candidate *catalog_declared_main(const Catalog *catalog)
{
	const File *manifest = find_manifest(catalog, "package.json");
	json_auto_t *package = manifest ? json_from_bytes(manifest->content, 0) : NULL;

	if (!json_get_text(package, "main"))
		return NULL;

	g_autofree char *folder = path_folder(manifest->path);
	g_autofree char *base = g_strconcat("/", folder, NULL);
	g_autofree char *path = g_canonicalize_filename(json_get_text(package, "main"), base);

	return g_hash_table_lookup(catalog->by_path, path + 1);
}

/* Of those under [project.scripts], or Poetry's table for them: the one named `main`, or else the first. */
static char *declared_script(const File *manifest)
{
	g_autofree char *text = g_strndup(text_of(manifest).start, span_size(text_of(manifest)));
	g_autoptr(GRegex) table = g_regex_new(
		"^[ \\t]*(?|\\[ *(?:project|tool\\.poetry)\\.scripts *\\]((?:\\n(?![ \\t]*\\[)|.)*+)"
		"|scripts *= *(\\{.*)|scripts\\.(.*))",
		G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) setting =
		g_regex_new("(?:^|[{,])[ \\t\"']*([\\w.-]+)[ \\t\"']*=[ \\t]*[\"']([\\w.]+ *: *[\\w.]+)",
	                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) found = NULL, match = NULL;
	char *script = NULL;

	if (!g_regex_match(table, text, 0, &found))
		return NULL;

	g_autofree char *settings = g_match_info_fetch(found, 1);

	for (g_regex_match(setting, settings, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);

		if (script && !g_str_equal(name, "main"))
			continue;
		g_free(script);
		script = g_match_info_fetch(match, 2);
	}
	return script;
}

void project_find_script(Project *project, const Candidate *named)
{
	Catalog *catalog = project->catalog;
	const File *manifest = find_manifest(catalog, "pyproject.toml");
	g_autofree char *folder = named ? path_folder(named->file->path) : NULL;
	g_autofree char *package = named ? g_strconcat(folder, "__init__.py", NULL) : NULL;

	/* What the staff ask for comes first, unless it is a part of the package that the script starts. */
	if (!manifest || (named && !files_get(catalog->all, package)))
		return;
	project->script = declared_script(manifest);
	project->manifest = project->script ? manifest : NULL;
}
