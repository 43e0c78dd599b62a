/*
 * Finds the work in a language of source/toolchain.h. Its sources have the usual claims, but no outlines: a
 * file uses another if it has that one's name in it.
 */
#include "graders/project/catalog.h"

#include <string.h>

/* Past these, sources are taken to use no other. The best claims come first. */
#define MAX_BYTES_READ (2 * MIB)
#define MAX_SOURCES 500

/* The one that the files are in, unless any that counts is in a language that is read. */
static const Toolchain *toolchain_of_files(Files *files)
{
	g_autoptr(GPtrArray) all = files ? files_list(files) : g_ptr_array_new();
	const Toolchain *first = NULL;
	gboolean has_other = FALSE;

	EACH (File, file, all) {
		const Toolchain *own = toolchain_of_path(file->path);

		if (!S_ISREG(file->mode) || path_is_hidden(file->path))
			continue;
		if (language_of_file(file->path) != LANGUAGE_NONE && !path_is_on_the_side(file->path))
			return NULL;
		has_other |= language_of_file(file->path) != LANGUAGE_NONE;
		if (own && (!first || own < first))
			first = own;
	}
	/* A compiler's tools generate files in other languages, such as documentation with scripts. */
	return first && has_other && first->naming == NAMES_FILE ? NULL : first;
}

/* A script such as run.sh may be asked for beside a program in any language. */
static gboolean may_be_tool(const Brief *brief, const Toolchain *toolchain)
{
	return toolchain && toolchain->naming == NAMES_FILE && !brief->main && brief->wanted->len == 0;
}

const Toolchain *brief_toolchain(const Brief *brief)
{
	if (brief->way != BUILT_AS_IT_ASKS)
		return brief->toolchain;
	if (files_have_build_file(brief->solution, ""))
		return NULL;

	g_autoptr(GPtrArray) paths = brief_anchoring_paths(brief);
	g_autoptr(Files) named = files_new();

	EACH (char, path, paths)
		if (toolchain_of_path(path) || language_of_file(path) != LANGUAGE_NONE)
			files_add(named, path, MODE_FILE, NULL);

	const Toolchain *of_named = toolchain_of_files(named),
			*of_solution = toolchain_of_files(brief->solution);

	if (g_tree_nnodes(named) == 0 || (may_be_tool(brief, of_named) && brief->solution))
		return of_solution;
	return of_named;
}

static gboolean holds_any(Files *files, const Toolchain *toolchain)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all)
		if (toolchain_of_file(file) == toolchain)
			return TRUE;
	return FALSE;
}

const Toolchain *catalog_find_toolchain(const Catalog *catalog)
{
	const Brief *brief = &catalog->brief;

	if (brief->way != BUILT_AS_IT_ASKS)
		return brief->toolchain;
	if (!brief->runs_program || brief_requires_name(brief, "Makefile") ||
	    files_have_build_file(brief->provided, ""))
		return NULL;

	const Toolchain *asked = brief->toolchain, *found = toolchain_of_files(catalog->all);
	gboolean is_sure = !may_be_tool(brief, asked) || (brief->required->len && brief->solution);

	if (files_have_build_file(catalog->all, ""))
		found = NULL;
	return asked && holds_any(catalog->all, asked) && (is_sure || found) ? asked : found;
}

/* In lower case. */
static char *name_of(const Toolchain *toolchain, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path), *stem = path_stem(path);
	const char *name = toolchain->naming == NAMES_FILE ? path_name(path) : stem;

	if (toolchain->naming == NAMES_FOLDER || path_has_name(path, "mod.rs"))
		name = path_name(folder);
	return g_ascii_strdown(name, -1);
}

