/* Finds the files that the staff name, whatever a browser called them and whichever folder they lie in. */
#include "graders/intake/intake.h"
#include "graders/project/catalog.h"

#include <fnmatch.h>
#include <string.h>

/* So many anchors are enough to tell one folder from another. More would only cost time. */
#define MAX_ANCHORS 32

/* One way to lay the upload over the staff's paths: what lies in `from` is taken to lie in `to`. */
typedef struct {
	char *from, *to;
	const File *file; /* that suggested it */
	guint anchor;     /* which that file stands for */
	gboolean is_on_the_side;
	guint found; /* how many anchors it gives a file */
} Reading;

static void reading_clear(Reading *reading)
{
	g_clear_pointer(&reading->from, g_free);
	g_clear_pointer(&reading->to, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

gboolean catalog_lacks(const Catalog *catalog, const char *wanted, GError **error)
{
	g_autofree char *held = files_describe(catalog->upload);

	return fail(error, FAULT_SUBMISSION, "Your submission lacks %s. It holds %s.", wanted, held);
}

gboolean catalog_fail_two(const Catalog *catalog, const char *one, const char *other, const char *trouble,
                          GError **error)
{
	return fail(error, FAULT_SUBMISSION, "Your submission holds both %s and %s%s. Keep one.",
	            catalog_origin(catalog, one), catalog_origin(catalog, other), trouble);
}

static gboolean has_match(Files *files, const char *pattern)
{
	if (!path_is_pattern(pattern))
		return files_get(files, pattern) && S_ISREG(files_get(files, pattern)->mode);

	g_autoptr(GPtrArray) matches = files_glob(files, pattern);

	return matches->len > 0;
}

/* Where two parts of the tests want files of one name, only their folders tell which is which. */
static gboolean may_stand_for(const Brief *brief, const File *file, const char *wanted)
{
	EACH (char, other, brief->others) {
		if (!path_has_name(other, path_name(wanted)) || g_str_equal(other, wanted))
			continue;
		if (!path_ends_in_path(file->path, wanted) ||
		    (path_ends_in_path(file->path, other) && strlen(other) > strlen(wanted)))
			return FALSE;
	}
	return TRUE;
}

/* The lower, the likelier it is that the staff mean this file by `path`. */
static guint distance_from(const Catalog *catalog, const File *file, const char *path)
{
	gboolean is_doubtful = path_is_on_the_side(file->path) || path_suggests_test(file->path);

	/* Each term outweighs all that follow it. */
	return is_doubtful << 10 | g_hash_table_contains(catalog->outside, file->path) << 9 |
	       !path_ends_in_path(file->path, path) << 8 | path_depth(file->path);
}

GPtrArray *catalog_find(const Catalog *catalog, const char *path)
{
	g_autofree char *at_home = g_strconcat(catalog->home, path, NULL);
	const File *exact = files_get(catalog->all, at_home);
	GPtrArray *best = g_ptr_array_new();
	guint least = G_MAXUINT;

	if (exact && S_ISREG(exact->mode)) {
		g_ptr_array_add(best, (File *)exact);
		return best;
	}

	g_autoptr(GPtrArray) all = files_list(catalog->all);

	EACH (File, file, all) {
		if (!S_ISREG(file->mode) || !path_has_name(file->path, path_name(path)) ||
		    path_is_hidden(file->path) || path_is_in_backup(file->path) ||
		    !may_stand_for(&catalog->brief, file, path))
			continue;

		guint distance = distance_from(catalog, file, path);

		if (distance < least)
			g_ptr_array_set_size(best, 0);
		least = MIN(least, distance);
		if (distance == least)
			g_ptr_array_add(best, file);
	}
	return best;
}

/* What the student's own machine built would be graded in place of the sources, or break the build. */
static void take_upload(Catalog *catalog)
{
	g_autoptr(GPtrArray) all = files_list(catalog->upload);

	EACH (File, file, all)
		if (!file_is_compiled(file) || brief_requires_name(&catalog->brief, file->path))
			catalog_add_own(catalog, file->path, file, file->path);
}

/* The file may lie in a folder beside other things, or intake may have taken its own folder for a wrapper. */
static gboolean read_as(const File *file, const char *anchor, Reading *reading)
{
	g_autofree char *folder = path_folder(file->path);
	g_autofree char *wanted = path_folder(anchor);

	if (!S_ISREG(file->mode) || fnmatch(path_name(anchor), path_name(file->path), FNM_CASEFOLD) != 0)
		return FALSE;
	if (path_ends_in_path(folder, wanted))
		*reading = (Reading){.from = g_strndup(folder, strlen(folder) - strlen(wanted)),
		                     .to = g_strdup(""),
		                     .file = file};
	else if (path_ends_in_path(wanted, folder))
		*reading = (Reading){.from = g_strdup(""),
		                     .to = g_strndup(wanted, strlen(wanted) - strlen(folder)),
		                     .file = file};
	else
		return FALSE;
	reading->is_on_the_side =
		*reading->from && (path_is_on_the_side(reading->from) || path_suggests_test(reading->from));
	return !path_is_pattern(reading->to);
}

static guint count_found(const Catalog *catalog, const Reading *reading, const GPtrArray *anchors)
{
	guint found = 0;

	for (guint i = 0; i < MIN(anchors->len, MAX_ANCHORS); i++) {
		const char *anchor = anchors->pdata[i];
		g_autofree char *path =
			g_str_has_prefix(anchor, reading->to)
				? g_strconcat(reading->from, anchor + strlen(reading->to), NULL)
				: NULL;

		/* What lies outside the folder stays where it is. */
		found += i == reading->anchor || (path && files_get(catalog->all, path)) ||
		         (!*reading->to && files_get(catalog->all, anchor));
	}
	return found;
}

static int compare_readings(const Reading *one, const Reading *other)
{
	if (one->is_on_the_side != other->is_on_the_side)
		return one->is_on_the_side - other->is_on_the_side;
	if (one->found != other->found)
		return (int)other->found - (int)one->found;
	if (one->anchor != other->anchor)
		return (int)one->anchor - (int)other->anchor;
	return (int)(path_depth(one->from) + path_depth(one->to)) -
	       (int)(path_depth(other->from) + path_depth(other->to));
}

/* Leaves `best` empty if no file has an anchor's name. Returns a file that fits as well, or NULL. */
static const File *find_reading(const Catalog *catalog, const GPtrArray *anchors, Reading *best)
{
	g_autoptr(GPtrArray) all = files_list(catalog->all);
	const File *rival = NULL;

	for (guint i = 0; i < MIN(anchors->len, MAX_ANCHORS); i++) {
		EACH (File, file, all) {
			g_auto(Reading) reading = {};

			if (!read_as(file, anchors->pdata[i], &reading) ||
			    !may_stand_for(&catalog->brief, file, anchors->pdata[i]))
				continue;
			reading.anchor = i;
			reading.found = count_found(catalog, &reading, anchors);

			int order = best->file ? compare_readings(&reading, best) : -1;

			if (order == 0 && !g_str_equal(reading.from, best->from))
				rival = file;
			if (order >= 0)
				continue;
			reading_clear(best);
			*best = reading;
			reading = (Reading){};
			rival = NULL;
		}
	}
	return rival;
}

/* What lies outside the folder stays where it is, if there is room. */
static void move_folder(Catalog *catalog, const Reading *reading)
{
	g_autoptr(Files) before = g_steal_pointer(&catalog->all);
	g_autoptr(GHashTable) origins = g_steal_pointer(&catalog->origins);
	g_autoptr(GPtrArray) all = files_list(before);

	catalog->all = files_new();
	catalog->origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	catalog->moved_from = g_strdup(reading->from);
	EACH (File, file, all) {
		if (!g_str_has_prefix(file->path, reading->from))
			continue;

		g_autofree char *path = g_strconcat(reading->to, file->path + strlen(reading->from), NULL);

		catalog_add_own(catalog, path, file, g_hash_table_lookup(origins, file->path));
	}
	EACH (File, file, all) {
		const char *origin = g_hash_table_lookup(origins, file->path);

		if (g_str_has_prefix(file->path, reading->from) || S_ISDIR(file->mode))
			continue;
		if (path_is_taken(catalog->all, file->path)) {
			g_hash_table_insert(catalog->lost, g_strdup(origin),
			                    "it lies outside your project's folder");
			continue;
		}
		catalog_add_own(catalog, file->path, file, origin);
		g_hash_table_add(catalog->outside, g_strdup(file->path));
	}
}

static void stay_in_folder(Catalog *catalog, const char *folder)
{
	g_free(catalog->home);
	catalog->home = g_strdup(folder);
	EACH_KEY (path, catalog->origins)
		if (!g_str_has_prefix(path, folder))
			g_hash_table_add(catalog->outside, g_strdup(path));
}

gboolean files_have_build_file(Files *files, const char *folder)
{
	g_autoptr(GPtrArray) all = files ? files_list(files) : g_ptr_array_new();

	EACH (File, file, all)
		if (path_is_build_file(file->path) && g_str_has_prefix(file->path, folder))
			return TRUE;
	return FALSE;
}

/* Whether the student's own build file lies above the folder, and so counts on the files staying in it. */
static gboolean is_built_from_above(const Catalog *catalog, const char *folder, gboolean is_named)
{
	const Brief *brief = &catalog->brief;
	gboolean is_asked_for = brief->way == BUILT_BY_MAKE || brief->way == BUILT_BY_CMAKE ||
	                        brief_requires_name(brief, "Makefile") ||
	                        brief_requires_name(brief, "CMakeLists.txt");

	if (brief->way == BUILT_PLAINLY || files_have_build_file(brief->provided, "") ||
	    (is_named && !is_asked_for))
		return FALSE;
	return files_have_build_file(catalog->all, "") && !files_have_build_file(catalog->all, folder);
}

/* Moves files only if the staff's paths need that, since a program may count on where its files lie. */
static void follow_reading(Catalog *catalog, const Reading *reading, gboolean is_named)
{
	gboolean must_move = catalog->brief.goes_by_path || (is_named && *reading->to);

	if (!*reading->from && !*reading->to)
		return;
	if (must_move && !(*reading->from && is_built_from_above(catalog, reading->from, is_named)))
		move_folder(catalog, reading);
	else if (is_named)
		stay_in_folder(catalog, reading->from);
}

/* Such files are meant to lie beside the student's. A Makefile or a command may count on any folder. */
static gboolean provides_sources_at_top(const Brief *brief)
{
	g_autoptr(Files) staffs = files_new();

	if (brief->provided)
		files_add_all(staffs, brief->provided);
	if (brief->starter)
		files_add_all(staffs, brief->starter);

	g_autoptr(GPtrArray) all = files_list(staffs);
	gboolean has_source = FALSE;

	EACH (File, file, all) {
		if (language_of_file(file->path) == LANGUAGE_NONE)
			continue;
		if (strchr(file->path, '/'))
			return FALSE;
		has_source = TRUE;
	}
	return has_source && !brief->runs_anything && !files_have_build_file(staffs, "");
}

/* The deepest folder that holds all the sources, but for those on the side. */
static char *folder_of_sources(const Catalog *catalog)
{
	g_autoptr(GPtrArray) all = files_list(catalog->all);
	char *folder = NULL;

	EACH (File, file, all) {
		if (language_of_file(file->path) == LANGUAGE_NONE || path_is_on_the_side(file->path) ||
		    path_suggests_test(file->path))
			continue;
		if (!folder)
			folder = g_strdup(file->path);

		gsize shared = span_common(span_of_text(folder), span_of_text(file->path));

		folder[shared] = '\0';
	}
	if (!folder)
		return g_strdup("");
	folder[path_name(folder) - folder] = '\0';
	return folder;
}

static gboolean find_home(Catalog *catalog, GError **error)
{
	g_autoptr(GPtrArray) named = brief_anchoring_paths(&catalog->brief);
	g_autoptr(GPtrArray) expected = brief_expected_paths(&catalog->brief);
	g_auto(Reading) reading = {};
	const File *rival = find_reading(catalog, named, &reading);

	if (rival && !path_is_pattern(named->pdata[reading.anchor]))
		return catalog_fail_two(catalog, reading.file->path, rival->path, "", error);
	if (reading.file) {
		if (!rival && !path_is_hidden(reading.from) && !path_is_in_backup(reading.from))
			follow_reading(catalog, &reading, TRUE);
		return TRUE;
	}
	rival = find_reading(catalog, expected, &reading);
	if (!reading.file && provides_sources_at_top(&catalog->brief))
		reading = (Reading){.from = folder_of_sources(catalog), .to = g_strdup("")};
	if (reading.from && !rival && !reading.is_on_the_side)
		follow_reading(catalog, &reading, FALSE);
	return TRUE;
}

/* A Java file is named by its class, so it is respelt only if it has that name within. */
static gboolean may_respell(const File *file, const char *path)
{
	g_autofree char *class_name = path_stem(path);

	return language_of_file(path) != LANGUAGE_JAVA ||
	       text_has_name(span_of_bytes(file->content), class_name);
}

static void respell(Catalog *catalog, const char *wanted)
{
	g_autofree char *path = g_strconcat(catalog->home, wanted, NULL);

	if (path_is_pattern(wanted) || files_get(catalog->all, path))
		return;

	g_autoptr(GPtrArray) found = catalog_find(catalog, wanted);
	const File *file = found->len == 1 ? found->pdata[0] : NULL;

	if (file && g_ascii_strcasecmp(file->path, path) == 0 && may_respell(file, path))
		catalog_rename_own(catalog, file, path);
}

/* A file need not lie at its path if nothing looks for it there: a compiler is told where sources are. */
static gboolean check_required(const Catalog *catalog, const char *required, GString *missing, GError **error)
{
	g_autofree char *at_home = g_strconcat(catalog->home, required, NULL);

	if (has_match(catalog->all, at_home) || has_match(catalog->all, required))
		return TRUE;

	g_autoptr(GPtrArray) found = catalog_find(catalog, required);
	gboolean may_lie_elsewhere =
		brief_takes_for_source(&catalog->brief, required) &&
		(!catalog->brief.goes_by_path || path_ends_in(required, ".java " HEADER_ENDINGS));

	if (found->len == 0 || !may_lie_elsewhere) {
		g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", required);
		return TRUE;
	}
	if (found->len == 1)
		return TRUE;

	const File *one = found->pdata[0];
	const File *other = found->pdata[1];

	return catalog_fail_two(catalog, one->path, other->path, "", error);
}

gboolean catalog_place(Catalog *catalog, char **lacked, GError **error)
{
	const Brief *brief = &catalog->brief;
	g_autoptr(GPtrArray) named = brief_named_paths(&catalog->brief);
	g_autoptr(GString) missing = g_string_new(NULL);

	take_upload(catalog);
	catalog_restore_names(catalog);
	if (!find_home(catalog, error))
		return FALSE;
	EACH (char, path, named)
		respell(catalog, path);
	EACH (char, required, brief->wanted->len ? brief->wanted : brief->required)
		if (!check_required(catalog, required, missing, error))
			return FALSE;
	if (missing->len && !brief->wanted->len)
		return catalog_lacks(catalog, missing->str, error);
	if (missing->len)
		*lacked = g_strdup(missing->str);
	return intake_check_tree(catalog->all, error);
}
