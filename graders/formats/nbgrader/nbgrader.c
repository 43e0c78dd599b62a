/*
 * The format of nbgrader's source notebooks. A notebook runs once without the hidden tests, for what the
 * student is shown, and once with them. So no message of the first run can give one away.
 */
#include "graders/formats/format.h"
#include "graders/formats/nbgrader/sheet.h"
#include "graders/suite/cells.h"
#include "graders/suite/result.h"

#include <string.h>

/* The runner makes a module of this name, which must hide none that a cell imports. */
#define RUN_AS "_notebook.ipynb"
#define HIDDEN_VISIBILITY VISIBLE_AFTER_PUBLISHED
#define MAX_CELLS_SHOWN 3
#define CREDIT_LEAD "raised StopIteration: "

/* A cell gets a sixth of the time, which makes nbgrader's 30 s. */
static const Limits default_limits = {.cpu_ms = 180000,
                                      .wall_ms = 180000,
                                      .memory = 2 * GIB,
                                      .processes = 256,
                                      .output = 8 * MIB,
                                      .disk = 512 * MIB};

typedef struct {
	GPtrArray *sheets;
	Files *supporting; /* the folder's other files, which replace the student's */
	Points points, points_by_hand;
} ProblemSet;

/* One run of one notebook. */
typedef struct {
	Merged merged;
	CellsRun cells;
} Sitting;