static void add_named(Candidate *user, GHashTable *by_name, const Toolchain *toolchain)
{
	g_autoptr(GRegex) words = g_regex_new(
		toolchain->naming == NAMES_FILE ? "(?<!\\S)#.*|([\\w.-]+)" : "(\\w+)", G_REGEX_RAW, 0, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	Span text = span_of_bytes(user->file->content);

	g_regex_match_full(words, text.start, (gssize)span_size(text), 0, 0, &match, NULL);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *word = g_match_info_fetch(match, 1);
		g_autofree char *name = g_ascii_strdown(word ? word : "", -1);
		const GPtrArray *named = index_get(by_name, name);

		if (named->len && g_hash_table_add(seen, (GPtrArray *)named))
			g_ptr_array_extend(user->referenced, (GPtrArray *)named, NULL, NULL);
	}
}

static gboolean starts(const Candidate *candidate, const Toolchain *toolchain)
{
	Span text = span_of_bytes(candidate->file->content);

	if (!toolchain->start)
		return !path_ends_in(candidate->file->path, ".mli");

	g_autoptr(GRegex) start = g_regex_new(toolchain->start, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);

	return g_regex_match_full(start, text.start, (gssize)span_size(text), 0, 0, NULL, NULL);
}

static gboolean are_namesakes(const Candidate *one, const Candidate *other)
{
	g_autofree char *stem = path_stem(one->file->path), *others = path_stem(other->file->path);

	return g_str_equal(stem, others);
}

static void find_uses(Catalog *catalog, const GPtrArray *sources, const Toolchain *toolchain)
{
	g_autoptr(GHashTable) by_name = index_new();

	EACH (Candidate, source, sources) {
		g_autofree char *name = name_of(toolchain, source->file->path);

		index_add(by_name, name, source);
	}
	EACH (Candidate, user, sources) {
		catalog->bytes_read += g_bytes_get_size(user->file->content);
		if (catalog->bytes_read <= MAX_BYTES_READ)
			add_named(user, by_name, toolchain);
		EACH (Candidate, used, user->referenced)
			used->is_used |= !are_namesakes(user, used) && !candidate_is_minor(user);
	}
}

/* The higher, the likelier it is that the program starts there. Each mark outweighs all that follow it. */
static guint64 rank_of(const Catalog *catalog, const Candidate *candidate, const Toolchain *toolchain)
{
	g_autofree char *stem = path_stem(candidate->file->path);
	gboolean is_usual = g_ascii_strcasecmp(stem, "main") == 0;
	gboolean has_start = starts(candidate, toolchain);
	const gboolean marks[] = {
		catalog->brief.main && path_ends_in_path(candidate->file->path, catalog->brief.main),
		catalog->brief.main && path_has_name(candidate->file->path, path_name(catalog->brief.main)),
		has_start,
		candidate->is_provided && has_start && (is_usual || toolchain->start),
		!candidate->is_provided,
		candidate->is_required,
		!candidate_is_minor(candidate),
		candidate->in_solution != SOLUTION_LACKS,
		toolchain->start || !candidate->is_used,
		is_usual,
	};
	guint64 rank = 0;

	for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
		rank = rank << 1 | (marks[i] != FALSE);
	return rank;
}

static gboolean choose_entry(Catalog *catalog, const GPtrArray *sources, const Toolchain *toolchain,
                             GError **error)
{
	const Candidate *rival = NULL;
	const char *main = catalog->brief.main;
	guint64 best = 0;

	EACH (Candidate, source, sources) {
		guint64 rank = rank_of(catalog, source, toolchain);
		int order = !catalog->entry || rank > best ? -1
		            : rank < best                  ? 1
		                                           : candidate_compare(source, catalog->entry);

		if (order < 0) {
			catalog->entry = source;
			best = rank;
			rival = NULL;
		} else if (order == 0 &&
		           !g_bytes_equal(source->file->content, catalog->entry->file->content)) {
			rival = source;
		}
	}
	if (main && !(catalog->entry && path_has_name(catalog->entry->file->path, path_name(main))))
		return catalog_lacks(catalog, main, error);
	/* Where none has a main function, the compiler says so. */
	if (rival && catalog->brief.runs_program && starts(rival, toolchain))
		return catalog_fail_two(catalog, catalog->entry->file->path, rival->file->path,
		                        ", and each could be the program to test", error);
	return TRUE;
}

