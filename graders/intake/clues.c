/* Finds the paths that a grader expects in a submission, and tells them from the paths of its own files. */
#include "graders/intake/clues.h"

#include <string.h>

#define MAX_CLUES 20000
#define MAX_CODE (2 * MIB)
#define MAX_SETTINGS (16 * KIB)
/* As src/main/java has. */
#define NAMES_BEYOND_CHANCE 3

#define BUILD_SCRIPTS "setup.sh dockerfile"
#define JAVA_PROJECTS "pom.xml build.gradle build.gradle.kts"

/* All these patterns read what script_plain_text gives. */
#define STATEMENT "[^;&|\\n]"
#define GAP "[ \\t=(,\"']+(?:f[\"'])?"
#define WORD "[\\w.*+/" SUBMISSION_MARK VARIABLE_MARK "-]+"

static const char makes[] =
	"(?<![\\w-])(?:(?:mkdir|makedirs|zip |tar -?[a-z]*c[a-z]* )" STATEMENT "*|-o" GAP WORD ")";
/* The sources, and then the destination. */
static const char copies[] = "(?|\\b((?:cp|mv|rsync|ln|git clone) " STATEMENT "*?) [ \"']*+(" WORD
			     ")[\"']?(?: +\\d?>+ ?\\S*)*\\s*?(?:$|[;&|),])"
			     "|(" COPYING_CALL "[^,\\n]*), (?:f?[\"'])?(" WORD "))";
/* Sources that may be the student's, and those that may be a folder. */
static const char students_sources[] = "^\\w+\\(|[*" SUBMISSION_MARK VARIABLE_MARK "]|\\bsubmission\\b";
static const char folder_sources[] = "^(cp -\\w*[rRa]|rsync|ln|git|mv [^.]*$)";
/* All of the submission, as a copy's source. What a call copies as a tree may be that too. */
#define WHOLE                                                                                                \
	"(?:" SUBMISSION_MARK "(?:/[*.][\\w.*]*|/)?|(?<=tree\\(|link\\(|Sync\\()" VARIABLE_MARK              \
	")(?=[\\s\"',)]|$)"
static const char copying_statements[] =
	"(?<![^;&|\\n])(?=" STATEMENT "*?(?:\\b(?:cp|mv|rsync|ln|install) |" COPYING_CALL "))" STATEMENT
	"*?" WHOLE "(" STATEMENT "*)";
/* A word, and the command before it where that says what the word is. */
static const char words[] =
	"(?:(?<![\\w-])(?:(?<entered>cd|pushd|chdir|cwd|-C)"
	"|(?<listed>find|ls|isdir|listdir|scandir|walk|copytree|cp -\\w+|-[dIS]|-cp|-classpath|-sourcepath)"
	"|(?<module>import|import_module|__import__|-m|require|from(?= [\"']))|(?<member>import_member))" GAP
	")?(?<word>" WORD ")";

typedef GHashTable Names;

typedef struct {
	Clues *clues;
	Names *noted; /* the clues so far, as text */
	gboolean is_cut_short;
	Names *held;            /* the names at the top of the grader's folder */
	Names *made;            /* those that it creates */
	Names *filled;          /* the folders that it copies the student's files into */
	gboolean merges;        /* it copies the submission over its own folder */
	gboolean picks_by_name; /* it takes files from the top of the submission, by names that it holds
	                           elsewhere */
	gboolean renames;       /* it puts the submission in a folder whose name is unknown */
	gboolean runs_make, unpacks;
} Reading;

static gboolean holds(const char *text, const char *pattern)
{
	return g_regex_match(script_regex(pattern), text, 0, NULL);
}

static Names *names_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void names_add_all(Names *names, const char *text)
{
	g_auto(GStrv) all = g_strsplit_set(text, " \t\n/\"'(),;", -1);

	for (char **name = all; *name; name++)
		g_hash_table_add(names, g_strdup(*name));
}

static void clue_free(gpointer data)
{
	Clue *clue = data;

	g_free(clue->pattern);
	g_free(clue->module_file);
	g_free(clue->member);
	g_free(clue);
}

/* Returns NULL if it is not added. */
static Clue *add_clue(Reading *reading, const char *path, const char *ending, Weight weight,
                      gboolean may_keep)
{
	if (reading->clues->paths->len == MAX_CLUES) {
		reading->is_cut_short = TRUE;
		return NULL;
	}
	if (!g_hash_table_add(reading->noted, g_strdup_printf("%d%d%s%s", weight, may_keep, path, ending)))
		return NULL;

	Clue *clue = g_new(Clue, 1);

	*clue = (Clue){.pattern = g_strconcat(path, ending, NULL), .weight = weight, .may_keep = may_keep};
	g_strdelimit(clue->pattern, VARIABLE_MARK, '*');
	g_ptr_array_add(reading->clues->paths, clue);
	return clue;
}

