/*
 * `sql`: the student's file runs on a copy of the staff's database, and its rows are compared with the
 * solution's, outside the container. A database is loaded once for each container, into a layer of its own.
 */
#include "graders/suite/compare.h"
#include "graders/suite/helper.h"
#include "graders/suite/kinds/rows.h"
#include "graders/suite/process.h"
#include "graders/suite/values.h"

#include <string.h>

static const char shim_source[] = {
#embed "graders/suite/shims/sql.py" suffix(, 0)
};

#define SHIM_IMPORTS "import glob, math, shutil, subprocess, typing, "

/* The shim's exit statuses. */
enum { REFUSED = 10, NO_ROWS, THEN_REFUSED };

typedef struct {
	const char *name, *title, *packages, *preload;
} Engine;

static const Engine sqlite = {"sqlite", "SQLite", "python3", SHIM_IMPORTS "sqlite3"};
static const Engine postgresql = {"postgresql", "PostgreSQL", "python3 python3-psycopg2 postgresql",
                                  SHIM_IMPORTS "psycopg2"};
static const Engine *const engines[] = {&sqlite, &postgresql, NULL};

typedef struct {
	gboolean is_total;
	const Yaml *columns; /* or else their names */
} Order;

typedef struct {
	const char *path, *then;
	const Engine *engine;
	const Yaml *database;
	Order order;
	Files *data;
	Words *loader; /* the command that makes the database of those files */
	Expected *rows;
} Query;

static gboolean gather_data(Suite *suite, Query *query, GError **error)
{
	query->data = suite_own(suite, files_new(), (GDestroyNotify)g_tree_unref);
	query->loader =
		suite_own(suite, words_new("python3", "-Bc", shim_source, query->engine->name, "load", NULL),
	                  (GDestroyNotify)g_ptr_array_unref);
	files_add(query->data, BUILD_OUTPUT, MODE_FOLDER, NULL);
	for (guint i = 0; i < yaml_count(query->database); i++) {
		Files *files = value_files(suite, yaml_at(query->database, i), error);

		if (!files)
			return FALSE;

		g_autoptr(GPtrArray) all = files_glob(files, "**");

		files_add_all(query->data, files);
		EACH (File, file, all)
			words_add(query->loader, file->path, NULL);
	}
	return TRUE;
}

/* Making an empty cluster takes PostgreSQL longer than all else, so that is done once, when publishing. */
static gboolean add_cluster(Suite *suite, const Test *test, Files *data, GError **error)
{
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, suite_image(suite), -1);
	g_autofree char *memo = g_strdup_printf("clusters/%.16s", digest);

	if (!suite_recall(suite, memo)) {
		Step step = {.arguments = (const char *[]){"python3", "-Bc", shim_source, postgresql.name,
		                                           "cluster", NULL},
		             .limits = helper_limits};
		g_auto(Outcome) outcome = {};

		if (!container_run(suite->container, &step, &outcome, error))
			return FALSE;
		if (!outcome_succeeded(&outcome))
			return helper_fail(test->yaml, postgresql.title, &outcome, error);
		suite_remember(suite, memo, outcome.out->str, outcome.out->len);
	}
	files_add(data, BUILD_OUTPUT "/cluster.tar.gz", MODE_FILE, suite_recall(suite, memo));
	return TRUE;
}

static gboolean load(Suite *suite, Test *test, GError **error)
{
	Query *query = test->spec;
	Yaml *from_solution = suite_own(suite, yaml_new(YAML_MAP, test->yaml), (GDestroyNotify)yaml_unref);

	if (!query->database && !query->then)
		return yaml_fail(test->yaml, error,
		                 "'sql' needs 'database', the files that hold the staff's data");
	if (!query->engine)
		query->engine = &sqlite;
	assignment_use_packages(suite->assignment, query->engine->packages);
	yaml_set(from_solution, "from", yaml_new_text(test->yaml, "solution", -1));
	query->rows = value_expected(suite, test, from_solution, "rows", error);
	/* So that the limit on output fits it. */
	test->output = query->rows;
	test->usual_name = query->path;
	if (!gather_data(suite, query, error))
		return FALSE;
	return query->engine != &postgresql || add_cluster(suite, test, query->data, error);
}

/* Returns 0 for an error. */
static Layer database_layer(Container *container, const Test *test, GError **error)
{
	const Query *query = test->spec;
	g_autofree char *name = words_quote(query->loader);
	Layer layer = container_find_layer(container, name);
	g_auto(Outcome) outcome = {};

	if (layer)
		return layer;
	layer = container_put(container, query->data, NULL, error);

	Step step = {.arguments = words_vector(query->loader),
	             .layers = {layer},
	             .flags = STEP_KEEP,
	             .limits = helper_limits};

	if (!layer || !container_run(container, &step, &outcome, error))
		return 0;
	if (!outcome_succeeded(&outcome)) {
		helper_fail(query->database ? query->database : test->yaml, "loading the database", &outcome,
		            error);
		return 0;
	}
	container_name_layer(container, name, layer);
	return layer;
}