/* Whether the language's tools would take it without any source naming it. */
static gboolean comes_along(const Candidate *source, const Candidate *entry, const Toolchain *toolchain)
{
	g_autofree char *folder = path_folder(source->file->path), *entrys = path_folder(entry->file->path);

	if (toolchain->naming == NAMES_FOLDER)
		return g_str_equal(folder, entrys);
	return path_has_name(source->file->path, "lib.rs") || are_namesakes(source, entry);
}

static void need(Candidate *source, const Toolchain *toolchain, GPtrArray *needed)
{
	const Candidate *entry = needed->pdata[0];
	gboolean is_other_program = toolchain->start
	                                    ? starts(source, toolchain)
	                                    : path_has_name(source->file->path, path_name(entry->file->path));
	gboolean is_stray = candidate_is_minor(source) && !candidate_is_minor(entry) &&
	                    (toolchain->naming == NAMES_FOLDER || source->is_on_the_side);

	if (source->fate != FATE_OPEN)
		return;
	if (is_other_program || is_stray) {
		candidate_set_aside(source, FATE_UNUSED, NOTHING_USES_IT);
		return;
	}
	source->fate = FATE_NEEDED;
	g_ptr_array_add(needed, source);
}

static void follow_uses(Candidate *entry, const GPtrArray *sources, const Toolchain *toolchain)
{
	g_autoptr(GPtrArray) needed = g_ptr_array_new();

	entry->fate = FATE_NEEDED;
	g_ptr_array_add(needed, entry);
	EACH (Candidate, source, sources)
		if (source->fate == FATE_OPEN && comes_along(source, entry, toolchain))
			need(source, toolchain, needed);
	for (guint i = 0; i < needed->len; i++)
		EACH (Candidate, used, ((Candidate *)needed->pdata[i])->referenced)
			if (used->fate == FATE_OPEN)
				need(used, toolchain, needed);
}

static void mend_text(Catalog *catalog, const Toolchain *toolchain)
{
	g_autoptr(GPtrArray) all = files_list(catalog->all);

	EACH (File, file, all) {
		g_autofree char *rooted = g_strconcat("/", file->path, NULL);

		if (toolchain_of_file(file) != toolchain && !(S_ISREG(file->mode) && toolchain->manifests &&
		                                              path_ends_in(rooted, toolchain->manifests)))
			continue;

		g_autoptr(GBytes) sent = file->content;

		file->content = bytes_unix_text(sent);
	}
}

gboolean project_sift_by_toolchain(Project *project, GError **error)
{
	Catalog *catalog = project->catalog;
	g_autoptr(GPtrArray) sources = g_ptr_array_new();

	project->language = LANGUAGE_NONE;
	project->way = BUILT_PLAINLY;
	mend_text(catalog, project->toolchain);
	EACH (Candidate, candidate, catalog->candidates)
		if (candidate->leftover)
			candidate_set_aside(candidate, FATE_ASIDE, "%s", candidate->leftover);
		else if (sources->len < MAX_SOURCES)
			g_ptr_array_add(sources, candidate);
	find_uses(catalog, sources, project->toolchain);
	if (!choose_entry(catalog, sources, project->toolchain, error))
		return FALSE;
	if (catalog->entry) {
		catalog->lead = catalog->entry;
		project->entry = catalog->entry->file;
		follow_uses(catalog->entry, sources, project->toolchain);
	}
	EACH (Candidate, candidate, catalog->candidates)
		if (candidate->fate == FATE_OPEN && candidate->is_named)
			candidate->fate = FATE_SPARE;
		else if (candidate->fate == FATE_OPEN)
			candidate_set_aside(candidate, FATE_UNUSED, NOTHING_USES_IT);
	return TRUE;
}

GPtrArray *project_needed(const Project *project)
{
	GPtrArray *needed = g_ptr_array_new();

	EACH (Candidate, candidate, project->catalog->candidates)
		if (candidate->fate == FATE_NEEDED)
			g_ptr_array_add(needed, candidate->file);
	return needed;
}
