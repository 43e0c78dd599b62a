#include "graders/formats/autolab/lab.h"

#include "config/lib/span.h"

#include <string.h>

#define LAB_FOLDER "autograde"
/* What Autolab gives a new autograder. */
#define USUAL_TIMEOUT_SECONDS 180
#define MAX_TIMEOUT_SECONDS 86400ULL

void lab_free(Lab *lab)
{
	g_clear_pointer(&lab->unpacked, g_tree_unref);
	g_bytes_unref(lab->makefile);
	g_bytes_unref(lab->archive);
	g_free(lab->handin);
	json_decref(lab->problems);
	json_decref(lab->columns);
	g_free(lab);
}

static char *text_of(GBytes *content)
{
	Span text = span_of_bytes(content);

	return g_strndup(text.start, span_size(text));
}

/* Autolab names it after the lab, so it is known by its `general` section. Leaves NULL if there is none. */
static gboolean find_settings(Files *files, Yaml **settings, GError **error)
{
	g_autoptr(GPtrArray) candidates = files_glob(files, "*.y*ml");

	EACH (File, file, candidates) {
		g_autofree char *text = text_of(file->content);

		if (!g_regex_match_simple("^\\W*general\\W*:", text, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
			continue;
		if (*settings)
			return fail(error, FAULT_GRADER, "both %s and %s describe the lab; keep one",
			            (*settings)->file, file->path);
		*settings = yaml_parse(file->path, file->content, error);
		if (!*settings)
			return FALSE;
	}
	return TRUE;
}

static gboolean read_problems(Lab *lab, const Yaml *problems, GError **error)
{
	for (guint i = 0; problems && problems->kind == YAML_LIST && i < yaml_count(problems); i++) {
		const Yaml *problem = yaml_at(problems, i);
		const Yaml *name = yaml_get(problem, "name");
		const Yaml *points = yaml_get(problem, "max_score");
		double most;

		if (!name || !name->text || !points)
			return yaml_fail(problem, error, "a problem needs a 'name' and a 'max_score'");
		if (!field_number.read(points, &most, error))
			return FALSE;
		if (most > MAX_POINTS)
			return yaml_fail(points, error, "points can be 1000000 at most");
		json_object_set_new(lab->problems, name->text, json_real(most));
		lab->problems_are_declared = TRUE;
	}
	return TRUE;
}

static gboolean read_settings(Lab *lab, const Yaml *settings, GError **error)
{
	const Yaml *handin = yaml_get(yaml_get(settings, "general"), "handin_filename");
	const Yaml *timeout = yaml_get(yaml_get(settings, "autograder"), "autograde_timeout");
	const Yaml *release = yaml_get(yaml_get(settings, "autograder"), "release_score");
	const Yaml *columns = yaml_get(yaml_get(settings, "scoreboard"), "colspec");

	if (timeout && !field_count.read(timeout, &lab->timeout_seconds, error))
		return FALSE;
	if (lab->timeout_seconds > MAX_TIMEOUT_SECONDS)
		return yaml_fail(timeout, error, "the timeout can be a day at most");
	if (release && release->size && !field_flag.read(release, &lab->releases_score, error))
		return FALSE;
	if (columns && columns->text) {
		json_auto_t *specification = json_loads(columns->text, 0, NULL);

		lab->columns = json_incref(json_object_get(specification, "scoreboard"));
	}
	if (handin && handin->size) {
		lab->handin = intake_clean_path(handin->text, NULL);
		if (!lab->handin || !*lab->handin || path_depth(lab->handin) > 0)
			return yaml_fail(handin, error, "'%s' is no name for a file", handin->text);
	}
	return read_problems(lab, yaml_get(settings, "problems"), error);
}

/* The first file that the Makefile copies or unpacks, and that the staff have not brought. */
static char *handin_of_makefile(const Lab *lab)
{
	g_autofree char *text = text_of(lab->makefile);
	g_autoptr(GRegex) use = g_regex_new(
		"^\\t[^#\\n]*?\\b(?:cp|mv|unzip|tar\\h+-?\\w+)\\h+(?:-\\S+\\h+)*(?:\\./)?([\\w-]+\\.[\\w.]+)(?![^\\s;)])",
		G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *also_staffs = NULL;

	/* Several commands may share a line. */
	g_autoptr(GString) lines = g_string_new(text);

	g_string_replace(lines, ";", "\n\t", 0);
	g_string_replace(lines, "&&", "\n\t", 0);
	for (g_regex_match(use, lines->str, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);

		if (g_str_equal(name, LAB_ARCHIVE))
			continue;
		if (!files_get(lab->unpacked, name))
			return g_steal_pointer(&name);
		if (!also_staffs)
			also_staffs = g_steal_pointer(&name);
	}
	return g_steal_pointer(&also_staffs);
}

/* The hand-in is unpacked where make runs, so any word of a recipe may be a path in it, up to a `cd`. */
static Clues *find_clues(const Lab *lab)
{
	g_autofree char *text = text_of(lab->makefile);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	for (char **line = lines; *line; line++) {
		if (**line != '\t')
			continue;

		g_auto(GStrv) words = g_regex_split_simple("[\\s;&|()'\"@]+(?:\\./)?", *line, G_REGEX_RAW, 0);

		for (gsize i = 1; words[i] && (i < 2 || !g_str_equal(words[i - 2], "cd")); i++)
			if (*words[i])
				g_ptr_array_add(paths, g_strdup(words[i]));
	}
	return clues_of_paths(paths);
}

static gboolean add_reference_at(Assignment *assignment, const char *path)
{
	const File *file = files_get(assignment->files, path);

	if (!file)
		return FALSE;

	g_autoptr(Files) files = files_below(assignment->files, path);

	if (S_ISREG(file->mode))
		files_add(files, path_name(path), file->mode, file->content);

	g_autoptr(GBytes) packed = files_pack(files, NULL);
	Upload upload = {.name = "reference.tar", .content = packed};
	Files *tidied =
		packed ? intake_submission(assignment->sandbox, &upload, assignment->clues, NULL) : NULL;

	if (tidied)
		assignment_add_sample(assignment, path, tidied, "a score");
	return tidied != NULL;
}

/* Autolab has no place for one, so these are the places that its examples use. */
static void add_reference(Assignment *assignment, const Lab *lab)
{
	const char *ending = strchr(lab->handin, '.');
	g_autofree char *named_solution = g_strconcat("solution", ending, NULL);
	g_autofree char *in_sources = g_strconcat("src/", lab->handin, NULL);
	const char *const places[] = {"solution", named_solution, in_sources, lab->handin};

	for (gsize i = 0; i < G_N_ELEMENTS(places); i++)
		if (add_reference_at(assignment, places[i]))
			return;
}

/* A folder is easier to keep in version control, so it may stand in for the archive. */
static gboolean pack_archive(Lab *lab, Files *files, GError **error)
{
	g_autoptr(Files) below = files_below(files, LAB_FOLDER);

	if (g_tree_nnodes(below) == 0)
		return fail(error, FAULT_GRADER,
		            "the lab has no " LAB_ARCHIVE ", nor a folder " LAB_FOLDER " to make it from");
	lab->unpacked = files_new();
	files_add_below(lab->unpacked, LAB_FOLDER, below);
	lab->archive = files_pack(lab->unpacked, error);
	return lab->archive != NULL;
}

static gboolean read_archive(Lab *lab, const Assignment *assignment, GError **error)
{
	const File *archive = files_get(assignment->files, LAB_ARCHIVE);
	g_autoptr(GError) cause = NULL;

	if (!archive)
		return pack_archive(lab, assignment->files, error);
	lab->archive = g_bytes_ref(archive->content);
	lab->unpacked = intake_unpack(assignment->sandbox, lab->archive, ASSIGNMENT_MAX_SIZE, &cause);
	if (lab->unpacked)
		return TRUE;
	return fail(error, fault_of(cause) == FAULT_SERVICE ? FAULT_SERVICE : FAULT_GRADER,
	            LAB_ARCHIVE ": %s", cause->message);
}

Lab *lab_read(Assignment *assignment, const File *makefile, GError **error)
{
	g_autoptr(Lab) lab = g_new(Lab, 1);
	g_autoptr(Yaml) settings = NULL;

	*lab = (Lab){.makefile = g_bytes_ref(makefile->content),
	             .timeout_seconds = USUAL_TIMEOUT_SECONDS,
	             .releases_score = TRUE,
	             .problems = json_object()};
	if (!read_archive(lab, assignment, error) || !find_settings(assignment->files, &settings, error) ||
	    !read_settings(lab, settings, error))
		return NULL;
	if (!lab->handin)
		lab->handin = handin_of_makefile(lab);
	if (!lab->handin) {
		fail(error, FAULT_GRADER,
		     "nothing says what students hand in; add the lab's .yml from Autolab, or a lab.yml with "
		     "general: {handin_filename: NAME}");
		return NULL;
	}
	assignment->clues = find_clues(lab);
	add_reference(assignment, lab);
	return g_steal_pointer(&lab);
}

void lab_warn(const Assignment *assignment, GString *log)
{
	static const char *const hooks[] = {"autogradeInputFiles", "parseAutoresult",
	                                    "modifySubmissionScores", "raw_score"};
	g_autoptr(GPtrArray) scripts = files_glob(assignment->files, "*.rb");
	const Lab *lab = assignment->state;

	if (!lab->problems_are_declared && assignment->options.max_score == 0)
		g_string_append(
			log,
			"note    no .yml lists the problems, so each is worth what the reference solution gets\n");
	EACH (File, script, scripts) {
		g_autofree char *text = text_of(script->content);

		for (gsize i = 0; i < G_N_ELEMENTS(hooks); i++) {
			g_autofree char *definition = g_strdup_printf("^\\s*def\\s+%s\\b", hooks[i]);

			if (g_regex_match_simple(definition, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
				g_string_append_printf(
					log,
					"warning %s: %s is not run, so scores may differ from Autolab's\n",
					script->path, hooks[i]);
		}
	}
}