/* The columns, of the expected rows, whose order counts. */
static GArray *find_ordered(const Query *query, GError **error)
{
	g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(guint));
	Span expected = span_of_bytes(query->rows->content);

	for (guint i = 0; query->order.is_total && i < rows_count_columns(expected); i++)
		g_array_append_val(columns, i);
	for (guint i = 0; i < yaml_count(query->order.columns); i++) {
		const Yaml *name = yaml_at(query->order.columns, i);
		int column = rows_find_column(expected, name->text);

		if (column < 0) {
			yaml_fail(name, error, "the solution's result has no column '%s'", name->text);
			return NULL;
		}
		g_array_append_val(columns, column);
	}
	return g_steal_pointer(&columns);
}

static gboolean judge_rows(const Process *process, Result *result, GError **error)
{
	const Query *query = process->test->spec;
	Span actual = span_of_string(process->outcome.out);

	if (!query->rows->content && !compare_record(process->run, process->test, query->rows, actual, error))
		return FALSE;

	g_autoptr(GArray) ordered = find_ordered(query, error);

	if (!ordered)
		return FALSE;
	rows_judge(span_of_bytes(query->rows->content), actual, ordered, result);
	return TRUE;
}

static gboolean judge(const Process *process, Result *result, GError **error)
{
	const Query *query = process->test->spec;
	const Outcome *outcome = &process->outcome;
	g_autofree char *said = text_excerpt(outcome->err->str, outcome->err->len, KIB);

	if (process_crashed(process, result)) {
		if (result->verdict != VERDICT_RUNTIME_ERROR)
			result_fail(result, result->verdict,
			            "%s Check that each join has its condition, and that any recursion ends.",
			            result->message);
		return TRUE;
	}
	switch (outcome->code) {
	case 0:
		return judge_rows(process, result, error);
	case REFUSED:
		result_fail(result, VERDICT_RUNTIME_ERROR, "%s cannot run %s.\n%s", query->engine->title,
		            query->path, g_strchomp(said));
		return TRUE;
	case THEN_REFUSED:
		result_fail(result, VERDICT_WRONG_OUTPUT,
		            "Your statements ran, but the query that checks them then failed.\n%s",
		            g_strchomp(said));
		return TRUE;
	case NO_ROWS:
		result_fail(result, VERDICT_WRONG_OUTPUT,
		            "%s must end with a query that gives rows, such as a SELECT.", query->path);
		return TRUE;
	default:
		return helper_fail(process->test->yaml, query->engine->title, outcome, error);
	}
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	const Query *query = test->spec;
	const File *file = project_find(run->project, query->path);
	g_auto(Process) process = {};

	if (!file) {
		result_fail(result, VERDICT_BUILD_FAILED, "Your submission lacks %s.", query->path);
		return TRUE;
	}

	g_autoptr(GBytes) script = bytes_unix_text(file->content);

	if (!process_begin(&process, run, test, result, error))
		return FALSE;
	process.subject = "Your query";
	process.step.input = script;
	process.step.preload = query->engine->preload;
	process.step.shared_arguments = SHIM_ARGUMENTS;
	process.step.layers[0] = database_layer(run->container, test, error);
	words_add(process.command, "python3", "-Bc", shim_source, query->engine->name, "query",
	          query->then ? query->then : "", NULL);
	if (!process.step.layers[0] || !process_run(&process, result, error))
		return FALSE;

	gboolean judged = judge(&process, result, error);

	/* What explains a failed program has nothing to say about a query. */
	outcome_clear(&process.outcome);
	return judged;
}

static gboolean read_engine(const Yaml *yaml, void *out, GError **error)
{
	const Engine **engine = out;

	*engine = fields_choose_row(yaml, "engine", engines, error);
	return *engine != NULL;
}

static gboolean read_order(const Yaml *yaml, void *out, GError **error)
{
	Order *order = out;

	return field_flag.read(yaml, &order->is_total, NULL) ||
	       field_texts.read(yaml, &order->columns, error);
}

static const FieldType field_order = {read_order,
                                      "{'type':['boolean','string','array'],'items':{'type':'string'}}"};
static const FieldType field_engine = {read_engine, .rows = engines};

static const Field fields[] = {
	{"sql", &field_text, offsetof(Query, path),
         "The student's file of SQL, whose rows must be the solution's."},
	{"database", &field_texts, offsetof(Query, database),
         "The staff's scripts, or an SQLite file, that it runs on."},
	{"engine", &field_engine, offsetof(Query, engine), "What runs it; sqlite by default."},
	{"ordered", &field_order, offsetof(Query, order),
         "Whether the order of rows counts, or the columns by which it does."},
	{"then", &field_text, offsetof(Query, then),
         "A query of the staff's that runs next, and gives the rows instead."},
	{},
};

const TestKind kind_sql = {
	.key = "sql",
	.fields = fields,
	.spec_size = sizeof(Query),
	.takes = TAKES_PACE,
	.stands_alone = TRUE,
	.allowance = {.cpu_ms = 1000, .memory = 256 * MIB, .disk = 192 * MIB},
	.load = load,
	.run = run_test,
};
