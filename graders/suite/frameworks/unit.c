/* Prepares a set of unit tests: builds what all submissions share, and fixes the list of cases. */
#include "graders/suite/frameworks/unit.h"

#include "graders/suite/builders/jars.h"
#include "graders/suite/decoys/decoys.h"
#include "graders/suite/helper.h"
#include "graders/suite/java/compiled_tests.h"
#include "graders/suite/junit.h"
#include "graders/suite/part.h"
#include "graders/suite/solution.h"
#include "graders/suite/values.h"

#include <string.h>

extern const Framework framework_catch2, framework_googletest, framework_pytest, framework_unittest,
	framework_junit;

static Words *build_by_command(const Unit *unit, const Program *program)
{
	return words_new("sh", "-ec", unit->spec.build ? unit->spec.build : "", NULL);
}

static const Framework framework_command = {
	.name = "command", .language = LANGUAGE_NONE, .build = build_by_command};

static const Framework *const frameworks[] = {&framework_catch2,
                                              &framework_googletest,
                                              &framework_pytest,
                                              &framework_unittest,
                                              &framework_junit,
                                              &framework_command,
                                              NULL};

static gboolean read_framework(const Yaml *yaml, void *out, GError **error)
{
	const Framework **framework = out;

	*framework = fields_choose_row(yaml, "framework", frameworks, error);
	return *framework != NULL;
}

static const FieldType field_framework = {read_framework, .rows = frameworks};

static const Field unit_fields[] = {
	{"kind", &field_framework, offsetof(UnitSpec, framework), "The framework."},
	{"flags", &field_words, offsetof(UnitSpec, flags), "More options for compiling the test files."},
	{"libs", &field_words, offsetof(UnitSpec, libs), "More options for linking them, or jar files."},
	{"build", &field_text, offsetof(UnitSpec, build), "A shell command that builds the tests."},
	{"command", &field_text, offsetof(UnitSpec, command),
         "A shell command that runs $CASE, or all, into $REPORT."},
	{"decoys", &field_flag, offsetof(UnitSpec, wants_decoys),
         "Whether a few passed cases run again with a wrong expectation, to notice forged passes."},
	{},
};

static gboolean read_unit(const Yaml *yaml, void *out, GError **error)
{
	UnitSpec *spec = out;

	*spec = (UnitSpec){.yaml = yaml, .framework = &framework_command, .wants_decoys = TRUE};

	gboolean is_read = yaml->kind == YAML_SCALAR ? read_framework(yaml, &spec->framework, error)
	                                             : fields_read(yaml, unit_fields, spec, error);

	if (!is_read)
		return FALSE;

	gboolean is_command = spec->framework == &framework_command;

	if ((is_command && !spec->command) || (!is_command && (spec->command || spec->build)))
		return yaml_fail(
			yaml, error,
			"'unit' takes a framework's name or a 'command', and 'build' goes with the latter");
	return TRUE;
}

const FieldType field_unit = {read_unit, .fields = unit_fields, .rows = frameworks};

static Program *extend_and_run(const Program *program, Files *files, const Words *command, const Step *more,
                               Outcome *outcome, GError **error)
{
	g_autoptr(Program) second = program_extend(program, files, error);

	if (!second)
		return NULL;
	if (command && !program_step(second, command, more, outcome, error))
		return NULL;
	return g_steal_pointer(&second);
}

/* A unit's test files, built on one build of the submission. */
typedef struct {
	const Unit *unit;
	const Program *first;
	Program *second;
	gboolean lacks_twins; /* they did not build with this code */
} UnitBuild;

static void unit_build_free(gpointer data)
{
	UnitBuild *build = data;

	program_free(build->second);
	g_free(build);
}

static gboolean has_twins(const Unit *unit)
{
	return unit->decoys && g_tree_nnodes(unit->decoys->with_twins) > 0;
}

void unit_add_sources(const Unit *unit, Files *files)
{
	files_add_all(files, unit->files);
	if (unit->decoys)
		files_add_all(files, unit->decoys->with_twins);
}