static void sitting_clear(Sitting *sitting)
{
	merged_clear(&sitting->merged);
	cells_run_clear(&sitting->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sitting, sitting_clear)

typedef struct {
	const ProblemSet *set;
	const Job *job;
	Container *container;
	Layer files;
	Limits limits;
	json_t *tests, *graded;
	gboolean is_pending;
} Grading;

static gboolean sit(const Grading *grading, const Sheet *sheet, const Notebook *own, gboolean with_hidden,
                    Sitting *sitting, GError **error)
{
	sheet_merge(sheet, own, with_hidden, &sitting->merged);
	return cells_run(grading->container, grading->files, sitting->merged.notebook, RUN_AS,
	                 &grading->limits, &sitting->cells, error);
}

/* The student's cells that failed before the test, since one of them is usually why it did. */
static void show_failed_cells(const Sitting *sitting, const Cell *test, Result *result)
{
	g_autoptr(GString) text = g_string_new(NULL);
	guint count = 0;

	EACH (Cell, cell, sitting->merged.notebook) {
		const char *trouble = cell_trouble(&sitting->cells, cell);

		if (cell == test || count == MAX_CELLS_SHOWN)
			break;
		if (!trouble || cell->number > sitting->merged.last_own)
			continue;
		g_string_append_printf(text, "Cell %u %s\n", cell->number, trouble);
		count++;
	}
	result_show(result, "Earlier cells that failed", text->str, text->len);
}

static void explain_trouble(const char *trouble, Result *result)
{
	g_autoptr(GString) text = g_string_new(trouble);

	g_string_replace(text, CREDIT_VARIABLE " = ", "", 0);
	if (!trouble)
		result_fail(result, VERDICT_RUNTIME_ERROR, "The notebook ended before it came to this test.");
	else if (g_str_has_prefix(trouble, "raised NotImplementedError"))
		result_fail(
			result, VERDICT_WRONG_OUTPUT,
			"This is not written yet. Put your code in place of `raise NotImplementedError()`.");
	else if (g_str_has_prefix(trouble, "raised AssertionError"))
		result_fail(result, VERDICT_WRONG_OUTPUT,
		            "Your code does not give what this test expects. The test %s", text->str);
	else
		result_fail(result,
		            g_str_has_prefix(trouble, "was st") ? VERDICT_TIME_LIMIT : VERDICT_RUNTIME_ERROR,
		            "With your code, this test %s", text->str);
}

/* For a test that ran to its end. Any value but a number from 0 to its points gives them all. */
static Points credit_of(const Sitting *sitting, const SheetCell *test)
{
	const Cell *teller = g_hash_table_lookup(sitting->merged.credits, test);
	const char *told = teller ? cell_trouble(&sitting->cells, teller) : NULL;

	if (!told || !g_str_has_prefix(told, CREDIT_LEAD))
		return test->points;

	const char *value = told + strlen(CREDIT_LEAD);
	char *rest;
	double number = g_ascii_strtod(value, &rest);

	if (rest == value || *rest != '\n' || !(number >= 0 && number <= MAX_POINTS))
		return test->points;
	return MIN(points_from_double(number), test->points);
}

/* Returns the score. */
static Points judge(const Sitting *sitting, const SheetCell *test, Result *result)
{
	const Cell *cell = g_hash_table_lookup(sitting->merged.tests, test);

	if (!cell_passed(&sitting->cells, cell)) {
		explain_trouble(cell_trouble(&sitting->cells, cell), result);
		show_failed_cells(sitting, cell, result);
		return 0;
	}

	Points credit = credit_of(sitting, test);

	if (credit < test->points)
		result_fail(result, VERDICT_WRONG_OUTPUT, "This test gave your code %s of its points.",
		            credit > 0 ? "only some" : "none");
	return credit;
}

typedef struct {
	const Sheet *sheet;
	const SheetCell *cell;
	gboolean is_hidden;
} Entry;

static void add_entry(Grading *grading, Entry entry, const Result *result, Points score)
{
	const char *path = entry.sheet->path;
	/* The points of a test with hidden lines go with those. */
	Points most = entry.is_hidden == entry.cell->has_hidden ? entry.cell->points : 0;
	json_t *test = json_pack("{s:s, s:o, s:o}", "verdict", verdict_names[result->verdict], "score",
	                         points_json(MIN(score, most)), "max_score", points_json(most));
	g_autoptr(GString) name = g_string_new(NULL);

	if (grading->set->sheets->len > 1)
		g_string_append_printf(name, "%.*s: ", (int)(strlen(path) - strlen(NOTEBOOK_ENDING)), path);
	g_string_append_printf(name, "%s%s", entry.cell->id, entry.is_hidden ? " (hidden tests)" : "");
	json_set_text(test, "name", name->str, -1);
	json_set_text(test, "message", result->message, -1);
	if (result->details)
		json_object_set(test, "details", result->details);
	if (entry.is_hidden)
		json_set_text(test, "visibility", visibility_names[HIDDEN_VISIBILITY], -1);
	json_array_append_new(grading->tests, test);
}

/* `sitting` has run only if an earlier entry needed it. `own` is NULL if the student sent no such notebook.
 */
static gboolean grade_entry(Grading *grading, Entry entry, const Notebook *own, Sitting *sitting,
                            GError **error)
{
	const Job *job = grading->job;
	gboolean is_withheld = entry.is_hidden && job->last_shown < HIDDEN_VISIBILITY;
	g_auto(Result) result = {};
	Points score = 0;

	if (job->mode == JOB_WITHHELD && !is_withheld) {
		const json_t *earlier = json_object_get(job->visible_report, "tests");

		json_array_append(grading->tests, json_array_get(earlier, json_array_size(grading->tests)));
		return TRUE;
	}
	if (!own) {
		result_fail(&result, VERDICT_BUILD_FAILED, "Your submission lacks %s.", entry.sheet->path);
	} else if (entry.cell->role == ROLE_BY_HAND) {
		result_fail(&result, VERDICT_SKIPPED, "Staff grade this by hand.");
	} else if (is_withheld && (job->mode == JOB_CHECK || job->mode == JOB_VISIBLE)) {
		result_fail(&result, VERDICT_SKIPPED, "This has not run yet.");
		grading->is_pending = job->mode == JOB_VISIBLE;
	} else {
		if (!sitting->merged.notebook &&
		    !sit(grading, entry.sheet, own, entry.is_hidden, sitting, error))
			return FALSE;
		score = judge(sitting, entry.cell, &result);
	}
	add_entry(grading, entry, &result, score);
	return TRUE;
}

static gboolean grade_sheet(Grading *grading, const Sheet *sheet, Files *submission, GError **error)
{
	g_autoptr(Notebook) own = NULL;
	g_auto(Sitting) shown = {};
	g_auto(Sitting) whole = {};
	const File *file;

	if (!sheet_find_copy(sheet, grading->set->sheets, submission, &file, error))
		return FALSE;
	if (file) {
		own = notebook_read(file->path, file->content, error);
		if (!own)
			return FALSE;
		json_array_append_new(grading->graded, json_string(file->path));
	}
	EACH (SheetCell, cell, sheet->cells) {
		if (cell->role != ROLE_TEST && cell->role != ROLE_BY_HAND)
			continue;
		if (cell->has_shown && !grade_entry(grading, (Entry){sheet, cell, FALSE}, own, &shown, error))
			return FALSE;
		if (cell->has_hidden && !grade_entry(grading, (Entry){sheet, cell, TRUE}, own, &whole, error))
			return FALSE;
	}
	return TRUE;
}

/* The staff's files replace the student's, also where one is a folder and the other is not. */
static Files *working_folder(const ProblemSet *set, Files *submission)
{
	g_autoptr(GPtrArray) all = files_list(submission);
	Files *files = files_new();

	EACH (File, file, all) {
		g_autofree char *top = g_strndup(file->path, strcspn(file->path, "/"));
		const File *staffs = files_get(set->supporting, top);
		gboolean is_folder = S_ISDIR(file->mode) || path_depth(file->path) > 0;

		if (!staffs || (is_folder && S_ISDIR(staffs->mode)))
			files_add(files, file->path, file->mode, file->content);
	}
	files_add_all(files, set->supporting);
	return files;
}

static json_t *write_report(const Grading *grading)
{
	const json_t *test;
	Points score = 0;
	gsize i;

	json_array_foreach (grading->tests, i, test)
		score += points_from_double(json_get_number(test, "score"));

	json_t *report = report_new("shared_process", score, grading->set->points);

	json_object_set(report, "tests", grading->tests);
	json_object_set_new(report, "files",
	                    json_pack("{s:O, s:[]}", "graded", grading->graded, "set_aside"));
	if (grading->is_pending)
		json_object_set_new(report, "pending", json_true());
	return report;
}

static json_t *grade(const Assignment *assignment, const Job *job, Container *container, Files *submission,
                     GError **error)
{
	const ProblemSet *set = assignment->state;
	g_autoptr(Files) files = working_folder(set, submission);
	json_auto_t *tests = json_array();
	json_auto_t *graded = json_array();
	Grading grading = {.set = set,
	                   .job = job,
	                   .container = container,
	                   .limits = default_limits,
	                   .tests = tests,
	                   .graded = graded};

	assignment_apply_resources(assignment, &grading.limits);
	if (assignment->options.timeout_minutes)
		assignment_apply_timeout(assignment, 0, &grading.limits);
	if (!intake_check_tree(files, error))
		return NULL;
	grading.files = container_put(container, files, NULL, error);
	if (!grading.files)
		return NULL;
	EACH (Sheet, sheet, set->sheets)
		if (!grade_sheet(&grading, sheet, submission, error))
			return NULL;
	if (json_array_size(graded) > 0)
		return write_report(&grading);

	g_autofree char *held = files_describe(submission);

	fail(error, FAULT_SUBMISSION, "This assignment takes your notebook %s, but your upload holds %s.",
	     ((const Sheet *)set->sheets->pdata[0])->path, held);
	return NULL;
}

static gboolean holds(const File *file, const char *words)
{
	if (!S_ISREG(file->mode))
		return FALSE;

	Span text = span_of_bytes(file->content);

	return span_size(text) > 0 && memmem(text.start, span_size(text), words, strlen(words));
}

static gboolean is_source_notebook(const File *file)
{
	return path_depth(file->path) == 0 && path_is_notebook(file->path) && holds(file, "\"grade_id\"");
}

static gboolean add_sheet(ProblemSet *set, const File *file, GError **error)
{
	g_autoptr(Sheet) sheet = sheet_read(file, error);
	gboolean is_graded = FALSE;

	if (!sheet)
		return FALSE;
	EACH (SheetCell, cell, sheet->cells) {
		is_graded |= cell->role == ROLE_TEST || cell->role == ROLE_BY_HAND;
		set->points += cell->points;
		set->points_by_hand += cell->role == ROLE_BY_HAND ? cell->points : 0;
	}
	if (is_graded)
		g_ptr_array_add(set->sheets, g_steal_pointer(&sheet));
	return TRUE;
}

/* Such as a notebook's backup, its export, or the script that Jupytext pairs with it. */
static gboolean copies_secrets(const File *file)
{
	return !path_is_notebook(file->path) && (holds(file, BEGIN_SOLUTION) || holds(file, BEGIN_HIDDEN));
}

/* Any notebook of the staff's may hold solutions. */
static gboolean is_supporting(const File *file)
{
	return !path_is_notebook(file->path) && !copies_secrets(file) &&
	       !g_regex_match_simple("^(handout(/|$)|(Dockerfile|setup\\.sh)$)", file->path, G_REGEX_RAW, 0);
}

static void problem_set_free(gpointer data)
{
	ProblemSet *set = data;

	g_ptr_array_unref(set->sheets);
	g_tree_unref(set->supporting);
	g_free(set);
}

static gboolean load(Assignment *assignment, const File *marker, Container *container, GError **error)
{
	g_autoptr(GPtrArray) all = files_list(assignment->files);
	g_autoptr(Files) solution = files_new();
	ProblemSet *set = g_new(ProblemSet, 1);
	char expectation[G_ASCII_DTOSTR_BUF_SIZE];

	*set = (ProblemSet){.sheets = g_ptr_array_new_with_free_func((GDestroyNotify)sheet_free),
	                    .supporting = files_new()};
	assignment->state = set;
	assignment->memory = assignment_memory(assignment, default_limits.memory);
	assignment_use_packages(assignment, "python3");
	EACH (File, file, all) {
		if (is_supporting(file))
			files_add(set->supporting, file->path, file->mode, file->content);
		if (!is_source_notebook(file))
			continue;
		if (!add_sheet(set, file, error))
			return FALSE;
		files_add(solution, file->path, file->mode, file->content);
	}
	if (set->points == 0)
		return fail(error, FAULT_GRADER, "no cell of %s has points", marker->path);
	g_ascii_formatd(expectation, sizeof expectation, "%.6f",
	                (double)(set->points - set->points_by_hand) / POINT);
	assignment_add_sample(assignment, "solution", g_steal_pointer(&solution), expectation);
	return TRUE;
}

static void warn(const Assignment *assignment, GString *log)
{
	const ProblemSet *set = assignment->state;
	g_autoptr(GPtrArray) all = files_list(assignment->files);

	EACH (File, file, all)
		if (copies_secrets(file))
			g_string_append_printf(
				log, "note    %s has solutions or hidden tests, so no cell can read it\n",
				file->path);
	if (set->points_by_hand > 0)
		g_string_append_printf(
			log, "note    %g of the %g points are given by hand, with gradectl adjust\n",
			(double)set->points_by_hand / POINT, (double)set->points / POINT);
}

const Format format_nbgrader = {
	.is_marker = is_source_notebook,
	.named_markers = "nbgrader notebook",
	.load = load,
	.grade = grade,
	.free_state = problem_set_free,
	.warn = warn,
};
