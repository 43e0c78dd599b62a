/*
 * Where letter case does not count, as on a student's laptop, Main.PY is main.py. A source file gets the
 * spelling by which the submission's own includes and build files know it or, if they never name it, that of
 * the staff's code.
 */
#include "graders/intake/intake.h"

#include <string.h>

#define MAX_SEARCHED MIB
#define ENDINGS "o|c|h|cc|cpp|cxx|hpp|hh|s|asm|ino|py|js|mjs|cjs|sh|rs|go|html|css"
#define COMPILED_ENDINGS ".c .cc .cpp .cxx .s"
#define BUILD_FILES "makefile .mk cmakelists.txt .cmake .sh package.json .toml"
#define STAFF_CODE SOURCE_ENDINGS " .yaml .yml assignment.json"

/* A file's name, or else a module's. */
static const char any_name[] =
	"(?<![\\w.-])([\\w-][\\w.-]{0,254}\\.(?i:" ENDINGS ")|(?i:makefile|cmakelists\\.txt))(?![\\w.-])"
	"|^[ \\t]*(?:from|import)[ \\t]+(\\w+)";
/* Not a comment, which often has the file's own name as the student wrote it. */
static const char used_name[] =
	"^[ \\t]*#[ \\t]*include[ \\t]*\"(?:[^\"\\n]*/)?([^\"/\\n]+)\"|^[ \\t]*(?:from|import)[ \\t]+(\\w+)";

static const char *const tools_own[] = {"Makefile", "CMakeLists.txt", "package.json", "pyproject.toml"};

static GRegex *compiled(const char *pattern, GRegex **kept)
{
	if (!*kept)
		*kept = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL);
	return *kept;
}

/*
 * Takes `name`. The table has two kinds of key. "Main.py" says that this spelling has been seen. "/main.py"
 * leads from the name in lower case to its one spelling, or to NULL if there are several.
 */
static void learn(Spellings *spellings, char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	char *key = g_strconcat("/", lower, NULL);

	if (g_hash_table_contains(spellings, name)) {
		g_free(name);
		g_free(key);
		return;
	}
	g_hash_table_insert(spellings, key, g_hash_table_contains(spellings, key) ? NULL : name);
	g_hash_table_insert(spellings, name, name);
}

static Spellings *spellings_in(Files *files, gboolean are_staffs)
{
	static GRegex *any, *used;
	Spellings *spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all) {
		g_autoptr(GMatchInfo) match = NULL;
		gsize size;
		const char *text = bytes_text(file->content, &size);

		if (!S_ISREG(file->mode) || size > MAX_SEARCHED ||
		    !path_ends_in(file->path, are_staffs ? STAFF_CODE : SOURCE_ENDINGS))
			continue;
		if (are_staffs)
			learn(spellings, g_strdup(path_name(file->path)));

		gboolean any_name_counts = are_staffs || path_ends_in(file->path, BUILD_FILES);
		const GRegex *names = any_name_counts ? compiled(any_name, &any) : compiled(used_name, &used);

		for (g_regex_match_full(names, text, (gssize)size, 0, 0, &match, NULL);
		     g_match_info_matches(match); g_match_info_next(match, NULL)) {
			g_autofree char *module = g_match_info_fetch(match, 2);

			learn(spellings, module && *module ? g_strconcat(module, ".py", NULL)
			                                   : g_match_info_fetch(match, 1));
		}
	}
	return spellings;
}

Spellings *spellings_of_staff(Files *files)
{
	return spellings_in(files, TRUE);
}

static const char *spelling_of(const char *name, Spellings *own, Spellings *staffs)
{
	g_autofree char *lower = g_ascii_strdown(name, -1), *key = g_strconcat("/", lower, NULL);
	Spellings *authority = g_hash_table_contains(own, key) ? own : staffs;

	return authority ? g_hash_table_lookup(authority, key) : NULL;
}

static char *respell(const char *name, Spellings *own, Spellings *staffs)
{
	/* A Java file is named by its class. */
	if (!path_ends_in(name, SOURCE_ENDINGS) || path_ends_in(name, ".java"))
		return g_strdup(name);

	const char *better = spelling_of(name, own, staffs), *ending = strrchr(name, '.');

	for (gsize i = 0; !better && i < G_N_ELEMENTS(tools_own); i++)
		if (g_ascii_strcasecmp(name, tools_own[i]) == 0 && !g_str_equal(name, "makefile"))
			better = tools_own[i];
	if (better || !path_ends_in(name, COMPILED_ENDINGS))
		return g_strdup(better ? better : name);

	/* A Makefile may name only the object that is made of it. */
	int stem = (int)(ending - name);
	g_autofree char *object = g_strdup_printf("%.*s.o", stem, name);

	better = spelling_of(object, own, NULL);
	return g_strdup_printf("%.*s%s", stem, better ? better : name, ending);
}

Files *intake_respell(Files *files, Spellings *staffs)
{
	g_autoptr(Spellings) own = spellings_in(files, FALSE);
	g_autoptr(GPtrArray) all = files_list(files);
	g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Files *respelt = files_new();

	EACH (File, file, all) {
		char *lower = g_ascii_strdown(file->path, -1);

		g_hash_table_insert(counts, lower, g_hash_table_contains(counts, lower) ? "several" : NULL);
	}
	EACH (File, file, all) {
		const char *name = path_name(file->path);
		g_autofree char *lower = g_ascii_strdown(file->path, -1);
		/* Two that differ only in case come from a system on which it counts. */
		g_autofree char *better = S_ISREG(file->mode) && !g_hash_table_lookup(counts, lower)
		                                  ? respell(name, own, staffs)
		                                  : g_strdup(name);
		g_autofree char *path =
			g_strdup_printf("%.*s%s", (int)(name - file->path), file->path, better);

		files_add(respelt, path, file->mode, file->content);
	}
	if (intake_check_tree(respelt, NULL))
		return respelt;
	g_tree_unref(respelt);
	return g_tree_ref(files);
}
