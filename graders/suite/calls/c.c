/* C and C++. The harness includes the student's file, so it needs no declarations and reaches static
 * functions. */
#include "graders/suite/build.h"
#include "graders/suite/calls/call.h"
#include "graders/suite/memcheck.h"

#define HARNESS BUILD_OUTPUT "/call"

static const guchar show_header[] = {
#embed "graders/suite/shims/show.h"
};
static const guchar show_source[] = {
#embed "graders/suite/shims/show.c"
};

static gboolean is_strict(const Test *test)
{
	return test->memcheck && test->memcheck->is_strict;
}

static Words *write_harness(Run *run, const Program *program, const File *target, const GPtrArray *tests,
                            Files *files)
{
	g_autoptr(GBytes) header = EMBEDDED(show_header), source = EMBEDDED(show_source);
	g_autoptr(GString) code = g_string_new("#include \"show.h\"\n#define main gradespool_student_main\n");
	Words *command = c_compiler(program, program->language);

	g_string_append_printf(code, "#include \"" WORK_FOLDER "/%s\"\n#undef main\nGRADESPOOL_BE_STRICT\n",
	                       target->path);
	EACH (Test, test, tests) {
		const Call *call = test->spec;

		g_string_append_printf(
			code, "#line 1 \"call\"\nstatic void gradespool_%u(void) { %s;\n#line 1 \"call\"\n",
			test->index, call->setup ? call->setup : "");
		g_string_append_printf(
			code, call->returns ? "GRADESPOOL_RETURN((%s)); }\n" : "GRADESPOOL_DO((%s)); }\n",
			call->expression);
	}
	g_string_append(code, "void gradespool_call(signed number) { switch (number) {\n");
	EACH (Test, test, tests)
		g_string_append_printf(code, "case %u: gradespool_%u(); break;\n", test->index, test->index);
	files_add_text(files, HARNESS ".c", g_string_append(code, "} }\n")->str);
	files_add(files, BUILD_OUTPUT "/show.h", MODE_FILE, header);
	files_add(files, BUILD_OUTPUT "/show.c", MODE_FILE, source);

	/* The harness comes first, so its main and its copy of the student's file are the ones that count. */
	words_add(command, "-Wno-error", "-Wno-pedantic", "-fno-diagnostics-show-caret",
	          "-ftrack-macro-expansion=0", "-Wl,--allow-multiple-definition", "-o", HARNESS,
	          program->language == LANGUAGE_C ? "-xc" : "-xc++", BUILD_OUTPUT "/show.c", HARNESS ".c",
	          "-xnone", STUDENT_OBJECT, NULL);
	c_add_libraries(command, program);
	return command;
}

static void invoke(Process *process, const File *target)
{
	words_add(process->command, WORK_FOLDER "/" HARNESS, WORK_FOLDER "/" CALL_RESULT, NULL);
	words_add_printf(process->command, "%u", process->test->index);
	if (is_strict(process->test))
		words_add(process->variables, "GRADESPOOL_STRICT=1", NULL);
}

const CallLanguage calls_in_c = {.write = write_harness, .invoke = invoke};