/* What the grader has of its own. */

static void note_copies(Reading *reading, const char *text)
{
	GRegex *regex = script_regex(copies);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *sources = g_match_info_fetch(match, 1);
		g_autofree char *destination = g_match_info_fetch(match, 2);
		g_auto(GStrv) folders = g_strsplit(destination, "/", -1);
		g_autoptr(GHashTable) copied = names_new();

		names_add_all(copied, sources);
		for (char **folder = folders; *folder; folder++) {
			gboolean is_last = !folder[1];

			if (g_hash_table_contains(copied, *folder))
				continue;
			if (holds(sources, students_sources))
				g_hash_table_add(reading->filled, g_strdup(*folder));
			else if (is_last && holds(sources, folder_sources))
				g_hash_table_add(reading->made, g_strdup(*folder));
		}
		if (holds(destination, "^(\\.|source)(/\\.?)*$") &&
		    holds(sources, SUBMISSION_MARK "/[*.]?\"?$"))
			reading->merges = TRUE;
	}
}

/* However such a statement is written, any name in it may be where the submission goes. */
static void note_whole_copies(Reading *reading, const char *text)
{
	GRegex *regex = script_regex(copying_statements);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *statement = g_match_info_fetch(match, 0);
		g_autofree char *after_source = g_match_info_fetch(match, 1);

		names_add_all(reading->filled, statement);
		if (holds(after_source, "^[^>]*" VARIABLE_MARK "/?(?![\\w./-])"))
			reading->renames = TRUE;
	}
}

static gboolean note_made(const GMatchInfo *match, GString *result, gpointer made)
{
	g_autofree char *statement = g_match_info_fetch(match, 0);

	names_add_all(made, statement);
	return FALSE;
}

/* Returns the text less the statements that create something, which are no clues. */
static char *note_own(Reading *reading, const File *file)
{
	g_autofree char *text = script_plain_text(file);
	GRegex *regex = script_regex(makes);
	char *rest = g_regex_replace_eval(regex, text, -1, 0, 0, note_made, reading->made, NULL);

	note_copies(reading, text);
	note_whole_copies(reading, text);
	reading->picks_by_name |= holds(text, SUBMISSION_MARK "/" VARIABLE_MARK "|check_submitted_files");
	reading->runs_make |= holds(text, "\\bc?make\\b");
	reading->unpacks |= holds(text, "(?<![\\w.])(tar|unzip|7z|jar|tarfile|zipfile)\\b|unpack_archive");
	return rest ? rest : g_strdup("");
}

/* Whether a path that may start anywhere can be taken for one in the submission. */
static gboolean may_be_students(const Reading *reading, const char *path)
{
	g_autofree char *first = g_strndup(path, strcspn(path, "/"));
	guint names = path_depth(path) + 1;

	if (g_hash_table_contains(reading->filled, first))
		return FALSE;
	if (names >= NAMES_BEYOND_CHANCE)
		return TRUE;
	if (reading->renames || g_hash_table_contains(reading->made, first))
		return FALSE;
	return !g_hash_table_contains(reading->held, first) || (reading->merges && names > 1);
}

/* What the grader names. */

static void note_module(Reading *reading, const char *name)
{
	g_autofree char *path = g_strdelimit(g_strdup(name), ".", '/');
	/* A single name may also be a library's. */
	Weight weight = strchr(path, '/') ? WEIGHT_NEEDED : WEIGHT_NAMED;
	gboolean may_keep = may_be_students(reading, path);

	add_clue(reading, path, ".py", weight, may_keep);
	add_clue(reading, path, ".java", weight, may_keep);
	add_clue(reading, path, "/*.py", weight, may_keep);
}

/* `name` is `module.member`. */
static void note_member(Reading *reading, const char *name)
{
	const char *dot = strrchr(name, '.');

	if (!dot || !dot[1])
		return;

	g_autofree char *path = g_strdelimit(g_strdup(name), ".", '/');
	static const char *const endings[] = {".py", "/*.py", NULL};

	for (const char *const *ending = endings; *ending; ending++) {
		Clue *clue = add_clue(reading, path, *ending, WEIGHT_NEEDED, may_be_students(reading, path));

		if (!clue)
			continue;
		clue->module_file = g_strdup_printf("%.*s.py", (int)(dot - name), path);
		clue->member = g_strdup(dot + 1);
	}
}