static Program *build_tests(const Unit *unit, const Program *program, gboolean with_twins, GError **error)
{
	const Framework *framework = unit->spec.framework;
	g_autoptr(Words) command = framework->build ? framework->build(unit, program) : NULL;
	g_autoptr(Files) files = files_new();
	g_auto(Outcome) outcome = {};

	if (with_twins)
		unit_add_sources(unit, files);
	else
		files_add_all(files, unit->files);
	files_add_all(files, unit->support);

	Program *second = extend_and_run(program, files, command, NULL, &outcome, error);

	if (second)
		jars_explain(second);
	return second;
}

/* While a version is published, twins that do not build with the solution are given up. */
static Program *build_with_twins(const Unit *unit, const Program *program, GError **error)
{
	Program *second = build_tests(unit, program, TRUE, error);

	/* Once the cases are listed, the drafts are gone. */
	while (second && !second->built && has_twins(unit) && !unit->names) {
		decoys_drop_blamed(unit->decoys, unit, second->log->str);
		program_free(second);
		second = build_tests(unit, program, TRUE, error);
	}
	return second;
}

/* Leaves `second` alone unless what was compiled with the solution suits this program. */
static gboolean reuse_build(const Run *run, const Unit *unit, const Program *program, Program **second,
                            GError **error)
{
	g_autoptr(Files) files = NULL;

	if (unit->spec.framework != &framework_junit || run->recording ||
	    !container_may_reuse(run->container))
		return TRUE;
	if (!compiled_tests_recall(run->suite, unit, program, &files, error))
		return FALSE;
	if (!files)
		return TRUE;
	unit_add_sources(unit, files);
	files_add_all(files, unit->support);
	*second = program_extend(program, files, error);
	return *second != NULL;
}

const Program *unit_build(Run *run, const Unit *unit, const Program *program, GError **error)
{
	if (!run->unit_builds)
		run->unit_builds = g_ptr_array_new_with_free_func(unit_build_free);
	EACH (UnitBuild, made, run->unit_builds)
		if (made->unit == unit && made->first == program)
			return made->second;

	UnitBuild build = {.unit = unit, .first = program};

	if (!reuse_build(run, unit, program, &build.second, error))
		return NULL;
	if (!build.second)
		build.second = build_with_twins(unit, program, error);
	/* A twin must cost no marks, and the compiler's messages must be about the tests as staff wrote them.
	 */
	if (build.second && !build.second->built && has_twins(unit)) {
		program_free(build.second);
		build.second = build_tests(unit, program, FALSE, error);
		build.lacks_twins = TRUE;
	}
	if (build.second)
		g_ptr_array_add(run->unit_builds, g_memdup2(&build, sizeof build));
	return build.second;
}

gboolean unit_can_run_decoys(Run *run, const Test *test)
{
	const Program *program = run_program(run, test->memcheck, NULL);

	EACH (UnitBuild, made, run->unit_builds)
		if (made->unit == unit_of_test(test) && made->first == program)
			return !made->lacks_twins;
	return FALSE;
}

void unit_add_command(const Unit *unit, const Program *program, const char *id, Words *command,
                      Words *variables)
{
	if (!unit->spec.framework->runner) {
		words_add(command, "sh", "-c", unit->spec.command, NULL);
		words_add(variables, "REPORT=" WORK_FOLDER "/" UNIT_REPORT, NULL);
		words_add_printf(variables, "CASE=%s", id ? id : "");
		return;
	}

	g_autoptr(Words) runner = unit->spec.framework->runner(unit, program);

	words_add_all(command, runner);
	words_add(command, id ? "run" : "list", id, NULL);
}

