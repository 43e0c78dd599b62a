/* `command`: a shell command in the built submission, judged as the program would be. */
#include "graders/suite/part.h"
#include "graders/suite/process.h"

#include <string.h>

static gboolean load(Suite *suite, Test *test, GError **error)
{
	const char *command = *(const char **)test->spec;

	part_run_command(test->part, command);
	if (strstr(command, "PROGRAM"))
		part_use(test->part, USES_PROGRAM);
	if (test->memcheck)
		return yaml_fail(test->yaml, error,
		                 "'memcheck' would check the shell; run valgrind in the command");
	return TRUE;
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	g_auto(Process) process = {};

	if (!process_begin(&process, run, test, result, error))
		return FALSE;
	process.subject = "The command";
	words_add(process.command, "sh", "-ec", *(const char **)test->spec, "sh", NULL);
	fields_add_words(process.command, test->args);
	if (process.program->command) {
		g_autofree char *line = g_strjoinv(" ", (char **)process.program->command->pdata);

		words_add_printf(process.variables, "PROGRAM=%s", line);
	}
	if (!process_run(&process, result, error) || !process_judge(&process, result, error))
		return FALSE;
	process_show_input(&process, result);
	return TRUE;
}

static const Field fields[] = {{"command", &field_text, 0, "A shell command that must succeed."}, {0}};

const TestKind kind_command = {
	.key = "command",
	.fields = fields,
	.spec_size = sizeof(char *),
	.takes = TAKES_PROCESS_KEYS | TAKES_TEXT_KEYS,
	.uses = USES_BUILD,
	.may_time_itself = TRUE,
	.load = load,
	.run = run_test,
};