static void note_archive(Reading *reading, const char *name)
{
	if (g_hash_table_contains(reading->held, name) || g_hash_table_contains(reading->made, name))
		return;
	if (reading->unpacks && !strstr(name, VARIABLE_MARK))
		g_ptr_array_add(reading->clues->archives, g_strdup(name));
}

typedef enum { USE_UNKNOWN, USE_LISTED, USE_ENTERED } Use;

static void note_in_submission(Reading *reading, const char *path, Use use)
{
	gboolean may_be_program = use == USE_UNKNOWN && !strpbrk(path, "./");

	if (!may_be_program)
		add_clue(reading, path, "", WEIGHT_CERTAIN, TRUE);
	else if (!g_hash_table_contains(reading->made, path))
		add_clue(reading, path, "", reading->runs_make ? WEIGHT_NAMED : WEIGHT_CERTAIN, TRUE);
}

static void note_relative(Reading *reading, const char *path, Use use)
{
	gboolean is_needed = use == USE_ENTERED || path_depth(path) + 1 >= NAMES_BEYOND_CHANCE;

	if (reading->picks_by_name && use == USE_UNKNOWN && path_depth(path) == 0)
		is_needed = TRUE;
	if (g_str_has_suffix(path, ".o")) {
		g_autofree char *stem = g_strndup(path, strlen(path) - strlen("o"));

		add_clue(reading, stem, "c*", WEIGHT_NAMED, may_be_students(reading, path));
	} else {
		add_clue(reading, path, "", is_needed ? WEIGHT_NEEDED : WEIGHT_NAMED,
		         may_be_students(reading, path));
	}
}

static void note_bare_word(Reading *reading, const char *word)
{
	if (g_str_equal(word, "make") || g_str_equal(word, "Makefile"))
		add_clue(reading, "Makefile", "", WEIGHT_NAMED, FALSE);
	else if (g_str_equal(word, "cmake"))
		add_clue(reading, "CMakeLists.txt", "", WEIGHT_NAMED, FALSE);
	else if (g_str_equal(word, "mvn") || g_str_equal(word, "gradle") || g_str_equal(word, "gradlew"))
		add_clue(reading, "src/main/*", "", WEIGHT_NAMED, may_be_students(reading, "src/main/*"));
}

static void note_word(Reading *reading, char *word, Use use)
{
	gboolean in_submission = g_str_has_prefix(word, SUBMISSION_MARK "/");
	gboolean after_variable = g_str_has_prefix(word, VARIABLE_MARK "/");
	char *path = in_submission || after_variable ? word + 2 : word;
	char *any_depth = strstr(path, "**");

	if (path_ends_in(path, ARCHIVE_ENDINGS)) {
		note_archive(reading, path_name(path));
		return;
	}
	if (any_depth)
		*any_depth = '\0';
	while (g_str_has_prefix(path, "./") || g_str_has_prefix(path, "../"))
		path = strchr(path, '/') + 1;
	if (g_str_has_suffix(path, "/") || g_str_has_suffix(path, "/.")) {
		*strrchr(path, '/') = '\0';
		use = MAX(use, USE_LISTED);
	}
	if (in_submission && use == USE_ENTERED && g_str_equal(path, "*"))
		reading->clues->enters_any_folder = TRUE;
	/* A first name that is all wildcards fits any upload. */
	if (strspn(path, "*." VARIABLE_MARK) == strcspn(path, "/"))
		return;

	if (in_submission)
		note_in_submission(reading, path, use);
	else if (use != USE_UNKNOWN || after_variable || strpbrk(path, "./"))
		note_relative(reading, path, use);
	else
		note_bare_word(reading, path);
}

/* JavaScript imports a file by its path, with or without the ending. */
static void note_imported_path(Reading *reading, char *word)
{
	static const char *const endings[] = {".js", ".ts", "/index.js", NULL};

	if (strchr(path_name(word), '.')) {
		note_word(reading, word, USE_UNKNOWN);
		return;
	}
	for (const char *const *ending = endings; *ending; ending++) {
		g_autofree char *path = g_strconcat(word, *ending, NULL);

		note_word(reading, path, USE_UNKNOWN);
	}
}

static gboolean has_group(const GMatchInfo *match, const char *name)
{
	g_autofree char *text = g_match_info_fetch_named(match, name);

	return text && *text;
}

static void note_words(Reading *reading, const char *text)
{
	GRegex *regex = script_regex(words);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *word = g_match_info_fetch_named(match, "word");

		if (has_group(match, "module") && !strchr(word, '/'))
			note_module(reading, word);
		else if (has_group(match, "module"))
			note_imported_path(reading, word);
		else if (has_group(match, "member"))
			note_member(reading, word);
		else if (has_group(match, "entered"))
			note_word(reading, word, USE_ENTERED);
		else
			note_word(reading, word, has_group(match, "listed") ? USE_LISTED : USE_UNKNOWN);
	}
}