static gboolean prepare_support(Suite *suite, Unit *unit, const Program *solution, const char *memo,
                                GError **error)
{
	const Framework *framework = unit->spec.framework;
	g_autoptr(Files) sources = files_new();
	g_autoptr(Words) command = framework->prepare ? framework->prepare(unit, solution, sources) : NULL;
	g_auto(Outcome) outcome = {};
	Program roomy = *solution;
	BuildSpec spec = *solution->spec;

	spec.limits = helper_limits;
	spec.limits.cpu_ms *= 2;
	roomy.spec = &spec;
	files_add(sources, UNIT_SUPPORT, MODE_FOLDER, NULL);

	g_autoptr(Program) built =
		extend_and_run(&roomy, sources, command,
	                       &(Step){.collect = (const char *[]){UNIT_SUPPORT, NULL}}, &outcome, error);

	if (!built)
		return FALSE;
	if (!built->built)
		return yaml_fail(unit->spec.yaml, error,
		                 "is %s installed in the image? Its runner does not build:\n%.4000s",
		                 framework->name, built->log->str);
	suite_remember_files(suite, memo, command ? outcome.files : sources);
	return TRUE;
}

static GString *names_in_report(const File *report)
{
	g_autoptr(GPtrArray) cases = report ? junit_read(report->content) : NULL;
	GString *names = g_string_new(NULL);

	if (cases)
		EACH (JunitCase, test, cases)
			if (!test->skipped)
				g_string_append_printf(names, "%s\n", g_strdelimit(test->name, "\t\n", ' '));
	return names;
}

static gboolean list_cases(Suite *suite, Unit *unit, Run *solution, const char *memo, GError **error)
{
	const Program *program = solution->program;
	const Program *second = unit_build(solution, unit, program, error);
	g_autoptr(Words) command = words_new(NULL), variables = words_new(NULL);
	g_auto(Outcome) outcome = {};

	if (!second)
		return FALSE;
	if (!second->built)
		return yaml_fail(unit->spec.yaml, error,
		                 "these tests do not build with the solution:\n%.4000s", second->log->str);
	if (unit->spec.framework == &framework_junit &&
	    !compiled_tests_remember(suite, unit, program, second, error))
		return FALSE;
	unit_add_command(unit, program, NULL, command, variables);

	Step step = {.arguments = words_vector(command),
	             .variables = words_vector(variables),
	             .layers = {program->layer, second->layer},
	             .flags = STEP_MERGE_OUTPUT,
	             .limits = helper_limits,
	             .collect = (const char *[]){UNIT_CASES, UNIT_REPORT, NULL}};

	if (!container_run(suite->container, &step, &outcome, error))
		return FALSE;

	const File *listed = files_get(outcome.files, UNIT_CASES);
	g_autoptr(GString) reported = names_in_report(files_get(outcome.files, UNIT_REPORT));
	Span names = listed ? span_of_bytes(listed->content) : span_of_string(reported);

	if (span_size(names) == 0 || (listed && !outcome_succeeded(&outcome)))
		return helper_fail(unit->spec.yaml, "no cases were found with the solution; the runner",
		                   &outcome, error);
	suite_remember(suite, memo, names.start, span_size(names));
	return TRUE;
}

static gboolean read_cases(Suite *suite, Unit *unit, GBytes *list, GError **error)
{
	unit->names =
		suite_own(suite, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref);
	unit->ids = suite_own(suite, g_hash_table_new(g_str_hash, g_str_equal),
	                      (GDestroyNotify)g_hash_table_unref);
	for (Span rest = span_of_bytes(list); span_size(rest);) {
		Span line = span_next_line(&rest);
		char *name = g_utf8_make_valid(line.start, (gssize)span_size(line)),
		     *tab = strchr(name, '\t');

		if (tab)
			*tab = '\0';
		g_ptr_array_add(unit->names, name);
		if (!g_hash_table_insert(unit->ids, name, tab ? tab + 1 : name))
			return yaml_fail(unit->spec.yaml, error, "two cases are named '%s'", name);
	}
	return TRUE;
}

static gboolean draft_decoys(Suite *suite, Unit *unit, const char *memo, GError **error)
{
	if (!unit->spec.wants_decoys || !unit->spec.framework->runner)
		return TRUE;
	unit->decoys = decoys_draft(suite, unit, memo, error);
	return unit->decoys != NULL;
}

