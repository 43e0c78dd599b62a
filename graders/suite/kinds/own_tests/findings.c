/*
 * The student's code wrote all that is read here, and may have put the staff's code into it. So a word is
 * shown only if it is one of their own source, of a fixed list, or the name of a function.
 */
#include "graders/suite/junit.h"
#include "graders/suite/kinds/own_tests/own_tests.h"

#include <math.h>
#include <string.h>

#define SHOWN_CASES 5
#define SHOWN_FUNCTIONS 8
#define USUAL_ERRORS                                                                                                  \
	"\\b((?:Attribute|Import|Index|Key|ModuleNotFound|Name|Recursion|StackOverflow|Type|Value|ZeroDivision)Error" \
	"|(?:Arithmetic|ClassCast|IllegalArgument|IllegalState|(?:Array|String)?IndexOutOfBounds|NoSuchElement"       \
	"|NullPointer)Exception)\\b"

static gboolean any_matches(const GPtrArray *files, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

	EACH (File, file, files) {
		Span text = span_of_bytes(file->content);

		if (regex && g_regex_match_full(regex, text.start, (gssize)span_size(text), 0, 0, NULL, NULL))
			return TRUE;
	}
	return FALSE;
}

/* The first group of the first match, or NULL. */
static char *find(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* The last word of a qualified name, if one of the files has it before a parenthesis; or NULL. */
static char *find_name(const char *qualified, const GPtrArray *files)
{
	g_autofree char *name = find("^[^(\\[]*?(\\w{1,80})(?:[(\\[]|$)", qualified);
	g_autofree char *pattern = name ? g_strdup_printf("\\b%s\\s*[()]", name) : NULL;

	return pattern && any_matches(files, pattern) ? g_steal_pointer(&name) : NULL;
}

/* Where in the tests a failure's text says that it happened, and with what error. */
static void add_place(GString *line, const char *said, const GPtrArray *tests)
{
	g_autofree char *kind = find(USUAL_ERRORS, said);

	EACH (File, file, tests) {
		g_autofree char *name = g_regex_escape_string(path_name(file->path), -1);
		g_autofree char *pattern = g_strdup_printf("\\b%s:(\\d{1,4})\\b", name);
		g_autofree char *number = find(pattern, said);

		if (number) {
			g_string_append_printf(line, " at %s:%s", path_name(file->path), number);
			break;
		}
	}
	if (kind)
		g_string_append_printf(line, " with %s", kind);
}

/* Returns whether any case passed, or the tests wrote no report. */
static gboolean list_failures(const Outcome *outcome, const GPtrArray *tests, GString *list)
{
	const File *report = files_get(outcome->files, OWN_REPORT);
	g_autoptr(GPtrArray) cases = report ? junit_read(report->content) : NULL;
	guint failures = 0, passes = 0;

	if (!cases)
		return TRUE;
	EACH (JunitCase, each, cases) {
		passes += !each->failed && !each->skipped;
		if (!each->failed || ++failures > SHOWN_CASES)
			continue;

		g_autofree char *name = find_name(each->name, tests);

		g_string_append_printf(list, "%s fails", name ? name : "Your file");
		add_place(list, each->message->str, tests);
		g_string_append_c(list, '\n');
	}
	if (failures > SHOWN_CASES)
		g_string_append(list, "and more\n");
	return passes > 0;
}

void findings_judge_pass(const Subject *subject, const Process *process, const char *version, Result *result)
{
	const Outcome *outcome = &process->outcome;
	g_autoptr(GPtrArray) tests = subject_tests(subject, process->run);
	g_autoptr(GString) failures = g_string_new(NULL);
	gboolean has_cases = list_failures(outcome, tests, failures);

	if (outcome->result->len) {
		result_fail(
			result, VERDICT_BUILD_FAILED,
			"Your tests do not link with %s. They need a main function, or GoogleTest, and can call only what the assignment describes.",
			version);
		result_show(result, "The linker said", outcome->result->str, outcome->result->len);
	} else if (outcome->end > END_SIGNALLED) {
		result_fail_by_end(result, "Your test run", outcome, &process->step.limits);
	} else if (!has_cases && failures->len == 0) {
		result_fail(result, VERDICT_WRONG_OUTPUT, "No test ran. %s",
		            subject->language == LANGUAGE_PYTHON
		                    ? "Start the name of each test function with test_."
		            : subject->language == LANGUAGE_JAVA ? "Mark each test method with @Test."
		                                                 : "Write each test with TEST.");
	} else if (!outcome_succeeded(outcome) || failures->len) {
		g_autofree char *end = outcome_describe(outcome, &process->step.limits);

		if (failures->len == 0) {
			g_string_printf(failures, "The run %s", end);
			add_place(failures, outcome->err->str, tests);
		}
		result_fail(
			result, VERDICT_WRONG_OUTPUT,
			"Your tests fail on %s, so they expect something that the assignment does not promise. Compare them with its text.",
			version);
		result_show(result, "What failed", failures->str, failures->len);
	}
}

typedef struct {
	GHashTable *lines;   /* each "FILE:NUMBER" that counts, to its function's name */
	GHashTable *reached; /* the same keys */
} Coverage;

static void read_lines(const json_t *file, Coverage *coverage)
{
	const char *path = json_get_text(file, "file");
	g_autoptr(GHashTable) plain_names = g_hash_table_new(g_str_hash, g_str_equal);
	const json_t *each;
	gsize i;

	/* The system's headers. */
	if (!path || *path == '/')
		return;
	json_array_foreach (json_object_get(file, "functions"), i, each)
		if (json_get_text(each, "name"))
			g_hash_table_insert(plain_names, (char *)json_get_text(each, "name"),
			                    (char *)json_get_text(each, "demangled_name"));
	json_array_foreach (json_object_get(file, "lines"), i, each) {
		const char *name = json_get_text(each, "function_name");
		const char *plain = name ? g_hash_table_lookup(plain_names, name) : NULL;
		g_autofree char *key =
			g_strdup_printf("%.200s:%.0f", path, json_get_number(each, "line_number"));

		if (!name || g_str_equal(name, "main"))
			continue;
		if (json_get_number(each, "count") > 0)
			g_hash_table_add(coverage->reached, g_strdup(key));
		g_hash_table_insert(coverage->lines, g_steal_pointer(&key),
		                    g_strndup(plain ? plain : name, 200));
	}
}

static void read_coverage(const File *report, Coverage *coverage)
{
	for (Span rest = span_of_bytes(report->content); span_size(rest);) {
		Span line = span_next_line(&rest);
		json_auto_t *document = json_loadb(line.start, span_size(line), 0, NULL);
		const json_t *file;
		gsize i;

		json_array_foreach (json_object_get(document, "files"), i, file)
			read_lines(file, coverage);
	}
}

static int compare_names(gconstpointer one, gconstpointer other, gpointer unused)
{
	return strcmp(one, other);
}

static void show_functions(const Subject *subject, const Coverage *coverage, Result *result)
{
	g_autoptr(GPtrArray) sources = files_list(subject->sources);
	g_autoptr(GTree) names = g_tree_new_full(compare_names, NULL, NULL, NULL);
	g_autoptr(GString) list = g_string_new(NULL);
	guint count = 0;

	EACH_KEY (key, coverage->lines)
		if (!g_hash_table_contains(coverage->reached, key))
			g_tree_insert(names, g_hash_table_lookup(coverage->lines, key), NULL);
	for (GTreeNode *node = g_tree_node_first(names); node && count++ < SHOWN_FUNCTIONS;
	     node = g_tree_node_next(node)) {
		g_autofree char *name = find_name(g_tree_node_key(node), sources);

		if (name)
			g_string_append_printf(list, "%s\n", name);
	}
	result_show(result, "Lines that never ran are in", list->str, list->len);
}

void findings_judge_coverage(const Subject *subject, const Outcome *outcome, double wanted, Result *result)
{
	const File *report = files_get(outcome->files, OWN_COVERAGE);
	g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) reached = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Coverage coverage = {lines, reached};

	if (report)
		read_coverage(report, &coverage);
	if (g_hash_table_size(lines) == 0) {
		result_fail(result, VERDICT_RUNTIME_ERROR,
		            "Your tests ended before their coverage could be measured.");
		return;
	}

	double share = (double)g_hash_table_size(reached) / g_hash_table_size(lines);

	if (share >= wanted - 1e-9)
		return;
	result->credit = share / wanted;
	result_fail(
		result, VERDICT_WRONG_OUTPUT,
		"Your tests run %u of the %u lines of a correct solution. That is %.0f%%, and full marks take %g%%. Add tests for the cases that you have not tried, such as errors and empty input.",
		g_hash_table_size(reached), g_hash_table_size(lines), floor(100 * share), 100 * wanted);
	show_functions(subject, &coverage, result);
}