static void note_tree(Reading *reading, const File *file)
{
	g_autofree char *folder = g_path_get_dirname(file->path);

	if (path_ends_in(file->path, JAVA_PROJECTS))
		note_bare_word(reading, "mvn");
	if (holds(file->path, "^(?i:solutions?|reference|starter|skeleton|template)/.+/")) {
		const char *inside = strchr(file->path, '/') + 1;

		add_clue(reading, inside, "", WEIGHT_RESEMBLES, may_be_students(reading, inside));
	}
	if (path_depth(folder) + 1 >= NAMES_BEYOND_CHANCE)
		add_clue(reading, folder, "", WEIGHT_RESEMBLES, may_be_students(reading, folder));
}

static gboolean is_code(const File *file)
{
	gsize size;
	const char *text = bytes_text(file->content, &size);

	if (!S_ISREG(file->mode) || size > CLUES_MAX_FILE || memchr(text, '\0', size))
		return FALSE;
	/* Other JSON is the tests' data. */
	if (path_ends_in(file->path, ".json"))
		return size <= MAX_SETTINGS && path_depth(file->path) <= 1;
	return path_ends_in(file->path, CLUES_ENDINGS) || (size > 2 && memcmp(text, "#!", 2) == 0);
}

static int by_depth(gconstpointer first, gconstpointer second)
{
	const File *a = *(const File *const *)first, *b = *(const File *const *)second;

	return (int)path_depth(a->path) - (int)path_depth(b->path);
}

/* Notes what is the grader's own, and returns the texts that may name what is the student's. */
static GPtrArray *read_code(Reading *reading, const GPtrArray *files)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
	gsize total = 0;

	EACH (File, file, files) {
		g_hash_table_add(reading->held, g_strndup(file->path, strcspn(file->path, "/")));
		g_hash_table_add(reading->held, g_strndup(file->path, strcspn(file->path, "/.")));
		if (!is_code(file))
			continue;
		total += g_bytes_get_size(file->content);
		if (total > MAX_CODE) {
			reading->is_cut_short = TRUE;
		} else if (path_ends_in(file->path, BUILD_SCRIPTS)) {
			/* These never see a submission, so all that they name is the grader's. */
			g_autofree char *text = script_plain_text(file);

			names_add_all(reading->held, text);
		} else {
			g_ptr_array_add(texts, note_own(reading, file));
		}
	}
	return texts;
}

static Clues *clues_new(void)
{
	Clues *clues = g_new0(Clues, 1);

	clues->paths = g_ptr_array_new_with_free_func(clue_free);
	clues->archives = g_ptr_array_new_with_free_func(g_free);
	return clues;
}

Clues *clues_of_paths(const GPtrArray *paths)
{
	g_autoptr(GHashTable) noted = names_new();
	Reading reading = {.clues = clues_new(), .noted = noted};

	EACH (char, path, paths)
		add_clue(&reading, path, "", WEIGHT_CERTAIN, TRUE);
	return reading.clues;
}

Clues *clues_of_grader(Files *files, Files *solution)
{
	g_autoptr(GPtrArray) all = files_list(files);
	g_autoptr(GPtrArray) solved = solution ? files_list(solution) : g_ptr_array_new();
	g_autoptr(GHashTable) noted = names_new(), held = names_new(), made = names_new(),
			      filled = names_new();
	Clues *clues = clues_new();
	Reading reading = {.clues = clues, .noted = noted, .held = held, .made = made, .filled = filled};

	/* What is left unread of a large grader is then the libraries that it brings. */
	g_ptr_array_sort(all, by_depth);

	g_autoptr(GPtrArray) texts = read_code(&reading, all);

	EACH (File, file, solved)
		if (!S_ISDIR(file->mode))
			add_clue(&reading, file->path, "", WEIGHT_CERTAIN, TRUE);
	EACH (char, text, texts)
		note_words(&reading, text);
	EACH (File, file, all)
		note_tree(&reading, file);
	/* A clue against keeping a folder may have been missed. */
	if (reading.is_cut_short)
		EACH (Clue, clue, clues->paths)
			clue->may_keep &= clue->weight >= WEIGHT_NEEDED;
	return clues;
}

void clues_free(Clues *clues)
{
	g_ptr_array_unref(clues->paths);
	g_ptr_array_unref(clues->archives);
	g_free(clues);
}