static gboolean prepare_unit(Suite *suite, Part *part, Unit *unit, const char *memo, GError **error)
{
	g_autofree char *support = g_strconcat(memo, "/support", NULL),
			*cases = g_strconcat(memo, "/cases", NULL);
	Run *solution = NULL;

	assignment_use_packages(suite->assignment, unit->spec.framework->packages);
	if (suite_recall(suite, cases)) {
		unit->decoys = decoys_recall(suite, memo);
	} else {
		solution = suite_solution(suite, part, unit->spec.yaml, error);
		if (!solution || !draft_decoys(suite, unit, memo, error))
			return FALSE;
		if (!prepare_support(suite, unit, solution->program, support, error))
			return FALSE;
	}
	unit->support = suite_own(suite, suite_recall_files(suite, support), (GDestroyNotify)g_tree_unref);
	if (solution && !list_cases(suite, unit, solution, cases, error))
		return FALSE;
	if (!read_cases(suite, unit, suite_recall(suite, cases), error))
		return FALSE;
	if (solution && unit->decoys)
		decoys_name_cases(unit->decoys, unit);
	return TRUE;
}

/* Entries that say the same share one build. */
static char *memo_of(const UnitSpec *spec, Files *files)
{
	g_autoptr(Words) words =
		words_new(spec->framework->name, spec->build ? spec->build : "", spec->command, NULL);
	g_autoptr(GPtrArray) all = files_list(files);

	fields_add_words(words, spec->flags);
	fields_add_words(words, spec->libs);
	/* Only when they are off, so that versions from before decoys keep their names. */
	if (!spec->wants_decoys)
		words_add(words, "no decoys", NULL);
	EACH (File, file, all) {
		words_add(words, file->path, NULL);
		g_ptr_array_add(words, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file->content));
	}

	g_autofree char *line = words_quote(words),
			*digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, line, -1);

	return g_strdup_printf("units/%.16s", digest);
}

/* An entry that has been loaded. Each of its cases asks for the unit again, and need not hash its files. */
typedef struct {
	const Yaml *spec, *files;
	const Part *part;
	Unit *unit;
} UnitEntry;

static Unit *find_or_prepare(Suite *suite, Part *part, const UnitSpec *spec, Files *files, GError **error)
{
	g_autofree char *memo = memo_of(spec, files);
	Unit *unit = g_hash_table_lookup(suite->units, memo);

	if (unit)
		return unit;
	unit = g_new0(Unit, 1);
	unit->spec = *spec;
	unit->files = files;
	unit->memo = g_strdup(memo);
	g_hash_table_insert(suite->units, (char *)unit->memo, unit);
	return prepare_unit(suite, part, unit, memo, error) ? unit : NULL;
}

Unit *suite_unit(Suite *suite, const UnitSpec *spec, const Yaml *entry, GError **error)
{
	const Yaml *written = yaml_get(entry, "files");
	const Yaml *require = yaml_get(entry, "require");

	if (require && !field_texts.read(require, &require, error))
		return NULL;

	Part *part = suite_part(suite, require);

	EACH (UnitEntry, known, suite->unit_entries)
		if (known->spec == spec->yaml && known->files == written && known->part == part)
			return known->unit;
	if (!written) {
		yaml_fail(entry, error, "'unit' needs 'files', the files that hold the tests");
		return NULL;
	}

	Files *files = value_files(suite, written, error);

	if (!files)
		return NULL;
	part_use(part, USES_CODE);
	part_add_tests(part, files);
	/* Its tests may be in a language whose needs cannot be seen. */
	if (spec->command)
		part_run_command(part, spec->command);

	UnitEntry loaded = {.spec = spec->yaml, .files = written, .part = part};

	loaded.unit = find_or_prepare(suite, part, spec, files, error);
	if (loaded.unit)
		g_ptr_array_add(suite->unit_entries, g_memdup2(&loaded, sizeof loaded));
	return loaded.unit;
}
