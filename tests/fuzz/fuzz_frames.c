/* Whatever an agent says, while a suite with each way of judging is graded. */
#include "tests/fuzz/fuzz.h"

static const char suite[] =
	"build: {kind: command, command: make, run: ./main}\n"
	"tests: [{stdout: \"a 1.5\\nb\\n\"}, {stdout: a 1.5, compare: {kind: tokens, tolerance: 0.1}},\n"
	"  {writes: {out: x}, stderr: a, compare: any_order}, {stdout: a+, compare: regex},\n"
	"  {dialogue: [{expect: a, send: b}, {match: c+}]}, {call: f(), returns: '[1, 2.5]'}]";

static Assignment *open_suite(void)
{
	static Host host;
	g_autoptr(Files) files = files_new();
	GError *error = NULL;

	files_add_text(files, "assignment.yaml", suite);

	g_autoptr(GBytes) bundle = files_pack(files, NULL);
	Assignment *assignment = assignment_open(fuzz_sandbox(), &host, &(AssignmentSource){bundle}, &error);

	g_assert_no_error(error);
	return assignment;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static Assignment *assignment;
	g_autoptr(GBytes) words = g_bytes_new(data, size);
	g_autoptr(Files) submission = files_new();

	if (!assignment)
		assignment = open_suite();
	fuzz_agent_words = words;
	files_add_text(submission, "main.py", "def f(): pass");

	json_auto_t *report = assignment_grade_files(assignment, &(Job){}, submission);

	fuzz_check_report(report);
	return 0;
}
