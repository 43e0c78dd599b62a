/* An expected text that is to come from the reference solution, and has not. */
#include "graders/suite/compare.h"
#include "graders/suite/run.h"
#include "tests/unit/unit.h"

static const Yaml declaration = {.file = "assignment.yaml", .line = 3};

static void a_missing_expected_text_is_a_fault_of_the_grader(void **state)
{
	g_autoptr(Files) prepared = files_new();
	Assignment assignment = {.prepared = prepared};
	Suite suite = {.assignment = &assignment};
	Run students = {.suite = &suite};
	Test test = {.yaml = &declaration, .name = "adds", .compare = compare_default};
	Expected expected = {.label = "output", .memo = "expected/0"};
	g_auto(Result) result = {};
	g_autoptr(GError) error = NULL;

	assert_false(compare_texts(&students, &test, &expected, span_of_text("anything"), &result, &error));
	assert_int_equal(fault_of(error), FAULT_GRADER);
	assert_string_equal(
		error->message,
		"assignment.yaml:3: the expected output of 'adds' is missing; publish the assignment again");
	assert_null(expected.content);
	assert_null(files_get(prepared, expected.memo));
}

static void the_solution_records_the_text_that_students_are_held_to(void **state)
{
	g_autoptr(Files) prepared = files_new();
	Assignment assignment = {.prepared = prepared};
	Suite suite = {.assignment = &assignment};
	Run solutions = {.suite = &suite, .recording = &suite};
	Test test = {.yaml = &declaration, .name = "adds", .compare = compare_default};
	Expected expected = {.label = "output", .memo = "expected/0"};
	g_auto(Result) result = {};

	assert_true(compare_texts(&solutions, &test, &expected, span_of_text("5"), &result, NULL));
	assert_int_equal(result.verdict, VERDICT_PASSED);
	assert_non_null(files_get(prepared, expected.memo));
	assert_true(compare_would_pass(&test, span_of_bytes(expected.content), span_of_text("5")));
	assert_false(compare_would_pass(&test, span_of_bytes(expected.content), span_of_text("")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_missing_expected_text_is_a_fault_of_the_grader),
		cmocka_unit_test(the_solution_records_the_text_that_students_are_held_to),
	};

	program_begin("test_compare");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
